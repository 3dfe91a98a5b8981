import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { findProgram, provide, provideFromDebian, Unavailable } from '../sandbox/programs.ts';
import { output, run } from '../sandbox/run.ts';
import { freePort, scratchDir } from '../sandbox/scratch.ts';
import { clusterAt } from './cluster.ts';

const SCRIPT = fileURLToPath(new URL('cluster.sh', import.meta.url));

export type LocalCluster = Awaited<ReturnType<typeof startCluster>>;

export async function provideControlPlane() {
  if (process.platform !== 'linux') throw new Unavailable('The local cluster needs Linux. Use a Linux machine.');
  if (!findProgram('openssl')) throw new Unavailable('openssl not found. Install it.');
  await provide('kubernetes');
}

/** Installs system packages only when asked to. */
export async function provideNode({ install }: { install?: boolean } = {}) {
  await provideControlPlane();
  if (process.getuid() !== 0) throw new Unavailable('A real node needs root. Run as root, on a throwaway machine.');
  if (existsSync('/sys/fs/cgroup/cgroup.controllers')) {
    throw new Unavailable(
      'The local node needs cgroup v1, and this machine has v2. Use kind: see docs/development.md.',
    );
  }
  if ((await run('unshare', ['--net', '--mount', '--pid', '--cgroup', '--fork', 'true'])).status !== 0) {
    throw new Unavailable('A real node needs Linux namespaces, which are refused here. Use a privileged container.');
  }
  await provideFromDebian('containerd', install);
}

/** A cluster of its own on free ports: the control plane alone unless `node` is set. The sweep stops it too. */
export async function startCluster({ node = false, apiServerFlags = [] as string[] } = {}) {
  await (node ? provideNode() : provideControlPlane());
  const folder = scratchDir('cluster');
  const port = await freePort(4);
  const env = {
    CLUSTER_DIR: join(folder, 'state'),
    CLUSTER_PORT: String(port),
    APISERVER_FLAGS: apiServerFlags.join('\n'),
  };
  const script = async (...args: string[]) => {
    await output('bash', [SCRIPT, ...args], { env: { ...process.env, ...env } });
  };
  const cleanup = join(folder, 'cleanup.json');
  writeFileSync(cleanup, JSON.stringify({ command: ['bash', SCRIPT, 'down'], env }));
  await script('up', ...(node ? [] : ['--no-node']));

  const etcdUrl = `http://127.0.0.1:${port + 1}`;
  const etcd = async (path: string, body: object) => {
    const response = await fetch(`${etcdUrl}/v3/kv/${path}`, { method: 'POST', body: JSON.stringify(body) });
    return response.json();
  };

  return {
    ...clusterAt(join(env.CLUSTER_DIR, 'kubeconfig')),
    server: `https://127.0.0.1:${port}`,
    etcdUrl,
    /** Kills it, with no goodbye to its clients. */
    stopApiServer: () => script('stop-api'),
    startApiServer: () => script('start-api'),
    async restartApiServer() {
      await script('stop-api');
      await script('start-api');
    },
    /** They back off for minutes when the API server keeps restarting. This ends that. */
    restartControllers: () => script('restart-controllers'),
    /** Drops all old revisions. The API server's watch cache may hide that until it restarts. */
    async compactEtcd() {
      const { header } = await etcd('range', { key: btoa('/') });
      const { message } = await etcd('compaction', { revision: header.revision, physical: true });
      if (message && !message.includes('has been compacted')) throw new Error(message);
    },
    async stop() {
      await script('down');
      rmSync(cleanup, { force: true });
    },
  };
}
