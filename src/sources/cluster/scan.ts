import {
  conclusive,
  isRequiredKind,
  unreadAbout,
  whyIncomplete,
  type ScanResult,
  type Unread,
} from '../../model/inventory/unread.ts';
import { backendsIn } from '../../engine/analysis/dependencies/backends.ts';
import { withCallees } from '../../engine/analysis/dependencies/callees.ts';
import { diagnosesAbout, isAbout } from '../../engine/pipeline/about.ts';
import type { RuleErrorHandler } from '../../engine/pipeline/run-rules.ts';
import { evidenceFrom } from '../../model/inventory/from-inventory.ts';
import { EVERYWHERE, type Inventory } from '../../model/inventory/inventory.ts';
import type { Diagnosis } from '../../model/diagnosis/diagnosis.ts';
import { UserError } from '../../model/errors.ts';
import type { EngineSettings, Evidence } from '../../model/diagnosis/evidence.ts';
import { kindsOfRules } from '../../model/diagnosis/user-rule.ts';
import { describeRef, groupKindOf, refKey } from '../../model/kube/kinds.ts';
import { nearMatches } from '../../model/text/near-match.ts';
import type { ObjectRef } from '../../model/kube/objects.ts';
import { createHasher } from '../../model/redact/object.ts';
import { compareText } from '../../model/text/order.ts';
import { hasStatus, type ClusterApi } from '../../platform/kubernetes/api.ts';
import { kindInfo, objectPath, servedKinds } from '../../platform/kubernetes/discovery.ts';
import { ObjectSanitizer } from './sanitizer.ts';
import { diagnoseWithFetches, Lookups } from './lookups.ts';
import { Snapshot } from './snapshot.ts';
import { customKinds, WATCHED_KINDS } from './watched-kinds.ts';

export interface ScanOptions {
  /** Default: the target's, or else every namespace. */
  namespace?: string;
  target?: ObjectRef;
  settings?: EngineSettings;
  onRuleError?: RuleErrorHandler;
  /** Called with the number of objects read so far. */
  onProgress?: (objects: number) => void;
  /** Called with the evidence of each round. The last is what the answer rests on. */
  onEvidence?: (evidence: Evidence) => void;
}

/** A mistyped name must not pass for a healthy object. */
export function requireObject(inventory: Inventory, target: ObjectRef, unread: readonly Unread[]): void {
  if (inventory.find(target)) return;
  const why = whyIncomplete(unread.filter(({ kind }) => kind === groupKindOf(target)));
  if (why) throw new UserError(`Cannot tell whether ${describeRef(target)} exists: ${why}`);
  const names = inventory.all(target.kind, target.namespace ?? '').map((object) => object.metadata.name);
  const [meant] = nearMatches(target.name, names);
  throw new UserError(`${describeRef(target)} was not found.${meant ? ` Did you mean ${meant}?` : ''}`);
}

async function requireNamespace(api: ClusterApi, name: string): Promise<void> {
  await api.text({ path: await objectPath(api, { kind: 'Namespace', name }) }).catch((error: unknown) => {
    if (hasStatus(error, 404)) throw new UserError(`there is no namespace "${name}". \`kubectl get ns\` lists them.`);
    if (!hasStatus(error, 403)) throw error;
  });
}

/** Diagnoses what is wrong now, with no settling time and no database. */
export async function scanWithCoverage(api: ClusterApi, options: ScanOptions = {}): Promise<ScanResult> {
  const { target, settings, onRuleError, onProgress } = options;
  const scope = (target ? target.namespace : options.namespace) ?? EVERYWHERE;
  const sanitizer = new ObjectSanitizer(createHasher());
  let read = 0;
  const snapshot = new Snapshot(api, sanitizer, (objects) => onProgress?.((read += objects)));

  const [served] = await Promise.all([
    servedKinds(api),
    scope === EVERYWHERE ? undefined : requireNamespace(api, scope),
  ]);
  const targetKind = target && (await kindInfo(api, target));
  const ruleKinds = kindsOfRules(settings);
  const kinds = [...WATCHED_KINDS, ...customKinds(served, ruleKinds)].filter(
    (info) =>
      (info.namespaced || scope === EVERYWHERE) && (!targetKind || groupKindOf(info) !== groupKindOf(targetKind)),
  );
  // Reading may be slow, and a container that was running when it was listed has not been running all that while.
  const now = Date.now();
  await Promise.all([...kinds, ...(targetKind ? [targetKind] : [])].map((info) => snapshot.load(info, scope)));
  const refusal = snapshot.refusals.find(({ kind }) => kind === (target ? groupKindOf(target) : 'Pod'))?.error;
  if (refusal && !hasStatus(refusal, 403)) throw refusal;
  if (refusal) throw new UserError(`${refusal.message}. Ask for read access, or choose another namespace with -n.`);
  if (target) requireObject(snapshot.inventory, target, []);
  // What rules ask for later, and do not get, is named in their own diagnoses.
  const notChecked = snapshot.refusals
    .map(({ kind, namespace, error }): Unread => {
      const forbidden = hasStatus(error, 403);
      const required = !forbidden || ruleKinds.includes(kind) || isRequiredKind(kind, scope === EVERYWHERE);
      return { kind, namespace, reason: forbidden ? 'forbidden' : 'failed', required };
    })
    .sort((one, other) => compareText(one.kind, other.kind));
  for (const kind of ruleKinds.filter((each) => !served.some((info) => groupKindOf(info) === each)))
    notChecked.push({ kind, reason: 'not-served', required: false });

  const lookups = new Lookups(api, sanitizer.hash, snapshot.logBudget);
  const present = evidenceFrom(snapshot.inventory, { origin: 'cluster', now });
  const isAsked = target ? isAbout(target, present) : () => true;
  const asked = target && backendsIn(scope, present)?.all.flatMap(({ owner }) => (isAsked(owner) ? owner : []));
  // The reason why the target fails may be in the log of a workload that it calls.
  let called = new Map<string, ObjectRef>();
  const isSampled = (workload: ObjectRef): boolean => isAsked(workload) || called.has(refKey(workload));
  const samples =
    scope === EVERYWHERE
      ? undefined
      : lookups.samples.pass({ reasonFor: (workload) => (isSampled(workload) ? { asked: true } : undefined) });
  const diagnoses = await diagnoseWithFetches((pending) => {
    const sampling = samples?.forRun(pending);
    const evidence = lookups.evidence(snapshot, pending, {
      scope,
      settings,
      now,
      sampling,
      onlyScope: scope !== EVERYWHERE,
    });
    if (asked) called = withCallees(asked, evidence);
    options.onEvidence?.(evidence);
    return evidence;
  }, onRuleError);
  const sampled = samples && { notSampled: samples.notSampled() };
  if (!target) return { diagnoses, notChecked, ...sampled };
  return {
    diagnoses: diagnosesAbout(diagnoses, target, present),
    notChecked: unreadAbout(notChecked, target),
    ...sampled,
  };
}

/** Rejects, and does not answer with nothing, when a failure could hide in what was not read. */
export async function scanCluster(api: ClusterApi, options: ScanOptions = {}): Promise<Diagnosis[]> {
  return conclusive(await scanWithCoverage(api, options));
}
