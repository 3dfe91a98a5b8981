import { globSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from '@jest/globals';
import { runCli, scratchDir } from '../../../testkit/index.ts';

async function explain(env) {
  const input = 'MountVolume.SetUp failed for volume "cert" : secret "serving-cert" not found';
  const { status, stdout, stderr } = await runCli(['explain', '-o', 'json'], { input, env });
  expect([status, JSON.parse(stdout).diagnoses[0].cause, stderr]).toEqual([1, 'missing-secret', '']);
}

it('writes the cache once, and again when it is damaged', async () => {
  const env = { NODE_COMPILE_CACHE: scratchDir('code-cache') };
  await explain(env);
  const [file, ...others] = globSync(join(env.NODE_COMPILE_CACHE, '**/k8s-diagnose-*'));
  const { ino, size, mode } = statSync(file);
  expect([others, mode & 0o777]).toEqual([[], 0o600]);

  await explain(env);
  expect(statSync(file).ino).toBe(ino);

  const damaged = readFileSync(file).fill(0, size >> 1, (size >> 1) + 4096);
  for (const content of [damaged, damaged.subarray(0, 3)]) {
    writeFileSync(file, content);
    await explain(env);
    expect(readFileSync(file).equals(content)).toBe(false);
  }
}, 60_000);

it('keeps code in the home folder, and never where other users can write', async () => {
  const [HOME, TMPDIR] = [scratchDir('home'), scratchDir('tmp')];
  const env = { TMPDIR, XDG_CACHE_HOME: undefined, NODE_COMPILE_CACHE: undefined };
  await explain({ ...env, HOME });
  await explain({ ...env, HOME: undefined });
  expect(globSync(join(HOME, '.cache/k8s-diagnose/code/*/k8s-diagnose-*'))).toHaveLength(1);
  expect(readdirSync(TMPDIR)).toEqual([]);
}, 60_000);

it('explains where there can be no cache', async () => {
  const file = join(scratchDir('code-cache'), 'file');
  writeFileSync(file, '');
  await explain({ NODE_COMPILE_CACHE: join(file, 'below') });
  await explain({ NODE_DISABLE_COMPILE_CACHE: '1' });
}, 60_000);
