import { z } from 'zod';
import type { SeenChange } from '../model/inventory/seen-changes.ts';
import type { Transaction } from '../platform/database/connect.ts';
import type { Incident } from './incident.ts';
import type { Check } from './lifecycle.ts';

const changesSchema = z
  .array(z.object({ kind: z.string(), namespace: z.string(), version: z.number(), until: z.number() }))
  .catch([]);

/** What was seen by the checks that last changed this namespace's incidents. */
export async function readCheckedChanges(client: Transaction, check: Check): Promise<SeenChange[]> {
  const { cluster, namespace, now } = check;
  const row = await client.checkedChanges.findFirst({ where: { cluster, namespace } });
  return changesSchema.parse(row?.changes ?? []).filter(({ until }) => until > now);
}

/** Adds what a check saw of its own namespace, of nodes and the like, and of where its incidents' causes lie. */
export async function writeCheckedChanges(
  transaction: Transaction,
  { cluster, namespace, progress }: Check,
  earlier: readonly SeenChange[],
  incidents: readonly Incident[],
): Promise<void> {
  const causes = incidents.flatMap(({ diagnosis: { culprit, chain = [] } }) => [culprit, ...chain]);
  const seen = progress.recentChanges(new Set(['', namespace, ...causes.map((cause) => cause?.namespace ?? '')]));
  if (seen.length === 0) return;
  const oldestFirst = [...earlier, ...seen].sort((a, b) => a.version - b.version);
  const changes = [...new Map(oldestFirst.map((change) => [`${change.kind} ${change.namespace}`, change])).values()];
  const until = new Date(Math.max(...changes.map((change) => change.until)));
  await transaction.$executeRaw`
    INSERT INTO "CheckedChanges" (cluster, namespace, changes, until)
    VALUES (${cluster}, ${namespace}, ${JSON.stringify(changes)}::jsonb, ${until})
    ON CONFLICT (cluster, namespace) DO UPDATE SET changes = excluded.changes, until = excluded.until`;
}
