import { afterEach, beforeEach, describe, expect, it } from '@jest/globals';
import { getIncident, stillFails } from '../../../src/incidents/queries.ts';
import { pruneHistory } from '../../../src/incidents/history/retention.ts';
import { readLog } from '../../../src/incidents/log.ts';
import { IncidentStore } from '../../../src/incidents/store.ts';
import { progressOf, WatchProgress } from '../../../src/sources/cluster/cache/progress.ts';
import { sampleCheck, sampleDiagnosis } from '../../../testkit/diagnoses.ts';
import { createRuntime } from '../../../testkit/runtime.ts';

let runtime, database, store;
beforeEach(async () => {
  runtime = await createRuntime();
  ({ database } = runtime);
  store = new IncidentStore(database, 'test');
});
afterEach(() => database.close());

const failing = (namespace, seconds, overrides?) =>
  store.record(sampleCheck(namespace, seconds, [sampleDiagnosis(namespace, overrides)]));
const quiet = (namespace, seconds) => store.record(sampleCheck(namespace, seconds, []));
const rows = () => database.prisma.incident.findMany();
const messages = () => database.prisma.outbox.count();
const RECOVERED = { how: 'recovered', text: 'it recovered' };

it('makes one incident of checks that race from many namespaces, and opens it once', async () => {
  const namespaces = ['a', 'b', 'c', 'd', 'e', 'f'];
  const [[incident]] = await Promise.all(namespaces.map((namespace) => failing(namespace, 0)));
  expect(await rows()).toMatchObject([{ namespaces, status: 'settling' }]);
  const opened = await Promise.all(namespaces.map(() => store.open(incident, undefined)));
  expect([opened.filter(Boolean).length, await messages()]).toEqual([1, 1]);
});

it('records a failure that clears while settling, and says nothing', async () => {
  const [settling] = await failing('shop', 0);
  const [gone] = await quiet('shop', 5);
  expect(await store.open(settling, undefined)).toBe(false);
  await store.clear(gone);
  expect([await rows(), await messages()]).toMatchObject([[{ status: 'cleared', liveKey: null }], 0]);
});

it('writes a message only for a material change', async () => {
  await store.open((await failing('shop', 0))[0], undefined);
  await failing('shop', 20, { evidence: [{ source: 'log', text: 'binary \0 output \ud83d' }] });
  expect(await messages()).toBe(1);
  await failing('shop', 25, { impact: { failing: 4, desired: 4, ready: 0 } });
  expect(await messages()).toBe(2);
});

it('tells of each failed night of a CronJob, but not of each failed minute', async () => {
  const [start, hour] = [Date.now(), 3_600_000];
  const fail = (at, failedAt = at, kind = 'CronJob') => {
    const subjects = [{ kind, namespace: kind, name: 'backup' }];
    const diagnosis = sampleDiagnosis(kind, { key: kind, subjects, since: new Date(start + failedAt).toISOString() });
    return store.record({ ...sampleCheck(kind, 0, [diagnosis]), now: start + at });
  };
  const told = () => database.prisma.incidentLog.count({ where: { type: 'failed-again' } });
  for (const kind of ['CronJob', 'Deployment']) await store.open((await fail(0, 0, kind))[0], undefined);
  await fail(60_000);
  await fail(23 * hour, 60_000);
  await fail(24 * hour, 24 * hour, 'Deployment');
  expect(await told()).toBe(0);
  await fail(24 * hour);
  expect(await told()).toBe(1);
});

describe('with workers whose caches differ', () => {
  const broken = [sampleDiagnosis('shop')];
  /** A watch that was listed at version 1, and has then seen these changes. */
  const watch = (changes, { kind = 'Pod', scope, seconds = 20 } = {}) => {
    const progress = new WatchProgress(kind, scope, seconds);
    progress.listed('1');
    for (const [namespace, version] of Object.entries(changes)) {
      progress.saw({ metadata: { name: 'a', namespace, resourceVersion: String(version) } });
      progress.advance(String(version));
    }
    return progress;
  };
  const check = (active, watches, seconds = 0) =>
    store.record({
      ...sampleCheck('shop', 0, active),
      now: Date.now() + seconds * 1000,
      progress: progressOf(watches),
    });

  it('lets none end an incident before it has seen the change that began it', async () => {
    await check(broken, [watch({ shop: 20 })]);
    expect(await check([], [watch({ shop: 10, blog: 19 })])).toBeUndefined();
    expect(await rows()).toMatchObject([{ quietSince: null }]);
    // A list made after the pod was deleted holds no trace of it.
    expect(await check([], [watch({ shop: 10, blog: 21 })])).toMatchObject([{ quietSince: expect.any(Date) }]);
    expect(await check([], [watch({ shop: 10, blog: 19 })])).toBeUndefined();
  });

  it('lets none begin an incident that another has seen end', async () => {
    await store.open((await check(broken, [watch({ shop: 20 })]))[0], undefined);
    await store.resolve((await check([], [watch({ shop: 30 })]))[0], RECOVERED);
    expect(await check(broken, [watch({ shop: 20 })])).toBeUndefined();
    expect(await rows()).toMatchObject([{ status: 'resolved' }]);
  });

  it('does not hold back one that lags only elsewhere, or cannot read the kind', async () => {
    await check(broken, [watch({ shop: 20, blog: 900 })]);
    expect(await check(broken, [watch({ shop: 20 }), watch({}, { kind: 'Event' })])).toHaveLength(1);
    expect(await check(broken, [new WatchProgress('Pod', undefined, 20)])).toHaveLength(1);
  });

  it('counts the namespace of the cause, also when each namespace has its own watch', async () => {
    const culprit = { kind: 'StatefulSet', namespace: 'db', name: 'postgres' };
    const watches = (db) => [watch({ shop: 5 }, { scope: 'shop' }), watch({ db }, { scope: 'db' })];
    await check([sampleDiagnosis('shop', { culprit })], watches(20));
    expect(await check([], watches(10))).toBeUndefined();
    expect(await check([], watches(30))).toHaveLength(1);
    expect(await check([sampleDiagnosis('shop', { culprit })], watches(20))).toBeUndefined();
  });

  it.each([20, 300])('waits as long as a watch of %i s can be silent, and not for a restored etcd', async (seconds) => {
    await check(broken, [watch({ shop: 2000 }, { seconds })]);
    const restored = [watch({ shop: 20 }, { seconds })];
    const left = async (after) => {
      await pruneHistory(runtime, 'test', Date.now() + after * 1000);
      return database.prisma.checkedChanges.count();
    };
    expect([await check(broken, restored, seconds + 10), await left(seconds + 10)]).toEqual([undefined, 1]);
    expect(await check(broken, restored, seconds + 61)).toHaveLength(1);
    expect(await left(seconds + 61)).toBe(0);
  });

  it('never holds back a process by what it has seen itself', async () => {
    const own = watch({ shop: 50, blog: 7 });
    await check(broken, [own]);
    own.saw({ metadata: { name: 'listed', namespace: 'shop', resourceVersion: '80' } });
    expect([await check([], [own]), await check(broken, [own])]).toMatchObject([[{}], [{}]]);
  });
});

it('does not resolve an incident that came back in the meantime', async () => {
  await store.open((await failing('shop', 0))[0], undefined);
  const [gone] = await quiet('shop', 20);
  await failing('shop', 25);
  expect(await store.resolve(gone, RECOVERED)).toBe(false);
  expect(await rows()).toMatchObject([{ status: 'open', quietSince: null }]);
});

it('holds that a subject still fails when another cause takes over, and not for one that it had before', async () => {
  const [{ id, diagnosis }] = await failing('shop', 0);
  const fails = (since) => stillFails(database.prisma, id, diagnosis.subjects, since);
  expect(await fails(0)).toBe(true);
  await quiet('shop', 10);
  expect(await fails(0)).toBe(false);
  const { firstSeenAt } = (await failing('shop', 20, { key: 'other' })).find(({ key }) => key === 'other');
  expect([await fails(+firstSeenAt - 1), await fails(+firstSeenAt + 1)]).toEqual([true, false]);
});

it('reopens the same row when a failure returns', async () => {
  const [first] = await failing('shop', 0);
  await store.open(first, undefined);
  await store.resolve((await quiet('shop', 20))[0], RECOVERED);
  const [again] = await failing('shop', 60);
  const { last } = await store.earlier(again.key);
  expect(await Promise.all([store.reopen(last, again), store.reopen(last, again)])).toEqual(
    expect.arrayContaining([true, false]),
  );
  expect(await rows()).toMatchObject([{ id: first.id, status: 'open', reopenings: 1, ending: null, endedAt: null }]);
});

it('keeps the ending and the diagnosis that a reopening overwrites', async () => {
  const [first] = await failing('shop', 0, { summary: 'The first time.' });
  await store.open(first, undefined);
  await store.resolve((await quiet('shop', 20))[0], RECOVERED);
  const [again] = await failing('shop', 60);
  await store.reopen((await store.earlier(again.key)).last, again);
  expect(await readLog(database.prisma, first.id)).toMatchObject([
    { type: 'opened', reopenings: 0 },
    { type: 'resolved', reopenings: 0, ending: RECOVERED, firstSeenAt: first.firstSeenAt },
    { type: 'reopened', reopenings: 1, previous: { summary: 'The first time.' } },
  ]);
});

it('keeps fields that the schema does not name', async () => {
  const [{ id, diagnosis }] = await failing('shop', 0, {
    later: [{ a: 1 }],
    fixes: [{ title: 'Do', applicable: false, b: 2 }],
  });
  expect((await getIncident(database.prisma, id)).diagnosis).toEqual(diagnosis);
  expect(diagnosis.later).toEqual([{ a: 1 }]);
});

it.each([
  [{ diagnosis: { key: 7 } }, 'diagnosis.key'],
  [{ format: 2 }, 'a later release wrote it'],
])('names what is wrong with a row, and goes on with the others: %j', async (data, why) => {
  const [{ id }] = await failing('shop', 0);
  await database.prisma.incident.update({ where: { id }, data });
  const reported = [];
  const both = [sampleDiagnosis('shop'), sampleDiagnosis('shop', { key: 'other' })];
  const live = await new IncidentStore(database, 'test', (error) => reported.push(error)).record(
    sampleCheck('shop', 5, both),
  );
  expect(live.map(({ key }) => key)).toEqual(['other']);
  expect(reported[0]).toMatchObject({ code: 'unreadable-data', message: expect.stringContaining(why) });
});
