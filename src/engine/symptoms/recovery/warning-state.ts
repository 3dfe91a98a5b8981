import type { DiagnosisState } from '../../../model/diagnosis/diagnosis.ts';
import type { EventRecord } from '../../../model/kube/events.ts';
import { jobFailure, jobSucceeded } from '../../../model/kube/jobs.ts';
import { conditionOf, conditionsOf, isKind, timeOf, type KubeObject } from '../../../model/kube/objects.ts';
import { valueAt } from '../../../model/kube/paths.ts';
import { replicasOf } from '../../../model/kube/workloads.ts';
import { isLasting, isRecurring } from './recurrence.ts';

/** Conflicts that controllers retry as a matter of course, repairs already made, and notes from a node's start. */
const ROUTINE_REASONS = new Set([
  'FailedToUpdateEndpoint',
  'FailedToUpdateEndpointSlices',
  'FailedToCreateEndpoint',
  'ClusterIPNotAllocated',
  'IPAddressNotAllocated',
  'PortNotAllocated',
  'InvalidDiskCapacity',
  'CgroupV1',
  'UnexpectedJob',
  'RecreatingFailedPod',
  'FailedDaemonPod',
]);

/** Negative while there are too many. */
function missingReplicas(controller: KubeObject): number {
  return (
    Number(valueAt(controller, ['spec', 'replicas']) ?? 1) - Number(valueAt(controller, ['status', 'replicas']) ?? 0)
  );
}

/** Whether a controller has fewer pods than it should, ready or not. */
export function lacksPods(controller: KubeObject): boolean {
  if (controller.metadata.deletionTimestamp) return false;
  if (isKind(controller, 'DaemonSet')) {
    return (
      (controller.status?.currentNumberScheduled ?? 0) < (controller.status?.desiredNumberScheduled ?? 1) ||
      !controller.status?.observedGeneration
    );
  }
  if (isKind(controller, 'Job')) {
    const { spec, status } = controller;
    const wanted = Math.min(spec?.parallelism ?? 1, (spec?.completions ?? Infinity) - (status?.succeeded ?? 0));
    return !spec?.suspend && !jobSucceeded(controller) && !jobFailure(controller) && (status?.active ?? 0) < wanted;
  }
  return missingReplicas(controller) > 0;
}

/** Whether the object's own state says that it works. Undefined when its state does not tell. */
export function works(object: KubeObject, event: EventRecord): boolean | undefined {
  if (isKind(object, 'PersistentVolumeClaim')) {
    const resizing = conditionsOf(object).some(({ status }) => status === 'True');
    return object.status?.phase === 'Bound' ? (resizing ? undefined : true) : false;
  }
  if (isKind(object, 'HorizontalPodAutoscaler')) {
    return !conditionsOf(object).some(({ type, status }) => type !== 'ScalingLimited' && status === 'False');
  }
  if (isKind(object, 'Job')) return jobSucceeded(object) || jobFailure(object) ? true : undefined;
  if (isKind(object, 'CronJob')) {
    return object.spec?.suspend === true || (timeOf(object.status?.lastScheduleTime) ?? 0) >= (event.lastAt ?? 0)
      ? true
      : undefined;
  }
  if (isKind(object, 'Ingress') || (isKind(object, 'Service') && object.spec?.type === 'LoadBalancer')) {
    return valueAt(object, ['status', 'loadBalancer', 'ingress', 0]) ? undefined : false;
  }
  if (object.kind === 'ReplicaSet' || object.kind === 'ReplicationController') {
    // Its work is the number of pods. Whether they run shows on them.
    return missingReplicas(object) === 0 ? true : undefined;
  }
  const ready = conditionOf(object, 'Ready');
  if (ready) return ready.status === 'True';
  return replicasOf(object)?.rolledOut ? true : undefined;
}

/** Judges a warning by its object's present state, or by the warning's times where the state does not tell. */
export function warningState(event: EventRecord, object: KubeObject | undefined, now: number): DiagnosisState {
  if (ROUTINE_REASONS.has(event.reason)) return 'benign';
  const verdict = object && works(object, event);
  if (verdict === undefined) return isRecurring(event, now) ? 'active' : 'recovered';
  if (!verdict) return 'active';
  // A Ready node can still be failing at something, such as freeing its disk.
  return object?.kind === 'Node' && isLasting(event, now) ? 'active' : 'recovered';
}
