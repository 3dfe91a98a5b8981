// Which pods each node runs.
import { memoized } from '../../../model/cached.ts';
import type { Evidence } from '../../../model/diagnosis/evidence.ts';
import type { Node, NodeWithPods, Pod } from '../../../model/kube/objects.ts';
import { isFinished } from '../../../model/kube/workloads.ts';
import type { OccupiedNode } from './obstacle.ts';
import { repellersAmong } from './pod-affinity.ts';

const residentsOf = memoized((all: readonly Pod[]) => {
  const pods = all.filter((pod) => !isFinished(pod));
  return { pods, repellers: repellersAmong(pods) };
});

const occupied = memoized(({ node, pods }: NodeWithPods): OccupiedNode => ({ node, ...residentsOf(pods) }));
const allOccupied = memoized((nodes: readonly NodeWithPods[]) => nodes.map(occupied));

const positionsOf = memoized((nodes: readonly Node[]) => new Map(nodes.map(({ metadata }, at) => [metadata.name, at])));

const variants = new WeakMap<Evidence, { base: Evidence; changedNodes: Iterable<string> }>();

/** Says that only these nodes run other pods than in `base`. To vet a fix then costs no pass over the cluster. */
export function variantOf(base: Evidence, changedNodes: Iterable<string>, variant: Evidence): Evidence {
  variants.set(variant, { base, changedNodes });
  return variant;
}

/** Undefined when some node's pods cannot be seen. */
export const occupancyOf = memoized((evidence: Evidence): readonly OccupiedNode[] | undefined => {
  const kept = evidence.nodesWithPods?.();
  if (kept) return allOccupied(kept);
  const nodes = evidence.list('Node') ?? [];
  const variant = variants.get(evidence);
  const earlier = variant?.base.list('Node') === nodes ? occupancyOf(variant.base) : undefined;
  const cluster = [...(earlier ?? [])];
  const changed = earlier && [...(variant?.changedNodes ?? [])].flatMap((name) => positionsOf(nodes).get(name) ?? []);
  for (const at of changed ?? nodes.keys()) {
    const node = nodes[at];
    const all = node && evidence.podsOn(node.metadata.name);
    if (!all) return undefined;
    const { pods, repellers } = residentsOf(all);
    cluster[at] = { node, pods, repellers };
  }
  return cluster;
});
