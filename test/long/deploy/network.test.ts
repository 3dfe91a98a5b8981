/** @needs control-plane helm root */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it } from '@jest/globals';
import { stringify } from 'yaml';
import { issueCertificate } from '../../../testkit/certificates.ts';
import { startGitHub } from '../../../testkit/git/github.ts';
import * as kit from '../../../testkit/index.ts';
import { startReceivers } from '../../../testkit/receivers.ts';
import { controlsOf, DEFAULT_CHANNEL, startFakeSlack, textOf, TOKENS } from '../../../testkit/slack/index.ts';
import { podOf } from './pod.ts';

/** The pod cannot resolve the first, so only the proxy leads there. */
const [OUTSIDE, INSIDE, API] = ['outside.localhost', 'inside.localhost', 'api.localhost'];
const [HOME, PASSWORD, PATIENCE] = ['bot', 'hunter2/@', 120_000];
const DOCTOR = ['doctor', '--config', '/etc/k8s-diagnose/config.yaml', '-o', 'json'];
const portOf = (url) => Number(new URL(url).port);

let cluster, slack, receivers, host, postgres, redis, proxy, start, fronts, repository;

const DEPLOYMENT = {
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { name: 'orders' },
  spec: {
    selector: { matchLabels: { app: 'orders' } },
    template: {
      metadata: { labels: { app: 'orders' } },
      spec: {
        nodeSelector: { 'kubernetes.io/os': 'linxu' },
        containers: [{ name: 'app', image: 'registry.test/app:1.0' }],
      },
    },
  },
};

async function deployWithArgo() {
  await cluster.defineKinds({ apiVersion: 'argoproj.io/v1alpha1', kind: 'Application' });
  repository = await host.createRepository('deploy', { 'app/deployment.yaml': stringify(DEPLOYMENT) });
  const resources = [{ group: 'apps', version: 'v1', kind: 'Deployment', namespace: 'shop', name: 'orders' }];
  await cluster.apply({
    apiVersion: 'argoproj.io/v1alpha1',
    kind: 'Application',
    metadata: { name: 'orders', namespace: 'argocd' },
    spec: {
      source: { repoURL: `https://${fronts.git}/acme/deploy.git`, path: 'app', targetRevision: 'HEAD' },
      destination: { server: 'https://kubernetes.default.svc', namespace: 'shop' },
      syncPolicy: { automated: { selfHeal: true } },
    },
    status: { sourceType: 'Directory', resources },
  });
  const annotations = { 'argocd.argoproj.io/tracking-id': 'orders:apps/Deployment:shop/orders' };
  await cluster.apply({ ...DEPLOYMENT, metadata: { name: 'orders', annotations } }, 'shop');
}

beforeAll(async () => {
  const [outside, ofRedis, ofPostgres, ofApi] = await Promise.all([OUTSIDE, INSIDE, INSIDE, API].map(issueCertificate));
  const caOf = ({ caFile }) => readFileSync(caFile, 'utf8');
  const folder = kit.writeFiles({ cert: ofApi.cert, key: ofApi.key });
  [cluster, receivers, host, postgres, redis, proxy] = await Promise.all([
    kit.startCluster({ apiServerFlags: [`--tls-sni-cert-key=${join(folder, 'cert')},${join(folder, 'key')}`] }),
    startReceivers(),
    startGitHub(),
    kit.startPostgres({ fsync: 'on' }, ofPostgres),
    kit.startRedis({ persistent: true }),
    kit.startConnectProxy(undefined, PASSWORD),
  ]);
  const slackPort = await kit.freePort();
  const front = async (port) => `${OUTSIDE}:${(await kit.startRelay(port, outside)).port}`;
  fronts = { slack: await front(slackPort), git: await front(portOf(host.url)) };
  const variables = { ...receivers.env, SLACK_API_URL: `https://${fronts.slack}/api/` };
  for (const name of ['HOOK_URL', 'PAGER_URL', 'TEAMS_URL']) {
    fronts[name] = await front(portOf(receivers.origin));
    variables[name] = variables[name].replace(receivers.origin, `https://${fronts[name]}`);
  }
  slack = await startFakeSlack({ port: slackPort, origin: `https://${fronts.slack}`, rateScale: Infinity });

  const object = (kind, name, rest) => ({ apiVersion: 'v1', kind, metadata: { name }, ...rest });
  await cluster.apply([HOME, 'shop', 'argocd'].map((name) => object('Namespace', name)));
  await cluster.addPaperNodes({ name: 'paper' });
  await cluster.kubectl(['create', 'rolebinding', 'alice', '-n', 'shop', '--clusterrole=edit', '--user=alice']);
  await cluster.apply(
    [
      object('ConfigMap', 'company', { data: { 'bundle.pem': caOf(outside) + caOf(ofRedis) } }),
      object('Secret', 'postgres-ca', { stringData: { 'ca.crt': caOf(ofPostgres) } }),
      object('Secret', 'outputs', { stringData: variables }),
      object('Secret', 'git', { stringData: { GIT_TOKEN: host.secret } }),
    ],
    HOME,
  );
  const values = {
    namespaces: ['shop'],
    rbac: { reviewAccess: true, readClusterScoped: true },
    slack: { botToken: TOKENS.bot, appToken: TOKENS.app, channel: DEFAULT_CHANNEL },
    proxy: { url: Object.assign(new URL(proxy.url), { port: 3128 }).href },
    extraCa: { configMap: 'company', key: 'bundle.pem' },
    database: {
      url: Object.assign(new URL(postgres.url), { host: `${INSIDE}:25060` }).href,
      ca: { secret: 'postgres-ca' },
    },
    redis: { url: `rediss://${INSIDE}:6380` },
    networkPolicy: { enabled: true },
    roleSecrets: { bot: ['outputs'], worker: ['git'] },
    config: {
      settling: { short: 1, long: 1, patient: 1 },
      identities: [{ slackUser: 'U0ALICE', user: 'alice' }],
      outputs: receivers.outputs,
      routes: [{ channel: DEFAULT_CHANNEL, outputs: ['hook', 'pager', 'teams'] }],
      git: [{ url: `https://${fronts.git}`, type: 'github', tokenEnv: 'GIT_TOKEN' }],
    },
  };
  const install = ['install', 'k8s-diagnose', 'deploy/chart', '-n', HOME, '--kubeconfig', cluster.kubeconfig];
  await kit.output('helm', [...install, '-f', '-'], { input: JSON.stringify(values) });
  await deployWithArgo();
  const servers = {
    443: portOf(cluster.server),
    3128: portOf(proxy.url),
    6380: (await kit.startRelay(portOf(redis.url), ofRedis)).port,
    25060: portOf(postgres.url),
  };
  const elsewhere = {
    'current-context': 'other',
    contexts: [{ name: 'other', context: { cluster: 'other' } }],
    clusters: [{ name: 'other', cluster: { server: 'https://127.0.0.1:7443' } }],
  };
  const more = { 'run/developer/.kube/config': JSON.stringify(elsewhere) };
  start = await podOf(cluster, HOME, { servers, names: [INSIDE], apiHost: API, apiCa: caOf(ofApi), more });
}, 300_000);
afterAll(() => Promise.all([cluster, slack, receivers, host, postgres, redis].map((part) => part?.stop())));

async function faultsOf(overrides) {
  const printed = await start(DOCTOR, overrides).ended;
  expect(printed).not.toContain('hunter');
  return JSON.parse(printed).sections.flatMap(({ name, findings }) =>
    findings.flatMap(({ status, text, remedy }) =>
      ['ok', 'off'].includes(status) ? [] : `${name}: ${text}. ${remedy}`,
    ),
  );
}

it("reaches everything by the chart's proxy, CAs and NetworkPolicy, with its own token", async () => {
  const service = start();
  try {
    const card = await slack.waitFor(() => slack.messages().find((each) => textOf(each).includes('linxu')), PATIENCE);
    await slack.waitFor(() => controlsOf(card).some(({ action_id: id }) => id.startsWith('fix.propose')), PATIENCE);
    await slack.click(card, 'fix.propose');
    await kit.eventually(async () => (await repository.pulls()).length === 1);
    await kit.eventually(() => [receivers.hook, receivers.pager, receivers.teams].every(({ length }) => length > 0));
    expect(new Set(proxy.tunnels)).toEqual(new Set(Object.values(fronts)));
    expect([...slack.violations, ...receivers.violations]).toEqual([]);
    expect(service.output()).not.toMatch(/hunter2|"level":"(?:warn|error)"/);
    expect(await faultsOf()).toEqual([]);
    expect(slack.messages().map(textOf).join()).not.toContain('cannot be read');
  } catch (error) {
    console.error(service.output(), ...slack.messages().map(textOf));
    throw error;
  } finally {
    await service.kill();
  }
}, 400_000);

it('says what is at fault when the proxy refuses, or a CA is missing', async () => {
  const HTTPS_PROXY = 'http://bot:hunter3@127.0.0.1:3128';
  const sections = (faults) => faults.map((fault) => fault.split(':')[0]);
  const refused = await faultsOf({ HTTPS_PROXY, NO_PROXY: '' });
  expect(sections(refused)).toEqual(['Cluster', 'Slack', 'Outputs', 'Outputs', 'Outputs', 'Git']);
  expect(refused.filter((fault) => !fault.includes('407'))).toEqual([]);
  const untrusted = await faultsOf({ NODE_EXTRA_CA_CERTS: '' });
  expect(sections(untrusted)).toEqual(['Queue', 'Slack', 'Outputs', 'Outputs', 'Outputs', 'Git']);
  expect(untrusted.filter((fault) => !fault.includes('NODE_EXTRA_CA_CERTS'))).toEqual([]);
});

it('reaches Kubernetes through the proxy too, where NO_PROXY does not name it', async () => {
  const KUBERNETES_SERVICE_PORT = String(portOf(cluster.server));
  const printed = await start(['scan', '-n', 'shop'], { KUBERNETES_SERVICE_PORT, NO_PROXY: '' }).ended;
  expect(printed).toContain('linxu');
  expect(proxy.tunnels).toContain(`${API}:${KUBERNETES_SERVICE_PORT}`);
});

it("prefers ~/.kube/config to the pod's token, as kubectl does", async () => {
  expect(await start(['scan'], { HOME: '/run/developer' }).ended).toContain('cluster at https://127.0.0.1:7443');
});
