import { hasStatus, type ClusterApi } from '../../../platform/kubernetes/api.ts';
import { collectionPath, kindInfo, objectPath } from '../../../platform/kubernetes/discovery.ts';
import type { KubeObject, LabelSelector, ObjectOf, ObjectRef } from '../../../model/kube/objects.ts';
import type { FieldPath } from '../../../model/kube/objects.ts';
import { isRecord, valueAt } from '../../../model/kube/paths.ts';
import { matchesSelector, formatLabels } from '../../../model/kube/selectors.ts';
import type { Hasher } from '../../../model/redact/object.ts';
import { compareText } from '../../../model/text/order.ts';

/** Someone is waiting on each of these requests. */
export const PROMPTLY = { urgent: true, timeoutMs: 15_000 } as const;

/** How often a write is tried while others, mostly controllers that update the status, change the object. */
export const MOST_CONFLICTS = 8;

export interface Cluster {
  api: ClusterApi;
  hash: Hasher;
  /** The ReplicaSet or ControllerRevision of a workload's present template, by a watched copy that may lag. */
  watchedRevision?: (workload: KubeObject) => ObjectRef | undefined;
}

/** The object as it is, not redacted: it must go no further than the executor. Undefined when it does not exist. */
export async function readLive(api: ClusterApi, ref: ObjectRef): Promise<KubeObject | undefined> {
  try {
    return await api.json<KubeObject>({ path: await objectPath(api, ref), ...PROMPTLY });
  } catch (error) {
    if (hasStatus(error, 404)) return undefined;
    throw error;
  }
}

export async function listLive<Kind extends string>(
  api: ClusterApi,
  kind: Kind,
  namespace: string | undefined,
  selector: LabelSelector | undefined,
): Promise<ObjectOf<Kind>[]> {
  const info = await kindInfo(api, { kind });
  if (!info || !selector) return [];
  const { items } = await api.json<{ items: KubeObject[] }>({
    path: collectionPath(info, namespace),
    query: { labelSelector: formatLabels(selector.matchLabels) || undefined },
    ...PROMPTLY,
  });
  const matching = items.filter((item) => matchesSelector(item.metadata.labels, selector));
  return matching.map((item) => ({ ...item, kind }) as unknown as ObjectOf<Kind>);
}

/** A workload's pods, ReplicaSets or ControllerRevisions. */
export async function listOwned<Kind extends string>(
  api: ClusterApi,
  kind: Kind,
  workload: KubeObject,
): Promise<ObjectOf<Kind>[]> {
  const { namespace, uid, name } = workload.metadata;
  const selector = valueAt(workload, ['spec', 'selector']) as LabelSelector | undefined;
  const throughReplicaSet = kind === 'Pod' && workload.kind === 'Deployment';
  return (await listLive(api, kind, namespace, selector)).filter(({ metadata }) =>
    metadata.ownerReferences?.some((owner) =>
      throughReplicaSet ? owner.name === `${name}-${metadata.labels?.['pod-template-hash'] ?? ''}` : owner.uid === uid,
    ),
  );
}

/** An object without its metadata and status, which change all the time. */
export function bodyOf(object: KubeObject): Record<string, unknown> {
  const { metadata: _metadata, status: _status, apiVersion: _apiVersion, kind: _kind, ...body } = object;
  return body;
}

/** A keyed hash, the same for values that differ only in the order of their keys. */
export function fingerprint(hash: Hasher, value: unknown): string {
  return hash(
    JSON.stringify([value], (_key, item: unknown) =>
      isRecord(item)
        ? Object.fromEntries(Object.entries(item).sort(([one], [other]) => compareText(one, other)))
        : item,
    ),
  );
}

export function fingerprintOfPart(hash: Hasher, object: KubeObject, part: FieldPath): string {
  return fingerprint(hash, valueAt(bodyOf(object), part));
}
