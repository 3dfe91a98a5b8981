import type { Runtime } from '../../platform/process/runtime.ts';

/** Each statement deletes at most this many rows, so no lock is held for long. */
const BATCH = 2000;
const MOST_REVISIONS_PER_OBJECT = 100;
const HOUR_MS = 3_600_000;

const OLD_EVENTS = `SELECT ctid FROM "Event" WHERE cluster = $1 AND "lastAt" < $2`;

const OLD_INCIDENTS = `SELECT ctid FROM "Incident" WHERE cluster = $1 AND status IN ('resolved', 'cleared') AND "endedAt" < $2`;

const OLD_CHECKS = `SELECT ctid FROM "CheckedChanges" WHERE cluster = $1 AND until < $2`;

/**
 * However old, the last revision of a living object stays, and so does its last healthy one: changes are measured from
 * them. An autoscaler's are counted apart, or a busy day of them would push out every deploy.
 */
const OLD_REVISIONS = `
  SELECT ctid FROM (
    SELECT ctid, at, "becameHealthy",
           row_number() OVER object AS age,
           CASE WHEN autoscaled THEN count(*) FILTER (WHERE autoscaled) OVER object
                ELSE count(*) FILTER (WHERE NOT autoscaled) OVER object END AS place,
           count(*) FILTER (WHERE "becameHealthy") OVER object AS healthy,
           first_value(action) OVER object = 'deleted' AS gone
    FROM "Revision" WHERE cluster = $1
    WINDOW object AS (PARTITION BY namespace, kind, name ORDER BY id DESC)) AS ranked
  WHERE (at < $2 OR place > ${MOST_REVISIONS_PER_OBJECT}) AND (gone OR NOT (age = 1 OR ("becameHealthy" AND healthy = 1)))`;

export async function pruneHistory(
  { database: { pool }, config: { history } }: Pick<Runtime, 'database' | 'config'>,
  cluster: string,
  now: number,
): Promise<void> {
  const prune = async (table: string, rows: string, hours: number): Promise<void> => {
    const statement = `DELETE FROM "${table}" WHERE ctid = ANY (ARRAY (${rows} LIMIT ${BATCH}))`;
    while ((await pool.query(statement, [cluster, new Date(now - hours * HOUR_MS)])).rowCount === BATCH);
  };
  await prune('Event', OLD_EVENTS, history.eventRetentionHours);
  await prune('Incident', OLD_INCIDENTS, history.retentionDays * 24);
  await prune('CheckedChanges', OLD_CHECKS, 0);
  await prune('Revision', OLD_REVISIONS, history.retentionDays * 24);
}
