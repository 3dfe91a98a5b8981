import { setTimeout as sleep } from 'node:timers/promises';

/**
 * Calls `check` until it neither throws nor returns false or null, and returns what it gave.
 * `undefined` passes, so that a block of `expect` calls works: use `found` to wait for a value.
 * Without an `interval`, a costly check is repeated less often, so that it does not starve what it waits for.
 */
export async function eventually<Value>(
  check: () => Value | Promise<Value>,
  { timeout = 60_000, interval }: { timeout?: number; interval?: number } = {},
) {
  const deadline = Date.now() + timeout;
  for (let pause = 10; ; pause *= 2) {
    const began = performance.now();
    try {
      const value = await check();
      if (value !== false && value !== null) return value;
      throw new Error(`Still ${value} after ${timeout} ms: ${check}`);
    } catch (error) {
      if (Date.now() >= deadline) throw error;
    }
    const took = performance.now() - began;
    await sleep(interval ? Math.min(pause, interval) : Math.max(Math.min(pause, 250), Math.min(3 * took, 1500)));
  }
}

/** Like `eventually`, but also waits while the result is undefined, as from `Array.find`. */
export function found<Value>(find: () => Value | Promise<Value>, options?: Parameters<typeof eventually>[1]) {
  return eventually(async () => {
    const value = await find();
    if (value === undefined || value === null || value === false) throw new Error(`Nothing found by: ${find}`);
    return value as NonNullable<Value>;
  }, options);
}
