import { kindOf } from '../kube/kinds.ts';
import type { EventRecord } from '../kube/events.ts';
import type { Alert } from './alert.ts';
import type { FixLimits } from './fix.ts';
import type { Revision } from './history.ts';
import type { Sampling } from './sampling.ts';
import type { KubeObject, NodeWithPods, ObjectOf, ObjectRef, Pod } from '../kube/objects.ts';
import type { UserRule } from './user-rule.ts';

/** Text that describes a failure and is neither an event nor part of an object. */
export interface Report {
  source: 'paste' | 'log' | 'audit' | 'ci';
  /** One message, with the wrapping, escaping and prefixes that copying added removed. */
  text: string;
  /** The shell command that printed it, prompt included, when that is known. */
  command?: string;
  regarding?: ObjectRef;
  at?: number;
  /** The authenticated user who sent a rejected write. */
  by?: string;
}

/** A YAML or JSON document that a person supplied: a manifest, or a cloud command's output. */
export interface SuppliedDocument {
  /** Redacted. Undefined when the document does not parse. */
  value: unknown;
  syntaxError?: { message: string; line: number };
  file?: string;
  /** The input line of a field, or of its nearest ancestor that is present. */
  lineOf(path: readonly (string | number)[]): number | undefined;
}

/** What could be learned of a workload as it went to zero replicas. */
export interface ScaleDownTraces {
  /** What its own ServiceAccount may do to it. `manage` includes creating others. Absent when we may not ask. */
  rights?: 'none' | 'scale' | 'manage';
  /** Empty when its pods were gone before we looked. */
  lastLines: readonly string[];
}

/** What a source of evidence can vouch for. The engine asks these, and never which source it has. */
export interface SourceCapabilities {
  /** `now` is when the objects were read, so ages and waits can be measured. */
  realClock: boolean;
  /** Objects and statuses are the present state, so they outrank messages, which may be stale. */
  currentState: boolean;
  /** Objects are whole, so a field that is absent is unset, and what they refer to can be looked up. */
  wholeObjects: boolean;
  /** Pods lead to their workloads, and namespaces are known, so findings can be grouped by identity. */
  completeOwners: boolean;
  /** A person chose this to show one failure, so its parts explain each other and none is routine. */
  excerpt: boolean;
  /** Fixes can be applied to the objects. */
  writable: boolean;
  /** The objects in scope are as a change would leave them. No controller has acted on them yet. */
  predicted?: boolean;
}

const OF_A_CLUSTER = { realClock: true, currentState: true, wholeObjects: true, completeOwners: true, excerpt: false };

/** What each origin can vouch for, unless its evidence says otherwise. */
export const CAPABILITIES: Readonly<Record<Evidence['origin'], SourceCapabilities>> = {
  cluster: { ...OF_A_CLUSTER, writable: true },
  dump: { ...OF_A_CLUSTER, writable: false },
  text: {
    realClock: false,
    currentState: false,
    wholeObjects: false,
    completeOwners: false,
    excerpt: true,
    writable: false,
  },
};

/**
 * All that the rules may know. A cluster, a dump and pasted text each become one of these. A look-up gives `undefined`
 * when we could not look, which is not the same as absent. A source may note such look-ups, fetch the data and run the
 * rules again, so rules need no I/O.
 */
export interface Evidence {
  readonly origin: 'cluster' | 'dump' | 'text';
  readonly source: SourceCapabilities;
  readonly now: number;
  /** The object, `null` when it is known not to exist, `undefined` when we could not look. */
  get<Kind extends string>(ref: ObjectRef & { kind: Kind }): ObjectOf<Kind> | null | undefined;
  /** Every object of a kind, in one namespace or in all, or `undefined` unless the list is known to be whole. */
  list<Kind extends string>(kind: Kind, namespace?: string): readonly ObjectOf<Kind>[] | undefined;
  /** The objects that are up for diagnosis. Their owners and dependencies are reached with `get` and `list`. */
  inScope<Kind extends string>(kind: Kind): readonly ObjectOf<Kind>[];
  /** The kinds for which `inScope` has anything, custom resources included. */
  kindsInScope(): readonly string[];
  /** The pods bound to a node, from every namespace. */
  podsOn(nodeName: string): readonly Pod[] | undefined;
  /**
   * `list('Node')` and `podsOn` in one, from a source that keeps it between diagnoses. Evidence that changes what either
   * answers must leave this out.
   */
  nodesWithPods?(): readonly NodeWithPods[] | undefined;
  /** Events in scope, oldest first. A live cluster gives Warnings, and the few Normal events that carry a cause. */
  events(): readonly EventRecord[];
  /** Events about one object, oldest first. */
  eventsAbout(ref: ObjectRef): readonly EventRecord[];
  /** The last lines of a container's log. */
  logs(pod: Pod, container: string, run: 'current' | 'previous'): readonly string[] | undefined;
  /** Only a live cluster has these. */
  readonly scaleDownTraces?: (workload: KubeObject) => ScaleDownTraces | undefined;
  /** Absent where the logs of ready pods are not read. */
  readonly sampling?: Sampling;
  /** Recorded revisions, oldest first. Empty without a database. */
  revisions(ref: ObjectRef): readonly Revision[];
  /** The cluster's OpenAPI v3 document for a group and version, such as `apps/v1`. */
  readonly openApi: (apiVersion: string) => unknown;
  readonly reports: readonly Report[];
  /** The Prometheus alerts in scope that fire. */
  readonly alerts?: readonly Alert[];
  readonly documents: readonly SuppliedDocument[];
  /** Set when a pasted table lists every node. Its rows have too few fields to serve as `list('Node')`. */
  readonly namesEveryNode?: boolean;
  /** Set when no other namespace is diagnosed beside this one, so that victims in others have to be sought. */
  readonly onlyScope?: boolean;
  readonly settings: EngineSettings;
}

/** What the rules asked for and did not get, each with the way to fetch it. */
export type PendingFetches = Map<string, () => Promise<unknown>>;

export interface EngineSettings {
  /** Workloads that are an incident at zero replicas whoever did it. `name` may end in `*`. */
  neverZero: readonly { namespace: string; name: string }[];
  /** The kinds of fix that are off by default and that policy has turned on. */
  optInFixes: readonly string[];
  /** Offer live patches even where a GitOps tool, operator or autoscaler would revert them. */
  patchManaged: boolean;
  /** Default: everywhere but kube-system. */
  fixLimits?: FixLimits;
  rules?: readonly UserRule[];
}

export const DEFAULT_SETTINGS: EngineSettings = { neverZero: [], optInFixes: [], patchManaged: false };

export function controllerOf(object: KubeObject): (ObjectRef & { uid: string }) | undefined {
  const owner = object.metadata.ownerReferences?.find((reference) => reference.controller);
  if (!owner) return undefined;
  const [kind, { name, apiVersion, uid }] = [kindOf(owner), owner];
  return { kind, name, apiVersion, uid, ...(kind !== 'Node' && { namespace: object.metadata.namespace }) };
}
