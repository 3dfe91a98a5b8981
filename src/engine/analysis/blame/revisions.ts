import { isDeepStrictEqual } from 'node:util';
import { memoized } from '../../../model/cached.ts';
import { controllerOf, type Evidence } from '../../../model/diagnosis/evidence.ts';
import type { Revision } from '../../../model/diagnosis/history.ts';
import { refOf } from '../../../model/kube/kinds.ts';
import {
  conditionOf,
  isKind,
  timeOf,
  type Json,
  type KubeObject,
  type ObjectRef,
  type Pod,
  type PodTemplate,
} from '../../../model/kube/objects.ts';
import { STABLE_RUN } from '../../../model/kube/container-runs.ts';
import { valueAt } from '../../../model/kube/paths.ts';
import { isSteady } from '../dependencies/serving.ts';
import { revisionNumber } from '../projection/rollout.ts';
import { diffFields } from './diff.ts';
import { pastPods, type PastPod } from './past-pods.ts';

/** A revision that was replaced sooner than this had no time to fail. */
export const TRIED = 60_000;
/** Clocks differ, and some times are whole seconds. */
export const SKEW = 5000;

/** A pod template that Kubernetes itself has kept, in a ReplicaSet or ControllerRevision. */
export interface TemplateRevision {
  source: ObjectRef;
  revision: number;
  template: PodTemplate;
  /** When it was rolled out. Unknown when a rollback has reused it. */
  at?: number;
}

const byOwner = memoized((objects: readonly KubeObject[]) => Map.groupBy(objects, (each) => controllerOf(each)?.uid));

function withoutHash({ metadata, spec }: PodTemplate): PodTemplate {
  const { 'pod-template-hash': _hash, ...labels } = metadata?.labels ?? {};
  return { metadata: { ...metadata, labels }, spec };
}

const revisionsIn = memoized((sources: readonly KubeObject[]): readonly TemplateRevision[] => {
  const revisions: TemplateRevision[] = [];
  let latest = 0;
  const numbered = sources.map((source) => ({ source, revision: revisionNumber(source) }));
  for (const { source, revision } of numbered
    .filter((each) => Number.isInteger(each.revision))
    .sort((one, other) => one.revision - other.revision)) {
    const template = isKind(source, 'ControllerRevision')
      ? source.data?.spec?.template
      : (valueAt(source, ['spec', 'template']) as PodTemplate | undefined);
    if (!template) continue;
    const { creationTimestamp, annotations } = source.metadata;
    const at = timeOf(creationTimestamp);
    // After a rollback and its undo the times are in order again, and only the ReplicaSet's own record shows the reuse.
    const reused = (at ?? 0) < latest || Boolean(annotations?.['deployment.kubernetes.io/revision-history']);
    latest = Math.max(latest, at ?? 0);
    revisions.push({ source: refOf(source), revision, template: withoutHash(template), at: reused ? undefined : at });
  }
  return revisions;
});

/** A Deployment's, StatefulSet's or DaemonSet's templates, oldest first. The last is the present one. */
export function templateRevisions({ kind, metadata }: KubeObject, evidence: Evidence): readonly TemplateRevision[] {
  if (!['Deployment', 'StatefulSet', 'DaemonSet'].includes(kind) || !metadata.uid) return [];
  const kept = evidence.list(kind === 'Deployment' ? 'ReplicaSet' : 'ControllerRevision', metadata.namespace) ?? [];
  return revisionsIn(byOwner(kept).get(metadata.uid) ?? []);
}

function podsOfRevision({ source }: TemplateRevision, workload: KubeObject, evidence: Evidence): Pod[] {
  const pods = byOwner(evidence.list('Pod', workload.metadata.namespace) ?? []);
  if (source.kind === 'ReplicaSet') return (pods.get(evidence.get(source)?.metadata.uid) ?? []) as Pod[];
  return ((pods.get(workload.metadata.uid) ?? []) as Pod[]).filter(({ metadata }) =>
    `-${source.name}`.endsWith(`-${metadata.labels?.['controller-revision-hash'] ?? ''}`),
  );
}

/**
 * A StatefulSet's or DaemonSet's pods are not named after their revision, so match them by the time of their first
 * event.
 */
function pastPodsOf({ source, revision, at }: TemplateRevision, workload: KubeObject, evidence: Evidence): PastPod[] {
  if (source.kind === 'ReplicaSet') return pastPods(source, evidence.events());
  const until = templateRevisions(workload, evidence).find((later) => later.revision > revision)?.at;
  if (at === undefined || until === undefined) return [];
  return pastPods(workload.metadata, evidence.events()).filter(({ firstSeen }) => firstSeen >= at && firstSeen < until);
}

/** Whether a revision was failing when it last had replicas. A StatefulSet's history has no numbers, so its pod spec tells. */
export function recordedFailure(
  { revision, template }: TemplateRevision,
  workload: KubeObject,
  evidence: Evidence,
): Revision['failed'] {
  const hasSpec = (state: Json): boolean =>
    diffFields(valueAt(state, ['spec', 'template', 'spec']) ?? null, template.spec as Json).length === 0;
  return evidence
    .revisions(refOf(workload))
    .findLast(
      ({ change, state }) =>
        valueAt(state, ['spec', 'replicas']) !== 0 &&
        (change.revision === undefined ? hasSpec(state) : change.revision === revision),
    )?.failed;
}

/** Undefined when nothing is left to tell how a revision did. */
export function wasHealthy(revision: TemplateRevision, workload: KubeObject, evidence: Evidence): boolean | undefined {
  if (recordedFailure(revision, workload, evidence) === 'blamed') return false;
  const pods = podsOfRevision(revision, workload, evidence).filter(({ metadata }) => !metadata.deletionTimestamp);
  if (pods.some((pod) => isSteady(pod, evidence.now))) return true;
  const recorded = evidence.revisions(refOf(workload)).filter(({ change }) => change.revision === revision.revision);
  if (recorded.some(({ becameHealthy }) => becameHealthy)) return true;
  const { source } = revision;
  if (pods.length > 0) return false;
  if (isKind(workload, 'StatefulSet') && workload.status?.currentRevision === source.name) return true;
  const refused =
    source.kind === 'ReplicaSet' && evidence.eventsAbout(source).some(({ reason }) => reason === 'FailedCreate');
  return refused || pastPodsOf(revision, workload, evidence).some(({ failed }) => failed) ? false : undefined;
}

/** Whether the present template was ever fully available. */
export function presentWasHealthy(workload: KubeObject, evidence: Evidence): boolean {
  if (evidence.revisions(refOf(workload)).at(-1)?.becameHealthy) return true;
  if (isKind(workload, 'StatefulSet')) return workload.status?.currentRevision === workload.status?.updateRevision;
  if (isKind(workload, 'DaemonSet'))
    return workload.status?.updatedNumberScheduled === workload.status?.desiredNumberScheduled;
  return conditionOf(workload, 'Progressing')?.reason === 'NewReplicaSetAvailable';
}

/**
 * The template to compare with and roll back to. In order of preference: the newest earlier one known to be healthy;
 * the newest that ran long enough to fail and shows no failure; the newest whose pods ran cleanly; the oldest that
 * shows no failure.
 */
export function lastHealthyRevision(workload: KubeObject, evidence: Evidence): TemplateRevision | undefined {
  const revisions = templateRevisions(workload, evidence);
  const earlier = revisions.slice(0, -1);
  const lifetime = (index: number): number => (revisions[index + 1]?.at ?? evidence.now) - (revisions[index]?.at ?? 0);
  const verdicts = earlier.map((revision, index) => {
    // A short-lived revision with the same pod spec as the failing one counts as failed.
    const alike =
      lifetime(index) < STABLE_RUN && isDeepStrictEqual(revision.template.spec, revisions.at(-1)?.template.spec);
    return wasHealthy(revision, workload, evidence) ?? (alike ? false : undefined);
  });
  const unjudged = earlier.filter((_, index) => verdicts[index] === undefined);
  const tried = unjudged.findLast((revision) => lifetime(earlier.indexOf(revision)) >= TRIED);
  const ranCleanly = (revision: TemplateRevision): boolean =>
    pastPodsOf(revision, workload, evidence).some((pod) => pod.ranCleanly);
  return earlier[verdicts.lastIndexOf(true)] ?? tried ?? unjudged.findLast(ranCleanly) ?? unjudged[0];
}
