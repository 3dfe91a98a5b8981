import { isDeepStrictEqual } from 'node:util';
import { mergeDiagnoses } from '../engine/pipeline/merge.ts';
import type { Settling } from '../model/diagnosis/causes.ts';
import { RECURRENCE_WINDOW_MS, type Diagnosis } from '../model/diagnosis/diagnosis.ts';
import type { CacheProgress } from '../model/inventory/seen-changes.ts';
import { refKey } from '../model/kube/kinds.ts';
import { timeOf } from '../model/kube/objects.ts';
import { compareText } from '../model/text/order.ts';
import type { Incident, SubjectMetadata } from './incident.ts';

/** In seconds. */
export interface SettlingTimes extends Record<Settling, number> {
  causes: Partial<Record<string, number>>;
  resolve: number;
  rerun: number;
}

/** What one check of one namespace found. */
export interface Check {
  cluster: string;
  namespace: string;
  now: number;
  active: readonly Diagnosis[];
  progress: CacheProgress;
  /** False when the kinds behind an earlier diagnosis could not be read, so that its absence proves nothing. */
  canRuleOut?(earlier: Diagnosis): boolean;
  metadataOf(diagnosis: Diagnosis): SubjectMetadata[];
  /** When the cluster was first watched. */
  watchedSince: number;
  settling: SettlingTimes;
  newId(): string;
}

/** New wording alone waits for a quarter of the incident's age, within these bounds, so that old cards are seldom edited. */
const REWORDING_WAIT_MS = { least: 30_000, most: 3_600_000 };
const FIRST_LOOK_MS = 60_000;
/** Subjects beyond these are routed by their namespace alone. */
const MOST_SUBJECTS = 500;

function announceTime(firstSeenAt: Date, { cause, settling }: Diagnosis, times: SettlingTimes): Date {
  return new Date(firstSeenAt.getTime() + (times.causes[cause] ?? times[settling]) * 1000);
}

/** What a diagnosis concludes, without its wording. */
function conclusionsOf({ cause, confidence, culprit, subjects, change, fixes }: Diagnosis): unknown {
  const plans = fixes.map(({ applicable, plan }) => [
    applicable,
    plan?.kind,
    plan?.steps.flatMap((step) => ('edits' in step ? step.edits.map(({ to }) => to) : [])),
  ]);
  return [cause, confidence, culprit && refKey(culprit), subjects.map(refKey).sort(), change?.at, change?.by, plans];
}

/**
 * Whether a changed wording is due to be shown, or else since when it has waited. Ages and counts change it all the
 * time.
 */
function rewording(incident: Incident, after: Diagnosis, now: number): { due: boolean; since?: Date } {
  const wordingOf = ({ summary, fixes }: Diagnosis): string =>
    [summary, ...fixes.flatMap(({ title, command }) => [title, command])].join('\n');
  const since = incident.rewordedAt ?? (wordingOf(incident.diagnosis) === wordingOf(after) ? undefined : new Date(now));
  if (!since || incident.status !== 'open') return { due: false };
  const age = since.getTime() - incident.firstSeenAt.getTime();
  const wait = Math.min(Math.max(age / 4, REWORDING_WAIT_MS.least), REWORDING_WAIT_MS.most);
  return now - since.getTime() >= wait ? { due: true } : { due: false, since };
}

/**
 * Whether a change is worth showing at once. Impact counts only when it gets worse, because a crash loop makes it
 * flicker.
 */
export function isMaterial(before: Diagnosis, after: Diagnosis): boolean {
  const worse =
    (after.impact?.failing ?? 0) > (before.impact?.failing ?? 0) ||
    (after.severity === 'critical' && before.severity !== 'critical');
  return (
    worse ||
    (after.change?.source?.details !== undefined && !before.change?.source?.details) ||
    after.impact?.desired !== before.impact?.desired ||
    !isDeepStrictEqual(conclusionsOf(before), conclusionsOf(after))
  );
}

/** A CronJob's incident stays open from one failed run to the next, which shows as a later start or as more pods. */
export function failsAgain(before: Diagnosis, after: Diagnosis): boolean {
  return (
    after.subjects.some(({ kind }) => kind === 'CronJob') &&
    ((timeOf(after.since) ?? 0) > (timeOf(before.since) ?? Infinity) ||
      (after.impact?.failing ?? 0) > (before.impact?.failing ?? 0))
  );
}

function begin(diagnosis: Diagnosis, check: Check): Incident {
  const { cluster, namespace, now, watchedSince } = check;
  const firstSeenAt = new Date(now);
  return {
    id: check.newId(),
    cluster,
    key: diagnosis.key,
    status: 'settling',
    diagnosis,
    diagnosisByNamespace: { [namespace]: diagnosis },
    namespaces: [namespace],
    subjectMetadata: check.metadataOf(diagnosis).slice(0, MOST_SUBJECTS),
    backlog: now - watchedSince < FIRST_LOOK_MS && (timeOf(diagnosis.since) ?? 0) < watchedSince - 1000,
    version: 0,
    reopenings: 0,
    firstSeenAt,
    announceAt: announceTime(firstSeenAt, diagnosis, check.settling),
  };
}

function revise(incident: Incident, part: Diagnosis | undefined, check: Check): Incident {
  const { namespace, now } = check;
  const earlier = incident.diagnosisByNamespace[namespace];
  if (!part && earlier && check.canRuleOut?.(earlier) === false) return incident;
  // A quiet incident keeps its old diagnoses only for display, so drop them when it fails again.
  const others = Object.entries(incident.quietSince ? {} : incident.diagnosisByNamespace).filter(
    ([name]) => name !== namespace,
  );
  const entries = [...others, ...(part ? [[namespace, part] as const] : [])].sort(([a], [b]) => compareText(a, b));
  if (entries.length === 0) return { ...incident, quietSince: incident.quietSince ?? new Date(now) };

  const diagnosis = mergeDiagnoses(entries.map(([, each]) => each));
  const present = new Set(entries.flatMap(([, { subjects }]) => subjects.map(refKey)));
  const tags = new Map(
    [...incident.subjectMetadata, ...(part ? check.metadataOf(part) : [])].map((tag) => [refKey(tag.subject), tag]),
  );
  // A recurring failure settles by the total time spent failing, so each gap delays its announcement by that long.
  const recurs = incident.diagnosis.recurring && diagnosis.recurring;
  const putOff = new Date(incident.announceAt.getTime() + now - (incident.quietSince?.getTime() ?? now));
  // Otherwise, pods that began to fail after a gap are a new failure, and settling starts again.
  const afresh =
    !recurs &&
    incident.status === 'settling' &&
    incident.quietSince &&
    (timeOf(diagnosis.since) ?? 0) > incident.firstSeenAt.getTime();
  const firstSeenAt = afresh ? new Date(now) : incident.firstSeenAt;
  const announceAt = recurs ? putOff : announceTime(firstSeenAt, diagnosis, check.settling);
  const material = incident.status === 'open' && isMaterial(incident.diagnosis, diagnosis);
  const reworded = rewording(incident, diagnosis, now);
  return {
    ...incident,
    diagnosis,
    diagnosisByNamespace: Object.fromEntries(entries),
    namespaces: entries.map(([name]) => name),
    subjectMetadata: [...tags.values()].filter(({ subject }) => present.has(refKey(subject))).slice(0, MOST_SUBJECTS),
    version: incident.version + Number(material || reworded.due),
    rewordedAt: material ? undefined : reworded.since,
    firstSeenAt,
    announceAt: incident.status === 'settling' ? announceAt : incident.announceAt,
    quietSince: undefined,
  };
}

/** The live incidents after a check. `live` holds those that touch its namespace or have one of its keys. */
export function applyCheck(live: readonly Incident[], check: Check): Incident[] {
  const found = new Map(check.active.map((diagnosis) => [diagnosis.key, diagnosis]));
  const known = new Set(live.map((incident) => incident.key));
  return [
    ...live.map((incident) => revise(incident, found.get(incident.key), check)),
    ...check.active.filter(({ key }) => !known.has(key)).map((diagnosis) => begin(diagnosis, check)),
  ];
}

/** The step that is due for a live incident. One that is quiet when its settling time ends is not announced. */
export function dueStep(
  { status, quietSince, announceAt, diagnosis }: Incident,
  now: number,
  { resolve }: SettlingTimes,
): 'announce' | 'end' | undefined {
  const quietFor = Math.max(resolve * 1000, diagnosis.recurring ? RECURRENCE_WINDOW_MS : 0);
  if (quietSince) return now >= quietSince.getTime() + quietFor ? 'end' : undefined;
  return status === 'settling' && now >= announceAt.getTime() ? 'announce' : undefined;
}
