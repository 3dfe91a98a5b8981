import pTimeout from 'p-timeout';
import { describeUnread, isRequiredKind, unreadIn, type Unread } from '../../../model/inventory/unread.ts';
import { setMaxListeners } from 'node:events';
import type { Logger } from 'pino';
import type { ApiError, ClusterApi } from '../../../platform/kubernetes/api.ts';
import { kindInfo, servedKinds } from '../../../platform/kubernetes/discovery.ts';
import type { ObjectSanitizer } from '../sanitizer.ts';
import type { RawObject } from '../../../platform/kubernetes/list.ts';
import type { LiveSource } from '../lookups.ts';
import { kindsToWatch, customKinds, WATCHED_KINDS } from '../watched-kinds.ts';
import { EVERYWHERE, Inventory } from '../../../model/inventory/inventory.ts';
import type { CacheProgress } from '../../../model/inventory/seen-changes.ts';
import { messageOf, UserError } from '../../../model/errors.ts';
import { builtInKind, groupKindOf, type KindInfo } from '../../../model/kube/kinds.ts';
import { repeat, type Loop } from '../../../platform/process/loop.ts';
import type { Metrics } from '../../../platform/process/metrics.ts';
import type { Running } from '../../../platform/process/runtime.ts';
import { progressOf } from './progress.ts';
import { Reflector } from './reflector.ts';
import { eventWriter, objectWriter, type CacheListener } from './writers.ts';
import { LogBudget } from '../log-budget.ts';
import { hasGoneToZero, ScaleDowns } from '../scale-downs.ts';

/** No diagnosis is reliable without these kinds, so the cache is healthy only while they are. */
const VITAL_KINDS = new Set(['Pod', 'Event', 'Deployment', 'ReplicaSet', 'StatefulSet', 'DaemonSet', 'Job', 'Node']);
const WATCH_SECONDS = { vital: 20, builtIn: 60, custom: 300 };
const DISCOVERY_PAUSE_MS = 30_000;
const FIRST_LIST_WAIT_MS = 5000;
const REFUSED_RETRY_MS = { required: 5000, optional: 60_000 };
/** A watch that is back within this time is not worth anyone's attention. */
const BRIEF_OUTAGE_MS = 5000;

export interface ClusterCacheDeps {
  api: ClusterApi;
  sanitizer: ObjectSanitizer;
  /** Empty for all. */
  namespaces: readonly string[];
  /** The kinds that users' rules are about. */
  ruleKinds?: readonly string[];
  log: Logger;
  metrics: Metrics;
}

interface Watch {
  /** As `groupKindOf` spells it. */
  kind: string;
  namespace?: string;
  /** Whether losing it is a fault: failures show on this kind, or it was readable before. */
  required: boolean;
  reflector: Reflector;
  /** Settles with the first list or refusal or, for a kind that is not vital, failure. */
  firstAnswer: Promise<void>;
  refusal?: ApiError;
}

/** A process's own copy of a cluster, kept current by watches, so that no job has to list anything. */
export class ClusterCache implements LiveSource, Running {
  readonly inventory: Inventory = new Inventory();
  readonly logBudget: LogBudget;
  readonly scaleDowns: ScaleDowns;
  /** Whether every kind has been listed once. */
  synced: boolean = false;
  listener: CacheListener | undefined;
  readonly #parts: ClusterCacheDeps;
  readonly #watches = new Map<string, Watch[]>();
  readonly #stop = new AbortController();
  #discovery: Loop | undefined;

  constructor(parts: ClusterCacheDeps) {
    this.#parts = parts;
    this.logBudget = new LogBudget(parts.metrics);
    this.scaleDowns = new ScaleDowns(parts.api, parts.sanitizer.hash, this.inventory, this.logBudget);
    setMaxListeners(0, this.#stop.signal);
  }

  /** Resolves when synced. Rejects when the cluster cannot be reached or no pods may be read. */
  async start(): Promise<void> {
    const served = await servedKinds(this.#parts.api);
    const { ruleKinds = [] } = this.#parts;
    const kinds = kindsToWatch(served, ruleKinds);
    await Promise.all(kinds.flatMap((info) => this.#watch(info)).map((watch) => watch.firstAnswer));
    const refusal = this.#watches.get('Pod')?.[0]?.refusal;
    if (refusal && this.#watches.get('Pod')?.every((watch) => watch.refusal)) {
      throw new UserError(
        `${refusal.message}. Grant list and watch on pods, or set \`namespaces\` in the config file to those that may be read.`,
      );
    }
    const unseen = WATCHED_KINDS.filter(({ kind }) => this.#watches.get(kind)?.some((watch) => watch.refusal));
    if (unseen.length > 0)
      this.#parts.log.info(
        `not allowed to read ${unseen.map(({ plural }) => plural).join(', ')}: diagnoses will say so where it matters`,
      );
    for (const kind of ruleKinds.filter((each) => this.#watches.get(each)?.some((watch) => watch.refusal) ?? true))
      this.#parts.log.warn(`a rule is about ${kind} objects, which cannot be read: \`doctor\` says why`);
    this.synced = true;
    this.#discovery = repeat('discovering custom kinds', DISCOVERY_PAUSE_MS, this.#parts.log, async () => {
      for (const info of customKinds(await servedKinds(this.#parts.api), ruleKinds)) this.#watch(info);
    });
  }

  async stop(): Promise<void> {
    this.#stop.abort();
    // It may be waiting for a cluster that does not answer, and has nothing to finish.
    if (this.#discovery) await pTimeout(this.#discovery.stop(), { milliseconds: 100, message: false });
  }

  covers(namespace: string): boolean {
    return namespace === '' || this.#parts.namespaces.length === 0 || this.#parts.namespaces.includes(namespace);
  }

  /** Why the whole cache is out of date, if it is. */
  stale(): string | undefined {
    if (!this.synced) return 'still reading the cluster';
    const failing = this.#vital().find(({ reflector }) => reflector.failure && reflector.outage?.status !== 403);
    return failing && `watching ${failing.kind} objects: ${failing.reflector.failure ?? ''}`;
  }

  /** Why nothing at all can be said of a namespace, if so. */
  blindTo(namespace: string): string | undefined {
    const pods = namespace === '' ? [] : this.unread(namespace).filter(({ kind }) => kind === 'Pod');
    return this.stale() ?? (pods.length > 0 ? describeUnread(pods) : undefined);
  }

  /** The lists that are not current, for one namespace or all. An open watch is current, even if its right is gone. */
  unread(namespace?: string, forAtLeastMs: number = 0): Unread[] {
    const unread: Unread[] = [];
    for (const watches of this.#watches.values()) {
      for (const { kind, namespace: scope, required, refusal, reflector } of watches) {
        const { outage } = reflector;
        // A kind that is not served has no objects.
        if (!outage || refusal?.status === 404 || Date.now() - outage.since < forAtLeastMs) continue;
        unread.push({ kind, namespace: scope, reason: outage.status === 403 ? 'forbidden' : 'failed', required });
      }
    }
    return namespace === undefined ? unread : unreadIn(unread, namespace);
  }

  progress(): CacheProgress {
    return progressOf([...this.#watches.values()].flat().map(({ reflector }) => reflector.progress));
  }

  /** The unread lists that people should hear of. */
  gaps(): Unread[] {
    return this.unread(undefined, BRIEF_OUTAGE_MS).filter(({ required }) => required);
  }

  unhealthyReason(): string | undefined {
    // One operator's broken API must not make our pod unready.
    const gaps = this.gaps().filter(({ kind, reason }) => reason === 'forbidden' || builtInKind(kind));
    return this.stale() ?? (gaps.length > 0 ? describeUnread(gaps) : undefined);
  }

  /** How long ago the stalest vital watch was known to be current. A quiet one shows that every 20 s. */
  lagMs(): number {
    return Math.max(0, ...this.#vital().map(({ reflector }) => Date.now() - reflector.currentAt));
  }

  /** A kind that a rule asks for, such as a pod's custom owner, is watched from then on. */
  loaderOf(kind: string, _namespace: string, apiVersion?: string): (() => Promise<unknown>) | undefined {
    const groupKind = groupKindOf({ kind, apiVersion });
    if (this.#watches.has(groupKind)) return undefined;
    return async () => {
      const info = await kindInfo(this.#parts.api, { kind, apiVersion });
      if (!info) this.inventory.markWhole(groupKind, EVERYWHERE);
      const answers = (info ? this.#watch(info) : []).map((watch) => watch.firstAnswer);
      await pTimeout(Promise.all(answers), { milliseconds: FIRST_LIST_WAIT_MS, message: false });
    };
  }

  #vital(): Watch[] {
    return [...VITAL_KINDS].flatMap((kind) => this.#watches.get(kind) ?? []).filter((watch) => !watch.refusal);
  }

  #watch(info: KindInfo): Watch[] {
    const { namespaces } = this.#parts;
    const running = this.#watches.get(groupKindOf(info));
    if (running) return running;
    // A kind that was not served counted as empty until now.
    this.inventory.markWhole(groupKindOf(info), EVERYWHERE, false);
    const scopes = info.namespaced && namespaces.length > 0 ? namespaces : [EVERYWHERE];
    const watches = scopes.map((scope) => this.#startWatch(info, scope));
    this.#watches.set(groupKindOf(info), watches);
    return watches;
  }

  #startWatch(info: KindInfo, scope: string): Watch {
    const [{ api, sanitizer, log, metrics }, { inventory }, kind] = [this.#parts, this, groupKindOf(info)];
    const namespace = scope === EVERYWHERE ? undefined : scope;
    const listener: Pick<CacheListener, 'changed' | 'warned'> = {
      changed: (object, previous) => {
        if (hasGoneToZero(object, previous)) void this.scaleDowns.capture(object);
        this.listener?.changed(object, previous);
      },
      warned: (event, isRepeat) => this.listener?.warned(event, isRepeat),
    };
    const mirror = (kind === 'Event' ? eventWriter : objectWriter)({ inventory, sanitizer, kind, scope, listener });
    // One object that we cannot read must not stop its neighbours.
    const guarded = (handle: (raw: RawObject) => void) => (raw: RawObject) => {
      try {
        handle(raw);
      } catch (error) {
        log.warn(`skipped ${kind} ${raw.metadata.namespace ?? ''}/${raw.metadata.name}: ${messageOf(error)}`);
      }
    };
    const { promise: firstAnswer, resolve: answered } = Promise.withResolvers<undefined>();
    const seconds = VITAL_KINDS.has(kind)
      ? WATCH_SECONDS.vital
      : builtInKind(kind)
        ? WATCH_SECONDS.builtIn
        : WATCH_SECONDS.custom;
    let lastComplaint = '';
    const reflector = new Reflector(
      api,
      { info, namespace },
      {
        listing: mirror.listing,
        put: guarded(mirror.put),
        remove: guarded(mirror.remove),
        listed() {
          mirror.listed();
          inventory.markWhole(kind, scope);
          watch.refusal = undefined;
          watch.required = true;
          answered(undefined);
        },
        refused(error) {
          // Objects that we may no longer read were not deleted, so drop them without notifying the listener.
          const stale = (kind === 'Event' ? eventWriter : objectWriter)({
            inventory,
            sanitizer,
            kind,
            scope,
            listener: { changed: () => undefined, warned: () => undefined },
          });
          stale.listing();
          stale.listed();
          inventory.markWhole(kind, scope, error.status === 404);
          watch.refusal = error;
          answered(undefined);
          return REFUSED_RETRY_MS[watch.required && error.status === 403 ? 'required' : 'optional'];
        },
        interrupted(reason, message) {
          metrics.watchRestarts.inc({ reason });
          const worthSaying = kind === 'Pod' && reason !== 'expired' && message !== lastComplaint;
          log[worthSaying ? 'warn' : 'debug'](`watching ${info.plural}: ${message}`);
          lastComplaint = message;
          if (!VITAL_KINDS.has(kind)) answered(undefined);
        },
        drained: () => this.listener?.drained(kind),
      },
      seconds,
    );
    const required = isRequiredKind(kind, this.#parts.namespaces.length === 0);
    const watch: Watch = { kind, namespace, required, reflector, firstAnswer };
    this.#stop.signal.addEventListener('abort', () => answered(undefined));
    void reflector.run(this.#stop.signal);
    return watch;
  }
}
