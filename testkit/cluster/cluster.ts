import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { connectCluster } from '../../src/platform/kubernetes/api.ts';
import { eventually } from '../eventually.ts';
import { output } from '../sandbox/run.ts';
import { scratchRoot } from '../sandbox/scratch.ts';

export type PaperNode = {
  name: string;
  os?: string;
  cpu?: string;
  memory?: string;
  /** More allocatable resources, such as `pods` or `nvidia.com/gpu`. */
  resources?: Record<string, string>;
  labels?: Record<string, string>;
  taints?: { key: string; value?: string; effect: string }[];
};

type CustomKind = { apiVersion: string; kind: string; plural?: string; namespaced?: boolean };

export type Cluster = ReturnType<typeof clusterAt>;

/** kubectl, bound to one kubeconfig file. The methods can be taken off the object. */
export function clusterAt(kubeconfig: string) {
  /** Returns standard output, and throws kubectl's complaint. */
  const kubectl = (args: string[], input?: string) =>
    output('kubectl', ['--kubeconfig', kubeconfig, '--cache-dir', join(scratchRoot(), 'kubectl'), ...args], { input });

  /** `get('pods', '-n', 'shop')`, parsed. */
  const get = async (...args: string[]) => JSON.parse(await kubectl(['get', ...args, '-o', 'json']));

  /** Takes YAML, an object or a list of objects. */
  const apply = (manifests: string | object | object[], namespace?: string) =>
    kubectl(
      ['apply', ...(namespace ? ['-n', namespace] : []), '-f', '-'],
      typeof manifests === 'string'
        ? manifests
        : JSON.stringify({ apiVersion: 'v1', kind: 'List', items: [manifests].flat() }),
    );

  /** A namespace named `prefix` plus a random ending, ready for pods. */
  async function createNamespace(prefix: string, labels: Record<string, string> = {}) {
    const name = `${prefix}-${randomBytes(3).toString('hex')}`;
    await kubectl(
      ['create', '--validate=false', '-f', '-'],
      JSON.stringify({ apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels } }),
    );
    await kubectl(['wait', '--for=create', 'serviceaccount/default', '-n', name, '--timeout=60s']);
    return name;
  }

  /** Returns without waiting for the contents to go. */
  async function deleteNamespace(...names: string[]) {
    if (names.length > 0) await kubectl(['delete', 'namespace', ...names, '--wait=false', '--ignore-not-found']);
  }

  /** Ready nodes with no kubelet: the scheduler uses them, and nothing runs. */
  async function addPaperNodes(...nodes: PaperNode[]) {
    const items = nodes.map(paperNodeObject);
    await kubectl(['create', '--validate=false', '-f', '-'], JSON.stringify({ apiVersion: 'v1', kind: 'List', items }));
    // Admission gives each new node a not-ready taint, which the node controller takes seconds to lift.
    const [api, contentType] = [connectCluster({ kubeconfig }), 'application/merge-patch+json'] as const;
    for (const { name, taints = [] } of nodes) {
      await api.text({ method: 'PATCH', path: `/api/v1/nodes/${name}`, contentType, body: { spec: { taints } } });
    }
  }

  /** Custom kinds that take any fields. Resolves when they are served. */
  async function defineKinds(...kinds: CustomKind[]) {
    const definitions = kinds.map(definitionOf);
    await apply(definitions);
    // kubectl gives up at once on a definition that has no conditions yet.
    const names = definitions.map(({ metadata }) => metadata.name);
    await eventually(() => kubectl(['wait', '--for=condition=Established', 'crd', ...names]));
  }

  return { kubeconfig, kubectl, get, apply, createNamespace, deleteNamespace, addPaperNodes, defineKinds };
}

function definitionOf({ apiVersion, kind, plural = `${kind.toLowerCase()}s`, namespaced = true }: CustomKind) {
  const [group, version] = apiVersion.split('/');
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  const versions = [{ name: version, served: true, storage: true, schema }];
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}` },
    spec: { group, names: { kind, plural }, scope: namespaced ? 'Namespaced' : 'Cluster', versions },
  };
}

function paperNodeObject({ name, os = 'linux', cpu = '2', memory = '4Gi', resources, labels, taints }: PaperNode) {
  const size = { cpu, memory, pods: '110', ...resources };
  return {
    apiVersion: 'v1',
    kind: 'Node',
    metadata: { name, labels: { 'kubernetes.io/hostname': name, 'kubernetes.io/os': os, ...labels } },
    spec: { taints },
    status: {
      capacity: size,
      allocatable: size,
      nodeInfo: { operatingSystem: os },
      conditions: [{ type: 'Ready', status: 'True', lastHeartbeatTime: new Date().toISOString() }],
    },
  };
}
