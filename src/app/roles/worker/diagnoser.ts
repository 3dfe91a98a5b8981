import { ExpiredWarnings, withWarnings } from '../../../incidents/history/expired-warnings.ts';
import type { ClusterApi } from '../../../platform/kubernetes/api.ts';
import { diagnoseWithFetches, Lookups } from '../../../sources/cluster/lookups.ts';
import { engineSettings } from '../../../platform/config/schema.ts';
import { evidenceFrom } from '../../../model/inventory/from-inventory.ts';
import type { Intake } from '../../../sources/reports/intake.ts';
import { inTextThread } from '../../../sources/reports/text-thread.ts';
import type { LiveAnswer } from '../../../model/diagnosis/cluster-gateway.ts';
import type { Diagnosis } from '../../../model/diagnosis/diagnosis.ts';
import type { Evidence, PendingFetches } from '../../../model/diagnosis/evidence.ts';
import type { Hasher } from '../../../model/redact/object.ts';
import type { Runtime } from '../../../platform/process/runtime.ts';
import type { ClusterCache } from '../../../sources/cluster/cache/cache.ts';
import { RevisionReader } from '../../../incidents/history/revisions.ts';
import { diagnosesAbout, isAbout } from '../../../engine/pipeline/about.ts';
import { configRefs } from '../../../model/kube/config-uses.ts';
import { refKey } from '../../../model/kube/kinds.ts';
import { isFinished, isReady, workloadOf } from '../../../model/kube/workloads.ts';
import { uniqueBy } from '../../../model/unique.ts';
import type { ObjectRef } from '../../../model/kube/objects.ts';
import { AlertFolder, type NamespaceAlerts } from './alert-folder.ts';
import { Sampler } from './sampler.ts';

/** Of the API versions in one paste. */
const MOST_SCHEMAS = 8;
const MOST_GUESSED = 100;

export interface DiagnoserDeps {
  runtime: Runtime;
  cluster: string;
  api: ClusterApi;
  hash: Hasher;
  cache: ClusterCache;
  intake: Intake;
  /** Queues another check of a namespace. */
  recheck(namespace: string): void;
}

interface Diagnosed extends LiveAnswer {
  /** The causes whose rule gave an error in place of an answer. */
  failedRules: ReadonlySet<string>;
}

/** The workloads whose pods are not ready, and their config: what the rules most often want the history of. */
function likelySuspects(namespace: string, present: Evidence): ObjectRef[] {
  const unready = present.list('Pod', namespace)?.filter((pod) => !isReady(pod) && !isFinished(pod)) ?? [];
  const refs = unready.flatMap((pod) => [workloadOf(pod, present).ref, ...configRefs(pod.spec, namespace)]);
  return uniqueBy(refs, refKey).slice(0, MOST_GUESSED);
}

/** Runs the engine on the cache, with the history, logs and reports that only the service has. */
export class Diagnoser {
  readonly revisions: RevisionReader;
  readonly sampler: Sampler;
  readonly alerts: AlertFolder;
  readonly #deps: DiagnoserDeps;
  readonly #lookups: Lookups;
  readonly #expired: ExpiredWarnings;
  readonly #reported = new Set<string>();

  constructor(deps: DiagnoserDeps) {
    this.#deps = deps;
    this.#lookups = new Lookups(deps.api, deps.hash, deps.cache.logBudget);
    this.sampler = new Sampler({ ...deps, samples: this.#lookups.samples });
    this.alerts = new AlertFolder(deps.runtime.database, deps.cluster);
    this.#expired = new ExpiredWarnings(deps.runtime.database, deps.cluster);
    this.revisions = new RevisionReader(deps.runtime.database, deps.cluster);
  }

  /** The objects as they are now, with nothing fetched. */
  present(): Evidence {
    return evidenceFrom(this.#deps.cache.inventory, { origin: 'cluster', now: Date.now() });
  }

  /** The answer to a person. It reads the logs of the ready pods that are asked about. */
  async answer(about: { namespace: string } | { target: ObjectRef }): Promise<LiveAnswer> {
    const target = 'target' in about ? about.target : undefined;
    const scope = ('target' in about ? about.target.namespace : about.namespace) ?? '';
    const isAsked = target ? isAbout(target, this.present()) : () => true;
    const { diagnoses, notSampled } = await this.#diagnose(scope, await this.alerts.read(scope), isAsked);
    return {
      diagnoses: target ? diagnosesAbout(diagnoses, target, this.present()) : diagnoses,
      notSampled: notSampled.filter((workload) => workload.namespace === scope && isAsked(workload)),
    };
  }

  namespace(scope: string, alerts: NamespaceAlerts): Promise<Diagnosed> {
    return this.#diagnose(scope, alerts, alerts.sampled(this.present()));
  }

  async #diagnose(
    scope: string,
    alerts: NamespaceAlerts,
    isAsked: (workload: ObjectRef) => boolean,
  ): Promise<Diagnosed> {
    const { runtime, cache, intake } = this.#deps;
    const [samples, reports, revisions, expired] = await Promise.all([
      this.sampler.pass(this.present(), isAsked),
      intake.openReports(scope),
      this.revisions.forCheck(scope, () => likelySuspects(scope, this.present())),
      this.#expired.recall(cache.inventory, scope, Date.now()),
    ]);
    const settings = engineSettings(runtime.config);
    const failedRules = new Set<string>();
    const diagnoses = await diagnoseWithFetches(
      (pending) =>
        withWarnings(
          this.#lookups.evidence(cache, pending, {
            scope,
            reports,
            alerts: alerts.firing,
            settings,
            revisions: revisions(pending),
            sampling: samples.forRun(pending),
          }),
          expired,
        ),
      (error, rule) => {
        failedRules.add(rule.cause);
        this.#onRuleError(error, rule);
      },
    );
    return { diagnoses: alerts.fold(diagnoses), notSampled: samples.notSampled(), failedRules };
  }

  async text(text: string): Promise<Diagnosis[]> {
    const { config } = this.#deps.runtime;
    const schemas = new Map<string, unknown>();
    const first = await inTextThread('explain', { text, schemas }, config);
    for (const apiVersion of first.wanted.slice(0, MOST_SCHEMAS)) {
      const schema = await this.#schema(apiVersion);
      if (schema) schemas.set(apiVersion, schema);
    }
    const { diagnoses, ruleErrors } =
      schemas.size > 0 ? await inTextThread('explain', { text, schemas }, config) : first;
    for (const { error, cause } of ruleErrors) this.#onRuleError(error, { cause });
    return diagnoses;
  }

  async #schema(apiVersion: string): Promise<unknown> {
    const pending: PendingFetches = new Map();
    this.#lookups.openApi(pending, apiVersion);
    await Promise.all([...pending.values()].map((fetch) => fetch()));
    return this.#lookups.openApi(pending, apiVersion);
  }

  readonly #onRuleError = (error: unknown, { cause }: { cause: string }): void => {
    const { log, metrics } = this.#deps.runtime;
    metrics.ruleErrors.inc({ cause });
    if (!this.#reported.has(cause)) log.error({ err: error }, `the ${cause} rule failed`);
    this.#reported.add(cause);
  };
}
