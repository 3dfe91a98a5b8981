import { expect, it } from '@jest/globals';
import { EVERYWHERE, Inventory } from '../../../../src/model/inventory/inventory.ts';
import { eventWriter } from '../../../../src/sources/cluster/cache/writers.ts';
import { ObjectSanitizer } from '../../../../src/sources/cluster/sanitizer.ts';

const FIRST = {
  metadata: { name: 'db-0.1', namespace: 'shop', uid: 'one' },
  involvedObject: { kind: 'Pod', namespace: 'shop', name: 'db-0' },
  type: 'Warning',
  reason: 'FailedMount',
  message: 'secret "db" not found',
  count: 1,
};

it.each([
  ['count', true, {}],
  ['message', false, { message: 'secret "tls" not found' }],
  ['reason', false, { reason: 'Failed' }],
  ['identity', false, { metadata: { ...FIRST.metadata, uid: 'two' } }],
])('a warning with a new %s is a repeat: %s', (_what, isRepeat, change) => {
  const [inventory, heard] = [new Inventory(), []];
  const listener = { changed() {}, warned: ({ count }, repeats) => heard.push([count, repeats]) };
  const sanitizer = new ObjectSanitizer(String);
  const writer = eventWriter({ inventory, sanitizer, kind: 'Event', scope: EVERYWHERE, listener });
  const second = { ...FIRST, count: 2, ...change };
  for (const event of [FIRST, second]) writer.put(event);
  expect(heard).toEqual([
    [1, false],
    [2, isRepeat],
  ]);
  expect(inventory.eventsIn('shop').at(-1)).toMatchObject({ count: 2, reason: second.reason, message: second.message });
});
