import { randomUUID } from 'node:crypto';
import { endingOf } from '../../../incidents/ending.ts';
import type { Incident } from '../../../incidents/incident.ts';
import { dueStep } from '../../../incidents/lifecycle.ts';
import { getIncidentState } from '../../../incidents/queries.ts';
import { IncidentStore } from '../../../incidents/store.ts';
import { metadataOf } from '../../../incidents/subject-metadata.ts';
import type { Diagnosis } from '../../../model/diagnosis/diagnosis.ts';
import { messageOf } from '../../../model/errors.ts';
import type { Remediator } from '../../../remediation/remediator.ts';
import { releasesOf, releaseWarning } from '../../../remediation/targets/cluster/helm.ts';
import type { Runtime } from '../../../platform/process/runtime.ts';
import type { ClusterCache } from '../../../sources/cluster/cache/cache.ts';
import type { NamespaceAlerts } from './alert-folder.ts';
import { canRuleOut, withBasis } from './basis.ts';
import { commitDescriber } from './commits.ts';
import type { Diagnoser } from './diagnoser.ts';
import { withoutDelayingCards } from './previews.ts';

/** Fixes are previewed this long before the card is due, so that the dry runs do not delay it. */
const PREVIEW_AHEAD_MS = 6000;

export interface CheckerDeps {
  runtime: Runtime;
  cluster: string;
  watchedSince: number;
  cache: ClusterCache;
  diagnoser: Diagnoser;
  remediator: Remediator;
  /** Without them no fix is previewed, which spares the cluster its dry runs. */
  hasButtons: boolean;
  recheck: (namespace: string) => void;
}

/** A worker's job: diagnose one namespace, then open, update or end its incidents. */
export function createChecker({
  runtime,
  cluster,
  watchedSince,
  cache,
  diagnoser,
  remediator,
  hasButtons,
  recheck,
}: CheckerDeps): (namespace: string) => Promise<void> {
  const { config, database, log, metrics } = runtime;
  const { settling } = config;
  const store = new IncidentStore(database, cluster, (error) => log.error(messageOf(error)));

  const withCommit = commitDescriber(runtime);
  const offer = withoutDelayingCards({
    offer: async (id, diagnosis) => hasButtons && remediator.offer(id, diagnosis),
    async onLateChange(id) {
      if ((await getIncidentState(database.prisma, id))?.status === 'open') await store.refresh({ id });
    },
    onError: (error, { key }) => log.warn(`previewing a fix for ${key} failed: ${messageOf(error)}`),
  });

  async function announce(incident: Incident): Promise<void> {
    const { diagnosis } = incident;
    const { last, times } = await store.earlier(incident.key);
    const endedAt = last?.endedAt ?? new Date(0);
    const flaps =
      last &&
      last.ending?.how !== 'deleted' &&
      incident.firstSeenAt.getTime() - endedAt.getTime() < settling.reopen * 1000;
    await offer(flaps ? last.id : incident.id, diagnosis);
    const recurrence = last && {
      times: times + last.reopenings,
      lastEndedAt: endedAt.toISOString(),
      lastEnding: last.ending,
    };
    if (await (flaps ? store.reopen(last, incident) : store.open(incident, recurrence)))
      metrics.incidents.inc({ cause: diagnosis.cause });
  }

  async function end(incident: Incident, active: readonly Diagnosis[], alerts: NamespaceAlerts): Promise<void> {
    if (incident.status === 'settling') return store.clear(incident);
    if (
      Object.entries(incident.diagnosisByNamespace).some(
        ([namespace, part]) => !canRuleOut(part, active, cache.unread(namespace), diagnoser.present()),
      )
    )
      return;
    const byFix = await remediator.endingOf(incident.id);
    if (byFix === 'verifying') return;
    const { subjects, culprit } = incident.diagnosis;
    const revisions = await diagnoser.revisions.read([...subjects, ...(culprit ? [culprit] : [])]);
    const causes = active.filter(({ alert }) => !alert);
    const ending = incident.diagnosis.alert
      ? alerts.endingOf(incident)
      : endingOf(incident, diagnoser.present(), causes, revisions);
    if (!ending) return;
    if (ending.how === 'deleted' || ending.how === 'superseded') {
      await store.resolve(incident, ending);
      return;
    }
    const evidence = diagnoser.present();
    const warnings = releasesOf(subjects.map((subject) => evidence.get(subject))).flatMap((release) =>
      releaseWarning(release, evidence.list('Secret', release.namespace) ?? []),
    );
    // A fix's own outcome has the warning already.
    await store.resolve(incident, byFix ?? { ...ending, text: [ending.text, ...warnings].join('. ') });
  }

  async function advance(incident: Incident, active: readonly Diagnosis[], alerts: NamespaceAlerts): Promise<void> {
    const step = dueStep(incident, Date.now(), settling);
    if (step === 'announce') return announce(incident);
    if (step === 'end') return end(incident, active, alerts);
    if (incident.quietSince || incident.announceAt.getTime() - Date.now() > PREVIEW_AHEAD_MS) return;
    if ((await offer(incident.id, incident.diagnosis)) && incident.status === 'open') await store.refresh(incident);
  }

  return async (namespace) => {
    // Nothing is opened or resolved from a cache that may be stale. The watcher asks again.
    if (cache.blindTo(namespace)) return;
    const before = cache.unread(namespace);
    const alerts = await diagnoser.alerts.read(namespace);
    const { diagnoses, failedRules } = await diagnoser.namespace(namespace, alerts);
    const progress = cache.progress();
    const found = diagnoses.filter(({ state }) => state === 'active');
    // A list may have been lost, or have come back, while the rules ran.
    const unread = [...before, ...cache.unread(namespace)];
    const active = withBasis(found, unread).map((diagnosis) => withCommit(diagnosis, () => recheck(namespace)));
    const evidence = diagnoser.present();
    const check = { cluster, namespace, now: evidence.now, active, watchedSince, settling, newId: randomUUID };
    const live = await store.record({
      ...check,
      progress,
      canRuleOut: (earlier) =>
        !alerts.keepsOpen(earlier) &&
        canRuleOut(earlier, active, unread, evidence, failedRules) &&
        diagnoser.sampler.canRuleOut(earlier, active, evidence),
      metadataOf: (diagnosis) => metadataOf(diagnosis, evidence),
    });
    if (!live) {
      log.debug(`left namespace "${namespace}" alone: another worker has seen a later change`);
      return;
    }
    await diagnoser.alerts.join(alerts, live);
    // An incident that spans namespaces is advanced only by the checks of its first namespace.
    const own = live.filter(({ namespaces }) => namespaces[0] === namespace);
    const failures: unknown[] = [];
    for (const incident of own.toSorted((a, b) => Number(a.status === 'open') - Number(b.status === 'open'))) {
      await advance(incident, active, alerts).catch((error: unknown) => failures.push(error));
    }
    if (failures.length > 0) throw failures[0];
  };
}
