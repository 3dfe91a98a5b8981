import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { startCluster } from '../cluster/local-cluster.ts';
import { provide } from '../sandbox/programs.ts';
import { scratchRoot } from '../sandbox/scratch.ts';
import { UserError } from '../../src/model/errors.ts';
import { startPostgres } from '../postgres.ts';
import { obstacleTo } from './needs.ts';

let basics: Promise<void> | undefined;

/** The scratch folder, the built program and PostgreSQL: once, however many projects ask. */
export function startBasics() {
  return (basics ??= (async () => {
    // The tests start thousands of programs. This spares Node's their compiling, and Go's most of their collections.
    Object.assign(process.env, { NODE_COMPILE_CACHE: join(scratchRoot(), 'code'), GOGC: '400' });
    execFileSync(process.execPath, ['scripts/build.ts'], { stdio: 'inherit' });
    try {
      process.env.TEST_DATABASE_URL ||= (await startPostgres({ fsync: 'off', shared_buffers: '64MB' })).url;
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      process.env.TEST_NO_POSTGRES = error.message;
    }
  })());
}

export async function startSharedCluster() {
  process.env.TEST_NO_NODE =
    (await obstacleTo(async () => {
      if (process.env.TEST_KUBECONFIG) return provide('kubectl');
      process.env.TEST_KUBECONFIG = (await startCluster({ node: true })).kubeconfig;
    })) ?? '';
}
