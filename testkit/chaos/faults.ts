import { setTimeout as sleep } from 'node:timers/promises';
import { eventually, found, query } from '../index.ts';
import { startReplicableRedis, type Rig } from './rig.ts';

export type Random = (below: number) => number;
/** Each fault lasts until it has had its effect. One that takes away the leader returns the failover's milliseconds. */
export type Fault = (rig: Rig, random: Random) => Promise<number | void>;

/** The service reads its gauges this often. */
const GAUGE_AGE_MS = 5000;

const leads = async (watcher) => (await watcher.metric('k8s_diagnose_leader')) === 1;

async function failOver(rig: Rig, strike, mend) {
  const leader = await found(async () => rig.watchers[(await Promise.all(rig.watchers.map(leads))).indexOf(true)]);
  const began = performance.now();
  await strike(leader);
  await eventually(() => leads(rig.watchers.find((watcher) => watcher !== leader)));
  const milliseconds = performance.now() - began;
  await mend(leader);
  await eventually(async () => !(await leads(leader)));
  return milliseconds;
}

async function forceWatchRestart({ watchers }: Rig, reason: string, cause: () => unknown) {
  const count = () => watchers[0].metric('k8s_diagnose_watch_restarts_total', reason);
  const before = await count();
  await cause();
  await eventually(async () => (await count()) > before);
}

/** A watch that is still backing off from an earlier fault has no connection to stall, so all must have been heard from. */
async function stallWatches(rig: Rig) {
  const began = Date.now();
  const stalestMs = async () => (await rig.watchers[0].metric('k8s_diagnose_watch_lag_seconds')) * 1000 + GAUGE_AGE_MS;
  await eventually(async () => (await stalestMs()) < Date.now() - began);
  await forceWatchRestart(rig, 'stalled', rig.proxy.stall);
}

function kill(role: 'workers' | 'bots'): Fault {
  return async (rig, random) => {
    const victim = rig[role][random(2)];
    await victim.stop('SIGKILL');
    await rig.revive(victim);
  };
}

function restart(server: 'postgres' | 'redis'): Fault {
  return async (rig, random) => {
    await rig[server].stop();
    await sleep(1000 + random(3000));
    await rig[server].start();
  };
}

/** Waits until the readiness probe of each of the services gives this reason. */
const untilUnready = (services: Rig['services'], reason: RegExp) =>
  Promise.all(
    services.map(({ url }) => eventually(async () => reason.test(await (await fetch(`${url}/readyz`)).text()))),
  );

/** As a hosted service does it: the old primary keeps its connections, and the address follows a little later. */
async function switchRedisOver(rig: Rig) {
  const [old, next] = [rig.redis, await startReplicableRedis()];
  const [oldPort, nextPort] = [old, next].map(({ url }) => new URL(url).port);
  await next.command(`REPLICAOF 127.0.0.1 ${oldPort}`);
  await eventually(async () => (await next.command('INFO replication')).includes('master_link_status:up'));
  await next.command('REPLICAOF NO ONE');
  await old.command(`REPLICAOF 127.0.0.1 ${nextPort}`);
  await untilUnready(rig.bots, /READONLY/).finally(() => {
    rig.redisAddress.pointAt(nextPort);
    rig.redis = next;
  });
  // What is left is the connection that asks, and the link to the new primary.
  await eventually(async () => /connected_clients:[12]\b/.test(await old.command('INFO clients'))).finally(old.stop);
}

async function revokeDatabaseRights({ database: { adminUrl, name }, bots }: Rig) {
  await query(adminUrl, `REVOKE ALL ON ALL TABLES IN SCHEMA public FROM ${name}`);
  await untilUnready(bots, /permission denied/).finally(() =>
    query(adminUrl, `GRANT ALL ON ALL TABLES IN SCHEMA public TO ${name}`),
  );
}

async function revokeClusterRights({ allow, proxy, watchers }: Rig) {
  await allow('get');
  // An open watch outlives its rights.
  proxy.cut();
  proxy.mend();
  const unread = async () => (await watchers[0].metric('k8s_diagnose_unread_lists')) > 0;
  await eventually(unread).finally(() => allow('get', 'list', 'watch'));
}

/** Fails the next new card, which is where a duplicate would come from. */
function failPost(how: object): Fault {
  return async ({ slack }) => {
    slack.fail({ method: 'chat.postMessage', when: (args) => !args.thread_ts, times: 1, ...how });
  };
}

/** These take turns, since each waits for the watchers to react. */
export const CLUSTER_FAULTS: Record<string, Fault> = {
  'kill the leading watcher': (rig) => failOver(rig, (leader) => leader.stop('SIGKILL'), rig.revive),
  'pause the leader past its lease': (rig) =>
    failOver(
      rig,
      (leader) => leader.child().kill('SIGSTOP'),
      (leader) => leader.child().kill('SIGCONT'),
    ),
  'stall every watch': stallWatches,
  'restart the control plane': ({ cluster, apiServerTurn }) =>
    apiServerTurn(() => cluster.restartApiServer().then(cluster.restartControllers)),
  'revoke the right to list and watch': revokeClusterRights,
  'compact etcd': (rig) =>
    forceWatchRestart(rig, 'expired', async () => {
      rig.proxy.cut();
      for (const step of ['a', 'b'])
        await rig.cluster.kubectl(['annotate', 'node/node-a', `chaos=${step}`, '--overwrite']);
      await rig.cluster.compactEtcd();
      await sleep(2000);
      rig.proxy.mend();
    }),
};

/** These take turns too, at the same time as the others. */
export const OTHER_FAULTS: Record<string, Fault> = {
  'kill a worker': kill('workers'),
  'kill a bot': kill('bots'),
  'restart PostgreSQL': restart('postgres'),
  'restart Redis': restart('redis'),
  'switch Redis over': switchRedisOver,
  'revoke the rights to the tables': revokeDatabaseRights,
  'flush Redis': async ({ redis }) => void (await redis.flush()),
  'Slack answers 429': failPost({ status: 429, retryAfter: 2 }),
  'Slack answers 500 after posting': failPost({ status: 500, accept: true }),
  'Slack hangs after posting': failPost({ hang: true, accept: true }),
  'Slack drops its sockets': async ({ slack }) => slack.dropSockets(),
};
