import { createHash } from 'node:crypto';
import type { Incident } from '../../incidents/incident.ts';
import { isMaterial } from '../../incidents/lifecycle.ts';
import { responsesTo } from '../../incidents/log.ts';
import type { Notification } from '../../incidents/outbox/notifier.ts';
import { diagnosisOn } from '../../incidents/stored.ts';
import type { Diagnosis } from '../../model/diagnosis/diagnosis.ts';
import type { Config } from '../../platform/config/schema.ts';
import type { Transaction } from '../../platform/database/connect.ts';
import type { OutputIncident } from '../../platform/database/generated/client.ts';
import { storable } from '../../platform/database/storable.ts';
import { incidentJson } from '../presentation/incident-json.ts';
import { linksOf } from '../presentation/links.ts';
import { audienceOf } from '../routing/outputs.ts';
import { endOf, findSilencing } from '../routing/silences.ts';
import { fixTextFor, historyFor, namespacesShown, seenBy, type Audience } from '../visibility/audience.ts';
import { HIDDEN } from '../visibility/hidden-namespaces.ts';
import { withoutLogs } from '../visibility/logs.ts';
import { isFlooded, NEXT_DIGEST, reviewDigest } from './digests.ts';
import type { Endpoint } from './endpoint.ts';
import type { IncidentNews } from './service.ts';
import { tell } from './tell.ts';

/** After this many returns, an incident is resolved only once it can no longer reopen. */
const FLAPPING = 2;

export interface Plan {
  transaction: Transaction;
  config: Config;
  endpoint: Endpoint;
  incident: Incident;
  notification: Notification;
}

type Columns = Pick<OutputIncident, 'state' | 'since' | 'dueAt' | 'critical' | 'digestId' | 'namespaces'> & {
  diagnosis: Diagnosis;
};

/** When an incident that flaps will have stayed away for long enough. */
function calmAt({ config, incident }: Plan): Date | undefined {
  if (incident.reopenings < FLAPPING) return undefined;
  return new Date((incident.endedAt?.getTime() ?? Date.now()) + config.settling.reopen * 1000);
}

function diagnosisFor(audience: Audience, incident: Incident): Diagnosis {
  const { diagnosis, logs } = seenBy(audience, incident);
  // Unlike a card, JSON shows the key, which names the root.
  const hidesRoot = diagnosis.chain?.[0]?.kind === HIDDEN.kind;
  const key = hidesRoot ? createHash('sha256').update(incident.id).digest('hex').slice(0, 32) : diagnosis.key;
  return { ...(logs ? diagnosis : withoutLogs(diagnosis)), key };
}

async function save({ transaction, endpoint, incident }: Plan, columns: Columns): Promise<void> {
  const key = { incidentId: incident.id, output: endpoint.name };
  const data = { ...columns, diagnosis: storable<object>(columns.diagnosis) };
  await transaction.outputIncident.upsert({
    where: { incidentId_output: key },
    create: { ...key, ...data, cluster: incident.cluster },
    update: data,
  });
}

async function report(plan: Plan, told: Columns, event: IncidentNews['event'], text?: string): Promise<void> {
  const { transaction, config, endpoint, incident, notification } = plan;
  const { namespaces, diagnosis } = told;
  const over = told.state === 'ended';
  // The incident may have moved on since the event. Each message shows the status that it had then.
  const { ending, endedAt } = notification.type === 'resolved' ? notification : incident;
  const then: Incident = over
    ? { ...incident, status: 'resolved', ending, endedAt }
    : { ...incident, status: 'open', ending: undefined, endedAt: undefined };
  const named = namespacesShown(namespaces, diagnosis);
  const seen = await historyFor(transaction, then, { named, endedAt: over && !endedAt ? new Date() : null });
  const links = linksOf(config.links, seen, diagnosis);
  await tell(transaction, endpoint, { event, incident: incidentJson({ ...seen, diagnosis }), namespaces, links, text });
}

async function open(plan: Plan, namespaces: string[], diagnosis: Diagnosis): Promise<void> {
  const critical = diagnosis.severity === 'critical';
  const digestId = (await isFlooded(plan.transaction, plan.endpoint, critical)) ? NEXT_DIGEST : null;
  const told = { state: 'open', since: new Date(), dueAt: null, critical, digestId, namespaces, diagnosis };
  await save(plan, told);
  if (digestId === null) await report(plan, told, 'opened');
}

async function advance(plan: Plan, told: Columns, event: 'acknowledged' | 'resolved'): Promise<void> {
  const next = { ...told, state: event === 'resolved' ? 'ended' : event };
  await save(plan, next);
  await (told.digestId === null
    ? report(plan, next, event)
    : reviewDigest(plan.transaction, plan.endpoint, told.digestId, told.state));
}

/** For an output that does not have the incident open: opens it, or holds it back for a silence or an escalation. */
async function planUntold(plan: Plan, before?: Columns): Promise<void> {
  const { transaction, config, endpoint, incident, notification } = plan;
  const held = before?.state === 'held' ? before : undefined;
  const { afterMinutes, ...audience } = audienceOf(config.routes, endpoint.name, incident);
  const { namespaces } = audience;
  // One that has ended since it opened is still told, and its `resolved` follows. But when the events of one that flapped
  // come late, each of its returns would page.
  const isOver = (calmAt(plan)?.getTime() ?? Infinity) <= Date.now();
  const live =
    incident.status === 'open' || notification.type === 'opened' || (notification.type === 'reopened' && !isOver);
  const routed = live && notification.type !== 'resolved' && namespaces.length > 0;
  if (!routed || (afterMinutes > 0 && (await responsesTo(transaction, incident)).acknowledgedBy.length > 0)) {
    if (held)
      await transaction.outputIncident.deleteMany({ where: { incidentId: incident.id, output: endpoint.name } });
    return;
  }
  const diagnosis = diagnosisFor(audience, incident);
  const since = held?.since ?? new Date();
  const silencing = await findSilencing(transaction, config.silences, incident, namespaces);
  const due = Math.max(since.getTime() + afterMinutes * 60_000, silencing ? endOf(silencing) : 0);
  if (due <= Date.now()) return open(plan, namespaces, diagnosis);
  const dueAt = silencing && !silencing.until ? null : new Date(due);
  await save(plan, { state: 'held', since, dueAt, critical: false, digestId: null, namespaces, diagnosis });
}

/** What was opened is resolved, whatever routes and silences say by then. */
async function planTold(plan: Plan, before: Columns): Promise<void> {
  const { transaction, config, endpoint, incident, notification } = plan;
  const { type } = notification;
  const routed = audienceOf(config.routes, endpoint.name, incident);
  const failing = before.namespaces.filter((namespace) => Object.hasOwn(incident.diagnosisByNamespace, namespace));
  const namespaces = [...new Set([...routed.namespaces, ...failing])].sort();
  if (namespaces.length === 0) return advance(plan, before, 'resolved');
  const logs = routed.logs && namespaces.length === routed.namespaces.length;
  const diagnosis = diagnosisFor({ ...routed, namespaces, logs }, incident);
  const told = { ...before, namespaces, diagnosis };
  if (type === 'resolved' || (type === 'review' && incident.status !== 'open')) {
    const dueAt = calmAt(plan);
    return dueAt && dueAt > new Date() ? save(plan, { ...told, dueAt }) : advance(plan, told, 'resolved');
  }
  if (type === 'acknowledged' && before.state === 'open') return advance(plan, before, 'acknowledged');
  if (await findSilencing(transaction, config.silences, incident, namespaces)) return;

  // An alert that joins makes no second page.
  const parts = namespaces.flatMap((namespace) => incident.diagnosisByNamespace[namespace] ?? []);
  const critical = before.critical || parts.some((part) => part.severity === 'critical' && !part.criticalAlert);
  const worse = critical !== before.critical || type === 'failed-again';
  if (worse && before.digestId) {
    // In a digest that has been sent, it would go unnoticed.
    await open(plan, namespaces, diagnosis);
    return reviewDigest(transaction, endpoint, before.digestId, before.state);
  }
  // What is paged anew can be acknowledged anew.
  await save(plan, { ...told, critical, ...(worse && before.digestId === null && { state: 'open' }) });
  if (before.digestId !== null) return;
  if (worse || isMaterial(before.diagnosis, diagnosis)) await report(plan, told, worse ? 'worsened' : 'updated');
  const applied =
    notification.type === 'fix' && notification.outcomes.some((each) => each === 'applied' || each === 'synced');
  const text = applied && fixTextFor(notification, namespacesShown(namespaces, diagnosis));
  if (text) await report(plan, told, 'fixed', text);
}

/** Turns one event of an incident into the messages that one output should get. It calls nothing but PostgreSQL. */
export function planFor(plan: Plan, row?: OutputIncident): Promise<void> {
  if (!row) return planUntold(plan);
  const { state, since, dueAt, critical, digestId, namespaces } = row;
  const before = { state, since, dueAt, critical, digestId, namespaces, diagnosis: diagnosisOn(row) };
  return state === 'open' || state === 'acknowledged' ? planTold(plan, before) : planUntold(plan, before);
}
