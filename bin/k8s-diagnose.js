#!/usr/bin/env node
// Runs on Node 20 and later. The program needs Node 24, so on an older one this hands over to the bundled copy.
import module from 'node:module';

const NEEDED_MAJOR = 24;

/**
 * Left alone, V8 sizes its heap for the whole machine, and a large cluster takes twice the memory. Several threads take
 * more CPU than one to collect so small a young generation. Only the command line of Node can say otherwise.
 */
const V8_FLAGS = new Map([
  [
    'serve',
    [
      '--max-semi-space-size=8',
      '--no-parallel-scavenge',
      '--heap-growing-percent=35',
      // Below this, growth by a share would mean one collection after another.
      '--initial-old-space-size=88',
      // The service is never idle for long, so what this gives back is soon taken again.
      '--no-memory-reducer',
      // Neither Prisma's WebAssembly nor most rules run often enough to repay the optimising compiler.
      '--liftoff-only',
      '--invocation-count-for-turbofan=30000',
    ],
  ],
  ['scan', ['--max-semi-space-size=16', '--no-parallel-scavenge', '--heap-growing-percent=50']],
]);
const missingFlags = (V8_FLAGS.get(process.argv[2]) ?? []).filter((flag) => !process.execArgv.includes(flag));

function findBundledNode() {
  const require = module.createRequire(import.meta.url);
  const target = `${process.platform}-${process.arch}`;
  for (const name of [`node-${target}`, `node-bin-${target}`]) {
    try {
      return require.resolve(`${name}/bin/node`);
    } catch {
      // Each platform's package has one of the two names.
    }
  }
  return undefined;
}

async function handOver() {
  const node = findBundledNode();
  if (!node) {
    console.error(
      `k8s-diagnose needs Node ${NEEDED_MAJOR} and this is ${process.version}: upgrade Node, or reinstall with optional dependencies.`,
    );
    process.exit(2);
  }
  const { spawn } = await import('node:child_process');
  const child = spawn(node, [...missingFlags, ...process.argv.slice(1)], { stdio: 'inherit' });
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => child.kill(signal));
  child.on('exit', (code, signal) => {
    if (!signal) process.exit(code);
    process.removeAllListeners(signal);
    process.kill(process.pid, signal);
  });
}

if (Number.parseInt(process.versions.node, 10) < NEEDED_MAJOR) {
  await handOver();
} else if (missingFlags.length > 0 && process.execve) {
  process.execve(
    process.execPath,
    [process.execPath, ...missingFlags, ...process.execArgv, ...process.argv.slice(1)],
    process.env,
  );
} else {
  // Node's own choice is in the temporary folder, where another user could get there first and supply the code.
  const { XDG_CACHE_HOME, HOME, LOCALAPPDATA } = process.env;
  const cacheHome = XDG_CACHE_HOME || LOCALAPPDATA || (HOME && `${HOME}/.cache`);
  if (cacheHome) module.enableCompileCache(`${cacheHome}/k8s-diagnose/code`);
  if (process.argv[2] !== 'explain') await import('../dist/main.js');
  else (await import('./code-cache.js')).runWithCodeCache(new URL('../dist/explain.js', import.meta.url));
}
