import { clusterAt } from './cluster.ts';

export { clusterAt, type Cluster } from './cluster.ts';
export { startCluster, type LocalCluster } from './local-cluster.ts';

/** The cluster that all files in test/cluster share. Elsewhere it is a kubeconfig that names no cluster. */
const sharedCluster = clusterAt(process.env.TEST_KUBECONFIG || '/dev/null');

export const { kubeconfig, kubectl, get, apply, createNamespace, deleteNamespace, defineKinds } = sharedCluster;
