import { isBuiltInGroup } from '../../engine/analysis/schema/api-versions.ts';
import type { RuleErrorHandler } from '../../engine/pipeline/run-rules.ts';
import type { Diagnosis } from '../../model/diagnosis/diagnosis.ts';
import type { EngineSettings, Evidence } from '../../model/diagnosis/evidence.ts';
import { EVERYWHERE, type Inventory } from '../../model/inventory/inventory.ts';
import { isRequiredKind, type ScanResult, type Unread } from '../../model/inventory/unread.ts';
import { builtInKind, groupKindOf, plainKind, refOf, type KindInfo } from '../../model/kube/kinds.ts';
import type { ObjectRef } from '../../model/kube/objects.ts';
import { createHasher } from '../../model/redact/object.ts';
import { compareText } from '../../model/text/order.ts';
import { ApiError, hasStatus, type ClusterApi } from '../../platform/kubernetes/api.ts';
import { collectionPath, kindsOfVersion } from '../../platform/kubernetes/discovery.ts';
import type { RawObject } from '../../platform/kubernetes/list.ts';
import type { Dump } from '../cluster/dump/dump.ts';
import { Lookups, withFetches } from '../cluster/lookups.ts';
import { ObjectSanitizer } from '../cluster/sanitizer.ts';
import { admit, Snapshot } from '../cluster/snapshot.ts';
import { predictBundle } from './bundle.ts';
import { entriesOf, type Manifest } from './entries.ts';

export type { Manifest };

export interface PredictOptions {
  /** For objects that name none. */
  namespace: string;
  settings?: EngineSettings;
  onRuleError?: RuleErrorHandler;
}

export type Prediction<Location> = ScanResult<Diagnosis & { location?: Location }>;

/** No cluster serves a version of any other form. */
const API_VERSION = /^(?:[a-z\d.-]+\/)?[a-z\d-]+$/;

/** Where some namespaces cannot be read, the pods that we do see still take room and repel others. */
function withSeenPods(evidence: Evidence, inventory: Inventory): Evidence {
  return { ...evidence, podsOn: (node) => evidence.podsOn(node) ?? inventory.podsOn(node) };
}

function distinct(unread: readonly Unread[]): Unread[] {
  const byList = new Map(unread.map((each) => [`${each.kind}/${each.namespace ?? ''}`, each]));
  return [...byList.values()].sort((one, other) => compareText(one.kind, other.kind));
}

export function predictOnDump<Location>(
  dump: Dump,
  manifests: readonly Manifest<Location>[],
  { namespace, settings, onRuleError }: PredictOptions,
): Prediction<Location> {
  const entries = entriesOf(
    manifests,
    namespace,
    (version) => (API_VERSION.test(version) ? undefined : null),
    dump.hash,
  );
  // A dump shows neither which custom kinds are served nor their schemas.
  const unread = entries.flatMap(({ given, defined }): Unread[] =>
    (defined ?? isBuiltInGroup(given.apiVersion ?? ''))
      ? []
      : [{ kind: 'CustomResourceDefinition', reason: 'not-in-dump', required: false }],
  );
  const onMiss = (kind: string, where: string): void => {
    if (builtInKind(kind))
      unread.push({ kind, ...(where !== EVERYWHERE && { namespace: where }), reason: 'not-in-dump', required: false });
  };
  const evidence = withSeenPods(dump.evidence({ settings, onMiss }), dump.inventory);
  const diagnoses = predictBundle(entries, evidence, (ref) => evidence.get(ref) ?? undefined, onRuleError);
  // A dump of other namespaces says nothing of what runs in this one.
  const created = new Set(entries.flatMap(({ given }) => (given.kind === 'Namespace' ? given.metadata.name : [])));
  const homes = [...new Set(entries.flatMap(({ given }) => given.metadata.namespace ?? []))];
  const { inventory } = dump;
  const uncovered = homes
    .filter((home) => !created.has(home) && !inventory.isWhole('Pod', home) && inventory.kindsIn(home).length === 0)
    .filter((name) => !inventory.isWhole('Namespace', undefined) || inventory.find({ kind: 'Namespace', name }))
    .map((home): Unread => ({ kind: 'Pod', namespace: home, reason: 'not-in-dump', required: true }));
  const cut = dump.unread().filter(({ reason }) => reason === 'dump-cut');
  return { diagnoses, notChecked: distinct([...unread, ...uncovered, ...cut]) };
}

/** Reads only what the manifests need, and writes nothing. */
export async function predictOnCluster<Location>(
  api: ClusterApi,
  manifests: readonly Manifest<Location>[],
  { namespace, settings, onRuleError }: PredictOptions,
): Promise<Prediction<Location>> {
  const sanitizer = new ObjectSanitizer(createHasher());
  const snapshot = new Snapshot(api, sanitizer, () => undefined);
  const noting = (kind: string) => (error: unknown) => {
    if (!(error instanceof ApiError) || hasStatus(error, 401)) throw error;
    if (!hasStatus(error, 404)) snapshot.refusals.push({ kind, error });
    return undefined;
  };
  const versions = [...new Set(manifests.map(({ object }) => String(object.apiVersion)))];
  const served = new Map(
    await Promise.all(
      versions.map(async (each) => [each, await kindsOfVersion(api, each).catch(noting(each))] as const),
    ),
  );
  const infoOf = (apiVersion: string, kind: string): KindInfo | null | undefined =>
    served.get(apiVersion) && (served.get(apiVersion)?.find((each) => each.kind === plainKind(kind)) ?? null);
  const entries = entriesOf(manifests, namespace, infoOf, sanitizer.hash);

  // A list of ClusterRoles or definitions is large, and a team may read its own Namespace without the right to list them.
  const fetch = (info: KindInfo, { name }: Pick<ObjectRef, 'name'>): Promise<void> =>
    api
      .json<RawObject>({ path: `${collectionPath(info)}/${encodeURIComponent(name)}` })
      .then((raw) => admit(snapshot.inventory, sanitizer, raw), noting(groupKindOf(info)));
  const reads = new Map<string, () => Promise<void>>();
  for (const { given } of entries) {
    const [info, { name, namespace: home }] = [infoOf(given.apiVersion ?? '', given.kind), refOf(given)];
    const namespaces = builtInKind('Namespace');
    if (home && namespaces) reads.set(`Namespace/${home}`, () => fetch(namespaces, { name: home }));
    // A definition's schema can be a megabyte, and nothing is foreseen from the one that it replaces.
    if (!info || info.kind === 'CustomResourceDefinition') continue;
    reads.set(`${groupKindOf(info)}/${home ?? name}`, () => (home ? snapshot.load(info, home) : fetch(info, { name })));
  }
  await Promise.all([...reads.values()].map((read) => read()));

  const lookups = new Lookups(api, sanitizer.hash, snapshot.logBudget, versions.length + 1);
  const diagnoses = await withFetches((pending) => {
    const evidence = withSeenPods(
      lookups.evidence(snapshot, pending, { settings, logs: () => undefined }),
      snapshot.inventory,
    );
    return predictBundle(entries, evidence, (ref) => snapshot.inventory.find(ref), onRuleError);
  });
  const notChecked = snapshot.refusals.map(({ kind, namespace: where, error }): Unread => {
    const forbidden = hasStatus(error, 403);
    // Without these, nothing tells an update from a new object. The rest only leave their own checks undone.
    const required = !forbidden || (where !== undefined && isRequiredKind(kind, false));
    return { kind, namespace: where, reason: forbidden ? 'forbidden' : 'failed', required };
  });
  return { diagnoses, notChecked: distinct(notChecked) };
}
