import { findDeadlines } from '../../../incidents/queries.ts';
import { namespaceOfEvent } from '../../../model/inventory/inventory.ts';
import type { Hasher } from '../../../model/redact/hash.ts';
import type { Intake } from '../../../sources/reports/intake.ts';
import type { EventRecord } from '../../../model/kube/events.ts';
import { conditionOf, isKind, type KubeObject } from '../../../model/kube/objects.ts';
import { requestChecks, requestUrgentChecks } from '../../../platform/queue/checks.ts';
import type { Queues } from '../../../platform/queue/queues.ts';
import { repeat } from '../../../platform/process/loop.ts';
import type { Running, Runtime } from '../../../platform/process/runtime.ts';
import type { ClusterCache } from '../../../sources/cluster/cache/cache.ts';
import { evidenceFrom } from '../../../model/inventory/from-inventory.ts';
import { placeAlerts } from '../../../sources/alerts/placing.ts';
import { AlertStore } from '../../../sources/alerts/store.ts';
import { CheckScheduler } from './check-scheduler.ts';
import { createGapReporter } from './gap-notices.ts';
import { Batcher } from '../../../platform/database/batcher.ts';
import { storeEvents } from '../../../incidents/history/event-log.ts';
import { RevisionRecorder } from '../../../incidents/history/revision-recorder.ts';
import type { Leadership } from '../../../platform/kubernetes/lease.ts';
import { pruneHistory } from '../../../incidents/history/retention.ts';

const LIVE_INCIDENT_CHECK_MS = 5000;
/** Time alone can make an alert news, when the incident that explained it has long been over. */
const ALERT_CHECK_MS = 30_000;
const PAUSE_MS = { dispatch: 100, deadlines: 500, alerts: 500, upkeep: 3000, prune: 60_000 };

export interface WatcherDeps {
  runtime: Runtime;
  cluster: string;
  hash: Hasher;
  cache: ClusterCache;
  queues: Queues;
  leadership: Leadership;
  intake: Intake;
}

/**
 * Records the cache's changes as history, and queues checks for them. Only the leader acts; the others keep their cache
 * current. The schedule is rebuilt from the cluster and PostgreSQL, so neither a restart nor an emptied queue loses
 * anything.
 */
export function startWatcher({ runtime, cluster, hash, cache, queues, leadership, intake }: WatcherDeps): Running {
  const { config, database, log, metrics } = runtime;
  const scheduler = new CheckScheduler((namespace) => cache.inventory.all('Pod', namespace).length);
  const recorder = new RevisionRecorder(runtime, cluster, hash);
  const events = new Batcher<EventRecord>({
    name: 'recording events',
    batchSize: 2500,
    pauseMs: 500,
    mostWaiting: 50_000,
    log,
    write: (batch) => storeEvents(database, cluster, batch),
  });
  const reportGaps = createGapReporter(runtime, cluster);
  const alerts = new AlertStore(database, cluster);
  let leading = false;

  function nodeChanged(name: string, now: number): void {
    for (const pod of cache.inventory.podsOn(name)) scheduler.changed(pod.metadata.namespace ?? '', now);
  }

  function changed(object: KubeObject | undefined, previous: KubeObject | undefined): void {
    const [known, now] = [object ?? previous, Date.now()];
    if (!known || !leading) return;
    const recorded = recorder.saw(object, previous, now, cache.inventory);
    scheduler.changed(known.metadata.namespace ?? '', now);
    const readiness = (node: KubeObject | undefined): string | undefined => node && conditionOf(node, 'Ready')?.status;
    if (isKind(known, 'Node') && (recorded || readiness(object) !== readiness(previous)))
      nodeChanged(known.metadata.name, now);
  }

  function warned(event: EventRecord, isRepeat: boolean): void {
    if (!leading) return;
    metrics.events.inc();
    events.add(event.id, event);
    scheduler.changed(namespaceOfEvent(event), Date.now(), isRepeat);
  }

  async function takeOver(): Promise<void> {
    leading = true;
    try {
      await recorder.catchUp(cache.inventory);
    } catch (error) {
      leading = false;
      throw error;
    }
    for (const namespace of cache.inventory.namespaces()) {
      scheduler.changed(namespace, Date.now());
      for (const event of cache.inventory.eventsIn(namespace))
        if (event.type === 'Warning') events.add(event.id, event);
    }
    log.info(`watching cluster ${cluster}`);
  }

  async function send(request: typeof requestChecks, namespaces: readonly string[]): Promise<void> {
    const covered = namespaces.filter((namespace) => cache.covers(namespace));
    if (covered.length === 0) return;
    await request(queues, cluster, covered).catch((error: unknown) => {
      for (const namespace of covered) scheduler.notSent(namespace, Date.now());
      throw error;
    });
  }

  async function dispatch(): Promise<void> {
    const leader = leadership.isLeader();
    if (leader && !leading) await takeOver();
    leading = leader;
    metrics.leader.set(Number(leading));
    if (!leading) return;
    const { urgent, routine } = scheduler.takeDue(Date.now());
    if (urgent.length + routine.length === 0) return;
    await Promise.all([send(requestUrgentChecks, urgent), send(requestChecks, routine)]).catch((error: unknown) => {
      scheduler.queueFailed(Date.now());
      throw error;
    });
    scheduler.queueAccepted();
  }

  async function readDeadlines(): Promise<void> {
    const live = await findDeadlines(database, cluster);
    for (const { namespaces, status, announceAt, quietSince } of live) {
      const deadline = quietSince
        ? quietSince.getTime() + config.settling.resolve * 1000
        : status === 'settling'
          ? announceAt.getTime()
          : undefined;
      for (const namespace of namespaces) scheduler.checkEvery(namespace, LIVE_INCIDENT_CHECK_MS, Date.now());
      // A recurring failure stays quiet for minutes past this deadline, and the routine checks are enough for it.
      if (quietSince && Date.now() - (deadline ?? 0) > 2 * LIVE_INCIDENT_CHECK_MS) continue;
      if (deadline !== undefined && namespaces[0] !== undefined) scheduler.checkAt(namespaces[0], deadline);
    }
  }

  async function placeNewAlerts(): Promise<void> {
    if (cache.stale()) return;
    const present = evidenceFrom(cache.inventory, { origin: 'cluster', now: Date.now() });
    for (const namespace of await placeAlerts(alerts, { cluster, present, watches: (each) => cache.covers(each) }))
      scheduler.changed(namespace, Date.now());
  }

  async function upkeep(): Promise<void> {
    recorder.confirmHealthy(Date.now());
    await reportGaps(cache.stale() ? undefined : cache.gaps());
    if (!cache.stale())
      await database.prisma.cluster.update({
        where: { name: cluster },
        data: { seenAt: new Date() },
        select: { name: true },
      });
    await intake.maintain();
    const reported = await intake.namespacesWithReports();
    for (const namespace of reported) scheduler.checkEvery(namespace, LIVE_INCIDENT_CHECK_MS, Date.now());
    await alerts.expire(Date.now(), config.alertExpiryHours * 3_600_000);
    const firing = await alerts.counts();
    metrics.firingAlerts.set([...firing.values()].reduce((sum, count) => sum + count, 0));
    for (const namespace of firing.keys()) scheduler.checkEvery(namespace, ALERT_CHECK_MS, Date.now());
    scheduler.keepOnly(new Set([...cache.inventory.namespaces(), ...firing.keys()]));
  }

  cache.listener = {
    changed,
    warned,
    drained: (kind) => (kind === 'Event' ? events.drained() : kind === 'Pod' ? undefined : recorder.drained()),
  };
  const asLeader = (task: () => Promise<void>) => (): Promise<void> => (leading ? task() : Promise.resolve());
  const loops = [
    repeat('queueing checks', PAUSE_MS.dispatch, log, dispatch),
    repeat('reading deadlines', PAUSE_MS.deadlines, log, asLeader(readDeadlines)),
    repeat('placing alerts', PAUSE_MS.alerts, log, asLeader(placeNewAlerts)),
    repeat('upkeep', PAUSE_MS.upkeep, log, asLeader(upkeep)),
    repeat(
      'pruning history',
      PAUSE_MS.prune,
      log,
      asLeader(() => pruneHistory(runtime, cluster, Date.now())),
    ),
  ];
  return {
    async stop() {
      cache.listener = undefined;
      await Promise.all([...loops, events, recorder].map((part) => part.stop()));
      await leadership.stop();
    },
  };
}
