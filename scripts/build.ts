import { rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { build, type BuildOptions, type Plugin } from 'esbuild';
import './generate.ts';

rmSync('dist', { recursive: true, force: true });

const MAIN = './src/app/cli/main.ts';

const options: BuildOptions = {
  outdir: 'dist',
  bundle: true,
  format: 'esm',
  platform: 'node',
  target: 'node24',
  logLevel: 'warning',
};

/** Packages of many small files, of which we use little. Bundled, they load in a fraction of the time and memory. */
const INLINED =
  /^(?:@exodus\/bytes|@kubernetes\/client-node|@streamparser\/json|(?:js-)?yaml|zod|commander|fastest-levenshtein|p-limit|quick-lru)(?:\/|$)/;

const inlineSome: Plugin = {
  name: 'inline-some-packages',
  setup(builder) {
    builder.onResolve({ filter: /^[^./]/ }, ({ path, importer }) =>
      INLINED.test(path) || importer.includes('/node_modules/') ? undefined : { external: true },
    );
    // Zod's messages in 50 other languages are half of it.
    builder.onLoad({ filter: /\/zod\/v4\/locales\/index\.js$/ }, () => ({
      contents: "export { default as en } from './en.js';",
    }));
    // client-node's generated API classes only declare things, so those that nothing calls can be left out.
    builder.onResolve({ filter: /^\.\.?\/.*\.js$/ }, ({ path, resolveDir }) => {
      const file = join(resolveDir, path);
      return file.includes('/client-node/dist/gen/') ? { path: file, sideEffects: false } : undefined;
    });
  },
};

// One chunk per lazily imported command, so that each loads only what it needs.
await build({
  ...options,
  entryPoints: { main: MAIN, 'text-worker': './src/sources/reports/text-worker.ts' },
  splitting: true,
  plugins: [inlineSome],
  banner: {
    js: "import { createRequire as makeRequire } from 'node:module'; const require = makeRequire(import.meta.url);",
  },
});

const onlyExplain: Plugin = {
  name: 'leave-out-other-commands',
  setup(builder) {
    builder.onResolve({ filter: /^\.\/|^@kubernetes\// }, ({ kind, importer, path }) => {
      const isOtherCommand = kind === 'dynamic-import' && importer === resolve(MAIN) && path !== './explain.ts';
      return isOtherCommand || path.startsWith('@') ? { external: true } : undefined;
    });
  },
};

// Most of `explain`'s time is start-up, so it is also built as one function, for bin/code-cache.js.
await build({
  ...options,
  entryPoints: { explain: MAIN },
  format: 'cjs',
  plugins: [onlyExplain, inlineSome],
  define: { 'import.meta.url': 'moduleUrl' },
  banner: { js: '(function (require, moduleUrl) {' },
  footer: { js: '})' },
});

// The library is built apart: sharing chunks with it would give each command more files to load.
await build({ ...options, entryPoints: { index: 'src/index.ts' }, packages: 'external' });
