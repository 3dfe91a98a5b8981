import QuickLRU from 'quick-lru';
import { hasHistory } from '../../engine/analysis/blame/tracked.ts';
import type { PendingFetches } from '../../model/diagnosis/evidence.ts';
import type { Database } from '../../platform/database/connect.ts';
import type { Revision as RevisionRow } from '../../platform/database/generated/client.ts';
import type { Change } from '../../model/diagnosis/diagnosis.ts';
import type { Evidence } from '../../model/diagnosis/evidence.ts';
import type { Revision } from '../../model/diagnosis/history.ts';
import { refKey } from '../../model/kube/kinds.ts';
import type { Json, ObjectRef } from '../../model/kube/objects.ts';
import { uniqueBy } from '../../model/unique.ts';
import { fieldChangesSchema, readStored } from '../stored.ts';
import { markFailed } from './failed-revisions.ts';

const MOST_PER_OBJECT = 30;

const NEWEST = `
  SELECT newest.* FROM jsonb_to_recordset($2::jsonb) AS wanted (kind text, namespace text, name text),
  LATERAL (SELECT * FROM "Revision" r
           WHERE (r.cluster, r.namespace, r.kind, r.name) = ($1, COALESCE(wanted.namespace, ''), wanted.kind, wanted.name)
           ORDER BY id DESC LIMIT ${MOST_PER_OBJECT}) AS newest
  ORDER BY id`;

/** A workload's number of replicas changes all day. It bears on its callers only when it becomes zero. */
const RECENT = `
  SELECT kind, namespace, name, at, action,
    COALESCE(state -> 'spec' ->> 'replicas' = '0', false) AS "isAtZero",
    CASE WHEN kind LIKE '%RoleBinding' THEN state::text || fields::text END AS binding
  FROM "Revision"
  WHERE cluster = $1 AND at > $2 AND kind <> ALL ('{Job,CronJob,Node}')
    AND (action <> 'changed' OR state -> 'spec' ->> 'replicas' = '0'
         OR jsonb_path_exists(fields, '$[*] ? (@.path != "spec.replicas")'))
  ORDER BY at DESC LIMIT 2000`;

export interface RecentChange {
  kind: string;
  /** Empty for a cluster-scoped object. */
  namespace: string;
  name: string;
  at: Date;
  action: Revision['action'];
  isAtZero: boolean;
  /** A role binding's JSON, with the subjects that the change removed. */
  binding: string | null;
}

/** The changes in a cluster that could make a running program fail, newest first. */
export async function findRecentChanges(database: Database, cluster: string, since: Date): Promise<RecentChange[]> {
  return (await database.pool.query<RecentChange>(RECENT, [cluster, since])).rows;
}

function toRevision(row: RevisionRow): Revision {
  const { kind, namespace, name, at, by, number, becameHealthy } = row;
  const bySource = row.bySource as Change['bySource'];
  const fields = readStored(fieldChangesSchema, row.fields, `revision ${row.id}`);
  return {
    object: { kind, ...(namespace && { namespace }), name },
    action: row.action as Revision['action'],
    change: { at: at.toISOString(), by, bySource, ...(number !== null && { revision: number }), fields },
    state: row.state as Json,
    becameHealthy,
  };
}

/** Reads history for the rules. A check fetches at its start what the last check of that namespace asked for. */
export class RevisionReader {
  readonly #database: Database;
  readonly #cluster: string;
  readonly #lastAsked = new QuickLRU<string, ObjectRef[]>({ maxSize: 2000 });

  constructor(database: Database, cluster: string) {
    this.#database = database;
    this.#cluster = cluster;
  }

  /** Oldest first. */
  async read(refs: readonly ObjectRef[]): Promise<Revision[]> {
    if (refs.length === 0) return [];
    const unique = uniqueBy(refs, refKey);
    const { rows } = await this.#database.pool.query<RevisionRow>(NEWEST, [this.#cluster, JSON.stringify(unique)]);
    return markFailed(this.#database, this.#cluster, rows.map(toRevision));
  }

  /** `guess` stands in for the last check when there has been none. Whatever it leaves out costs a run of the rules. */
  async forCheck(
    namespace: string,
    guess: () => ObjectRef[],
  ): Promise<(pending: PendingFetches) => Evidence['revisions']> {
    const loaded = new Map<string, Revision[]>();
    const load = async (refs: readonly ObjectRef[]): Promise<void> => {
      const byObject = Map.groupBy(await this.read(refs), ({ object }) => refKey(object));
      for (const key of refs.map(refKey)) loaded.set(key, byObject.get(key) ?? []);
    };
    await load(this.#lastAsked.get(namespace) ?? guess());
    return (pending) => {
      const [asked, missing]: [ObjectRef[], ObjectRef[]] = [[], []];
      this.#lastAsked.set(namespace, asked);
      return (ref) => {
        if (!hasHistory(ref.kind)) return [];
        const revisions = loaded.get(refKey(ref));
        asked.push(ref);
        // One query serves the whole round.
        if (!revisions && missing.push(ref) === 1) pending.set(`revisions ${refKey(ref)}`, () => load(missing));
        return revisions ?? [];
      };
    };
  }
}
