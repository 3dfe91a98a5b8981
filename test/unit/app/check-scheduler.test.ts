import { expect, it } from '@jest/globals';
import fc from 'fast-check';
import { CheckScheduler } from '../../../src/app/roles/watcher/check-scheduler.ts';

function checksOver(milliseconds, onTick) {
  const [scheduler, checks] = [new CheckScheduler(() => 10), []];
  for (let now = 0; now <= milliseconds; now += 100) {
    onTick(scheduler, now);
    if (Object.values(scheduler.takeDue(now)).flat().includes('shop')) checks.push(now);
  }
  return checks;
}

it('follows every change within a second, and never checks twice in one', () => {
  fc.assert(
    fc.property(fc.array(fc.nat(200), { minLength: 1 }), (ticks) => {
      const checks = checksOver(
        22_000,
        (scheduler, now) => ticks.includes(now / 100) && scheduler.changed('shop', now),
      );
      for (const tick of ticks) expect(checks.find((at) => at >= tick * 100) - tick * 100).toBeLessThanOrEqual(1000);
      checks.slice(1).forEach((at, index) => expect(at - checks[index]).toBeGreaterThanOrEqual(1000));
    }),
    { seed: 5 },
  );
});

it('looks at a quiet namespace less and less often, but at least every two minutes', () => {
  const checks = checksOver(3_600_000, (scheduler, now) => now === 0 && scheduler.changed('shop', now));
  const gaps = checks.slice(1).map((at, index) => at - checks[index]);
  expect([gaps[0], gaps.at(-1)]).toEqual([4000, 120_000]);
  expect(gaps).toEqual(gaps.toSorted((a, b) => a - b));
});

it('meets a deadline on time, and retries one that has passed once a second', () => {
  const checks = checksOver(2500, (scheduler, now) =>
    now === 0 ? scheduler.changed('shop', now) : scheduler.checkAt('shop', 300),
  );
  expect(checks).toEqual([0, 300, 1300, 2300]);
});

it('checks a huge namespace less often, and still meets its deadlines', () => {
  const scheduler = new CheckScheduler(() => 5000);
  scheduler.changed('huge', 0);
  expect(scheduler.takeDue(0)).toEqual({ urgent: [], routine: ['huge'] });
  scheduler.changed('huge', 1);
  scheduler.checkEvery('huge', 5000, 1);
  expect(scheduler.takeDue(9999)).toEqual({ urgent: [], routine: [] });
  expect(scheduler.takeDue(10_000)).toEqual({ urgent: [], routine: ['huge'] });
  scheduler.checkAt('huge', 12_000);
  expect(scheduler.takeDue(12_000)).toEqual({ urgent: ['huge'], routine: [] });
});

it.each([
  [100, 1000, 1000],
  [300, 1000, 3000],
  [50_000, 20_000, 20_000],
])('checks %d pods %d ms after the last check for news, and %d ms for a repeated warning', (pods, ...gaps) => {
  const nextCheck = (isRepeat) => {
    const scheduler = new CheckScheduler(() => pods);
    scheduler.changed('shop', 0);
    scheduler.takeDue(0);
    scheduler.changed('shop', 1, true);
    scheduler.changed('shop', 2, isRepeat);
    let now = 100;
    while (scheduler.takeDue(now).routine.length === 0) now += 100;
    return now;
  };
  expect([nextCheck(false), nextCheck(true)]).toEqual(gaps);
});

it('makes a deadline urgent on time and at most three times, whatever changes come around it', () => {
  fc.assert(
    fc.property(fc.array(fc.nat(100)), fc.integer({ min: 1, max: 80 }), (changes, deadline) => {
      const [scheduler, urgentAt] = [new CheckScheduler(() => 10), []];
      for (let tick = 0; tick <= 200; tick += 1) {
        if (changes.includes(tick)) scheduler.changed('shop', tick * 100);
        if (tick % 5 === 0) scheduler.checkAt('shop', deadline * 100);
        if (scheduler.takeDue(tick * 100).urgent.includes('shop')) urgentAt.push(tick);
      }
      expect(urgentAt[0]).toBe(deadline);
      expect([2, 3]).toContain(urgentAt.length);
    }),
    { seed: 5 },
  );
});

it('makes a deadline urgent that passed before a new leader first checked', () => {
  const scheduler = new CheckScheduler(() => 10);
  scheduler.changed('shop', 20_000);
  expect(scheduler.takeDue(20_000).routine).toEqual(['shop']);
  scheduler.checkAt('shop', 5000);
  expect(scheduler.takeDue(20_100).urgent).toEqual(['shop']);
  scheduler.checkAt('shop', 5000);
  expect(scheduler.takeDue(21_100)).toEqual({ urgent: [], routine: ['shop'] });
});

it('sends again what the queue did not take, and keeps a deadline urgent', () => {
  const scheduler = new CheckScheduler(() => 10);
  scheduler.changed('blog', 20_000);
  scheduler.checkAt('shop', 5000);
  for (const now of [20_000, 21_000, 22_000]) {
    expect(scheduler.takeDue(now)).toEqual({ urgent: ['shop'], routine: ['blog'] });
    for (const namespace of ['shop', 'blog']) scheduler.notSent(namespace, now);
    scheduler.checkAt('shop', 5000);
  }
});

it('repeats checks of a large cluster at a bounded rate, and still follows a change at once', () => {
  const scheduler = new CheckScheduler(() => 75);
  const namespaces = Array.from({ length: 200 }, (_, index) => `team-${index}`);
  for (const namespace of namespaces) scheduler.changed(namespace, 0);
  const checked = [];
  for (let now = 0; now < 130_000; now += 500) {
    checked.push(...scheduler.takeDue(now).routine);
    for (const namespace of namespaces) scheduler.checkEvery(namespace, 5000, now);
  }
  expect(checked.length).toBeLessThanOrEqual(3 * namespaces.length);
  expect(new Set(checked.slice(namespaces.length)).size).toBe(namespaces.length);
  scheduler.changed('team-7', 130_000);
  expect(scheduler.takeDue(130_000).routine).toContain('team-7');
});

it('sends little to a queue that fails, and everything soon after it is back', () => {
  const scheduler = new CheckScheduler(() => 10);
  for (let index = 0; index < 1000; index += 1) scheduler.changed(`team-${index}`, 0);
  const [tries, accepted] = [[], new Set()];
  for (let now = 0; now <= 32_000; now += 100) {
    const { routine } = scheduler.takeDue(now);
    if (routine.length === 0) continue;
    if (now < 30_000) {
      tries.push([now / 1000, routine.length]);
      for (const namespace of routine) scheduler.notSent(namespace, now);
      scheduler.queueFailed(now);
    } else {
      for (const namespace of routine) accepted.add(namespace);
      scheduler.queueAccepted();
    }
  }
  expect(tries).toEqual([[0, 1000], ...[1, 3, 7, 15, 23].map((second) => [second, 10])]);
  expect(accepted.size).toBe(1000);
});
