/** @needs control-plane */
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it } from '@jest/globals';
import { createDatabase, eventually, runCli, scratchDir, startCluster, startService } from '../../../testkit/index.ts';
import { startReceivers } from '../../../testkit/receivers.ts';
import { WATCHED_KINDS } from '../../../src/sources/cluster/watched-kinds.ts';

let cluster;
beforeAll(async () => {
  cluster = await startCluster();
  await cluster.addPaperNodes({ name: 'small', cpu: '1' });
});
afterAll(() => cluster.stop());

const times = (text, part) => text.split(part).length - 1;
const hungry = (name) => ({
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: { name },
  spec: { containers: [{ name: 'app', image: 'registry.test/app:1.0', resources: { requests: { cpu: '4' } } }] },
});
const claim = {
  apiVersion: 'v1',
  kind: 'PersistentVolumeClaim',
  metadata: { name: 'data' },
  spec: { storageClassName: 'absent', accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
};

/** An account that may read what the chart grants by default, in each of the namespaces, and nothing cluster-wide. */
async function reader(...namespaces) {
  const [home] = namespaces;
  const grant = (namespace, allows = (_plural) => true) => {
    const all = [...WATCHED_KINDS.map(({ plural }) => plural), 'pods/log'];
    const resources = all.filter((each) => each !== 'secrets' && allows(each));
    const rules = resources.length > 0 ? [{ apiGroups: ['*'], resources, verbs: ['get', 'list', 'watch'] }] : [];
    return cluster.apply(
      { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'Role', metadata: { name: 'reader' }, rules },
      namespace,
    );
  };
  await cluster.kubectl(['create', 'serviceaccount', 'reader', '-n', home]);
  for (const namespace of namespaces) {
    await grant(namespace);
    await cluster.kubectl([
      'create',
      'rolebinding',
      'reader',
      '--role=reader',
      `--serviceaccount=${home}:reader`,
      '-n',
      namespace,
    ]);
  }
  const KUBECONFIG = join(scratchDir('reader'), 'kubeconfig');
  const token = (await cluster.kubectl(['create', 'token', 'reader', '-n', home])).trim();
  writeFileSync(
    KUBECONFIG,
    readFileSync(cluster.kubeconfig, 'utf8').replace(/token: .*?(?=\s*[,}\n])/, `token: "${token}"`),
  );
  return { grant, KUBECONFIG };
}

const serve = async (namespaces, KUBECONFIG, config = {}, env = {}) =>
  startService({
    config: { namespaces, ...config },
    env: { ...env, KUBECONFIG, DATABASE_URL: await createDatabase() },
  });
const readiness = async ({ url }) => (await fetch(`${url}/readyz`)).text();
const slowly = { timeout: 120_000 };

it.concurrent(
  'holds the incidents of a namespace that it may no longer read, and goes on with the others',
  async () => {
    const [kept, lost] = await Promise.all([cluster.createNamespace('kept'), cluster.createNamespace('lost')]);
    const { grant, KUBECONFIG } = await reader(kept, lost);
    await Promise.all([cluster.apply(hungry('in-kept'), kept), cluster.apply(hungry('in-lost'), lost)]);
    const to = await startReceivers();
    const routes = [{ namespaces: [kept], outputs: ['pager'] }];
    const service = await serve([kept, lost], KUBECONFIG, { outputs: to.outputs, routes }, to.env);
    await service.waitFor(/✖.*in-kept/);
    await service.waitFor(/✖.*in-lost/);
    expect(service.output()).not.toContain('cannot be read');

    await grant(lost, () => false);
    await service.waitFor('cannot be read in full');
    expect(await readiness(service)).toContain(`in namespace ${lost}`);
    await eventually(async () => (await service.metric('k8s_diagnose_unread_lists')) > 0);

    // After a restart it has no copy of the pod, which is not the same as the pod being gone.
    await service.stop();
    const restarted = service.start();
    await cluster.kubectl(['delete', 'pod/in-kept', '-n', kept]);
    await service.waitFor(/Resolved.*in-kept/);
    expect(times(service.output(), 'Resolved')).toBe(1);

    await grant(lost);
    await restarted;
    await service.waitFor('can be read again');
    await cluster.kubectl(['delete', 'pod/in-lost', '-n', lost]);
    await service.waitFor(/Resolved.*in-lost/);
    expect(['cannot be read in full', 'can be read again', '✖'].map((part) => times(service.output(), part))).toEqual([
      1, 1, 2,
    ]);
    const notices = () => to.pager.filter(({ dedup_key: key }) => key.startsWith('partly-unread'));
    await eventually(() => expect(notices().map((each) => each.event_action)).toEqual(['trigger', 'resolve']));
    expect(notices()[0].payload).toMatchObject({ severity: 'warning', summary: expect.stringContaining('in full') });
    expect(JSON.stringify(to.pager)).not.toContain(lost);
    await Promise.all([service.stop(), to.stop()]);
  },
  240_000,
);

it.concurrent(
  'holds only the incidents that rest on a kind that it may no longer read',
  async () => {
    const namespace = await cluster.createNamespace('kind');
    const { grant, KUBECONFIG } = await reader(namespace);
    await cluster.apply([claim, hungry('too-big')], namespace);
    const service = await serve([namespace], KUBECONFIG);
    await service.waitFor(/✖.*too-big/);
    await service.waitFor(/✖.*PersistentVolumeClaim/);

    await grant(namespace, (plural) => plural !== 'persistentvolumeclaims');
    await eventually(async () => expect(await readiness(service)).toContain('PersistentVolumeClaim objects'), slowly);
    await cluster.kubectl(['delete', 'pvc/data', '-n', namespace]);
    await cluster.kubectl(['delete', 'pod/too-big', '-n', namespace]);
    await service.waitFor(/Resolved.*too-big/);

    await cluster.kubectl(['delete', 'events', '--all', '-n', namespace]);
    const scan = (...args) => runCli(['scan', '-n', namespace, ...args], { env: { KUBECONFIG } });
    const [text, json] = await Promise.all([scan(), scan('-o', 'json')]);
    expect(text).toMatchObject({ status: 2, stdout: expect.stringMatching(/Cannot tell.*PersistentVolumeClaim/) });
    // Another test adds custom kinds to this cluster.
    expect(JSON.parse(json.stdout).notChecked.filter(({ kind }) => !kind.includes('.'))).toEqual([
      { kind: 'PersistentVolumeClaim', namespace, reason: 'forbidden', required: true },
      { kind: 'Secret', namespace, reason: 'forbidden', required: false },
    ]);
    expect(times(service.output(), 'Resolved')).toBe(1);

    await grant(namespace);
    await eventually(() => times(service.output(), 'Resolved') === 2);
    expect([await readiness(service), (await scan()).status]).toEqual(['ok\n', 0]);
    await service.stop();
  },
  240_000,
);

it.concurrent(
  'says so when it may no longer read logs',
  async () => {
    const namespace = await cluster.createNamespace('logs');
    const { grant, KUBECONFIG } = await reader(namespace);
    const service = await serve([namespace], KUBECONFIG);
    await grant(namespace, (plural) => plural !== 'pods/log');
    await service.waitFor(`no right to get pods/log in namespace ${namespace}`);
    expect(await readiness(service)).toContain('pods/log');
    await eventually(async () => (await service.metric('k8s_diagnose_unread_lists')) === 1);
    await grant(namespace);
    await eventually(async () => expect(await readiness(service)).toBe('ok\n'));
    await service.stop();
  },
  240_000,
);

it.concurrent(
  'tells apart kinds of one name in different groups',
  async () => {
    const namespace = await cluster.createNamespace('groups');
    const kinds = [
      ['Service', 'serving.knative.dev'],
      ['StatefulSet', 'apps.kruise.io'],
      ['Cluster', 'one.example.com'],
      ['Cluster', 'two.example.com'],
    ];
    await cluster.defineKinds(...kinds.map(([kind, group]) => ({ apiVersion: `${group}/v1`, kind })));
    const objects = kinds.map(([kind, group], index) => ({
      apiVersion: `${group}/v1`,
      kind,
      metadata: { name: `broken-${index}` },
      status: {
        conditions: [
          {
            type: 'Ready',
            status: 'False',
            reason: 'Failed',
            message: `step ${index} failed`,
            lastTransitionTime: '2020-01-01T00:00:00Z',
          },
        ],
      },
    }));
    await cluster.apply(objects, namespace);

    const scan = async (...args) => {
      const { stdout } = await runCli(['scan', ...args, '-n', namespace, '-o', 'json'], {
        env: { KUBECONFIG: cluster.kubeconfig },
      });
      return JSON.parse(stdout)
        .diagnoses.flatMap(({ subjects }) => subjects)
        .sort((a, b) => a.name.localeCompare(b.name));
    };
    const subjects = objects.map(({ apiVersion, kind, metadata }) => ({ apiVersion, kind, namespace, ...metadata }));
    expect(await scan()).toEqual(subjects);
    expect(await scan('services.serving.knative.dev/broken-0')).toEqual([subjects[0]]);
    const service = await serve([namespace], cluster.kubeconfig);
    for (const { name } of subjects) await service.waitFor(name);
    await service.stop();
  },
  240_000,
);
