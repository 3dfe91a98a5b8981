import type { NodeReason } from '../../facts/scheduling/node-reasons.ts';
import { controllerOf, type Evidence } from '../../../model/diagnosis/evidence.ts';
import { conditionOf, isKind, timeOf, type Node, type ObjectRef, type Pod } from '../../../model/kube/objects.ts';
import { isFinished } from '../../../model/kube/workloads.ts';
import { compareText } from '../../../model/text/order.ts';
import type { NodeVerdict } from '../../analysis/placement/obstacle.ts';
import { taintMeaning, type TaintMeaning } from '../../analysis/placement/taints.ts';
import type { Symptom } from '../../symptoms/symptom.ts';
import type { Finding } from '../rule.ts';
import { explainBlocker, type Reported, type Simulated } from '../scheduling/blocker.ts';

const TIME_TO_JOIN = 10 * 60_000;

export function nodeRef(name: string): ObjectRef {
  return { kind: 'Node', name };
}

export function hasTaintFor(node: Node, meaning: TaintMeaning): boolean {
  return node.spec?.taints?.some(({ key }) => taintMeaning(key) === meaning) ?? false;
}

/** Pods that a drain would move: not a DaemonSet's, nor the kubelet's own. */
export function isMovable(pod: Pod): boolean {
  return !isFinished(pod) && !['DaemonSet', 'Node'].includes(controllerOf(pod)?.kind ?? '');
}

/** Being removed by an autoscaler, or shut down on purpose. */
export function isLeaving(node: Node, evidence: Evidence): boolean {
  if (node.metadata.deletionTimestamp !== undefined || hasTaintFor(node, 'leaving')) return true;
  if (conditionOf(node, 'Ready')?.message?.includes('node is shutting down')) return true;
  return node.spec?.unschedulable === true && evidence.podsOn(node.metadata.name)?.some(isMovable) === false;
}

export function isNew(node: Node, evidence: Evidence): boolean {
  return evidence.now - (timeOf(node.metadata.creationTimestamp) ?? 0) <= TIME_TO_JOIN;
}

/** Whether a node is new and has never been ready. One that has gone silent, or that runs workloads, was ready once. */
export function isJoining(node: Node, evidence: Evidence): boolean {
  if (!evidence.source.realClock || !isNew(node, evidence)) return false;
  const ready = conditionOf(node, 'Ready');
  if (ready?.status === 'Unknown' && ready.reason !== 'NodeStatusNeverUpdated') return false;
  return !evidence.podsOn(node.metadata.name)?.some(isMovable);
}

/** The node that a symptom is about, or on which its pod runs. */
export function nodeOf({ object, pod }: Symptom, evidence: Evidence): Node | undefined {
  if (isKind(object, 'Node')) return object;
  const name = pod?.spec?.nodeName;
  return (name && evidence.get({ kind: 'Node', name })) || undefined;
}

export type NodeProblem = Extract<NodeReason['kind'], 'not-ready' | 'pressure' | 'network' | 'cordon'>;

function problemOf({ node }: NodeVerdict): NodeProblem {
  if (hasTaintFor(node, 'not-ready') || hasTaintFor(node, 'joining')) return 'not-ready';
  return (['pressure', 'network'] as const).find((meaning) => hasTaintFor(node, meaning)) ?? 'cordon';
}

const WORST_FIRST: readonly NodeProblem[] = ['not-ready', 'pressure', 'network', 'cordon'];

/** Explains a pod that cannot be scheduled because every suitable node has this problem. */
export function explainUnhealthyNodes(
  problem: NodeProblem,
  symptom: Symptom,
  evidence: Evidence,
  handlers: {
    simulated(nodes: Node[], simulated: Simulated): Finding | undefined;
    reported(reported: Reported): Finding;
  },
): Finding | undefined {
  return explainBlocker('health', symptom, evidence, {
    simulated(simulated) {
      // Ignore nodes that are being removed, unless there are no others.
      const staying = simulated.nodes.filter(({ node }) => !hasTaintFor(node, 'leaving'));
      const byProblem = Map.groupBy(staying.length > 0 ? staying : simulated.nodes, problemOf);
      if (WORST_FIRST.find((each) => byProblem.has(each)) !== problem) return undefined;
      const nodes = (byProblem.get(problem) ?? []).toSorted(
        (a, b) => a.obstacles.length - b.obstacles.length || compareText(a.node.metadata.name, b.node.metadata.name),
      );
      return handlers.simulated(
        nodes.map(({ node }) => node),
        simulated,
      );
    },
    reported: (reported) => (reported.reason.kind === problem ? handlers.reported(reported) : undefined),
  });
}
