/** @needs control-plane */
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it } from '@jest/globals';
import {
  createDatabase,
  eventually,
  found,
  freePort,
  query,
  runCli,
  scratchDir,
  startApiProxy,
  startCluster,
  startService,
} from '../../../testkit/index.ts';

let cluster;
beforeAll(async () => {
  cluster = await startCluster();
  await cluster.addPaperNodes({ name: 'small', cpu: '1' });
});
afterAll(() => cluster.stop());

const hungry = (name) => ({
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: { name },
  spec: { containers: [{ name: 'app', image: 'registry.test/app:1.0', resources: { requests: { cpu: '4' } } }] },
});
const times = (text, part) => text.split(part).length - 1;

it.concurrent('prints what was already broken, once, also after a kill -9 with the embedded database', async () => {
  const [namespace, other] = await Promise.all([
    cluster.createNamespace('early'),
    cluster.createNamespace('unwatched'),
  ]);
  await Promise.all([cluster.apply(hungry('was-broken'), namespace), cluster.apply(hungry('not-ours'), other)]);
  const service = await startService({ config: { namespaces: [namespace] }, env: { KUBECONFIG: cluster.kubeconfig } });
  await service.waitFor(/request-exceeds-any-node.*was-broken/);

  await service.stop('SIGKILL');
  await service.start();
  await cluster.kubectl(['delete', 'pod/was-broken', '-n', namespace]);
  await service.waitFor('Resolved');
  expect(times(service.output(), '✖ request-exceeds-any-node')).toBe(1);
  expect(service.output()).not.toContain('not-ours');
  expect(await service.stop()).toBe(0);
});

it.concurrent('pages its lists, says when it is blind, and catches up on what it missed past a 410', async () => {
  const [namespace, proxy, databaseUrl] = await Promise.all([
    cluster.createNamespace('blind'),
    startApiProxy(cluster),
    createDatabase(),
  ]);
  const items = Array.from({ length: 120 }, (_, index) => ({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: `page-${index}` },
  }));
  await cluster.kubectl(
    ['create', '--validate=false', '-n', namespace, '-f', '-'],
    JSON.stringify({ apiVersion: 'v1', kind: 'List', items }),
  );
  const service = await startService({
    config: { namespaces: [namespace], lostSightSeconds: 10 },
    env: { KUBECONFIG: proxy.kubeconfig, DATABASE_URL: databaseUrl },
  });
  const count = async (where) => (await query(databaseUrl, `SELECT count(*)::int FROM ${where}`))[0].count;
  await eventually(async () => expect(await count(`"Revision" WHERE name LIKE 'page-%'`)).toBe(120));

  proxy.cut();
  await cluster.apply(hungry('broke-unseen'), namespace);
  await cluster.kubectl(['delete', 'configmap/page-7', '-n', namespace]);
  await service.waitFor('Lost sight of cluster');
  await cluster.compactEtcd();
  const [ready, healthy] = await Promise.all(['readyz', 'healthz'].map((path) => fetch(`${service.url}/${path}`)));
  expect([ready.status, await ready.text(), healthy.status]).toEqual([
    503,
    expect.stringContaining('cannot reach the cluster'),
    200,
  ]);

  proxy.mend();
  await service.waitFor('in sight again');
  await service.waitFor(/request-exceeds-any-node.*broke-unseen/);
  await eventually(async () => expect(await count(`"Revision" WHERE action = 'deleted'`)).toBe(1));
  await eventually(async () => expect(await count(`"Event" WHERE reason = 'FailedScheduling'`)).toBeGreaterThan(0));
  expect(await service.metric('k8s_diagnose_watch_restarts_total', 'expired')).toBeGreaterThan(0);
  await service.stop();
});

it.concurrent('lets no worker whose watches went silent end what another worker has seen since', async () => {
  const [namespace, proxy, DATABASE_URL] = await Promise.all([
    cluster.createNamespace('silent'),
    startApiProxy(cluster),
    createDatabase(),
  ]);
  const start = (roles, { kubeconfig }) =>
    startService({ roles, config: { namespaces: [namespace] }, env: { KUBECONFIG: kubeconfig, DATABASE_URL } });
  const [watcher, current] = await Promise.all([start('watcher,bot', cluster), start('worker', cluster)]);
  const behind = await start('worker', proxy);
  const incidents = () => query(DATABASE_URL, 'SELECT status, "quietSince" FROM "Incident"');

  proxy.stall();
  await cluster.apply(hungry('broke-unseen'), namespace);
  await eventually(async () => expect(await incidents()).toMatchObject([{ status: 'open' }]));
  await current.stop();
  const checks = () => behind.metric('k8s_diagnose_jobs_total');
  const before = await checks();
  await eventually(async () => (await checks()) > before + 1);
  expect(await incidents()).toEqual([{ status: 'open', quietSince: null }]);
  await Promise.all([watcher.stop(), behind.stop()]);
});

it.concurrent('reads a dump as it reads the cluster, and refuses a name that is not there', async () => {
  const [namespace, folder] = [await cluster.createNamespace('dumped'), scratchDir('dump')];
  await cluster.apply(hungry('too-big'), namespace);
  await cluster.kubectl(['wait', 'pod/too-big', '--for=condition=PodScheduled=False', '-n', namespace]);
  for (const format of ['yaml', 'json'])
    writeFileSync(
      join(folder, `all.${format}`),
      await cluster.kubectl(['get', 'pods,events,nodes', '-n', namespace, '-o', format]),
    );
  writeFileSync(join(folder, 'printed'), await cluster.kubectl(['cluster-info', 'dump', '--namespaces', namespace]));
  await cluster.kubectl([
    'cluster-info',
    'dump',
    '--namespaces',
    namespace,
    '--output-directory',
    join(folder, 'info'),
  ]);

  const scan = (...args) =>
    runCli(['scan', '-n', namespace, '-o', 'json', ...args], { env: { KUBECONFIG: cluster.kubeconfig } });
  for (const args of [
    [],
    ['po/too-big'],
    ...['all.yaml', 'all.json', 'printed', 'info'].map((name) => ['--from', join(folder, name)]),
  ]) {
    const { status, stdout, stderr } = await scan(...args);
    expect([args, status, stderr]).toEqual([args, 1, '']);
    expect(JSON.parse(stdout).diagnoses).toMatchObject([
      { cause: 'request-exceeds-any-node', subjects: [{ name: 'too-big' }] },
    ]);
  }
  expect(await scan('po/too-bog')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('Did you mean too-big?'),
  });
});

it.concurrent('gives one line that says what to do for each thing that keeps it from starting', async () => {
  const [closed, proxy, file] = [
    await freePort(),
    await startApiProxy(cluster),
    join(scratchDir('config'), 'config.yaml'),
  ];
  proxy.cut();
  writeFileSync(file, 'namespace: [shop]\n');
  const slack = {
    SLACK_BOT_TOKEN: 'xoxb-made-up',
    SLACK_CHANNEL: 'C0ALERTS',
    SLACK_SIGNING_SECRET: 'made-up',
    SLACK_API_URL: `http://127.0.0.1:${closed}/`,
  };
  const working = { KUBECONFIG: cluster.kubeconfig, DATABASE_URL: await createDatabase(), PORT: '0' };
  for (const [args, env, advice] of [
    [['--config', file], {}, 'Did you mean "namespaces"?'],
    [['--roles', 'wacher'], {}, 'is not a role'],
    [['--context', 'nowhere'], {}, 'Pass --context with one of'],
    [[], { KUBECONFIG: proxy.kubeconfig }, 'cannot reach the cluster'],
    [[], { DATABASE_URL: `postgresql://app:made-up@127.0.0.1:${closed}/app` }, 'Check DATABASE_URL'],
    [[], { REDIS_URL: `redis://:made-up@127.0.0.1:${closed}` }, 'Check REDIS_URL'],
    [[], slack, 'Slack'],
  ]) {
    const { status, stderr } = await runCli(['serve', ...args], { env: { ...working, ...env } });
    expect([status, stderr.trim().split('\n')]).toEqual([2, [expect.stringContaining(advice)]]);
    expect(stderr).not.toContain('made-up');
  }
});

it.concurrent.each([
  ['no fix where no Slack could show its button', 'watcher,worker,bot', 0],
  ['the fix where the bot runs elsewhere', 'watcher,worker', 1],
])('previews %s', async (_what, roles, offers) => {
  const [namespace, DATABASE_URL] = await Promise.all([cluster.createNamespace('offers'), createDatabase()]);
  const [labels, containers] = [{ app: 'cache' }, [{ name: 'app', image: 'registry.test/app:1.0' }]];
  const template = { metadata: { labels }, spec: { nodeSelector: { 'kubernetes.io/os': 'linxu' }, containers } };
  const spec = { selector: { matchLabels: labels }, template };
  await cluster.apply({ apiVersion: 'apps/v1', kind: 'Deployment', metadata: { name: 'cache' }, spec }, namespace);
  const env = { KUBECONFIG: cluster.kubeconfig, DATABASE_URL };
  const service = await startService({ roles, config: { namespaces: [namespace] }, env });
  const open = () => query(DATABASE_URL, `SELECT diagnosis FROM "Incident" WHERE status = 'open'`);
  const { diagnosis } = await found(async () => (await open())[0]);
  expect(diagnosis.fixes[0]).toMatchObject({ applicable: true, plan: { kind: 'correct-selector' } });
  await eventually(async () => expect(await query(DATABASE_URL, 'SELECT id FROM "FixOffer"')).toHaveLength(offers));
  await service.stop();
});
