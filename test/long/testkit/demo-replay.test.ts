import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from '@jest/globals';
import { findProgram } from '../../../testkit/sandbox/programs.ts';
import { runDemo } from '../../../testkit/demo.ts';
import { scratchDir } from '../../../testkit/index.ts';

it('replays the recording where no cluster can be had, and says so', async () => {
  const bare = scratchDir();
  for (const name of ['openssl', 'id', 'ps', 'chmod'].filter((name) => findProgram(name))) {
    symlinkSync(findProgram(name), join(bare, name));
  }
  const { status, stdout, stderr, leftovers } = await runDemo({ PATH: bare, XDG_CACHE_HOME: bare });

  expect(stdout).toContain('This is a recording of a real cluster');
  expect(stdout.match(/(?<=serve │ ✖ )\S+/g)?.sort()).toEqual([
    'missing-secret',
    'missing-service-account',
    'node-selector-mismatch',
    'resource-unit-mistake',
  ]);
  expect(stdout).toContain('secretName: db-credentials → db-credentails');
  expect(stdout).toMatch(/serve │.*Chain.*shop\/checkout .* → shop\/storefront/);
  expect(stdout).toContain('checkout and storefront have healed');
  expect(stdout).not.toContain('Could not');
  expect(stdout).toMatch(/Resolved +node-selector-mismatch.*revision 3/);
  expect({ status, stderr, leftovers }).toEqual({ status: 0, stderr: '', leftovers: [] });
});
