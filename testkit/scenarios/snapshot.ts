import { readFileSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { diagnosesAbout } from '../../src/engine/pipeline/about.ts';
import { diagnose } from '../../src/engine/pipeline/diagnose.ts';
import { evidenceFrom } from '../../src/model/inventory/from-inventory.ts';
import { EVERYWHERE, Inventory } from '../../src/model/inventory/inventory.ts';
import type { Evidence } from '../../src/model/diagnosis/evidence.ts';
import { BUILT_IN_KINDS, builtInKind, refKey, refOf } from '../../src/model/kube/kinds.ts';
import type { KubeObject, ObjectRef, Pod } from '../../src/model/kube/objects.ts';

/** Fields that no rule reads, and that would make up half of a snapshot. */
const UNREAD = new Set([
  ...[
    'resourceVersion',
    'terminationMessagePath',
    'terminationMessagePolicy',
    'containerID',
    'imageID',
    'lastProbeTime',
  ],
  ...[
    'blockOwnerDeletion',
    'enableServiceLinks',
    'lastHeartbeatTime',
    'daemonEndpoints',
    'machineID',
    'bootID',
    'systemUUID',
    'kernelVersion',
    'osImage',
  ],
]);

const fileOf = (id: string) => fileURLToPath(new URL(`../../test/snapshots/${id}.jsonl`, import.meta.url));

/** Another scenario's pod matters only for the room that it takes. */
function takesRoom({ spec }: Pod) {
  return spec?.containers.some(
    ({ resources, ports }) => resources?.requests ?? ports?.some(({ hostPort }) => hostPort),
  );
}

function compact(object: KubeObject) {
  const byController = object.metadata.ownerReferences || object.kind === 'Node';
  const fieldOwners = object.metadata.fieldOwners?.filter(
    ({ manager }) => !byController || !/^kube(?:let|-)/.test(manager),
  );
  return { ...object, metadata: { ...object.metadata, fieldOwners } };
}

/** Saves a namespace's redacted objects and events, and whatever else the rules read, one to a line. */
export function saveSnapshot(
  id: string,
  { evidence, namespace, target }: { evidence: Evidence; namespace: string; target?: ObjectRef },
) {
  const objects = new Map<string, KubeObject>();
  const [whole, logs, samples] = [new Set<string>(), {}, {}];
  const keep = <Found extends readonly KubeObject[] | undefined>(found: Found, where = namespace) => {
    for (const object of found ?? []) {
      const foreign = object.kind === 'Pod' && object.metadata.namespace !== where;
      if (!foreign || takesRoom(object as Pod)) objects.set(refKey(refOf(object)), object);
    }
    return found;
  };
  const noteWhole = (kind: string, where: string | undefined) =>
    whole.add(`${kind} ${builtInKind(kind)?.namespaced === false ? EVERYWHERE : (where ?? EVERYWHERE)}`);
  for (const kind of evidence.kindsInScope()) keep(evidence.inScope(kind));
  const events = new Map(evidence.events().map((event) => [event.id, event]));
  diagnose({
    ...evidence,
    get(ref) {
      const found = evidence.get(ref);
      if (found !== undefined) noteWhole(ref.kind, ref.namespace);
      return found && keep([found])[0];
    },
    list(kind, where) {
      const found = keep(evidence.list(kind, where), where);
      if (found) noteWhole(kind, where);
      return found;
    },
    nodesWithPods: undefined,
    podsOn(node) {
      noteWhole('Pod', undefined);
      return keep(evidence.podsOn(node));
    },
    eventsAbout(ref) {
      for (const event of evidence.eventsAbout(ref)) events.set(event.id, event);
      return evidence.eventsAbout(ref);
    },
    sampling: evidence.sampling && {
      ...evidence.sampling,
      recent(of, reason) {
        const sample = evidence.sampling.recent(of, reason);
        if (sample?.bursts.length) samples[`${of.pod.metadata.name} ${of.container}`] = sample;
        return sample;
      },
    },
    logs: (pod, container, run) =>
      (logs[`${pod.metadata.name} ${container} ${run}`] = evidence.logs(pod, container, run)),
  });
  const foreign = [...whole].filter((pair) => !(pair.endsWith(` ${namespace}`) && builtInKind(pair.split(' ')[0])));
  const lines = [
    { namespace, now: evidence.now, target, whole: foreign, logs, samples },
    ...[...objects.values()].map(compact),
    ...events.values(),
  ];
  const text = lines
    .map((line) => JSON.stringify(line, (key, value) => (UNREAD.has(key) ? undefined : value)))
    .join('\n');
  writeFileSync(fileOf(id), `${text}\n`);
}

export type Replay = {
  /** Kinds, or `logs`, that we have no permission to read. */
  hidden?: string[];
  /** Kinds of which the recorded objects are all that the cluster has. */
  whole?: string[];
  /** Changes the recorded objects and events before they are read. */
  edit?: (recorded: { objects: any[]; events: any[]; namespace: string; now: number }) => void;
  /** Milliseconds after the recording. */
  later?: number;
} & Partial<Pick<Evidence, 'revisions' | 'settings'>>;

/** A recorded scenario as evidence. */
export function loadSnapshot(
  id: string,
  { hidden = [], whole: everywhere = [], edit, later = 0, ...parts }: Replay = {},
) {
  const [{ namespace, now, target, whole, logs, samples = {} }, ...lines] = readFileSync(fileOf(id), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  const recorded = {
    objects: lines.filter((line) => line.metadata),
    events: lines.filter((line) => !line.metadata),
    namespace,
    now,
  };
  edit?.(recorded);
  const inventory = new Inventory();
  for (const object of recorded.objects) if (!hidden.includes(object.kind)) inventory.put(object);
  for (const event of recorded.events) inventory.putEvent(event);
  const own = BUILT_IN_KINDS.filter(({ namespaced }) => namespaced).map(({ kind }) => [kind, namespace]);
  for (const [kind, where] of [...own, ...whole.map((pair: string) => pair.split(' '))]) {
    if (!hidden.includes(kind)) inventory.markWhole(kind, where);
  }
  for (const kind of everywhere) inventory.markWhole(kind, EVERYWHERE);
  const readLog: Evidence['logs'] = (pod, container, run) =>
    hidden.includes('logs') ? undefined : (logs[`${pod.metadata.name} ${container} ${run}`] ?? []);
  return {
    target,
    evidence: evidenceFrom(inventory, {
      origin: 'cluster',
      now: now + later,
      scope: namespace,
      logs: readLog,
      sampling: {
        reasonFor: () => ({ asked: true }),
        recent: ({ pod, container }) =>
          hidden.includes('logs') ? undefined : samples[`${pod.metadata.name} ${container}`],
        before: () => undefined,
        ofOtherRevision: () => undefined,
      },
      ...parts,
    }),
  };
}

/** What `scan` says of a recorded scenario. */
export function replay(id: string, options?: Replay) {
  const { evidence, target } = loadSnapshot(id, options);
  return target ? diagnosesAbout(diagnose(evidence), target, evidence) : diagnose(evidence);
}
