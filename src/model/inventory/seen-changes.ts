/** The newest change to one kind in one namespace, which is '' for a kind that has none. */
export interface SeenChange {
  kind: string;
  namespace: string;
  /** The API server's resource version, which rises within a kind. */
  version: number;
  /**
   * By then, a watch that missed it has been found silent and has caught up. Versions are compared no longer than
   * that, because they go back when etcd is restored.
   */
  until: number;
}

/** How far a cache's watches had got when a namespace was diagnosed. */
export interface CacheProgress {
  /** False for a kind that is not watched, or whose versions are not numbers. */
  missed(change: SeenChange): boolean;
  recentChanges(namespaces: Iterable<string>): SeenChange[];
}
