import { afterEach, beforeEach, expect, it } from '@jest/globals';
import { EVERYWHERE, Inventory } from '../../../src/model/inventory/inventory.ts';
import { Batcher } from '../../../src/platform/database/batcher.ts';
import { storeEvents } from '../../../src/incidents/history/event-log.ts';
import { RevisionRecorder } from '../../../src/incidents/history/revision-recorder.ts';
import { pruneHistory } from '../../../src/incidents/history/retention.ts';
import { storeObserved } from '../../../src/incidents/history/revision-log.ts';
import { RevisionReader } from '../../../src/incidents/history/revisions.ts';
import { createHasher } from '../../../src/model/redact/hash.ts';
import { diagnosisOf, incidentsIn } from '../../../testkit/incidents.ts';
import { createRuntime } from '../../../testkit/runtime.ts';

const hash = createHasher('key');
const DAY = 86_400_000;
const ORDERS = { kind: 'Deployment', namespace: 'shop', name: 'orders' };
const IMAGE = 'spec.template.spec.containers[name=app].image';

let runtime;
beforeEach(async () => void (runtime = await createRuntime()));
afterEach(() => runtime.database.close());

function orders(version, { manager = 'helm', available = false, at = version * 1000 } = {}) {
  const time = new Date(at).toISOString();
  return {
    kind: 'Deployment',
    metadata: {
      ...ORDERS,
      uid: 'u1',
      resourceVersion: String(version * 10 + Number(available)),
      generation: version,
      creationTimestamp: time,
      annotations: { 'deployment.kubernetes.io/revision': String(version) },
      fieldOwners: [{ manager, time, paths: [IMAGE] }],
    },
    spec: { replicas: 1, template: { spec: { containers: [{ name: 'app', image: `app:${version}` }] } } },
    status: { observedGeneration: version, replicas: 1, updatedReplicas: 1, availableReplicas: Number(available) },
  };
}
const history = (cluster = 'test') => new RevisionReader(runtime.database, cluster).read([ORDERS]);
const store = (...objects) =>
  storeObserved(
    runtime.database,
    'test',
    objects.map((object) => ({ object, at: 0 })),
    hash,
  );
const event = (id, count, message = 'text') => ({
  id,
  type: 'Warning',
  reason: 'BackOff',
  message,
  count,
  lastAt: count * DAY,
  regarding: ORDERS,
});

it("has a check's history at hand: first by a guess, and then by what the last check asked for", async () => {
  await store(orders(1));
  const [reader, config] = [new RevisionReader(runtime.database, 'test'), { ...ORDERS, kind: 'ConfigMap' }];
  async function check(guess) {
    const pending = new Map();
    const revisions = (await reader.forCheck('shop', () => guess))(pending);
    const found = [{ kind: 'ContainerImage', name: 'app:1' }, ORDERS, config].map((ref) => revisions(ref).length);
    return [found, [...pending.keys()]];
  }
  expect(await check([ORDERS])).toEqual([[0, 1, 0], ['revisions ConfigMap/shop/orders']]);
  expect(await check([])).toEqual([[0, 1, 0], []]);
});

it('records each revision with its diff, its writer and whether it became healthy', async () => {
  const recorder = new RevisionRecorder(runtime, 'test', hash);
  const states = [
    orders(1),
    orders(1, { available: true }),
    orders(2, { manager: 'kubectl-set' }),
    orders(2, { available: true }),
    orders(2),
  ];
  states.forEach((state, index) => recorder.saw(state, states[index - 1], index * 1000));
  recorder.confirmHealthy(60_000);
  await recorder.stop();
  expect(await history()).toMatchObject([
    { action: 'created', becameHealthy: true, change: { by: 'helm', revision: 1, fields: [] } },
    {
      action: 'changed',
      becameHealthy: false,
      change: {
        by: 'kubectl-set',
        revision: 2,
        at: '1970-01-01T00:00:02.000Z',
        fields: [{ from: 'app:1', to: 'app:2' }],
      },
    },
  ]);
  expect(await history('another')).toEqual([]);
});

it('records nothing twice when a second watcher repeats or lags', async () => {
  await store(orders(1), orders(2));
  await store(orders(1), orders(2), orders(3));
  expect((await history()).map(({ change }) => change.revision)).toEqual([1, 2, 3]);
});

it.each([
  ['changed', (inventory) => inventory.put(orders(2))],
  ['deleted', (inventory) => inventory.markWhole('Deployment', EVERYWHERE)],
  [undefined, () => 'could not look'],
])('finds that an object was %s while nobody watched', async (action, arrange) => {
  await store(orders(1));
  const [inventory, recorder] = [new Inventory(), new RevisionRecorder(runtime, 'test', hash)];
  arrange(inventory);
  await recorder.catchUp(inventory);
  await recorder.stop();
  expect((await history())[1]?.action).toBe(action);
});

function eventBatcher(afterWrite) {
  return new Batcher({
    pauseMs: 10,
    name: 'events',
    batchSize: 10,
    mostWaiting: 10,
    log: runtime.log,
    write: (events) => storeEvents(runtime.database, 'test', events).then(afterWrite),
  });
}

it('stores the good events of a batch that holds a bad one, and never lowers a count', async () => {
  const batcher = eventBatcher();
  for (const each of [event('a', 1), event('a', 5), { ...event('b', 1), count: 2 ** 40 }, event('c', 1, 'nul \0')])
    batcher.add(each.id, each);
  await batcher.stop();
  await storeEvents(runtime.database, 'test', [event('a', 2)]);
  expect(await runtime.database.prisma.event.findMany({ orderBy: { uid: 'asc' } })).toMatchObject([
    { uid: 'a', count: 5 },
    { uid: 'c', message: 'nul \uFFFD' },
  ]);
});

it('stores a repeat that comes while its event is being written', async () => {
  const held = event('a', 1);
  const repeated = Promise.withResolvers();
  const batcher = eventBatcher(() => {
    if (held.count === 2) return;
    held.count = 2;
    batcher.add(held.id, held);
    repeated.resolve();
  });
  batcher.add(held.id, held);
  await repeated.promise;
  await batcher.stop();
  expect(await runtime.database.prisma.event.findMany()).toMatchObject([{ uid: 'a', count: 2 }]);
});

it('prunes old history, but keeps the latest and the last healthy revision', async () => {
  const sightings = [1, 2, 3, 4].map((version) => ({ object: orders(version), at: 0, healthy: version <= 2 }));
  await storeObserved(runtime.database, 'test', sightings, hash);
  await storeEvents(runtime.database, 'test', [event('old', 1), event('new', 100)]);
  await pruneHistory(runtime, 'test', 100 * DAY);
  expect((await history()).map(({ change }) => change.revision)).toEqual([2, 4]);
  expect(await runtime.database.prisma.event.findMany()).toMatchObject([{ uid: 'new' }]);

  await storeObserved(runtime.database, 'test', [{ object: orders(4), at: DAY, deleted: true }], hash);
  await pruneHistory(runtime, 'test', 100 * DAY);
  expect(await history()).toEqual([]);
});

const blamed = { change: { at: '', by: 'helm', revision: 2, fields: [{ path: IMAGE }] } };
const database = { kind: 'StatefulSet', namespace: 'shop', name: 'db', how: 'is down' };

it.each([
  ['was blamed on its template', blamed, {}, 'blamed'],
  ['had no change to blame', {}, {}, 'unexplained'],
  ['was over by then', blamed, { quietSince: new Date(2.5 * DAY) }, undefined],
  ['began with the next revision', blamed, { firstSeenAt: new Date(3 * DAY - 1000) }, undefined],
  ['came from a dependency', { chain: [database, { ...ORDERS, how: 'fails', after: [0] }] }, {}, undefined],
  ['came from a node', { culprit: { kind: 'Node', name: 'a' } }, {}, undefined],
])('tells whether a revision was failing when replaced, if its incident %s', async (_, diagnosis, columns, failed) => {
  await store(...[1, 2, 3].map((version) => orders(version, { at: version * DAY })));
  const row = { cluster: 'test', firstSeenAt: new Date(2.1 * DAY), ...columns };
  await incidentsIn(runtime.database).open(diagnosisOf('shop', 'orders', diagnosis), row);
  expect((await history()).map((revision) => revision.failed)).toEqual([undefined, failed, undefined]);
});
