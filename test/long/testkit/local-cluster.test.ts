/** @needs control-plane */
import { afterAll, beforeAll, expect, it } from '@jest/globals';
import { found, startCluster } from '../../../testkit/index.ts';

let cluster;
beforeAll(async () => {
  cluster = await startCluster({ apiServerFlags: ['--watch-cache=false'] });
});
afterAll(() => cluster?.stop());

it('schedules pods on paper nodes', async () => {
  await cluster.addPaperNodes({ name: 'win-1', os: 'windows' }, { name: 'linux-1' });
  const spec = { nodeSelector: { 'kubernetes.io/os': 'windows' }, containers: [{ name: 'app', image: 'app' }] };
  await cluster.apply({ apiVersion: 'v1', kind: 'Pod', metadata: { name: 'app' }, spec });
  expect(await found(async () => (await cluster.get('pod/app')).spec.nodeName)).toBe('win-1');
});

it('keeps objects over a restart of the API server, and forgets old revisions when compacted', async () => {
  const { resourceVersion } = (await cluster.get('namespace/default')).metadata;
  const namespace = await cluster.createNamespace('kept');
  await cluster.compactEtcd();
  await cluster.stopApiServer();
  await expect(cluster.get('namespaces')).rejects.toThrow('refused');
  await cluster.startApiServer();

  expect((await cluster.get('namespace', namespace)).status.phase).toBe('Active');
  const watch = `/api/v1/namespaces?watch=1&timeoutSeconds=5&resourceVersion=${resourceVersion}`;
  expect(await cluster.kubectl(['get', '--raw', watch])).toContain('"code":410');
});
