import type * as k8s from '@kubernetes/client-node';

/** A client-node model as it travels in JSON: times are strings, and no key is renamed. */
export type Wire<T> = T extends Date
  ? string
  : T extends (infer Item)[]
    ? Wire<Item>[]
    : T extends object
      ? { [Key in keyof T as Key extends `_${infer Name}` ? Name : Key]: Wire<T[Key]> }
      : T;

export type Json = string | number | boolean | null | Json[] | { [key: string]: Json };

/** A place inside an object: `['spec', 'containers', 0, 'image']`. */
export type FieldPath = readonly (string | number)[];

export interface ObjectRef {
  kind: string;
  name: string;
  namespace?: string;
  /** Needed only for kinds that `kinds.ts` does not list. */
  apiVersion?: string;
}

/** Our name in `managedFields`. */
export const OWN_FIELD_MANAGER = 'k8s-diagnose';

/** One entry of `managedFields`, reduced to the paths that it owns outside `status`. */
export interface FieldOwner {
  /** Self-declared by the client that wrote, so never proof of who it was. */
  manager: string;
  operation?: string;
  subresource?: string;
  time?: string;
  /** Dotted paths such as `spec.replicas` and `spec.template.spec.containers[name=app].image`. */
  paths: string[];
}

export type Metadata = Omit<Wire<k8s.V1ObjectMeta>, 'managedFields'> & { name: string; fieldOwners?: FieldOwner[] };

/** Any object after redaction (`redact/object.ts`). */
export interface KubeObject {
  apiVersion?: string;
  kind: string;
  metadata: Metadata;
  spec?: unknown;
  status?: unknown;
  /** The last-applied manifest, parsed and redacted like the object itself. */
  declared?: KubeObject;
}

type Known<Kind extends string, Model> = Omit<Wire<Model>, 'kind' | 'metadata'> &
  Pick<KubeObject, 'metadata' | 'declared'> & { kind: Kind };

/** One revision of a Helm release, decoded from its Secret. Values are reduced to their paths. */
export interface HelmRelease {
  name: string;
  revision: number;
  status: string;
  description?: string;
  deployedAt?: string;
  chart: { name: string; version?: string; valuePaths: string[][] };
  /** The paths of the values that the installer supplied. */
  suppliedPaths: string[][];
  /** Rendered objects; `template` is such as `shop/charts/db/templates/statefulset.yaml`. */
  manifests: { template: string; object: KubeObject }[];
}

/** What a certificate in a Secret tells every client that connects. */
export interface PublicCertificate {
  /** The Secret's key that holds it. */
  key: string;
  notBefore: string;
  notAfter: string;
  /** Its DNS names and IP addresses. */
  names: string[];
}

export type Pod = Known<'Pod', k8s.V1Pod>;
export type Node = Known<'Node', k8s.V1Node>;
export type Deployment = Known<'Deployment', k8s.V1Deployment>;
export type NodeWithPods = { node: Node; pods: readonly Pod[] };
export type ReplicaSet = Known<'ReplicaSet', k8s.V1ReplicaSet>;
export type StatefulSet = Known<'StatefulSet', k8s.V1StatefulSet>;
export type DaemonSet = Known<'DaemonSet', k8s.V1DaemonSet>;
export type Job = Known<'Job', k8s.V1Job>;
export type CronJob = Known<'CronJob', k8s.V1CronJob>;
export type Service = Known<'Service', k8s.V1Service>;
export type Claim = Known<'PersistentVolumeClaim', k8s.V1PersistentVolumeClaim>;
export type Volume = Known<'PersistentVolume', k8s.V1PersistentVolume>;
export type NetworkPolicy = Known<'NetworkPolicy', k8s.V1NetworkPolicy>;
export type Secret = Known<'Secret', { type?: string; keys: string[]; immutable?: boolean }> & {
  helmRelease?: HelmRelease;
  certificates?: PublicCertificate[];
  /** When its data was written, if a watch has seen later writes that left the data alone. */
  dataWrittenAt?: number;
};
/** `data` holds keyed hashes in place of values, for `binaryData` too. */
export type ConfigMap = Known<'ConfigMap', { data?: Record<string, string> }>;

export type PodSpec = Wire<k8s.V1PodSpec>;
export type PodTemplate = Wire<k8s.V1PodTemplateSpec>;
export type Container = Wire<k8s.V1Container>;
export type ContainerStatus = Wire<k8s.V1ContainerStatus>;
export type LabelSelector = Wire<k8s.V1LabelSelector>;
export type Toleration = Wire<k8s.V1Toleration>;
export type Taint = Wire<k8s.V1Taint>;

export interface ObjectsByKind {
  Pod: Pod;
  Node: Node;
  Deployment: Deployment;
  ReplicaSet: ReplicaSet;
  StatefulSet: StatefulSet;
  DaemonSet: DaemonSet;
  Job: Job;
  CronJob: CronJob;
  Service: Service;
  PersistentVolumeClaim: Claim;
  PersistentVolume: Volume;
  Secret: Secret;
  ConfigMap: ConfigMap;
  ControllerRevision: Known<'ControllerRevision', Omit<k8s.V1ControllerRevision, 'data'>> & {
    data?: { spec?: { template?: PodTemplate } };
  };
  Namespace: Known<'Namespace', k8s.V1Namespace>;
  ServiceAccount: Known<'ServiceAccount', k8s.V1ServiceAccount>;
  ResourceQuota: Known<'ResourceQuota', k8s.V1ResourceQuota>;
  LimitRange: Known<'LimitRange', k8s.V1LimitRange>;
  EndpointSlice: Known<'EndpointSlice', k8s.V1EndpointSlice>;
  Ingress: Known<'Ingress', k8s.V1Ingress>;
  NetworkPolicy: NetworkPolicy;
  IngressClass: Known<'IngressClass', k8s.V1IngressClass>;
  StorageClass: Known<'StorageClass', k8s.V1StorageClass>;
  CSINode: Known<'CSINode', k8s.V1CSINode>;
  CSIDriver: Known<'CSIDriver', k8s.V1CSIDriver>;
  VolumeAttachment: Known<'VolumeAttachment', k8s.V1VolumeAttachment>;
  PriorityClass: Known<'PriorityClass', k8s.V1PriorityClass>;
  RuntimeClass: Known<'RuntimeClass', k8s.V1RuntimeClass>;
  PodDisruptionBudget: Known<'PodDisruptionBudget', k8s.V1PodDisruptionBudget>;
  HorizontalPodAutoscaler: Known<'HorizontalPodAutoscaler', k8s.V2HorizontalPodAutoscaler>;
  ValidatingWebhookConfiguration: Known<'ValidatingWebhookConfiguration', k8s.V1ValidatingWebhookConfiguration>;
  MutatingWebhookConfiguration: Known<'MutatingWebhookConfiguration', k8s.V1MutatingWebhookConfiguration>;
}

export type ObjectOf<Kind extends string> = Kind extends keyof ObjectsByKind ? ObjectsByKind[Kind] : KubeObject;

export function isKind<Kind extends keyof ObjectsByKind>(
  object: KubeObject | undefined,
  kind: Kind,
): object is ObjectsByKind[Kind] {
  return object?.kind === kind;
}

export interface Condition {
  type: string;
  status: string;
  reason?: string;
  message?: string;
  lastTransitionTime?: string;
  lastUpdateTime?: string;
  observedGeneration?: number;
}

export function conditionsOf(object: KubeObject): Condition[] {
  const conditions = (object.status as { conditions?: unknown } | undefined)?.conditions;
  return Array.isArray(conditions) ? (conditions as Condition[]) : [];
}

export function conditionOf(object: KubeObject, type: string): Condition | undefined {
  return conditionsOf(object).find((condition) => condition.type === type);
}

/** Milliseconds since the epoch, for a Kubernetes time. */
export function timeOf(time: string | null | undefined): number | undefined {
  const parsed = time ? Date.parse(time) : NaN;
  return Number.isNaN(parsed) ? undefined : parsed;
}

export function objectNames(objects: readonly KubeObject[] = []): string[] {
  return objects.map(({ metadata }) => metadata.name);
}
