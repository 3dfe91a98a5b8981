import { isDeepStrictEqual } from 'node:util';
import { ApiError, hasStatus } from '../../platform/kubernetes/api.ts';
import { diffValues, invertEdits } from '../../engine/analysis/projection/edits.ts';
import {
  isPaused,
  keepsBrokenPods,
  keptTemplate,
  revisionNumber,
  rollsOut,
  updatesOnDelete,
} from '../../engine/analysis/projection/rollout.ts';
import { weakenedSettings } from '../../engine/fixes/security.ts';
import type { Identity } from '../../model/kube/access.ts';
import { controllerOf } from '../../model/diagnosis/evidence.ts';
import type { FixPlan } from '../../model/diagnosis/fix.ts';
import { describeRef, refKey, refOf } from '../../model/kube/kinds.ts';
import type { FieldPath, KubeObject } from '../../model/kube/objects.ts';
import { valueAt } from '../../model/kube/paths.ts';
import { listed } from '../../model/text/words.ts';
import { replicasOf, templateOf, templatePath } from '../../model/kube/workloads.ts';
import { redactValue } from '../../model/redact/value.ts';
import { changesBetween } from '../targets/cluster/changes.ts';
import { intentOf, type Intent } from '../targets/cluster/intent.ts';
import { bodyOf, fingerprint, fingerprintOfPart, listOwned, readLive } from '../targets/cluster/live.ts';
import { MOST_CONFLICTS, type Cluster } from '../targets/cluster/live.ts';
import { dataRiskOf, deletesClaims, newImagesOnData } from '../targets/cluster/data-risk.ts';
import { planHandover } from '../targets/cluster/ownership.ts';
import { commandFor } from './describe.ts';
import { canBeUndone, madeWrites, Refusal, type Preview, type Run, type Step, type PlannedWrite } from '../runs/run.ts';
import { lastRunOn, send, withoutSecretsOf } from '../targets/cluster/send.ts';

export interface PreviewOptions {
  dryRun: boolean;
  as?: Identity;
  /** The time that a restart is stamped with. */
  at: number;
}

/**
 * Fingerprints the target before and after the write, so a change to a rollback's source is noticed too. It includes
 * the last run's id, because an undo restores the old spec, and a delayed replica must not then apply the fix again.
 */
export function fingerprintOfIntent({ hash }: Cluster, step: Step, { live, wanted }: Intent): string {
  const written = step.action === 'restart' ? undefined : wanted && bodyOf(wanted);
  return fingerprint(hash, [live?.metadata.uid, lastRunOn(live), live && bodyOf(live), written]);
}

export function explainRejection({ hash }: Cluster, { live, wanted }: Intent, error: ApiError): string {
  const bodies = [live, wanted].map((object) => object && bodyOf(object));
  return withoutSecretsOf(bodies, redactValue(bodies, hash), error.message);
}

/**
 * The part of the object that a write changes. An undo compares only this, so an autoscaler's change of replicas does
 * not block undoing a template change.
 */
function partOf(intent: Intent): FieldPath {
  if (intent.verb !== 'patch') return intent.wanted?.kind === 'Job' ? templatePath('Job') : [];
  const paths = diffValues(bodyOf(intent.live), bodyOf(intent.wanted))
    .map(({ path }) => path)
    .filter((path) => path[1] !== 'paused');
  const holdsAll = (part: FieldPath): boolean => paths.every((path) => part.every((key, at) => path[at] === key));
  const deps = [['spec', 'replicas'], ['spec', 'unschedulable'], templatePath(intent.live.kind)];
  return (paths.length > 0 ? deps.find(holdsAll) : undefined) ?? [];
}

/** An inverse that rolls back to the present revision, for when the old values are secret and cannot be stored. */
async function returnToPresent({ api, watchedRevision }: Cluster, live: KubeObject): Promise<Step | undefined> {
  if (!rollsOut(live.kind) || valueAt(live, ['spec', 'revisionHistoryLimit']) === 0) return undefined;
  const present = keptTemplate(live);
  const isPresent = (kept: KubeObject): boolean =>
    controllerOf(kept)?.uid === live.metadata.uid && isDeepStrictEqual(keptTemplate(kept), present);
  // To answer a list by label, the API server goes through the whole namespace.
  const watched = watchedRevision?.(live);
  const likely = watched && (await readLive(api, watched));
  const source =
    likely && isPresent(likely)
      ? likely
      : (await listOwned(api, live.kind === 'Deployment' ? 'ReplicaSet' : 'ControllerRevision', live)).find(isPresent);
  return source && { action: 'rollback', target: refOf(live), source: refOf(source), revision: revisionNumber(source) };
}

async function inverseOf(cluster: Cluster, step: Step, intent: Intent, result: KubeObject): Promise<Step | undefined> {
  const { target, action } = step;
  if (action === 'create') return { action: 'delete', target };
  if (intent.verb !== 'patch' || action === 'restart' || deletesClaims(intent.wanted, intent.live)) return undefined;
  if (action === 'rollback') return returnToPresent(cluster, intent.live);
  const sides = [intent.live, { ...result, metadata: intent.wanted.metadata, status: intent.live.status }];
  const edits = diffValues(sides[0], sides[1]).filter(({ path }) => path[1] !== 'paused');
  const redacted = redactValue(sides, cluster.hash) as unknown[];
  const isPublic = edits.every(({ path }) =>
    sides.every((side, at) => isDeepStrictEqual(valueAt(side, path), valueAt(redacted[at], path))),
  );
  return isPublic ? { action: 'edit', target, edits: invertEdits(edits) } : returnToPresent(cluster, intent.live);
}

function shownPart({ hash }: Cluster, object: KubeObject): unknown {
  const { labels, annotations } = object.metadata;
  return redactValue({ ...bodyOf(object), metadata: { labels, annotations } }, hash);
}

async function describeWrite(cluster: Cluster, step: Step, intent: Intent, result: KubeObject): Promise<PlannedWrite> {
  const part = partOf(intent);
  const object = refOf(intent.wanted ?? intent.live);
  const shared = {
    step,
    object,
    verb: intent.verb,
    uid: intent.live?.metadata.uid,
    before: fingerprintOfIntent(cluster, step, intent),
    part,
    after: fingerprintOfPart(cluster.hash, result, part),
    inverse: await inverseOf(cluster, step, intent, result),
  };
  if (intent.verb !== 'patch') {
    const changes = [{ path: object.kind, [intent.verb === 'create' ? 'to' : 'from']: object.name }];
    return { ...shared, changes, restarts: 0, deletesPods: false, resumes: false };
  }
  const { live, wanted } = intent;
  const rolls = rollsOut(live.kind) && !isDeepStrictEqual(templateOf(live), templateOf(wanted));
  const { desired = 0, ready = 0 } = replicasOf(live) ?? {};
  return {
    ...shared,
    changes: changesBetween(shownPart(cluster, live), shownPart(cluster, { ...result, metadata: wanted.metadata })),
    restarts: !rolls ? 0 : updatesOnDelete(live) ? Math.max(0, desired - ready) : desired,
    deletesPods: rolls && keepsBrokenPods(live),
    resumes: isPaused(live) && !isPaused(wanted),
    touchesData: newImagesOnData(live, wanted).length > 0,
    handover: planHandover(live, result),
  };
}

type Guard = (live: KubeObject | undefined) => void;

async function previewStep(
  cluster: Cluster,
  step: Step,
  options: PreviewOptions,
  guard?: Guard,
): Promise<PlannedWrite> {
  for (let tries = 1; ; tries += 1) {
    const live = await readLive(cluster.api, step.target);
    guard?.(live);
    const intent = await intentOf(cluster, step, live, options.at);
    const name = describeRef(step.target);
    if (intent.verb === 'patch') {
      if (isDeepStrictEqual(intent.live, intent.wanted)) throw new Refusal(`It would not change ${name}.`);
      // An undo or revert restores the owner's own settings, so it may loosen them.
      const weakened = guard ? [] : weakenedSettings(templateOf(intent.live), templateOf(intent.wanted));
      if (weakened.length > 0) throw new Refusal(`It would weaken ${listed(weakened)} of ${name}.`);
      const risk = guard && (await dataRiskOf(cluster.api, intent.live, intent.wanted));
      if (risk) throw new Refusal(`${risk} To go back all the same, run: ${commandFor(step)}`);
    }
    try {
      const result = options.dryRun
        ? await send(cluster, intent, { runId: 'dry-run', dryRun: true, as: options.as })
        : (intent.wanted ?? intent.live);
      return await describeWrite(cluster, step, intent, result);
    } catch (error) {
      if (hasStatus(error, 409) && intent.verb !== 'create' && tries < MOST_CONFLICTS) continue;
      if (!(error instanceof ApiError)) throw error;
      throw new Refusal(`The dry run on ${name} failed: ${explainRejection(cluster, intent, error)}`);
    }
  }
}

/** Works out each write from the live objects, and has the server try it. Throws a `Refusal` if any would not do. */
export async function previewPlan(cluster: Cluster, plan: FixPlan, options: PreviewOptions): Promise<Preview> {
  // The second write would find the run's annotation from the first, and be skipped as already made.
  if (new Set(plan.steps.map(({ target }) => refKey(target))).size < plan.steps.length)
    throw new Refusal('It would change one object twice.');
  const writes = await Promise.all(plan.steps.map((step) => previewStep(cluster, step, options)));
  const reruns = writes.filter(({ step }) => step.action === 'rerun').map(({ object }) => object);
  const { heals, dependents, quietSeconds, alertLagSeconds } = plan;
  return {
    writes,
    verifyTargets: reruns.length > 0 ? reruns : heals,
    ...(dependents && { dependents }),
    ...(quietSeconds && { quietSeconds }),
    ...(alertLagSeconds && { alertLagSeconds }),
    dryRun: options.dryRun,
  };
}

/** Whether what a run wrote is still there, on the same object. */
export function stillHolds({ hash }: Cluster, run: Run, index: number, live: KubeObject | undefined): boolean {
  const [write, made] = [run.writes[index], run.written[index]];
  if (!live || !write || live.metadata.uid !== made?.uid) return false;
  return fingerprintOfPart(hash, live, write.part) === made?.after;
}

/** Previews the undo or revert of a run. Refused if it would overwrite what anyone has changed since. */
export async function previewReversal(cluster: Cluster, run: Run, options: PreviewOptions): Promise<Preview> {
  const made = madeWrites(run);
  if (!canBeUndone(made)) throw new Refusal('This fix cannot be undone.');
  const writes = made.flatMap(({ inverse, object }, index) => {
    const guard: Guard = (live) => {
      if (stillHolds(cluster, run, index, live)) return;
      const fate = live ? 'changed since the fix, and going back would overwrite that change' : 'deleted';
      throw new Refusal(`${describeRef(object)} has been ${fate}.`);
    };
    return inverse ? [previewStep(cluster, inverse, options, guard)] : [];
  });
  return { writes: (await Promise.all(writes)).reverse(), verifyTargets: run.verifyTargets, dryRun: options.dryRun };
}

/** Whether two previews would write the same things to the same objects in the same state. */
export function samePreview(one: Preview, other: Preview): boolean {
  const prints = ({ writes }: Preview): string => writes.map(({ before }) => before).join();
  return prints(one) === prints(other);
}
