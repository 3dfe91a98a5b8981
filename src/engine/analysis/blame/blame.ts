import { isDeepStrictEqual } from 'node:util';
import type { Change, Diagnosis, FieldChange } from '../../../model/diagnosis/diagnosis.ts';
import type { Evidence } from '../../../model/diagnosis/evidence.ts';
import { builtInKind, refKey, refOf, sameRef } from '../../../model/kube/kinds.ts';
import { timeOf, type KubeObject, type ObjectRef } from '../../../model/kube/objects.ts';
import { containersOf } from '../../../model/kube/workloads.ts';
import { compareText } from '../../../model/text/order.ts';
import { relevantFields, touchesFields, type BlameScope } from './relevant-fields.ts';
import { diffTemplates, MOST_FIELDS, writerOf } from './diff.ts';
import { lastHealthyRevision, presentWasHealthy, SKEW, templateRevisions } from './revisions.ts';

type Failure = Pick<Diagnosis, 'subjects' | 'culprit' | 'since'>;

const MINUTE = 60_000;
/** A template that ran well for longer than this before the failure did not cause it. */
const PROVEN = 30 * MINUTE;
/**
 * How long before a failure a change to another object may lie. Config and taints take effect only when a pod next
 * starts.
 */
const REACH = { atNextStart: 7 * 24 * 60 * MINUTE, atOnce: 60 * MINUTE };
const MOST_SUSPECTS = 50;
const OWN_MANAGERS = new Set(['kubelet', 'kube-controller-manager', 'kube-scheduler', 'kube-apiserver']);

function templateChange(
  workload: KubeObject,
  diagnosis: Failure,
  suspects: BlameScope,
  evidence: Evidence,
): Change | undefined {
  const revisions = templateRevisions(workload, evidence);
  const [present, healthy] = [revisions.at(-1), lastHealthyRevision(workload, evidence)];
  if (!present || !healthy) return undefined;
  const containers = containersOf(present.template.spec).map(({ container }) => container.name);
  const fields = relevantFields(diffTemplates(healthy.template, present.template), suspects, containers);
  if (fields.length === 0) return undefined;

  // Later revisions may have changed other things, so blame the last one that touched these fields.
  const paths = new Set(fields.map(({ path }) => path));
  const blamed =
    revisions.findLast((each, index) => {
      const before = revisions[index - 1];
      return (
        before &&
        each.revision > healthy.revision &&
        diffTemplates(before.template, each.template).some(({ path }) => paths.has(path))
      );
    }) ?? present;
  // A correction touches the same field, and has no revision of its own until the controller has rolled it out.
  const isGuilty = (written: FieldChange): boolean =>
    fields.some(({ path, to }) => path === written.path && isDeepStrictEqual(to, written.to));
  const recorded = evidence
    .revisions(refOf(workload))
    .findLast(
      ({ change }) => change.fields.some(isGuilty) && (change.revision ?? blamed.revision) === blamed.revision,
    )?.change;
  const writer = writerOf(workload, fields, blamed.at && blamed.at - SKEW);
  const at = timeOf(recorded?.at) ?? blamed.at ?? timeOf(writer?.time) ?? timeOf(diagnosis.since) ?? evidence.now;
  if (presentWasHealthy(workload, evidence) && (timeOf(diagnosis.since) ?? evidence.now) - at > PROVEN)
    return undefined;
  const author =
    recorded && recorded.by !== 'unknown'
      ? recorded
      : writer && { by: writer.manager, bySource: 'field-manager' as const };
  return {
    at: new Date(at).toISOString(),
    by: author?.by ?? 'unknown',
    ...(author?.bySource && { bySource: author.bySource }),
    revision: blamed.revision,
    fields: fields.slice(0, MOST_FIELDS),
  };
}

/** Without a database, `managedFields` still shows who wrote to an object after it was made, and when. */
function laterWrites(object: KubeObject): Change[] {
  const { fieldOwners = [], creationTimestamp } = object.metadata;
  const isConfig = object.kind === 'ConfigMap' || object.kind === 'Secret';
  const most = Math.max(...fieldOwners.map(({ paths }) => paths.length));
  return fieldOwners.flatMap(({ manager, time, paths }): Change[] => {
    if (!time || (timeOf(time) ?? 0) <= (timeOf(creationTimestamp) ?? 0) || OWN_MANAGERS.has(manager)) return [];
    // The main owner's time moves with any of its fields, so it does not say which one changed.
    const main = paths.length === most;
    if (main && !isConfig) return [];
    const fields = main && paths.length > 1 ? [{ path: 'data' }] : paths.map((path) => ({ path }));
    return [{ at: new Date(time).toISOString(), by: manager, bySource: 'field-manager', fields }];
  });
}

function objectChange(
  ref: ObjectRef,
  diagnosis: Failure,
  blameFields: readonly string[],
  evidence: Evidence,
): Change | undefined {
  const recorded = evidence.revisions(ref);
  const object = (builtInKind(ref.kind) ?? ref.apiVersion) ? evidence.get(ref) : undefined;
  const since = timeOf(diagnosis.since) ?? evidence.now;
  const last = recorded.at(-1);
  if (last?.action === 'deleted' && !object) {
    const { revision: _number, ...change } = last.change;
    return { ...change, fields: [{ path: 'object', from: 'present', to: 'deleted' }] };
  }
  const reach = REACH[['ConfigMap', 'Secret', 'Node'].includes(ref.kind) ? 'atNextStart' : 'atOnce'];
  const keepsTemplates = object && templateRevisions(object, evidence).length > 1;
  // A Secret's values are not recorded, so only `managedFields` shows that one was changed.
  const written = object && (recorded.length === 0 || ref.kind === 'Secret') ? laterWrites(object) : [];
  return [...written, ...recorded.map(({ change }) => change)]
    .filter(({ at }) => (timeOf(at) ?? 0) <= since + SKEW && (timeOf(at) ?? 0) > since - reach)
    .map(({ revision: _number, ...change }) => ({
      ...change,
      fields: change.fields
        .filter(
          (field) => touchesFields(field, blameFields) && !(keepsTemplates && field.path.startsWith('spec.template')),
        )
        .slice(0, MOST_FIELDS),
    }))
    .filter(({ fields }) => fields.length > 0)
    .sort((one, other) => compareText(one.at, other.at))
    .at(-1);
}

/** When the workload's last healthy revision began. Earlier changes did not break it. */
function lastGoodStart(workload: KubeObject | undefined, evidence: Evidence): number {
  if (!workload) return 0;
  return lastHealthyRevision(workload, evidence)?.at ?? timeOf(workload.metadata.creationTimestamp) ?? 0;
}

/** The change that caused a failure, if a recent one touched the fields in `suspects`. */
export function blame(diagnosis: Failure, suspects: BlameScope, evidence: Evidence): Change | undefined {
  if (!evidence.source.realClock) return undefined;
  const { subjects, culprit } = diagnosis;
  const about = (ref: ObjectRef, change: Change | undefined): Change[] =>
    change ? [sameRef(ref, subjects[0]) ? change : { ...change, object: ref }] : [];
  const workloads = subjects.slice(0, MOST_SUSPECTS).flatMap((subject) => evidence.get(subject) ?? []);
  const ofTemplates = workloads.flatMap((workload) =>
    about(refOf(workload), templateChange(workload, diagnosis, suspects, evidence)),
  );

  const objects = new Map(
    [...(culprit ? [culprit] : []), ...suspects.blameObjects, ...subjects].map((ref) => [refKey(ref), ref]),
  );
  const floor = lastGoodStart(workloads[0], evidence);
  const ofObjects = [...objects.values()]
    .slice(0, MOST_SUSPECTS)
    .flatMap((ref) => about(ref, objectChange(ref, diagnosis, suspects.blameFields, evidence)))
    .filter(({ at, object }) => sameRef(object, culprit) || (timeOf(at) ?? 0) >= floor)
    .sort((one, other) => compareText(other.at, one.at));

  const [[template], [other]] = [ofTemplates, ofObjects];
  const ranWell = workloads[0] !== undefined && presentWasHealthy(workloads[0], evidence);
  return template && other && ranWell && other.at > template.at ? other : (template ?? other);
}
