import { controllerOf } from '../../../model/diagnosis/evidence.ts';
import { isKind, timeOf, type Json, type KubeObject, type Node } from '../../../model/kube/objects.ts';
import { compareText } from '../../../model/text/order.ts';

const SPEC = ['spec'];

/** A Secret's values are not kept, not even as hashes. This field of its state moves when their owner writes. */
export const WRITTEN_AT = 'writtenAt';

/** The top-level fields that people set, by kind. Paths in a state are paths in its object. */
const FIELDS: Readonly<Record<string, readonly string[]>> = {
  Deployment: SPEC,
  StatefulSet: SPEC,
  DaemonSet: SPEC,
  Job: SPEC,
  CronJob: SPEC,
  Service: SPEC,
  Ingress: SPEC,
  IngressClass: SPEC,
  NetworkPolicy: SPEC,
  Gateway: SPEC,
  HTTPRoute: SPEC,
  PersistentVolumeClaim: SPEC,
  ResourceQuota: SPEC,
  LimitRange: SPEC,
  PodDisruptionBudget: SPEC,
  HorizontalPodAutoscaler: SPEC,
  ConfigMap: ['data'],
  Secret: ['type', 'keys', WRITTEN_AT],
  ServiceAccount: ['imagePullSecrets'],
  Role: ['rules'],
  ClusterRole: ['rules'],
  RoleBinding: ['roleRef', 'subjects'],
  ClusterRoleBinding: ['roleRef', 'subjects'],
  StorageClass: ['provisioner', 'volumeBindingMode'],
  PriorityClass: ['value'],
  RuntimeClass: ['handler'],
  ValidatingWebhookConfiguration: ['webhooks'],
  MutatingWebhookConfiguration: ['webhooks'],
};

export function hasHistory(kind: string): boolean {
  return kind === 'Node' || kind === 'Namespace' || Object.hasOwn(FIELDS, kind);
}

/** Records that tools rewrite all day, and that no workload depends on. */
function isBookkeeping(object: KubeObject): boolean {
  if (object.kind === 'Job') return controllerOf(object) !== undefined;
  if (isKind(object, 'Secret')) return object.type === 'helm.sh/release.v1';
  return object.kind === 'ConfigMap' && /^cluster-autoscaler-status$|-(?:leader|lock)$/.test(object.metadata.name);
}

/** An owner has one time for all its fields, so a label moves it too. */
function lastWriteByOwner({ metadata: { fieldOwners = [] } }: KubeObject): number {
  const ofData = fieldOwners.filter(({ paths }) => paths.some((path) => /^(?:data|binaryData)\b/.test(path)));
  return Math.max(0, ...ofData.map(({ time }) => timeOf(time) ?? 0));
}

/** When a Secret's or ConfigMap's data was last written. */
export function lastWrite(object: KubeObject): number {
  return (isKind(object, 'Secret') ? object.dataWrittenAt : undefined) ?? lastWriteByOwner(object);
}

function nodeState({ metadata, spec }: Node): unknown {
  // Kubernetes sets these taints itself, as a result of the node's conditions.
  const taints = spec?.taints?.filter(({ key }) => !key.startsWith('node.kubernetes.io/')) ?? [];
  return {
    metadata: { labels: metadata.labels ?? {} },
    spec: {
      taints: taints.map(({ key, value, effect }) => ({ key, value, effect })),
      unschedulable: spec?.unschedulable,
    },
  };
}

function select(object: KubeObject): unknown {
  if (!hasHistory(object.kind) || isBookkeeping(object)) return undefined;
  if (isKind(object, 'Node')) return nodeState(object);
  if (object.kind === 'Namespace') return { metadata: { labels: object.metadata.labels ?? {} } };
  return Object.fromEntries(
    Object.entries(object.kind === 'Secret' ? { ...object, [WRITTEN_AT]: lastWriteByOwner(object) } : object)
      .filter(([field]) => FIELDS[object.kind]?.includes(field))
      .sort(([a], [b]) => compareText(a, b)),
  );
}

/** `trackedState` as text. */
export function trackedJson(object: KubeObject): string | undefined {
  const state = select(object);
  if (state === undefined) return undefined;
  const json = JSON.stringify(state);
  // A CA bundle is large, and is rotated by machines. A replacer is slow, so it is used only where it has work.
  if (!json.includes('"caBundle":')) return json;
  return JSON.stringify(state, (key, value: unknown) => (key === 'caBundle' ? undefined : value));
}

/** What a revision records of an object. Undefined for objects without history. */
export function trackedState(object: KubeObject): Json | undefined {
  const json = trackedJson(object);
  return json === undefined ? undefined : (JSON.parse(json) as Json);
}
