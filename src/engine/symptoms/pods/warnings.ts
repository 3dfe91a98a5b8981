import type { DiagnosisState } from '../../../model/diagnosis/diagnosis.ts';
import type { EventRecord } from '../../../model/kube/events.ts';
import type { Evidence } from '../../../model/diagnosis/evidence.ts';
import { refKey } from '../../../model/kube/kinds.ts';
import { conditionOf, timeOf, type ObjectRef, type Pod } from '../../../model/kube/objects.ts';
import { isReady, workloadOf, type Owner } from '../../../model/kube/workloads.ts';
import { eventSymptom, type Symptom } from '../symptom.ts';
import { isLasting, isRecurring, MOST_PAST_WARNINGS } from '../recovery/recurrence.ts';
import { HARMLESS_REASONS } from './events.ts';

const GENERATED_SUFFIX = /-(?:[a-z0-9]{5}|\d+)$/;
const CONTROLLER_KINDS = ['ReplicaSet', 'StatefulSet', 'DaemonSet', 'Job'];

/** Guesses a deleted pod's controller from the pod's name, which is all that its events give. */
export function controllerName(podName: string): string {
  return podName.replace(GENERATED_SUFFIX, '');
}

/** What a pod shares with its replicas. Its name does not always show it: Kubernetes cuts a long one short. */
function familyOf({ name }: ObjectRef, pod: Pod | undefined): string {
  if (GENERATED_SUFFIX.test(name)) return controllerName(name);
  return pod?.metadata.ownerReferences?.find(({ kind }) => CONTROLLER_KINDS.includes(kind))?.name ?? name;
}

function formerOwner({ namespace, name }: ObjectRef, evidence: Evidence): Owner {
  const stem = controllerName(name);
  const controller = CONTROLLER_KINDS.map((kind) => evidence.get({ kind, namespace, name: stem })).find(Boolean);
  return controller ? workloadOf(controller, evidence) : { ref: { kind: 'Pod', namespace, name } };
}

function stateOf(event: EventRecord, pod: Pod | undefined, evidence: Evidence): DiagnosisState {
  const { reason, lastAt = 0 } = event;
  if (HARMLESS_REASONS.has(reason) || reason === 'Unhealthy') return 'benign';
  if (!pod) return 'recovered';
  if (pod.metadata.deletionTimestamp) return reason === 'FailedPreStopHook' ? 'active' : 'benign';
  const readySince = isReady(pod) ? timeOf(conditionOf(pod, 'Ready')?.lastTransitionTime) : undefined;
  if (readySince === undefined || lastAt <= readySince || reason === 'BackOff') return 'recovered';
  // A running pod whose Secret has gone keeps running, and will not start again.
  if (reason === 'FailedMount' && isRecurring(event, evidence.now)) return 'active';
  return isLasting(event, evidence.now) ? 'active' : 'recovered';
}

/**
 * Warnings that no pod's status explains, because the pod has moved on, is healthy or is gone. `accounted` holds the
 * workloads and reasons that an active symptom already covers.
 */
export function podWarningSymptoms(evidence: Evidence, accounted: ReadonlySet<string>): Symptom[] {
  const newest = new Map<string, { event: EventRecord; pod?: Pod; state: DiagnosisState; about: ObjectRef }>();
  for (const event of evidence.events().toReversed()) {
    const about = event.regarding;
    if (event.type !== 'Warning' || about?.kind !== 'Pod') continue;
    const found = evidence.get({ kind: 'Pod', namespace: about.namespace, name: about.name });
    const pod = found && (!about.uid || about.uid === found.metadata.uid) ? found : undefined;
    const unseen = found === undefined && !HARMLESS_REASONS.has(event.reason) && isRecurring(event, evidence.now);
    const state = unseen ? 'active' : stateOf(event, pod, evidence);
    const key = `${about.namespace ?? ''}|${familyOf(about, pod)}|${event.reason}|${state}`;
    if (!newest.has(key)) newest.set(key, { event, pod, state, about });
  }
  const groups = [...newest.values()].reverse();
  const past = groups.filter(({ state }) => state !== 'active').slice(-MOST_PAST_WARNINGS);
  return [...groups.filter(({ state }) => state === 'active'), ...past].flatMap(
    ({ event, pod, state, about }): Symptom[] => {
      const owner = pod ? workloadOf(pod, evidence) : formerOwner(about, evidence);
      if (accounted.has(`${refKey(owner.ref)}|${event.reason}`)) return [];
      return [{ ...eventSymptom(owner, state, event), pod, container: event.regarding?.container }];
    },
  );
}
