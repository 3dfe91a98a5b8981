import { withDependencies } from '../../incidents/history/dependencies.ts';
import {
  findNamesLike,
  findRecordedNamespaces,
  findRecordedObjects,
  findRevisions,
  type Position,
  type RecordedObject,
  type RevisionScope,
} from '../../incidents/history/queries.ts';
import type { IncidentStatus } from '../../incidents/incident.ts';
import { findIncidents, findSpans, LIVE } from '../../incidents/queries.ts';
import type { Diagnosis } from '../../model/diagnosis/diagnosis.ts';
import { findKind, refKey } from '../../model/kube/kinds.ts';
import { WORKLOAD_KINDS } from '../../model/kube/workloads.ts';
import { nearMatches } from '../../model/text/near-match.ts';
import { compareText } from '../../model/text/order.ts';
import type { Database } from '../../platform/database/connect.ts';
import { recentFixes } from '../../remediation/queries.ts';
import type { Place } from '../routing/conditions.ts';
import { fixEntry, fold, incidentEntry, revisionEntry, type TimelineEntry } from './entries.ts';
import { newestFirst, OWNER, pageOf, readCursor, type Question, type Reader } from './question.ts';

/** How many autoscalings a page counts. Its folded entries say since when. */
const MOST_AUTOSCALED = 5000;
const MOST_FIXES = 1000;
const MOST_ROOTS = 20;
/** The right to list pods does not cover these. */
const GUARDED_KINDS = ['Secret', 'ConfigMap', 'Role', 'RoleBinding', 'ClusterRole', 'ClusterRoleBinding'];

export interface ChangesQuestion extends Question {
  /** These and all that they depend on, in place of a namespace or everything. */
  objects?: readonly RecordedObject[];
  until?: Date;
  /** The namespaces of a card that the reader has before them. For its subjects' own parts, that counts as `list pods`. */
  onCard?: readonly string[];
}

export interface Timeline {
  since: string;
  changes: TimelineEntry[];
  /** Present when there is another page. */
  next?: string;
}

export function placeOf({ cluster, namespace, kind, name }: RecordedObject): Place {
  return { cluster, namespace: kind === 'Namespace' ? name : namespace };
}

/** What a failure's timeline starts from. */
export function objectsOf(cluster: string, { subjects, culprit, chain = [] }: Diagnosis): RecordedObject[] {
  return [...(culprit ? [culprit] : []), ...subjects, ...chain]
    .slice(0, MOST_ROOTS)
    .map(({ kind, name, namespace = '' }) => ({ cluster, namespace, kind, name }));
}

/**
 * What a name means in history, where a deleted object is found too. A bare name is a workload's before it is anything
 * else's, and a pod stands for its workload. `near` is what a name that means nothing may be a typo of.
 */
export async function findInHistory(
  { prisma }: Database,
  clusters: readonly string[],
  { name, kind: spelling, namespace }: { name: string; kind?: string; namespace?: string },
  reader: Reader = OWNER,
): Promise<Record<'exact' | 'near', RecordedObject[]>> {
  const known = spelling ? findKind(spelling) : undefined;
  const isOwned = known?.kind === 'Pod' || known?.kind === 'ReplicaSet';
  const kind = isOwned ? undefined : (known?.kind ?? spelling);
  const find = async (names: string[]): Promise<RecordedObject[]> => {
    const filter = { clusters, names, kind, namespace: known?.namespaced === false ? undefined : namespace };
    const found = (await findRecordedObjects(prisma, filter)).map((object) => ({ ...placeOf(object), object }));
    const readable = await withoutGuarded(reader, await reader.readable(found));
    const all = readable.map(({ object }) => object);
    const main = all.filter((each) => [...WORKLOAD_KINDS, !isOwned && 'Namespace'].includes(each.kind));
    return main.length > 0 || isOwned ? main : all;
  };
  for (const suffixes of isOwned ? [1, 2] : [0]) {
    const exact = await find([
      name
        .split('-')
        .slice(0, -suffixes || undefined)
        .join('-'),
    ]);
    if (exact.length > 0) return { exact, near: [] };
  }
  return { exact: [], near: await find(nearMatches(name, await findNamesLike(prisma, name))) };
}

async function withoutGuarded<Item extends Place & { object: { kind: string } }>(
  reader: Reader,
  items: readonly Item[],
): Promise<Item[]> {
  const byKind = Map.groupBy(items, ({ object }) => object.kind);
  const allowed = await Promise.all(
    [...byKind].map(async ([kind, alike]) => (GUARDED_KINDS.includes(kind) ? reader.readable(alike, kind) : alike)),
  );
  const kept = new Set(allowed.flat());
  return items.filter((item) => kept.has(item));
}

async function scopeOf(database: Database, question: ChangesQuestion, reader: Reader): Promise<RevisionScope> {
  const { clusters, namespace, objects, since, onCard = [] } = question;
  const withNodes = async <Item extends Place>(items: readonly Item[]): Promise<Item[]> => {
    const nodes = await reader.readable(items.map((item) => ({ cluster: item.cluster, namespace: '', item })));
    return nodes.map(({ item }) => item);
  };
  if (objects) {
    const all = (await withDependencies(database.prisma, objects, since)).map((each) => ({ ...placeOf(each), each }));
    const isOnCard = ({ each, namespace: own }: (typeof all)[number]): boolean => !each.called && onCard.includes(own);
    const readable = [...all.filter(isOnCard), ...(await reader.readable(all.filter((each) => !isOnCard(each))))];
    return { objects: readable.map(({ each }) => each), nodesOf: await withNodes(objects) };
  }
  if (namespace !== undefined) {
    const places = await reader.readable(clusters.map((cluster) => ({ cluster, namespace })));
    const own = places.map(({ cluster }) => ({ cluster, namespace: '', kind: 'Namespace', name: namespace }));
    return { places, objects: own, nodesOf: await withNodes(places) };
  }
  if (reader === OWNER) return { clusters };
  const everywhere = await Promise.all(
    clusters.map(async (cluster) =>
      (await findRecordedNamespaces(database.prisma, cluster)).map((each) => ({ cluster, namespace: each })),
    ),
  );
  return { places: await reader.readable(everywhere.flat()) };
}

/** An entry, or an incident that is loaded only if it makes the page. */
type Candidate = Position & ({ entry: TimelineEntry } | { incident: string; ended: boolean });

async function fixesAndIncidents(
  database: Database,
  { clusters, namespace, since, objects: roots }: ChangesQuestion,
  { objects = [] }: RevisionScope,
  reader: Reader,
): Promise<Candidate[]> {
  const keys = new Set(objects.map((each) => `${each.cluster}/${refKey(each)}`));
  const fixes = (await recentFixes(database, { namespace, since, limit: MOST_FIXES })).filter(
    ({ cluster, targets }) =>
      clusters.includes(cluster) && (!roots || targets.some((each) => keys.has(`${cluster}/${refKey(each)}`))),
  );
  const spans = await Promise.all(
    clusters.map((cluster) => {
      const subjects = roots && objects.filter((each) => each.cluster === cluster);
      // What nobody was told of is noise, but for someone who asks about that very workload.
      const statuses: IncidentStatus[] = roots ? [...LIVE, 'resolved', 'cleared'] : ['open', 'resolved'];
      return findSpans(database, { since, statuses, cluster, namespace, subjects });
    }),
  );
  return [
    ...(await reader.readable(fixes)).map((fix) => ({ at: fix.when, key: `f${fix.namespace}`, entry: fixEntry(fix) })),
    ...(await reader.listable(spans.flat())).flatMap(({ id, firstSeenAt, endedAt }) => [
      ...(firstSeenAt >= since ? [{ at: firstSeenAt, key: `s${id}`, incident: id, ended: false }] : []),
      ...(endedAt ? [{ at: endedAt, key: `t${id}`, incident: id, ended: true }] : []),
    ]),
  ];
}

/** A pod's spec names its config, so a workload's reader learns that it changed. The rest needs the right to it. */
async function guarded(entries: TimelineEntry[], question: ChangesQuestion, reader: Reader): Promise<TimelineEntry[]> {
  const placed = entries
    .map((entry) => ({ ...entry, namespace: entry.object.namespace ?? '', entry }))
    .filter(({ summary }) => summary === undefined);
  const hidden = new Set(placed.map(({ entry }) => entry));
  for (const { entry } of await withoutGuarded(reader, placed)) hidden.delete(entry);
  return entries.flatMap((entry) => (!hidden.has(entry) ? entry : question.objects ? { ...entry, fields: [] } : []));
}

/** One page of revisions, fixes and incidents, newest first, and beside them the autoscalers' work of that time. */
export async function changesOf(
  database: Database,
  question: ChangesQuestion,
  reader: Reader = OWNER,
): Promise<Timeline> {
  const { prisma } = database;
  const { since, until, limit } = question;
  const after = readCursor(question.after) ?? (until && { at: until, key: 'z' });
  const scope = await scopeOf(database, question, reader);
  const [revisions, others] = await Promise.all([
    findRevisions(prisma, scope, { since, after, autoscaled: false, limit: limit + 1 }),
    fixesAndIncidents(database, question, scope, reader),
  ]);
  const candidates = [...revisions.map((each) => ({ ...each, entry: revisionEntry(each) })), ...others];
  const { page, next } = pageOf<Candidate>(candidates, after, limit);
  const end = next === undefined ? undefined : page.at(-1);
  const ids = page.flatMap((each) => ('incident' in each ? each.incident : []));
  const [autoscaled, incidents] = await Promise.all([
    findRevisions(prisma, scope, { since: end?.at ?? since, after, autoscaled: true, limit: MOST_AUTOSCALED }),
    findIncidents(prisma, { ids }).then((found) => reader.seen(found)),
  ]);
  const entries = page.flatMap((each) =>
    'entry' in each
      ? each.entry
      : incidents
          .filter(({ id }) => id === each.incident)
          .map((incident) => incidentEntry(incident, each.at, each.ended)),
  );
  const folded = fold(autoscaled.filter((each) => !end || newestFirst(each, end) < 0));
  const changes = [...(await guarded(entries, question, reader)), ...folded];
  return { since: since.toISOString(), changes: changes.sort((one, other) => compareText(other.at, one.at)), next };
}
