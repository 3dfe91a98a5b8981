import type { CacheProgress, SeenChange } from '../../../model/inventory/seen-changes.ts';
import type { RawObject } from '../../../platform/kubernetes/list.ts';

/** Beyond a watch's own time-out: the time to find it silent, to connect again and to catch up. */
const CATCH_UP_MS = 60_000;

/** How far one watch has got, and what it has seen lately. */
export class WatchProgress {
  /** It holds every change up to this resource version. NaN while it holds nothing, or if versions are not numbers. */
  reached: number = NaN;
  readonly kind: string;
  /** Every namespace when absent. */
  readonly scope: string | undefined;
  /** By namespace. */
  readonly recent: Map<string, SeenChange> = new Map();
  readonly #lastsMs: number;

  constructor(kind: string, scope: string | undefined, watchSeconds: number) {
    this.kind = kind;
    this.scope = scope;
    this.#lastsMs = watchSeconds * 1000 + CATCH_UP_MS;
  }

  saw({ metadata: { namespace = '', resourceVersion } }: RawObject): void {
    const version = Number(resourceVersion);
    if (version > (this.recent.get(namespace)?.version ?? 0))
      this.recent.set(namespace, { kind: this.kind, namespace, version, until: Date.now() + this.#lastsMs });
  }

  /** An aggregated API may send objects out of order, so this never goes back. */
  advance(version: string | undefined): void {
    this.reached = Math.max(this.reached, Number(version));
  }

  listed(version: string): void {
    this.reached = version === '' ? NaN : Number(version);
    // They are from before etcd was restored, or from an API whose lists count apart from its objects.
    this.#forget((change) => change.version > this.reached);
  }

  forgetOld(): void {
    this.#forget(({ until }) => until <= Date.now());
  }

  #forget(isDue: (change: SeenChange) => boolean): void {
    for (const change of this.recent.values()) if (isDue(change)) this.recent.delete(change.namespace);
  }
}

export function progressOf(watches: readonly WatchProgress[]): CacheProgress {
  const then = watches.map(({ kind, scope, reached }) => ({ kind, scope, reached }));
  return {
    missed: ({ kind, namespace, version }) =>
      then.some((watch) => watch.kind === kind && (watch.scope ?? namespace) === namespace && watch.reached < version),
    recentChanges: (namespaces) =>
      [...namespaces].flatMap((namespace) =>
        watches.flatMap(({ recent, reached }) => {
          const change = recent.get(namespace);
          // What a list that is still arriving has shown is beyond `reached`, and would hold back its own process.
          return change && change.version <= reached && change.until > Date.now() ? [change] : [];
        }),
      ),
  };
}
