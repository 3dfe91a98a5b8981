import { getHeapStatistics, setFlagsFromString } from 'node:v8';

const FLAG = '--heap-growing-percent=';
const STEP_BYTES = 128 * 2 ** 20;

/**
 * Runs a task that fills the heap with what it keeps, when a full collection frees little. Meanwhile a small heap may
 * double from one to the next, by `STEP_BYTES` at most. A large one grows as the command line says.
 */
export async function whileHeapFills(task: () => Promise<void>): Promise<void> {
  const usual = process.execArgv.findLast((each) => each.startsWith(FLAG));
  if (!usual) return task();
  const timer = setInterval(() => {
    const percent = Math.floor(100 * Math.min(1, STEP_BYTES / getHeapStatistics().used_heap_size));
    setFlagsFromString(`${FLAG}${Math.max(percent, Number(usual.slice(FLAG.length)))}`);
  }, 200);
  try {
    await task();
  } finally {
    clearInterval(timer);
    setFlagsFromString(usual);
  }
}
