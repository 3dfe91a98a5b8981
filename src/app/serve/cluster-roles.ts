import { randomBytes } from 'node:crypto';
import { hostname } from 'node:os';
import type { ClusterApi } from '../../platform/kubernetes/api.ts';
import { ObjectSanitizer } from '../../sources/cluster/sanitizer.ts';
import { alertRoutes } from '../../sources/alerts/route.ts';
import { createIntake } from '../../sources/reports/service.ts';
import { messageOf } from '../../model/errors.ts';
import { requestChecks } from '../../platform/queue/checks.ts';
import type { Queues } from '../../platform/queue/queues.ts';
import { createHasher } from '../../model/redact/object.ts';
import { templateRevisions } from '../../engine/analysis/blame/revisions.ts';
import { evidenceFrom } from '../../model/inventory/from-inventory.ts';
import { whileHeapFills } from '../../platform/process/heap.ts';
import { createRemediator } from '../../remediation/service.ts';
import type { Running, Runtime } from '../../platform/process/runtime.ts';
import { ClusterCache } from '../../sources/cluster/cache/cache.ts';
import { electLeader, SOLE_LEADER, type Leadership } from '../../platform/kubernetes/lease.ts';
import { startWatcher } from '../roles/watcher/watcher.ts';
import { startWorker } from '../roles/worker/worker.ts';
import type { Lifecycle, Role } from './lifecycle.ts';
import { monitorLogAccess } from './log-access.ts';
import { kindsOfRules } from '../../model/diagnosis/user-rule.ts';
import { engineSettings } from '../../platform/config/schema.ts';

interface ClusterRoleDeps {
  runtime: Runtime;
  roles: ReadonlySet<Role>;
  api: ClusterApi;
  queues: Queues;
  port: number;
  lifecycle: Lifecycle;
}

export interface WatchedCluster {
  name: string;
  cache: ClusterCache;
  /** Present where the worker runs. */
  logAccess?: Required<Running>;
}

/** An embedded database serves one process, and a process outside the cluster writes no Lease unless told where. */
function chooseLeadership({ runtime: { environment, log }, api, port }: ClusterRoleDeps): Leadership {
  const namespace =
    environment.leaseNamespace ?? (api.inCluster && environment.databaseUrl ? api.defaultNamespace : undefined);
  // No two live processes share a host and port, and a restarted one takes its Lease back at once.
  return namespace
    ? electLeader({ api, namespace, name: environment.leaseName, holder: `${hostname()}:${port}`, log })
    : SOLE_LEADER;
}

/** Starts the watcher and the worker, which share one cache of the cluster. */
export async function startClusterRoles(deps: ClusterRoleDeps): Promise<WatchedCluster> {
  const { runtime, roles, api, queues, lifecycle } = deps;
  const { config, environment, database, log, metrics } = runtime;
  const cluster = environment.clusterName ?? config.cluster ?? api.name;
  await database.prisma.cluster.createMany({
    data: { name: cluster, hashKey: randomBytes(32).toString('hex'), createdAt: new Date() },
    skipDuplicates: true,
  });
  const { hashKey, createdAt } = await database.prisma.cluster.findUniqueOrThrow({ where: { name: cluster } });
  const hash = createHasher(environment.hashKey ?? hashKey);

  const cache = lifecycle.add(
    new ClusterCache({
      api,
      sanitizer: new ObjectSanitizer(hash),
      namespaces: config.namespaces,
      ruleKinds: kindsOfRules(engineSettings(config)),
      log,
      metrics,
    }),
  );
  const recheck = (namespace: string): void => {
    requestChecks(queues, cluster, [namespace]).catch((error: unknown) => {
      log.warn(`queueing a check failed: ${messageOf(error)}`);
    });
  };
  const intake = createIntake({ runtime, cluster, recheck });
  lifecycle.routes.push(...intake.routes, ...alertRoutes(runtime, cluster));
  await whileHeapFills(() => cache.start());

  if (roles.has('worker')) {
    const remediator = createRemediator({
      runtime,
      cluster,
      api,
      hash,
      watchedRevision: (workload) =>
        templateRevisions(workload, evidenceFrom(cache.inventory, { origin: 'cluster', now: Date.now() })).at(-1)
          ?.source,
    });
    lifecycle.add(
      await startWorker({
        runtime,
        cluster,
        api,
        hash,
        cache,
        queues,
        intake,
        recheck,
        remediator,
        // Only Slack has buttons. A worker alone does not know whether the bot has Slack.
        hasButtons: !roles.has('bot') || environment.slack !== undefined,
        watchedSince: createdAt.getTime(),
      }),
    );
  }
  if (roles.has('watcher'))
    lifecycle.add(startWatcher({ runtime, cluster, hash, cache, queues, intake, leadership: chooseLeadership(deps) }));
  const logAccess = roles.has('worker') ? lifecycle.add(monitorLogAccess(api, config.namespaces, log)) : undefined;
  return { name: cluster, cache, logAccess };
}
