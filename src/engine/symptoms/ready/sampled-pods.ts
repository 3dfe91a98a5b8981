// Which pod and containers stand for a workload when its log is sampled.
import type { Evidence } from '../../../model/diagnosis/evidence.ts';
import { statusOf } from '../../../model/kube/container-runs.ts';
import { refKey } from '../../../model/kube/kinds.ts';
import { timeOf, type Pod } from '../../../model/kube/objects.ts';
import { isReady, workloadOf, type Owner } from '../../../model/kube/workloads.ts';
import { compareText } from '../../../model/text/order.ts';
import { isOutdated } from '../recovery/succession.ts';

export interface RunningWorkload extends Owner {
  /** Its ready pods, and those that are being deleted and still run. Never empty. */
  pods: Pod[];
}

const MOST_CONTAINERS = 2;
/** These log the errors of the program's clients and servers, or of telemetry. */
const HELPER = /^(?:istio|linkerd|kube-rbac)-proxy$|^vault-agent|exporter$|^fluent|^otel|^filebeat$|reloader$/;

const createdAt = ({ metadata }: Pod): number => timeOf(metadata.creationTimestamp) ?? 0;

/** Newest first, since a budget should go to what changed last. A Job's outcome is its exit, so Jobs are left out. */
export function runningWorkloads(pods: readonly Pod[], evidence: Evidence): RunningWorkload[] {
  const running = pods.filter(
    (pod) => isReady(pod) || (pod.metadata.deletionTimestamp && pod.status?.phase === 'Running'),
  );
  const workloads = new Map<string, RunningWorkload & { newest: number }>();
  for (const alike of Map.groupBy(running, ({ metadata }) => metadata.ownerReferences?.[0]?.uid ?? metadata).values()) {
    const owner = alike[0] && workloadOf(alike[0], evidence);
    if (!owner || owner.ref.kind === 'Job' || owner.ref.kind === 'CronJob') continue;
    const { pods: others = [], newest = 0 } = workloads.get(refKey(owner.ref)) ?? {};
    workloads.set(refKey(owner.ref), {
      ...owner,
      pods: [...others, ...alike],
      newest: alike.reduce((latest, pod) => Math.max(latest, createdAt(pod)), newest),
    });
  }
  return [...workloads.values()].sort((one, other) => other.newest - one.newest);
}

/** The oldest pod of each revision has the most to show, and stays the same from one look to the next. */
export function podsToSample(
  { pods, object }: RunningWorkload,
  evidence: Evidence,
): { pod?: Pod; alike: number; outdated?: Pod } {
  const sorted = pods.toSorted((a, b) => createdAt(a) - createdAt(b) || compareText(a.metadata.name, b.metadata.name));
  const { earlier = [], present = [] } = Object.groupBy(sorted, (pod) =>
    isOutdated(pod, object, evidence) ? 'earlier' : 'present',
  );
  const serving = [present, earlier]
    .map((each) => each.filter(({ metadata }) => !metadata.deletionTimestamp))
    .find((each) => each.length > 0);
  return { pod: serving?.[0], alike: serving?.length ?? 0, outdated: earlier[0] };
}

export function startOf(pod: Pod, container: string): number | undefined {
  return timeOf(statusOf(pod, container)?.state?.running?.startedAt);
}

export function containersToSample(pod: Pod): string[] {
  const names = (pod.spec?.containers ?? []).map(({ name }) => name).filter((name) => startOf(pod, name) !== undefined);
  const own = names.filter((name) => !HELPER.test(name));
  return (own.length > 0 ? own : names).slice(0, MOST_CONTAINERS);
}
