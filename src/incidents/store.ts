import { isDeepStrictEqual } from 'node:util';
import { recordEvent, type IncidentEvent } from './log.ts';
import type { SeenChange } from '../model/inventory/seen-changes.ts';
import type { Database, Transaction } from '../platform/database/connect.ts';
import { toJson } from '../platform/database/storable.ts';
import { Prisma } from '../platform/database/generated/client.ts';
import { post } from './outbox/post.ts';
import { readCheckedChanges, writeCheckedChanges } from './checked-changes.ts';
import type { Ending, Incident, Recurrence } from './incident.ts';
import { applyCheck, failsAgain, isMaterial, type Check } from './lifecycle.ts';
import { withLock } from './lock.ts';
import { toIncidents } from './rows.ts';

/** The columns that a check can change. */
type CheckedColumns = Pick<
  Prisma.IncidentCreateManyInput,
  | 'cause'
  | 'severity'
  | 'diagnosis'
  | 'parts'
  | 'namespaces'
  | 'tags'
  | 'firstSeenAt'
  | 'announceAt'
  | 'quietSince'
  | 'rewordedAt'
>;

function checkedColumns(incident: Incident): CheckedColumns {
  const { diagnosis, namespaces, firstSeenAt, announceAt, quietSince, rewordedAt } = incident;
  const { cause, severity } = diagnosis;
  return {
    cause,
    severity,
    diagnosis: toJson(diagnosis),
    parts: toJson(incident.diagnosisByNamespace),
    namespaces,
    tags: toJson(incident.subjectMetadata),
    firstSeenAt,
    announceAt,
    quietSince: quietSince ?? null,
    rewordedAt: rewordedAt ?? null,
  };
}

/** Each change of an incident commits together with its log entry and its outbox message. */
export class IncidentStore {
  readonly #database: Database;
  readonly #cluster: string;
  readonly #onUnreadable?: (error: unknown) => void;

  constructor(database: Database, cluster: string, onUnreadable?: (error: unknown) => void) {
    this.#onUnreadable = onUnreadable;
    this.#database = database;
    this.#cluster = cluster;
  }

  /**
   * Returns the live incidents that the check concerns. Each worker has its own cache, and a watch can go silent
   * unnoticed, so a check that missed a change which an earlier one acted on changes nothing, and returns undefined.
   */
  async record(check: Check): Promise<Incident[] | undefined> {
    const plan = async (
      client: Transaction,
    ): Promise<{ incident: Incident; before?: Incident; changed: boolean }[]> => {
      const keys = check.active.map(({ key }) => key);
      const where = {
        cluster: this.#cluster,
        liveKey: { not: null },
        OR: [{ namespaces: { has: check.namespace } }, { liveKey: { in: keys } }],
      };
      // A damaged row must not stop the other incidents of its namespace.
      let { active } = check;
      const live = toIncidents(await client.incident.findMany({ where }), (row, error) => {
        active = active.filter(({ key }) => key !== row.key);
        this.#onUnreadable?.(error);
      });
      return applyCheck(live, { ...check, active }).map((incident, index) => {
        const before = live[index];
        return {
          incident,
          before,
          changed: !before || !isDeepStrictEqual(checkedColumns(before), checkedColumns(incident)),
        };
      });
    };
    // Most checks change nothing, and need no lock.
    const unlocked = await plan(this.#database.prisma);
    if (unlocked.length === 0) return [];
    const missed = (change: SeenChange): boolean => check.progress.missed(change);
    if (!unlocked.some(({ changed }) => changed)) {
      const checked = await readCheckedChanges(this.#database.prisma, check);
      return checked.some(missed) ? undefined : unlocked.map(({ incident }) => incident);
    }
    return this.#locked(async (transaction) => {
      const checked = await readCheckedChanges(transaction, check);
      if (checked.some(missed)) return undefined;
      const steps = await plan(transaction);
      const concerned = steps.flatMap(({ incident, before }) => [incident, before ?? incident]);
      await writeCheckedChanges(transaction, check, checked, concerned);
      const begun = steps.filter(({ before }) => !before).map(({ incident }) => incident);
      const data = begun.map((incident) => {
        const { id, cluster, key, status, backlog } = incident;
        return { id, cluster, key, liveKey: key, status, backlog, ...checkedColumns(incident) };
      });
      if (data.length > 0) await transaction.incident.createMany({ data });
      for (const { incident, before, changed } of steps) {
        if (!before || !changed) continue;
        await transaction.incident.updateMany({
          where: { id: incident.id },
          data: { ...checkedColumns(incident), version: incident.version },
        });
        if (incident.status === 'open' && failsAgain(before.diagnosis, incident.diagnosis))
          await this.#announceRerun(transaction, incident.id, check);
        if (incident.version === before.version) continue;
        const { severity, impact } = incident.diagnosis;
        await (isMaterial(before.diagnosis, incident.diagnosis)
          ? recordEvent(transaction, incident.id, { type: 'updated', severity, failing: impact?.failing })
          : this.#postRefresh(transaction, incident.id));
      }
      return steps.map(({ incident }) => incident);
    });
  }

  /** The last resolved incident with this key, and how many there have been. */
  async earlier(key: string): Promise<{ last?: Incident; times: number }> {
    const where = { cluster: this.#cluster, key, status: 'resolved' };
    const last = await this.#database.prisma.incident.findFirst({ where, orderBy: { endedAt: 'desc' } });
    return last
      ? { last: toIncidents([last])[0], times: await this.#database.prisma.incident.count({ where }) }
      : { times: 0 };
  }

  /** False when another worker got there first, or the failure has gone quiet. */
  open({ id }: Incident, recurrence: Recurrence | undefined): Promise<boolean> {
    const data = {
      status: 'open',
      openedAt: new Date(),
      version: 1,
      ...(recurrence && { recurrence: toJson(recurrence) }),
    };
    return this.#change(id, { type: 'opened' }, (transaction) =>
      transaction.incident.updateMany({ where: { id, status: 'settling', quietSince: null }, data }),
    );
  }

  /** Brings back a recently resolved incident, and so its card, in place of the one that has just settled. */
  reopen(resolved: Incident, settled: Incident): Promise<boolean> {
    return this.#change(resolved.id, { type: 'reopened', previous: resolved.diagnosis }, async (transaction) => {
      const replaced = await transaction.incident.deleteMany({
        where: { id: settled.id, status: 'settling', quietSince: null },
      });
      if (replaced.count === 0) return replaced;
      const more = { increment: 1 };
      const data = {
        ...checkedColumns(settled),
        status: 'open',
        liveKey: settled.key,
        ending: Prisma.DbNull,
        endedAt: null,
        backlog: false,
        version: more,
        reopenings: more,
      };
      return transaction.incident.updateMany({ where: { id: resolved.id }, data });
    });
  }

  /** Has outputs redraw the incident, after a change to something stored elsewhere, such as its offers. */
  refresh({ id }: Pick<Incident, 'id'>): Promise<void> {
    return this.#postRefresh(this.#database.prisma, id);
  }

  resolve({ id, firstSeenAt, quietSince }: Incident, ending: Ending): Promise<boolean> {
    const data = {
      status: 'resolved',
      liveKey: null,
      endedAt: quietSince,
      ending: toJson(ending),
      version: { increment: 1 },
    };
    const event = { type: 'resolved', ending, firstSeenAt, endedAt: quietSince ?? new Date() } as const;
    return this.#change(id, event, (transaction) =>
      transaction.incident.updateMany({ where: { id, status: 'open', quietSince }, data }),
    );
  }

  /** It ended while settling: the row stays as a record, and nobody is told. */
  async clear({ id, quietSince }: Incident): Promise<void> {
    const data = { status: 'cleared', liveKey: null, endedAt: quietSince };
    await this.#locked((transaction) =>
      transaction.incident.updateMany({ where: { id, status: 'settling', quietSince }, data }),
    );
  }

  #change(
    incidentId: string,
    event: IncidentEvent,
    write: (transaction: Transaction) => Promise<{ count: number }>,
  ): Promise<boolean> {
    return this.#locked(async (transaction) => {
      const { count } = await write(transaction);
      if (count > 0) await recordEvent(transaction, incidentId, event);
      return count > 0;
    });
  }

  /** So that each failed night is told, but not each run of a CronJob that runs every minute. */
  async #announceRerun(transaction: Transaction, incidentId: string, { now, settling }: Check): Promise<void> {
    const type = { in: ['opened', 'reopened', 'failed-again'] };
    const at = { gt: new Date(now - settling.rerun * 1000) };
    if ((await transaction.incidentLog.count({ where: { incidentId, type, at } })) === 0)
      await recordEvent(transaction, incidentId, { type: 'failed-again' });
  }

  #postRefresh(transaction: Transaction, incidentId: string): Promise<void> {
    return post(transaction, { cluster: this.#cluster, incidentId }, { type: 'refreshed' });
  }

  /** Checks of different namespaces can touch the same incident, so writes are serialised for each cluster. */
  #locked<Result>(work: (transaction: Transaction) => Promise<Result>): Promise<Result> {
    return withLock(this.#database, ['incidents', this.#cluster], work);
  }
}
