import { afterAll, beforeAll, expect, it, jest } from '@jest/globals';
import pLimit from 'p-limit';
import { startBotRole } from '../../../src/app/roles/bot/bot.ts';
import { Lifecycle } from '../../../src/app/serve/lifecycle.ts';
import { acknowledge } from '../../../src/incidents/log.ts';
import { addSilence } from '../../../src/incidents/silences/store.ts';
import { retireRemovedOutputs } from '../../../src/outputs/delivery/removed.ts';
import { connectDatabase } from '../../../src/platform/database/connect.ts';
import { columnsOf, CRASH, diagnosisOf, incidentsIn } from '../../../testkit/incidents.ts';
import { createDatabase, eventually, startRelay } from '../../../testkit/index.ts';
import { startReceivers } from '../../../testkit/receivers.ts';
import { startFakeSlack, textOf } from '../../../testkit/slack/index.ts';
import { empty, gateways, runtimeOf } from './slack/stage.ts';

const ALL = ['hook', 'pager', 'teams'];
const ALICE = { kind: 'slack', id: 'U0ALICE' } as const;
const WARNING = { severity: 'warning' } as const;
const idle = [];
const limit = pLimit(3);

beforeAll(async () => {
  // Without Slack, the terminal gets every incident too.
  jest.spyOn(process.stdout, 'write').mockReturnValue(true);
  while (idle.length < limit.concurrency) idle.push(await connectDatabase(await createDatabase()));
});
afterAll(async () => {
  jest.restoreAllMocks();
  await Promise.all(idle.map((database) => database.close()));
});

/** The bot's role, as `serve` starts it. */
function staged(config, test: (stage: any) => Promise<void>, { withSlack = false } = {}) {
  return () =>
    limit(async () => {
      const [database, to, slack] = [idle.pop(), await startReceivers(), withSlack && (await startFakeSlack())];
      const [bots, logged]: [Lifecycle[], string[]] = [[], []];
      const start = async (settings = config, more = {}) => {
        const variables = { ...to.env, ...(slack && slack.env()), ...more };
        const runtime = runtimeOf(database, variables, { outputs: to.outputs, ...settings }, logged);
        bots.push(new Lifecycle(runtime.log));
        await startBotRole(runtime, gateways, bots.at(-1));
        return runtime;
      };
      const stop = () => Promise.all(bots.splice(0).map((bot) => bot.stop()));
      const { prisma } = database;
      try {
        await test({
          ...{ database, prisma, to, slack, logged, start, stop, runtime: await start() },
          incidents: incidentsIn(database),
          types: () => to.hook.map(({ type }) => type),
          actions: () => to.pager.map(({ event_action: action }) => action),
          drained: () => eventually(async () => (await prisma.outbox.count()) === 0, { interval: 50 }),
        });
        expect([...to.violations, ...(slack ? slack.violations : [])]).toEqual([]);
        expect(logged.join()).not.toMatch(/private-|whsec_|r0ut1ng/);
      } finally {
        await to.stop();
        await stop();
        if (slack) await slack.stop();
        await empty(database).finally(() => idle.push(database));
      }
    });
}

it.concurrent(
  'folds a flood into a digest that pages, and keeps a budget for critical incidents',
  staged({ routes: [{ outputs: ['hook', 'pager'] }] }, async ({ incidents, database, to, drained, actions }) => {
    const open = (name, more = {}) => incidents.open(diagnosisOf('shop', name, more));
    const ids = [];
    for (let each = 0; each < 8; each++) ids.push(await open(`minor-${each}`, WARNING));
    await drained();
    for (let each = 0; each < 6; each++) ids.push(await open(`major-${each}`));
    await drained();
    expect([to.hook.length, to.pages.size]).toEqual([14, 10]);
    await incidents.resolve(ids[5]);

    await eventually(() => to.pages.size === 11);
    const { dedup_key: digest, payload } = to.pager.at(-1);
    expect(payload.severity).toBe('critical');
    expect(payload.summary).toMatch(/^4 more incidents, among them: shop\/major-5 /);
    await incidents.resolve(ids[6]);
    await acknowledge(database, ids[13], ALICE);
    await drained();
    expect(to.pages.get(digest).state).toBe('trigger');
    await incidents.resolve(ids[7]);
    await drained();
    await incidents.resolve(ids[13]);
    await drained();
    expect(actions().slice(11)).toEqual(['acknowledge', 'resolve']);
    expect(to.pages.get(digest)).toEqual({ state: 'resolve', paged: 1 });
  }),
);

it.concurrent(
  'loses nothing and keeps order through faults, and an output that hangs delays no other',
  staged({ routes: [{ outputs: ALL }] }, async ({ incidents, prisma, to, start, drained, types, actions, logged }) => {
    await start();
    to.faults.teams.push(...Array(100).fill('hang'));
    to.faults.hook.push('lose', { status: 307, headers: { location: `${to.origin}/elsewhere` } });
    to.faults.pager.push(
      { status: 429, headers: { 'retry-after': '3' } },
      { status: 400, body: 'Invalid routing key' },
    );
    const id = await incidents.open(diagnosisOf('shop', 'orders'));
    await incidents.resolve(id);
    await eventually(() => to.hook.length === 2);
    await eventually(() => logged.join().includes('will retry a message to teams: it did not answer in time'));
    to.faults.teams.length = 0;
    expect(JSON.stringify(await prisma.$queryRaw`SELECT reason, message FROM "Outbox"`)).not.toMatch(/private-|r0ut/);
    await drained();

    expect([types(), actions()]).toEqual([
      ['incident.opened', 'incident.resolved'],
      ['trigger', 'resolve'],
    ]);
    expect(to.hook.map(({ data }) => data.status)).toEqual(['open', 'resolved']);
    expect(to.teams).toHaveLength(2);
    expect(to.pager[0].payload).toMatchObject({ severity: 'info', summary: expect.stringMatching(/^Already over: /) });
    const [refused, next] = to.requests.filter(({ name }) => name === 'pager');
    expect(next.at - refused.at).toBeGreaterThanOrEqual(2990);
    expect(to.requests.map(({ name }) => name)).not.toContain('elsewhere');
  }),
);

// Jest refuses the role's dynamic import of Slack in concurrent tests.
it(
  'tells each output of an incident from start to end, with its links and its card',
  staged(
    {
      routes: [{ namespaces: ['shop'], outputs: ALL }],
      links: [{ title: 'Logs', url: 'https://logs.test/?app={{ name }}&to={{ toMs }}' }],
    },
    async ({ incidents, database, slack, to, drained, types, actions }) => {
      await incidents.open(diagnosisOf('bank', 'ledger'));
      const id = await incidents.open(diagnosisOf('shop', 'orders', CRASH));
      const card = await slack.waitFor(() => slack.messages().find((each) => textOf(each).includes('orders')));
      await drained();
      const logs = 'https://logs.test/?app=orders&to=now';
      const permalink = `https://slack.com/archives/${card.channel}/p${card.ts.replace('.', '')}`;
      expect(JSON.stringify(card.blocks)).toContain(`"url":"${logs}"`);
      expect(to.hook[0]).toMatchObject({ data: { id, cluster: 'prod', diagnosis: { cause: 'app-crash' } } });

      const spread = diagnosisOf('shop', 'orders', { ...CRASH, impact: { failing: 9, desired: 9, ready: 0 } });
      for (const step of [
        () => incidents.change(id, columnsOf(spread)),
        () => acknowledge(database, id, ALICE),
        () => incidents.tell({ type: 'fix', outcomes: ['applied'], text: 'Rolled back.', namespaces: ['shop'] }, id),
        () => incidents.resolve(id).then(() => incidents.reopen(id)),
      ])
        await step().then(drained);
      expect(types().join(' ')).toBe('incident.opened incident.updated fix.applied incident.resolved incident.opened');
      expect(actions()).toEqual(['trigger', 'acknowledge', 'resolve', 'trigger']);
      expect(to.hook[3].data.ending.text).toBe('revision 8 by helm');
      expect(to.pager[3].links.map(({ href }) => href)).toEqual([permalink, logs]);
      expect(to.teams).toHaveLength(4);
      expect(to.teams[3].attachments[0].content.actions.map(({ url }) => url)).toEqual([permalink, logs]);
      expect(JSON.stringify([to.hook, to.pager, to.teams])).not.toMatch(/4711|ledger/);
    },
    { withSlack: true },
  ),
);

it.concurrent(
  'opens what reaches a route later, and resolves only what it opened',
  staged(
    {
      routes: [{ severities: ['critical'], outputs: ['pager'] }],
      silences: [{ namespaces: ['lab'], reason: 'tests' }],
    },
    async ({ incidents, database, to, drained, start, stop, actions }) => {
      const silence = (id, name, until) =>
        addSilence(database, id, {
          ...{ cluster: 'prod', key: diagnosisOf('shop', name).key, namespaces: ['shop'] },
          ...{ title: name, by: ALICE, user: 'alice', until: new Date(Date.now() + until) },
        });
      await incidents.resolve(await incidents.open(diagnosisOf('shop', 'minor', WARNING)));
      await incidents.resolve(await incidents.open(diagnosisOf('lab', 'brief')));
      const lab = await incidents.open(diagnosisOf('lab', 'lasting'));
      const rising = await incidents.open(diagnosisOf('shop', 'rising', WARNING));
      const muted = await incidents.open(diagnosisOf('shop', 'muted', WARNING));
      await drained();
      expect(to.pager).toEqual([]);

      const silencedAt = Date.now();
      await silence(muted, 'muted', 2000);
      await incidents.change(muted, columnsOf(diagnosisOf('shop', 'muted')));
      await incidents.change(rising, columnsOf(diagnosisOf('shop', 'rising')));
      await eventually(() => to.pages.has(muted) && to.pages.has(rising));
      expect(to.requests.at(-1).at - silencedAt).toBeGreaterThanOrEqual(2000);

      await silence(muted, 'muted', 3_600_000);
      await stop();
      await start({ routes: [{ namespaces: ['lab'], outputs: ['pager'] }] });
      await eventually(() => to.pages.has(lab));
      for (const id of [rising, muted, lab]) await incidents.resolve(id);
      await drained();
      expect(actions()).toEqual(['trigger', 'trigger', 'trigger', 'resolve', 'resolve', 'resolve']);
    },
  ),
);

it.concurrent(
  'does not page for each return of an incident that flapped, and ended, while no bot ran',
  staged({ routes: [{ outputs: ['pager'] }] }, async ({ incidents, start, stop, drained, actions }) => {
    const id = await incidents.open(diagnosisOf('shop', 'orders'));
    await drained();
    await stop();
    const hoursAgo = (hours) => ({ endedAt: new Date(Date.now() - hours * 3_600_000) });
    for (const hours of [9, 8, 7]) await incidents.resolve(id, hoursAgo(hours)).then(() => incidents.reopen(id));
    await incidents.resolve(id, hoursAgo(6));
    await start();
    await drained();
    expect(actions()).toEqual(['trigger', 'resolve']);
  }),
);

it.concurrent(
  'pages anew when a warning turns critical, and keeps a flapping incident open until it stays away',
  staged(
    { routes: [{ outputs: ['hook', 'pager'] }], settling: { reopen: 3 } },
    async ({ incidents, to, drained, types, actions }) => {
      const id = await incidents.open(diagnosisOf('shop', 'orders', WARNING));
      await drained();
      await incidents.change(id, columnsOf(diagnosisOf('shop', 'orders', { criticalAlert: 'Slow' })));
      await drained();
      expect(actions()).toEqual(['trigger']);
      await incidents.change(id, columnsOf(diagnosisOf('shop', 'orders')));
      await drained();
      expect(to.pager.map(({ payload }) => payload?.severity)).toEqual(['warning', undefined, 'critical']);
      expect(to.pages.get(id)).toEqual({ state: 'trigger', paged: 2 });
      expect(types()).toEqual(['incident.opened', 'incident.updated', 'incident.updated']);

      for (let each = 0; each < 2; each++) {
        await incidents.resolve(id).then(drained);
        await incidents.reopen(id).then(drained);
      }
      for (let each = 0; each < 3; each++) await incidents.resolve(id).then(() => incidents.reopen(id));
      await incidents.resolve(id);
      await eventually(() => to.pages.get(id).state === 'resolve');
      await drained();
      expect(actions().slice(3)).toEqual(['resolve', 'trigger', 'resolve', 'trigger', 'resolve']);
    },
  ),
);

it.concurrent(
  'tells the outputs of a cluster that is out of sight when there is no Slack, and when it is back',
  staged(
    {
      lostSightSeconds: 10,
      routes: [
        { namespaces: ['shop'], outputs: ['hook', 'pager'] },
        { clusters: ['lab'], outputs: ['teams'] },
      ],
    },
    async ({ prisma, to, drained, types, actions }) => {
      await prisma.cluster.create({ data: { name: 'edge', hashKey: 'key' } });
      await eventually(() => to.pages.size === 1);
      await prisma.cluster.update({ where: { name: 'edge' }, data: { seenAt: new Date(Date.now() + 60_000) } });
      await eventually(() => to.pager.length === 2);
      await drained();
      expect(to.pager[0].payload).toMatchObject({
        severity: 'critical',
        summary: expect.stringContaining('Lost sight'),
      });
      expect([types(), actions(), to.teams]).toEqual([
        ['notice.opened', 'notice.resolved'],
        ['trigger', 'resolve'],
        [],
      ]);
    },
  ),
);

it.concurrent(
  'says once what an output that was removed is left with, and resolves that if it is put back',
  staged(
    { routes: [{ outputs: ['hook', 'pager'] }] },
    async ({ incidents, prisma, to, start, stop, drained, logged }) => {
      const printed = () => jest.mocked(process.stdout.write).mock.calls.filter(([text]) => /^Output /.test(`${text}`));
      const [lasting, brief] = [
        await incidents.open(diagnosisOf('shop', 'a')),
        await incidents.open(diagnosisOf('shop', 'b')),
      ];
      await drained();
      to.faults.pager.push(...Array(100).fill({ status: 500 }));
      await incidents.resolve(brief);
      await eventually(() => to.hook.length === 3);
      await stop();
      const names = ['slack', 'terminal', 'routing', 'hook'];
      await retireRemovedOutputs(await start({ outputs: to.outputs.filter(({ name }) => name === 'hook') }), names);
      expect(logged.join()).not.toContain('no longer');

      await stop();
      await prisma.$executeRaw`UPDATE "OutputLease" SET until = now() - interval '16 min'`;
      await prisma.$executeRaw`UPDATE "Outbox" SET "createdAt" = now() - interval '16 min'`;
      const [runtime] = await Promise.all(
        [1, 2].map(() => start({ outputs: to.outputs.filter(({ name }) => name === 'hook') })),
      );
      await retireRemovedOutputs(runtime, names);
      await drained();
      await stop();
      expect(printed()).toEqual([[expect.stringMatching(/^Output pager is no longer .* 2 incidents\./)]]);

      to.faults.pager.length = 0;
      await incidents.resolve(lasting);
      await start();
      await eventually(() => to.pages.get(lasting).state === 'resolve');
    },
  ),
);

it.concurrent(
  'escalates a critical incident that nobody has acknowledged',
  staged(
    { routes: [{ escalate: { to: 'pager', afterMinutes: 0.05 } }] },
    async ({ incidents, database, to, drained, start, stop }) => {
      await stop();
      await acknowledge(database, await incidents.open(diagnosisOf('shop', 'seen')), ALICE);
      await incidents.open(diagnosisOf('shop', 'minor', WARNING));
      await incidents.resolve(await incidents.open(diagnosisOf('shop', 'brief')));
      await start();
      const began = Date.now();
      const id = await incidents.open(diagnosisOf('shop', 'unseen'));
      await eventually(() => to.pages.size > 0);
      expect(to.requests[0].at - began).toBeGreaterThanOrEqual(3000);
      await acknowledge(database, id, ALICE);
      await drained();
      expect([...to.pages]).toEqual([[id, { state: 'acknowledge', paged: 1 }]]);
    },
  ),
);

it.concurrent(
  'shows an output only its own namespaces, and ends when they recover',
  staged(
    {
      routes: [
        { namespaces: ['shop'], outputs: ['hook'] },
        { namespaces: ['vault'], outputs: ['pager'], logs: true },
      ],
    },
    async ({ incidents, to, drained, types, actions }) => {
      const root = { kind: 'Deployment', namespace: 'vault', name: 'postgres' };
      const chain = [
        { ...root, how: 'crashes' },
        { kind: 'Deployment', namespace: 'shop', name: 'orders', how: 'cannot reach it', after: [0] },
      ];
      const shared = { ...CRASH, key: 'app-crash/vault/postgres', culprit: root, chain };
      const id = await incidents.open([
        diagnosisOf('vault', 'postgres', shared),
        diagnosisOf('shop', 'orders', shared),
      ]);
      await drained();
      await incidents.change(id, columnsOf(diagnosisOf('vault', 'postgres', shared)));
      await drained();
      expect([types(), actions()]).toEqual([['incident.opened', 'incident.resolved'], ['trigger']]);
      expect(JSON.stringify(to.hook)).not.toMatch(/vault|postgres|4711/);
      expect(JSON.stringify(to.pager)).toContain('4711');
      expect(JSON.stringify(to.pager)).not.toContain('orders');
    },
  ),
);

it(
  'pages while Slack is down from the start, and posts the card when it is back',
  staged(
    { routes: [{ outputs: ['pager'] }] },
    async ({ incidents, slack, to, start, stop }) => {
      await stop();
      const relay = await startRelay(new URL(slack.env().SLACK_API_URL).port);
      relay.cut();
      await start(undefined, { SLACK_API_URL: relay.before(slack.env().SLACK_API_URL) });
      await incidents.open(diagnosisOf('shop', 'orders'));
      await eventually(() => to.pages.size === 1);
      expect(to.pager[0].links).toEqual([{ text: 'Open in Slack', href: 'https://slack.com/archives/C0ALERTS' }]);
      expect(slack.messages()).toEqual([]);
      relay.mend();
      await slack.waitFor(() => slack.messages().length === 1);
    },
    { withSlack: true },
  ),
);
