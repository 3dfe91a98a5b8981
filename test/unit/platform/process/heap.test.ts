import { afterEach, expect, it, jest } from '@jest/globals';

const MIB = 2 ** 20;
const v8 = { setFlagsFromString: jest.fn(), getHeapStatistics: jest.fn() };
jest.unstable_mockModule('node:v8', () => v8);
const { whileHeapFills } = await import('../../../../src/platform/process/heap.ts');

jest.useFakeTimers();
afterEach(() => v8.setFlagsFromString.mockClear());

async function fill() {
  for (const size of [64, 256, 2048]) {
    v8.getHeapStatistics.mockReturnValue({ used_heap_size: size * MIB });
    jest.advanceTimersByTime(200);
  }
  throw new Error('The cluster has gone.');
}

it.each([
  ['lets a small heap grow faster, and restores the flag after a failure too', ['35'], ['100', '50', '35', '35']],
  ["keeps to the user's own flag, which comes last", ['35', '80'], ['100', '80', '80', '80']],
  ['leaves a process with no such flag alone', [], []],
])('%s', async (_what, given, set) => {
  const flags = (percents) => percents.map((percent) => `--heap-growing-percent=${percent}`);
  jest.replaceProperty(process, 'execArgv', flags(given));
  await expect(whileHeapFills(fill)).rejects.toThrow('has gone');
  jest.advanceTimersByTime(1000);
  expect(v8.setFlagsFromString.mock.calls.flat()).toEqual(flags(set));
});
