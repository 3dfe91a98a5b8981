/** @needs control-plane */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it } from '@jest/globals';
import { stringify } from 'yaml';
import { fixBlocks } from '../../../src/outputs/slack/approvals/card.ts';
import { loadFixView } from '../../../src/outputs/slack/approvals/view.ts';
import { connectDatabase } from '../../../src/platform/database/connect.ts';
import { connectCluster } from '../../../src/platform/kubernetes/api.ts';
import { reportScheduledPodsReady } from '../../../testkit/cluster/paper-kubelet.ts';
import { startFaultyRelay } from '../../../testkit/git/faults.ts';
import { startGitHub } from '../../../testkit/git/github.ts';
import {
  createDatabase,
  eventually,
  found,
  query,
  runCli,
  startCluster,
  track,
  writeFiles,
} from '../../../testkit/index.ts';
import { blockProblems, textOf } from '../../../testkit/slack/index.ts';
import { advanceUntil, ALICE, CAROL, openIncident, PASSWORD, replica, roleBinding, workload } from './rig.ts';

const BOB = { actor: { kind: 'slack', id: 'U0BOB' }, identity: { user: 'bob', groups: [] } };
const [OS, FILE] = ['kubernetes.io/os', 'app/deployment.yaml'];

// The Application's definition would show in every other test's scans, so this cluster is not the shared one.
let cluster, shop, database, host;
const [relays, kubelets] = [[], []];
beforeAll(async () => {
  [cluster, database, host] = await Promise.all([
    startCluster(),
    createDatabase().then(connectDatabase),
    startGitHub(),
  ]);
  process.env.GIT_TOKEN = host.secret;
  [shop] = await Promise.all([
    cluster.createNamespace('shop'),
    cluster.addPaperNodes({ name: 'paper' }),
    cluster.apply({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'argocd' } }),
    cluster.defineKinds({ apiVersion: 'argoproj.io/v1alpha1', kind: 'Application' }),
  ]);
  await cluster.apply([roleBinding('alice', 'edit'), roleBinding('carol', 'edit'), roleBinding('bob', 'view')], shop);
  kubelets.push(reportScheduledPodsReady(cluster, shop));
});
afterAll(async () => {
  for (const relay of relays) relay.stop();
  await Promise.all(kubelets.map((stop) => stop()));
  await Promise.all([cluster.stop(), database.close(), host.stop()]);
});

/** A Deployment with a mistyped selector, which an Application deploys from its own repository. */
async function deploy(name, { pod = {}, spec = {}, os: [first] = ['linxu'], listed = true, namespace = shop } = {}) {
  const container = { env: [{ name: 'DB_PASSWORD', value: PASSWORD }] };
  const manifest = (os) =>
    stringify(workload('Deployment', name, { container, spec, pod: { nodeSelector: { [OS]: os }, ...pod } }));
  const [repository, relay] = await Promise.all([
    host.createRepository(name, { [FILE]: manifest(first) }),
    startFaultyRelay(host.url),
  ]);
  relays.push(relay);
  const target = { kind: 'Deployment', namespace, name };
  const annotations = `metadata:\n  annotations: {argocd.argoproj.io/tracking-id: "${name}:apps/Deployment:${namespace}/${name}"}`;
  const sync = async () =>
    cluster.apply(String(await repository.read(FILE)).replace('metadata:', annotations), namespace);
  await cluster.apply({
    apiVersion: 'argoproj.io/v1alpha1',
    kind: 'Application',
    metadata: { name, namespace: 'argocd' },
    spec: {
      source: { repoURL: `${relay.url}/acme/${name}.git`, path: 'app', targetRevision: 'HEAD' },
      destination: { server: 'https://kubernetes.default.svc', namespace },
      syncPolicy: { automated: { selfHeal: true } },
    },
    status: { sourceType: 'Directory', resources: listed ? [{ group: 'apps', version: 'v1', ...target }] : [] },
  });
  await sync();
  const git = [{ url: relay.url, type: 'github', tokenEnv: 'GIT_TOKEN' }];
  return { ...repository, relay, manifest, target, sync, git };
}

/** That, with an incident whose fix is on offer. Each test is a cluster of its own. */
async function stage(name, { fixes = {}, applicable = false, ...options } = {}) {
  const deployed = await deploy(name, options);
  const [{ target, git }, [from, to] = ['linxu', 'linux']] = [deployed, options.os];
  const edits = [{ path: ['spec', 'template', 'spec', 'nodeSelector', OS], from, to }];
  const plan = { kind: 'correct-selector', steps: [{ action: 'edit', target, edits }], heals: [target] };
  const incident = await openIncident(database, name, [{ title: 'Select linux', applicable, plan, proposal: plan }]);
  const [api, writes] = [connectCluster({ kubeconfig: cluster.kubeconfig }), []];
  const send = api.stream.bind(api);
  api.stream = (request) => {
    if ((request.method ?? 'GET') !== 'GET' && !request.path.includes('accessreviews')) writes.push(request.path);
    return send(request);
  };
  const another = () => replica(database, name, { config: { git, fixes }, api });
  const remediator = another();
  const offered = () => found(async () => (await incident.offers()).find(({ preview }) => preview?.proposal));
  return {
    ...deployed,
    ...incident,
    ...{ remediator, another, offered, writes },
    offer: () => remediator.offer(incident.id, incident.diagnosis),
    click: async (person, { action = 'propose', by = remediator, offer = undefined } = {}) =>
      by.decide({ action, offerId: (offer ?? (await offered())).id, ...person }),
    reaches: (outcome, by = remediator) => advanceUntil(by, incident, outcome),
    update: (data) => database.prisma.incident.update({ where: { id: incident.id }, data }),
    async card() {
      const { blocks, buttons } = fixBlocks(await loadFixView(database, incident.id, async (all) => all));
      expect(
        blockProblems([...blocks, ...(buttons.length > 0 ? [{ type: 'actions', elements: buttons }] : [])]),
      ).toEqual([]);
      return { text: textOf({ blocks }), ids: buttons.map((button) => button.action_id) };
    },
  };
}

async function opened(name, options = {}) {
  const scene = await stage(name, options);
  await scene.offer();
  await scene.click(ALICE);
  await scene.reaches('proposed');
  return scene;
}

const endLease = (name) =>
  query(database.url, `UPDATE "FixRun" SET state = jsonb_set(state, '{phase,dueAt}', '0') WHERE cluster = $1`, [name]);
const hangUp = (response) => response.destroy();

it.concurrent(
  'opens one pull request for those who may patch, follows it to the end, and writes nothing in the cluster',
  async () => {
    const scene = await stage('whole');
    await scene.offer();
    const offer = await scene.offered();
    expect(await scene.card()).toEqual({
      text: expect.stringMatching(/deployment.yaml\n- \S+ linxu\n\+ \S+ linux/),
      ids: ['fix.propose', 'fix.reject'],
    });
    expect((await scene.click(BOB)).message).toContain('bob, who may not patch deployments/whole');
    expect((await scene.click(ALICE, { action: 'apply' })).accepted).toBe(false);

    const replicas = [scene.remediator, scene.another()];
    const answers = await Promise.all(replicas.map((by) => scene.click(ALICE, { by, offer })));
    expect(answers.map(({ accepted }) => accepted).sort()).toEqual([false, true]);
    await Promise.all(replicas.map((by) => scene.reaches('proposed', by)));
    const [pull, ...others] = await scene.pulls();
    expect([others, String(await scene.read(FILE, pull.branch))]).toEqual([[], scene.manifest('linux')]);
    expect(pull.body).toMatch(/What failed[^]*linxu → linux[^]*Approved by `alice`/);

    await scene.merge(1);
    await scene.reaches('merged');
    await scene.sync();
    await scene.update({ quietSince: new Date() });
    expect(await scene.remediator.endingOf(scene.id)).toBe('verifying');
    await scene.reaches('fixed');
    expect((await scene.outcomes()).filter((each) => each !== 'refused')).toEqual([
      'approved',
      'proposed',
      'merged',
      'synced',
      'fixed',
    ]);
    expect(await scene.remediator.endingOf(scene.id)).toEqual({
      how: 'fix',
      text: 'the pull request approved by alice',
    });
    expect([(await scene.card()).ids, scene.writes]).toEqual([[], []]);
    const stored = await query(
      database.url,
      'SELECT o::text FROM "FixOffer" o UNION ALL SELECT r::text FROM "FixRun" r',
    );
    expect(JSON.stringify([stored, pull])).not.toMatch(new RegExp(`${PASSWORD}|${host.secret}`));
  },
);

it.concurrent('opens it once though the host fails, limits us, and loses its answer to each write', async () => {
  const scene = await stage('faults');
  await scene.offer();
  await scene.offered();
  scene.relay.faults.push(
    { when: /^GET .*pulls/, answer: (response) => response.writeHead(502).end() },
    { when: /^POST .*blobs/, answer: (response) => response.writeHead(429, { 'retry-after': '1' }).end() },
    { when: /^POST .*refs/, reaches: true, answer: hangUp },
    {
      when: /^POST .*pulls/,
      reaches: true,
      answer: (response) => {
        scene.relay.faults.push({ when: /./, answer: hangUp });
        hangUp(response);
      },
    },
  );
  await scene.click(ALICE);
  await scene.reaches('proposed');
  expect([scene.relay.faults, (await scene.pulls()).length]).toEqual([[], 1]);
  expect(scene.relay.requests.filter((each) => /^POST .*(?:refs|pulls)/.test(each))).toHaveLength(2);
  expect((await scene.thread()).filter((text) => text.includes('held up'))).toHaveLength(1);
});

it.concurrent(
  'holds no lock while the host hangs, and lets another replica finish when the lease is over',
  async () => {
    const scene = await stage('hangs');
    await scene.offer();
    let held;
    scene.relay.faults.push({ when: /^POST .*pulls/, reaches: true, answer: (response) => (held = response) });
    await scene.click(ALICE);
    await scene.remediator.advance();
    await found(() => held);
    const [{ free }] = await query(database.url, 'SELECT pg_try_advisory_xact_lock(hashtextextended($1, 0)) AS free', [
      `fixes:${scene.id}`,
    ]);
    expect(free).toBe(true);

    await endLease('hangs');
    await scene.reaches('proposed', scene.another());
    hangUp(held);
    await scene.close(1);
    await scene.reaches('closed');
    expect([await scene.outcomes(), (await scene.pulls()).length]).toEqual([['approved', 'proposed', 'closed'], 1]);
    expect(await scene.branches()).toEqual(['main']);
    await scene.offered();
  },
);

it.concurrent(
  'offers the patch while the host is silent, and keeps it on offer beside an open pull request',
  async () => {
    const scene = await stage('both', { applicable: true });
    let held;
    scene.relay.faults.push({ when: /./, answer: (response) => (held = response) });
    await scene.offer();
    expect((await scene.card()).ids).toEqual(['fix.apply.0', 'fix.reject']);
    hangUp(await found(() => held));
    await eventually(async () => (await scene.offers())[1].obstacle.includes('Cannot reach'));
    await database.prisma.fixOffer.updateMany({ where: { incidentId: scene.id }, data: { expiresAt: new Date() } });
    await scene.offer();
    await scene.click(ALICE);
    await scene.reaches('proposed');
    const [patch] = await scene.offers();
    expect((await scene.click(ALICE, { action: 'apply', offer: patch })).accepted).toBe(true);
    await scene.reaches('fixed');
  },
);

it.concurrent('leaves its branch after a close if someone else has pushed to it', async () => {
  const scene = await opened('amended');
  const [{ branch }] = await scene.pulls();
  await scene.push({ 'README.md': 'Mine.' }, 'Add a note', branch);
  await scene.close(1);
  await scene.reaches('closed');
  expect([await scene.branches(), (await scene.thread()).at(-1)]).toEqual([
    ['main', branch],
    expect.stringContaining(`Our branch ${branch} is left.`),
  ]);
});

it.concurrent('leads with the change in Git, above the button of a stopgap, when there is no Git host', async () => {
  const scene = await stage('stopgap');
  const [inGit] = scene.diagnosis.fixes;
  const source = { owner: { kind: 'Application', name: 'stopgap' }, repository: 'https://git.example/shop' };
  const stopgap = { title: 'Select linux for now', applicable: true, plan: inGit.plan, source };
  const by = replica(database, 'stopgap', { api: connectCluster({ kubeconfig: cluster.kubeconfig }) });
  await by.offer(scene.id, { ...scene.diagnosis, fixes: [inGit, stopgap] });
  expect(await scene.card()).toEqual({
    text: expect.stringMatching(/Fix:\S* Select linux\n[^]*Or:\S* Select linux for now/),
    ids: ['fix.apply.1', 'fix.reject'],
  });
  await scene.click(ALICE, { action: 'apply', by, offer: (await scene.offers())[1] });
  await scene.reaches('fixed', by);
  expect((await scene.thread()).at(-1)).toContain('Make the same change in https://git.example/shop');
});

it.concurrent('previews again if the file has moved on, and not if only another has', async () => {
  const scene = await stage('stale');
  await scene.offer();
  await scene.offered();
  await scene.push({ [FILE]: `${scene.manifest('linxu')}# More.\n` });
  await scene.click(ALICE);
  await scene.reaches('failed');
  expect([await scene.pulls(), (await scene.thread()).at(-1)]).toEqual([
    [],
    expect.stringContaining('has changed since the preview'),
  ]);
  await scene.offered();
  await scene.push({ 'README.md': 'Other.' });
  await scene.click(ALICE);
  await scene.reaches('proposed');
  expect(String(await scene.read(FILE, (await scene.pulls())[0].branch))).toBe(`${scene.manifest('linux')}# More.\n`);
});

it.concurrent('lets the incident end some other way, and says so on the pull request once', async () => {
  const scene = await opened('ended');
  await scene.update({ quietSince: new Date() });
  await eventually(async () => {
    await scene.remediator.advance();
    expect(await scene.remediator.endingOf(scene.id)).toBeUndefined();
  });
  scene.relay.faults.push({ when: /^POST .*comments/, reaches: true, answer: hangUp });
  await scene.update({
    status: 'resolved',
    endedAt: new Date(),
    ending: { how: 'change', text: 'revision 3 by carol' },
  });
  await scene.reaches('overtaken');
  expect(await scene.comments(1)).toEqual([expect.stringContaining('revision 3 by carol')]);
});

it.concurrent('says when the synced change did not help, and does not offer it again', async () => {
  const scene = await opened('useless', {
    pod: { schedulingGates: [{ name: 'example.com/never' }] },
    fixes: { patienceSeconds: 2 },
  });
  await scene.merge(1);
  await scene.sync();
  await scene.reaches('did-not-help');
  await scene.offer();
  expect(await scene.offers()).toEqual([]);
});

it.concurrent('opens it once, though the worker is killed after each write', async () => {
  const scene = await stage('killed');
  await scene.offer();
  await scene.click(ALICE);
  for (const request of ['^POST .*git/refs', '^POST .*pulls']) {
    const given = JSON.stringify({ databaseUrl: database.url, cluster: 'killed', config: { git: scene.git }, request });
    const options = { stdio: 'inherit', env: { ...process.env, KUBECONFIG: cluster.kubeconfig } } as const;
    const child = track(spawn(process.execPath, ['test/cluster/remediation/doomed-replica.ts', given], options));
    expect(await once(child, 'exit')).toEqual([null, 'SIGKILL']);
    await endLease('killed');
  }
  await scene.reaches('proposed');
  expect([(await scene.pulls()).length, (await scene.branches()).length]).toEqual([1, 2]);
});

it.concurrent('leaves no branch behind when the host refuses the pull request', async () => {
  const scene = await stage('refused');
  await scene.offer();
  scene.relay.faults.push({ when: /^POST .*pulls/, answer: (response) => response.writeHead(403).end() });
  await scene.click(ALICE);
  await scene.reaches('failed');
  expect([scene.relay.faults, await scene.branches()]).toEqual([[], ['main']]);
});

it.concurrent('reverts nothing when the merge makes it worse, and says what to do', async () => {
  const scene = await stage('worse', {
    os: ['linux', 'linxu'],
    fixes: { patienceSeconds: 5 },
    spec: { strategy: { type: 'Recreate' } },
  });
  await cluster.kubectl(['rollout', 'status', 'deploy/worse', '-n', shop]);
  await scene.offer();
  await scene.click(ALICE);
  await scene.reaches('proposed');
  await scene.merge(1);
  await scene.sync();
  await scene.reaches('made-worse');
  expect([(await scene.thread()).at(-1), scene.writes]).toEqual([
    expect.stringContaining('revert the pull request'),
    [],
  ]);
});

it.concurrent('takes two approvals where policy says so', async () => {
  const scene = await stage('two', { fixes: { secondApprover: ['*'] } });
  await scene.offer();
  await scene.click(ALICE);
  expect((await scene.click(ALICE)).accepted).toBe(false);
  await scene.click(CAROL);
  await scene.reaches('proposed');
  expect((await scene.pulls())[0].body).toContain('alice and carol');
});

it.concurrent.each([
  ['forged', { listed: false }, 'No pull request.'],
  ['guarded', { fixes: { protectedNamespaces: ['*'] } }, 'fixes.protectedNamespaces'],
])('has no button, and asks the host nothing, for a %s workload', async (name, options, words) => {
  const scene = await stage(name, options);
  await scene.offer();
  await eventually(async () => expect(await scene.card()).toEqual({ text: expect.stringContaining(words), ids: [] }));
  expect(scene.relay.requests).toEqual([]);
});

it.concurrent(
  'does the same from a terminal, finds its pull request when run again, and waits for the outcome',
  async () => {
    // Workloads of one namespace with the same mistake would be one diagnosis.
    const namespace = await cluster.createNamespace('terminal');
    kubelets.push(reportScheduledPodsReady(cluster, namespace));
    const { git, pulls, merge, sync } = await deploy('terminal', { namespace });
    const env = { KUBECONFIG: cluster.kubeconfig, DATABASE_URL: await createDatabase() };
    await (await connectDatabase(env.DATABASE_URL)).close();
    const config = join(writeFiles({ 'config.yaml': { git, fixes: { healthySeconds: 2 } } }), 'config.yaml');
    const fix = (...flags) =>
      runCli(['fix', 'deploy/terminal', '-n', namespace, '--config', config, '--pull-request', ...flags], { env });
    await eventually(async () => {
      expect(await fix('--dry-run')).toMatchObject({
        status: 0,
        stdout: expect.stringMatching(/deployment.yaml[^]*\n-.*linxu\n\+.*linux/),
      });
    });
    expect(await pulls()).toEqual([]);
    expect(await fix('--yes')).toMatchObject({ status: 0, stdout: expect.stringMatching(/Opened.*pull\/1\n/) });
    const waiting = fix('--yes', '--wait');
    await eventually(async () =>
      expect((await runCli(['audit'], { env })).stdout).toMatch(/(?:propose +approved[^]*propose +proposed[^]*){2}/),
    );
    await merge(1);
    await sync();
    expect(await waiting).toMatchObject({
      status: 0,
      stdout: expect.stringMatching(/open already.*pull\/1\n[^]*was merged[^]*Synced[^]*Fixed/),
    });
  },
);
