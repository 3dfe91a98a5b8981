import { cached } from '../cached.ts';
import type { EventRecord } from '../kube/events.ts';
import { CAPABILITIES, DEFAULT_SETTINGS, type Evidence } from '../diagnosis/evidence.ts';
import { builtInKind, groupKindOf, kindOf } from '../kube/kinds.ts';
import type { KubeObject, ObjectOf } from '../kube/objects.ts';
import { EVERYWHERE, type Inventory } from './inventory.ts';

export interface EvidenceDeps
  extends
    Pick<Evidence, 'origin' | 'now'>,
    Partial<
      Pick<
        Evidence,
        | 'source'
        | 'logs'
        | 'scaleDownTraces'
        | 'sampling'
        | 'revisions'
        | 'openApi'
        | 'reports'
        | 'alerts'
        | 'documents'
        | 'namesEveryNode'
        | 'onlyScope'
        | 'settings'
      >
    > {
  /** What is up for diagnosis: one namespace, `''` for cluster-scoped objects, or by default everything. */
  scope?: string;
  /** Called when a rule asks for a list that is not whole. */
  onMiss?: (kind: string, namespace: string, apiVersion?: string) => void;
}

function oldestFirst(events: EventRecord[]): EventRecord[] {
  return events.every((event) => event.lastAt !== undefined)
    ? events.sort((a, b) => (a.lastAt ?? 0) - (b.lastAt ?? 0))
    : events;
}

export function evidenceFrom(inventory: Inventory, { scope = EVERYWHERE, onMiss, ...parts }: EvidenceDeps): Evidence {
  const lists = new Map<string, KubeObject[]>();
  const all = <Kind extends string>(kind: Kind, namespace: string): ObjectOf<Kind>[] =>
    cached(lists, `${kind}/${namespace}`, () => inventory.all(kind, namespace)) as ObjectOf<Kind>[];
  const within = (kind: string, namespace: string | undefined): string =>
    namespace === undefined || builtInKind(kind)?.namespaced === false ? EVERYWHERE : namespace;
  const isWhole = (kind: string, namespace: string | undefined, apiVersion?: string): boolean => {
    const whole = inventory.isWhole(groupKindOf({ kind, apiVersion }), namespace);
    if (!whole) onMiss?.(kind, within(kind, namespace), apiVersion);
    return whole;
  };
  let seesAllPods = false;
  let events: EventRecord[] | undefined;
  return {
    origin: parts.origin,
    source: parts.source ?? CAPABILITIES[parts.origin],
    now: parts.now,
    get: <Kind extends string>(ref: Parameters<Evidence['get']>[0] & { kind: Kind }) =>
      (inventory.find(ref) as ObjectOf<Kind> | undefined) ??
      (isWhole(kindOf(ref), ref.namespace, ref.apiVersion) ? null : undefined),
    list: (kind, namespace) => (isWhole(kind, namespace) ? all(kind, within(kind, namespace)) : undefined),
    inScope: (kind) => all(kind, scope),
    kindsInScope: () => inventory.kindsIn(scope),
    podsOn(node) {
      seesAllPods ||= isWhole('Pod', undefined);
      return seesAllPods ? inventory.podsOn(node) : undefined;
    },
    nodesWithPods: () =>
      isWhole('Node', undefined) && isWhole('Pod', undefined) ? inventory.nodesWithPods() : undefined,
    events: () => (events ??= oldestFirst(inventory.eventsIn(scope))),
    eventsAbout: (ref) => oldestFirst(inventory.eventsAbout(ref)),
    logs: parts.logs ?? (() => undefined),
    scaleDownTraces: parts.scaleDownTraces,
    sampling: parts.sampling,
    revisions: parts.revisions ?? (() => []),
    openApi: parts.openApi ?? (() => undefined),
    reports: parts.reports ?? [],
    alerts: parts.alerts,
    documents: parts.documents ?? [],
    namesEveryNode: parts.namesEveryNode,
    onlyScope: parts.onlyScope,
    settings: parts.settings ?? DEFAULT_SETTINGS,
  };
}
