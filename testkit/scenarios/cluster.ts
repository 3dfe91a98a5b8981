import { clusterAt, type Cluster } from '../cluster/cluster.ts';
import { startCluster } from '../cluster/local-cluster.ts';
import { reportScheduledPodsReady } from '../cluster/paper-kubelet.ts';

async function addStandardNodes(cluster: Cluster) {
  const taint = (key: string, value: string) => [{ key, value, effect: 'NoSchedule' }];
  if (await cluster.kubectl(['get', 'node', 'batch-1', '--ignore-not-found'])) return;
  await cluster.addPaperNodes(
    { name: 'win-1', os: 'windows', memory: '8Gi', labels: { pool: 'win' }, taints: taint('pool', 'win') },
    { name: 'batch-1', labels: { pool: 'batch' }, taints: taint('dedicated', 'batch') },
  );
  await cluster.kubectl(['label', 'node', 'node-1', 'disk=ssd', '--overwrite']);
}

/** The cluster that scenarios run on: a new one, or the one that `kubeconfig` names. */
export async function openScenarioCluster(kubeconfig?: string) {
  const own = kubeconfig ? undefined : await startCluster({ node: true });
  const cluster = own ?? clusterAt(kubeconfig);
  await addStandardNodes(cluster);
  // With nobody to confirm it, a pod that a fix replaces would be stuck terminating half a minute later.
  const stopKubelet = reportScheduledPodsReady(cluster, undefined, ({ nodeName }) =>
    nodeName === 'win-1' || nodeName === 'batch-1' ? { phase: 'Pending' } : undefined,
  );
  async function close() {
    await stopKubelet();
    await own?.stop();
  }
  return { cluster, close };
}
