import { dirname, relative, resolve, sep } from 'node:path';
import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import ts from 'typescript-eslint';

/** What each folder of src/ may import besides itself. A folder that is not listed may import nothing, and be imported by none. */
const MAY_IMPORT = {
  model: [],
  engine: ['model'],
  platform: ['model'],
  sources: ['model', 'engine', 'platform'],
  incidents: ['model', 'engine', 'platform'],
  remediation: ['model', 'engine', 'platform', 'incidents'],
  outputs: ['model', 'engine', 'platform', 'incidents', 'remediation'],
  app: ['model', 'engine', 'platform', 'sources', 'incidents', 'remediation', 'outputs'],
};

/** The engine's layers, from the inside out. Each imports from its own layer and those before it. */
const ENGINE_LAYERS = [['facts'], ['analysis', 'symptoms'], ['fixes'], ['rules'], ['pipeline']];

/** The folders of outputs/ that every output may use. Any other folder there is an output, and imports no other output. */
const SHARED_BY_OUTPUTS = ['routing', 'visibility', 'presentation', 'delivery', 'queries'];

/** Why a file may not import another. Both are paths from the project's root, split at each slash. */
function refusal([root, folder, part], [toRoot, toFolder, toPart]) {
  if (root !== 'src') {
    const isKit = root === 'testkit';
    const allowed = toRoot === root || !['test', 'scripts'].includes(toRoot);
    return allowed
      ? undefined
      : `${root}/ may not import ${toRoot}/.${isKit ? '' : ' What both need goes in testkit/.'}`;
  }
  if (toRoot !== 'src') return toRoot === 'data' ? undefined : `src/ may not import ${toRoot}/.`;
  const from = folder === 'index.ts' ? 'app' : folder;
  if (!(from in MAY_IMPORT)) return `Give src/${from} its place in eslint.config.js.`;
  if (from !== toFolder) return MAY_IMPORT[from].includes(toFolder) ? undefined : `${from} may not import ${toFolder}.`;
  if (part === toPart) return undefined;
  const layerOf = (name) => ENGINE_LAYERS.findIndex((layer) => layer.includes(name));
  const wrongWay =
    (from === 'engine' && (layerOf(toPart) < 0 || layerOf(toPart) > layerOf(part))) ||
    (from === 'outputs' && !SHARED_BY_OUTPUTS.includes(toPart));
  return wrongWay ? `${from}/${part} may not import ${from}/${toPart}.` : undefined;
}

const importDirection = {
  create(context) {
    const split = (path) => relative(import.meta.dirname, path).split(sep);
    function check({ source }) {
      if (!source?.value?.startsWith('.')) return;
      const message = refusal(split(context.filename), split(resolve(dirname(context.filename), source.value)));
      if (message) context.report({ node: source, message });
    }
    return { 'ImportDeclaration, ImportExpression, ExportNamedDeclaration, ExportAllDeclaration': check };
  },
};

const pureCore = {
  files: ['src/model/**', 'src/engine/**', 'src/sources/text/**'],
  rules: {
    'no-restricted-imports': [
      'error',
      {
        patterns: [
          {
            regex:
              '^(node:(?!(crypto|zlib|util|buffer|net|path|url|module)$)|(pg|bullmq|ioredis|pino|prom-client)$|@(slack|prisma|kubernetes)/)|/platform/',
            allowTypeImports: true,
            message: 'The core does no I/O.',
          },
        ],
      },
    ],
    'no-restricted-globals': ['error', 'process', 'console', 'fetch', 'setTimeout', 'setInterval', 'performance'],
    'no-restricted-syntax': [
      'error',
      ...[
        'MemberExpression[object.name="Date"][property.name="now"]',
        'NewExpression[callee.name="Date"][arguments.length=0]',
      ].map((selector) => ({ selector, message: 'The core has no clock: take the time from the evidence.' })),
    ],
  },
};

export default defineConfig(
  { ignores: ['dist', 'coverage', 'src/platform/database/generated'] },
  js.configs.recommended,
  ts.configs.recommended,
  {
    languageOptions: { globals: globals.node },
    rules: {
      eqeqeq: ['error', 'smart'],
      '@typescript-eslint/no-unused-vars': ['error', { argsIgnorePattern: '^_', ignoreRestSiblings: true }],
    },
  },
  {
    files: ['src/**/*.ts'],
    extends: [ts.configs.recommendedTypeCheckedOnly],
    languageOptions: { parserOptions: { project: 'tsconfig.json', tsconfigRootDir: import.meta.dirname } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      'no-restricted-properties': [
        'error',
        {
          property: 'localeCompare',
          allowObjects: ['version'],
          message: 'Its order depends on the locale: use compareText.',
        },
      ],
    },
  },
  {
    files: ['{src,test,testkit,scripts}/**/*.{ts,js}'],
    plugins: { local: { rules: { 'import-direction': importDirection } } },
    rules: { 'local/import-direction': 'error' },
  },
  pureCore,
  { ignores: ['src/**'], rules: { '@typescript-eslint/no-explicit-any': 'off' } },
  {
    files: ['test/**'],
    rules: {
      'no-restricted-properties': [
        'error',
        ...['it', 'test', 'describe'].map((object) => ({ object, property: 'only' })),
      ],
    },
  },
);
