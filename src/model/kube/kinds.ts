import type { KubeObject, ObjectRef } from './objects.ts';

export interface KindInfo {
  kind: string;
  apiVersion: string;
  plural: string;
  /** A custom resource's may differ from its kind. */
  singular?: string;
  namespaced: boolean;
  shortNames: readonly string[];
}

type Row = [kind: string, apiVersion: string, plural: string, ...shortNames: string[]];

const NAMESPACED: Row[] = [
  ['Pod', 'v1', 'pods', 'po'],
  ['Event', 'v1', 'events', 'ev'],
  ['Service', 'v1', 'services', 'svc'],
  ['Secret', 'v1', 'secrets'],
  ['ConfigMap', 'v1', 'configmaps', 'cm'],
  ['ServiceAccount', 'v1', 'serviceaccounts', 'sa'],
  ['PersistentVolumeClaim', 'v1', 'persistentvolumeclaims', 'pvc'],
  ['ResourceQuota', 'v1', 'resourcequotas', 'quota'],
  ['LimitRange', 'v1', 'limitranges', 'limits'],
  ['Deployment', 'apps/v1', 'deployments', 'deploy'],
  ['ReplicaSet', 'apps/v1', 'replicasets', 'rs'],
  ['StatefulSet', 'apps/v1', 'statefulsets', 'sts'],
  ['DaemonSet', 'apps/v1', 'daemonsets', 'ds'],
  ['ControllerRevision', 'apps/v1', 'controllerrevisions'],
  ['Job', 'batch/v1', 'jobs'],
  ['CronJob', 'batch/v1', 'cronjobs', 'cj'],
  ['EndpointSlice', 'discovery.k8s.io/v1', 'endpointslices'],
  ['Ingress', 'networking.k8s.io/v1', 'ingresses', 'ing'],
  ['NetworkPolicy', 'networking.k8s.io/v1', 'networkpolicies', 'netpol'],
  ['PodDisruptionBudget', 'policy/v1', 'poddisruptionbudgets', 'pdb'],
  ['HorizontalPodAutoscaler', 'autoscaling/v2', 'horizontalpodautoscalers', 'hpa'],
  ['Role', 'rbac.authorization.k8s.io/v1', 'roles'],
  ['RoleBinding', 'rbac.authorization.k8s.io/v1', 'rolebindings'],
  ['Lease', 'coordination.k8s.io/v1', 'leases'],
];

const CLUSTER_SCOPED: Row[] = [
  ['Node', 'v1', 'nodes', 'no'],
  ['Namespace', 'v1', 'namespaces', 'ns'],
  ['PersistentVolume', 'v1', 'persistentvolumes', 'pv'],
  ['StorageClass', 'storage.k8s.io/v1', 'storageclasses', 'sc'],
  ['CSINode', 'storage.k8s.io/v1', 'csinodes'],
  ['CSIDriver', 'storage.k8s.io/v1', 'csidrivers'],
  ['VolumeAttachment', 'storage.k8s.io/v1', 'volumeattachments'],
  ['IngressClass', 'networking.k8s.io/v1', 'ingressclasses'],
  ['PriorityClass', 'scheduling.k8s.io/v1', 'priorityclasses', 'pc'],
  ['RuntimeClass', 'node.k8s.io/v1', 'runtimeclasses'],
  ['ValidatingWebhookConfiguration', 'admissionregistration.k8s.io/v1', 'validatingwebhookconfigurations'],
  ['MutatingWebhookConfiguration', 'admissionregistration.k8s.io/v1', 'mutatingwebhookconfigurations'],
  ['APIService', 'apiregistration.k8s.io/v1', 'apiservices'],
  ['ClusterRole', 'rbac.authorization.k8s.io/v1', 'clusterroles'],
  ['ClusterRoleBinding', 'rbac.authorization.k8s.io/v1', 'clusterrolebindings'],
  ['CustomResourceDefinition', 'apiextensions.k8s.io/v1', 'customresourcedefinitions', 'crd', 'crds'],
];

function describe(rows: Row[], namespaced: boolean): KindInfo[] {
  return rows.map(([kind, apiVersion, plural, ...shortNames]) => ({
    kind,
    apiVersion,
    plural,
    namespaced,
    shortNames,
  }));
}

/** The kinds that need no discovery request. */
export const BUILT_IN_KINDS: readonly KindInfo[] = [...describe(NAMESPACED, true), ...describe(CLUSTER_SCOPED, false)];

const BY_KIND = new Map(BUILT_IN_KINDS.map((info) => [info.kind, info]));

export function builtInKind(kind: string): KindInfo | undefined {
  return BY_KIND.get(kind);
}

export function groupOf(apiVersion: string | undefined): string {
  return apiVersion?.includes('/') ? apiVersion.slice(0, apiVersion.indexOf('/')) : '';
}

/** Custom kinds that the rules know by name, and whose names other projects use too. */
const KNOWN_GROUPS = new Map([
  ['Application', 'argoproj.io'],
  ['Rollout', 'argoproj.io'],
  ['Gateway', 'gateway.networking.k8s.io'],
  ['HTTPRoute', 'gateway.networking.k8s.io'],
  ['Certificate', 'cert-manager.io'],
  ['HelmRelease', 'helm.toolkit.fluxcd.io'],
  ['NodePool', 'karpenter.sh'],
]);

export type Typed = Pick<ObjectRef, 'kind' | 'apiVersion'>;

/** The kind as a manifest spells it. */
export function plainKind(kind: string): string {
  return kind.includes('.') ? kind.slice(0, kind.indexOf('.')) : kind;
}

/**
 * The kind as our objects and references spell it. A custom kind that shares its name with a well-known one carries its
 * group, as in kubectl (`StatefulSet.apps.kruise.io`), so that comparisons and keys never confuse the two.
 */
export function kindOf({ kind, apiVersion }: Typed): string {
  const group = groupOf(apiVersion);
  // A custom group has a dot. Anything else is an old or mistyped version of the usual kind.
  if (!group.includes('.')) return kind;
  const isUsual = BY_KIND.has(kind) ? group.endsWith('.k8s.io') : (KNOWN_GROUPS.get(kind) ?? group) === group;
  return isUsual ? kind : `${kind}.${group}`;
}

/** Names one collection: `Pod`, or for any custom kind whose group is known, `Cluster.postgresql.cnpg.io`. */
export function groupKindOf(typed: Typed): string {
  const [kind, group] = [kindOf(typed), groupOf(typed.apiVersion)];
  return BY_KIND.has(kind) || group === '' ? kind : `${plainKind(kind)}.${group}`;
}

/** The object with its kind spelled by `kindOf`. */
export function qualified(object: KubeObject): KubeObject {
  const kind = kindOf(object);
  if (kind === object.kind) return object;
  return { ...object, kind, ...(object.declared && { declared: { ...object.declared, kind } }) };
}

/** A copy for other programs, in which `kind` is as in a manifest and `apiVersion` tells the group. */
export function withPlainKinds<Value>(value: Value): Value {
  return JSON.parse(JSON.stringify(value), function (this: Partial<Typed>, key, each: unknown) {
    return key === 'kind' && typeof each === 'string' && this.apiVersion ? plainKind(each) : each;
  }) as Value;
}

/** Finds a kind by any of kubectl's spellings: `deploy`, `Deployment`, `deployments.apps`. */
export function findKind(spelling: string, among: readonly KindInfo[] = BUILT_IN_KINDS): KindInfo | undefined {
  const [name = '', ...rest] = spelling.toLowerCase().split('.');
  const qualifier = rest.join('.');
  return among.find(({ kind, plural, singular, shortNames, apiVersion }) => {
    if (name === '' || ![kind.toLowerCase(), plural, singular, ...shortNames].includes(name)) return false;
    const [group, version] = [groupOf(apiVersion), apiVersion.split('/').at(-1) ?? ''];
    return ['', group, version, `${version}.${group}`].includes(qualifier);
  });
}

export function refOf(object: KubeObject): ObjectRef {
  const [kind, { apiVersion }, { name, namespace }] = [kindOf(object), object, object.metadata];
  const ref = namespace ? { kind, namespace, name } : { kind, name };
  return apiVersion && !BY_KIND.has(kind) ? { ...ref, apiVersion } : ref;
}

/** A string that identifies an object within one cluster. It is stored, as part of an incident's key. */
export function refKey(ref: ObjectRef): string {
  return `${kindOf(ref)}/${ref.namespace ?? ''}/${ref.name}`;
}

/** A reference that gives no group matches any. */
export function sameRef(one: ObjectRef | undefined, other: ObjectRef | undefined): boolean {
  if (one === undefined || other === undefined || refKey(one) !== refKey(other)) return false;
  return !groupOf(one.apiVersion) || !groupOf(other.apiVersion) || groupKindOf(one) === groupKindOf(other);
}

/** `Deployment shop/orders`, for sentences. */
export function describeRef({ kind, namespace, name }: ObjectRef): string {
  return `${kind} ${namespace ? `${namespace}/` : ''}${name}`;
}
