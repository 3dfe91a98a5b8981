import { setTimeout as sleep } from 'node:timers/promises';
import type { z } from 'zod';
import type { Transaction } from '../../platform/database/connect.ts';
import type { FixOffer as OfferRow, FixRun as RunRow, Prisma } from '../../platform/database/generated/client.ts';
import type { Fix, FixPlan } from '../../model/diagnosis/fix.ts';
import { isWaiting, Refusal, runSchema, type Run } from './run.ts';
import { decisionSchema, fixSchema, fromStored, offeredPreviewSchema, toStored } from './stored.ts';

/** How long a transaction may hold an incident's fixes while it talks to the cluster. */
export const LOCK_MS = 120_000;
/** Short enough for a click to be answered with the reason. */
const LOCK_WAIT_MS = 20_000;
const LOCK_POLL_MS = 50;

export type Decision = z.infer<typeof decisionSchema>;
export type OfferedPreview = z.infer<typeof offeredPreviewSchema>;

export interface Offer extends Omit<OfferRow, 'fix' | 'preview' | 'decision'> {
  fix: Fix & { plan: FixPlan; inGit?: true };
  preview: OfferedPreview | null;
  decision: Decision | null;
}

export interface StoredRun extends Omit<RunRow, 'state'> {
  state: Run;
}

/** The first of two approvals, while it counts. */
export function firstApproval({ decision }: Pick<Offer, 'decision'>): Decision | undefined {
  return decision && decision.action !== 'reject' && decision.until > Date.now() ? decision : undefined;
}

export async function findOffers(transaction: Transaction, where: Prisma.FixOfferWhereInput): Promise<Offer[]> {
  const rows = await transaction.fixOffer.findMany({ where, orderBy: [{ rank: 'asc' }, { createdAt: 'asc' }] });
  return rows.map(({ fix, preview, decision, ...row }) => ({
    ...row,
    fix: fromStored(fixSchema, fix, `offer ${row.id}`),
    preview: preview === null ? null : fromStored(offeredPreviewSchema, preview, `offer ${row.id}`),
    decision: decision === null ? null : fromStored(decisionSchema, decision, `offer ${row.id}`),
  }));
}

export function toRun(row: RunRow): StoredRun {
  return { ...row, state: fromStored(runSchema, row.state, `run ${row.id}`) };
}

/** Oldest first. */
export async function findRuns(transaction: Transaction, where: Prisma.FixRunWhereInput): Promise<StoredRun[]> {
  return (await transaction.fixRun.findMany({ where, orderBy: { sequence: 'asc' } })).map(toRun);
}

export async function saveRun(
  transaction: Transaction,
  { cluster, incidentId, offerId }: Pick<RunRow, 'cluster' | 'incidentId' | 'offerId'>,
  run: Run,
): Promise<void> {
  const update = { state: toStored(runSchema, run), endedAt: run.phase.name === 'ended' ? new Date() : null };
  const create = { id: run.id, cluster, incidentId, offerId, ...update };
  await transaction.fixRun.upsert({ where: { id: run.id }, create, update, select: { id: true } });
}

/**
 * All changes to an incident's offers and runs are made under this lock. It ends with the transaction, so a replica
 * that is killed holds nothing, and PostgreSQL ends the transaction of one that is frozen or cut off.
 */
export async function lockFixes(transaction: Transaction, incidentId: string): Promise<void> {
  // A query that waited for the lock could not be told from a database that has stopped answering.
  const deadline = Date.now() + LOCK_WAIT_MS;
  while (!(await tryLockFixes(transaction, incidentId))) {
    if (Date.now() > deadline)
      throw new Refusal(
        'An earlier click or fix of this incident is still waiting for the cluster. Try again in a minute.',
      );
    await sleep(LOCK_POLL_MS);
  }
}

export async function tryLockFixes(transaction: Transaction, incidentId: string): Promise<boolean> {
  const [row] = await transaction.$queryRaw<{ locked: boolean }[]>`
    SELECT set_config('idle_in_transaction_session_timeout', ${String(LOCK_MS)}, true),
      pg_try_advisory_xact_lock(hashtextextended(${`fixes:${incidentId}`}, 0)) AS locked`;
  return row?.locked === true;
}

/** Whether a run keeps another from starting. A pull request that waits stands only in the way of a second one. */
export function isInTheWay({ state, endedAt }: StoredRun, ofProposal: boolean): boolean {
  return !endedAt && (ofProposal || !isWaiting(state.phase));
}

/** The last fix that reached the cluster or is about to, unless it has been undone or reverted. */
export function standingRun(runs: readonly StoredRun[]): StoredRun | undefined {
  const last = runs.findLast(({ state }) => state.written.length > 0 || state.phase.name === 'applying');
  return last?.state.action === 'apply' || last?.state.action === 'propose' ? last : undefined;
}
