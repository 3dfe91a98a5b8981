/** @needs control-plane */
import { afterAll, beforeAll, expect, it } from '@jest/globals';
import { createDatabase, eventually, found, startCluster, startService } from '../../../testkit/index.ts';
import { controlsOf, startFakeSlack, textOf } from '../../../testkit/slack/index.ts';
import { roleBinding, workload } from '../../cluster/remediation/rig.ts';

const NAMES = ['prod-eu', 'prod-us'];
let slack, clusters, services;

const selectorIn = async (cluster) => (await cluster.get('deploy/cache')).spec.template.spec.nodeSelector.disk;
const cardOf = (name) =>
  found(() =>
    slack
      .messages()
      .find((each) => textOf(each).includes(name) && JSON.stringify(controlsOf(each)).includes('fix.apply')),
  );

// The same workload has a different typo in each cluster, and Alice may change only the second.
beforeAll(async () => {
  [slack, ...clusters] = await Promise.all([startFakeSlack({ rateScale: 5 }), startCluster(), startCluster()]);
  const DATABASE_URL = await createDatabase();
  services = [];
  for (const [index, cluster] of clusters.entries()) {
    await cluster.addPaperNodes({ name: 'node-a', labels: { disk: 'nvme-ssd' } });
    const nodeSelector = { disk: ['nvme-sdd', 'nmve-ssd'][index] };
    await cluster.apply([
      workload('Deployment', 'cache', { pod: { nodeSelector } }),
      roleBinding('alice', ['view', 'edit'][index]),
    ]);
    const config = { cluster: NAMES[index], identities: [{ slackUser: 'U0ALICE', user: 'alice' }] };
    services.push(
      await startService({ config, env: { ...slack.env(), DATABASE_URL, KUBECONFIG: cluster.kubeconfig } }),
    );
    await slack.connected(index + 1);
  }
});

afterAll(async () => {
  await Promise.all(services.map((service) => service.stop('SIGKILL')));
  await Promise.all([slack.stop(), ...clusters.map((cluster) => cluster.stop())]);
});

it("answers about the cluster that is named, through the other cluster's bot", async () => {
  await slack.command('deploy/cache -n default --cluster prod-us', { connection: 0 });
  const answer = textOf(await found(() => slack.ephemerals('U0ALICE')[0]));
  expect(answer).toContain('nmve-ssd');
  expect(answer).not.toContain('nvme-sdd');
});

it("applies a click with its own cluster's rights and credentials, whichever bot it reaches", async () => {
  const [europe, america] = await Promise.all(NAMES.map(cardOf));
  await slack.click(europe, 'fix.apply', { connection: 1 });
  await found(() => slack.ephemerals('U0ALICE')[1]);
  await slack.click(america, 'fix.apply', { connection: 0 });
  await eventually(async () => expect(await selectorIn(clusters[1])).toBe('nvme-ssd'));
  expect(await selectorIn(clusters[0])).toBe('nvme-sdd');
  expect(slack.messages()).toHaveLength(2);
  expect(slack.violations).toEqual([]);
});
