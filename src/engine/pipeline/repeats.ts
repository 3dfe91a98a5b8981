// The edges between findings of one fault.
import type { Diagnosis } from '../../model/diagnosis/diagnosis.ts';
import type { Evidence } from '../../model/diagnosis/evidence.ts';
import { statusesOf } from '../../model/kube/container-runs.ts';
import { refKey, sameRef } from '../../model/kube/kinds.ts';
import type { ObjectRef } from '../../model/kube/objects.ts';
import { valueAt } from '../../model/kube/paths.ts';
import type { CausalGraph, Group } from './causal-graph.ts';
import { byImportance } from './merge.ts';
import type { Draft } from './draft.ts';

/** A whole word. An image or a path is one word, so a name within it is not the object's. */
const WORD = /[\w.:/@-]*\w/g;

/** Makes each finding repeat the first that has the same identity. */
function addAlike(graph: CausalGraph, drafts: readonly Draft[], identify: (draft: Draft) => string | undefined): void {
  for (const [identity, [cause, ...others]] of Map.groupBy(drafts, identify)) {
    if (identity && cause) for (const effect of others) graph.add({ relation: 'repeats', effect, cause });
  }
}

/** The evidence for a finding without the object's name, for comparing findings about different objects. */
function groundsOf({ diagnosis, detail, symptom, grounds }: Draft, evidence: Evidence): string {
  const { cause, state, subjects, culprit } = diagnosis;
  const { kind, facts = [], pod, container } = symptom ?? {};
  const names = new Set(subjects.flatMap(({ name, namespace }) => [name, `${namespace ?? ''}/${name}`]));
  const messages = diagnosis.evidence.filter(({ source }) => source === 'log' || facts.length === 0);
  const specs = pod?.spec?.containers ?? subjects.map((subject) => valueAt(evidence.get(subject), ['spec']));
  const exits =
    pod && statusesOf(pod).map(({ state, lastState }) => (state?.terminated ?? lastState?.terminated)?.exitCode);
  const failure = state === 'active' && [kind, container, specs, exits];
  const text = JSON.stringify([detail, grounds ?? [facts, messages, failure]]);
  const other = culprit && !subjects.some((subject) => sameRef(subject, culprit)) ? refKey(culprit) : '';
  return [cause, state, other, text.replaceAll(WORD, (word) => (names.has(word) ? '' : word))].join('|');
}

/** Whether a finding's facts give a reason that the other's messages do not. */
function hasOwnReason({ symptom, diagnosis }: Draft, other: Draft): boolean {
  const wordsIn = (text: string): Set<string> => new Set(text.match(/[a-z]{4,40}/gi));
  const said = wordsIn(JSON.stringify(diagnosis.evidence));
  const known = wordsIn(JSON.stringify([other.diagnosis.evidence, other.diagnosis.subjects, other.symptom?.facts]));
  const captured = wordsIn(JSON.stringify(symptom?.facts ?? []));
  return [...captured].filter((word) => said.has(word) && !known.has(word)).length > 1;
}

/**
 * Findings with one key are one fault. Without owners to group by, so are those with the same grounds, and a finding
 * with no subject and no new reason repeats the first of its cause.
 */
export function addRepeats(graph: CausalGraph, evidence: Evidence): void {
  if (!evidence.source.completeOwners) {
    const isNamed = ({ diagnosis, detail }: Draft): boolean =>
      Boolean(diagnosis.culprit ?? diagnosis.subjects[0] ?? detail);
    const kinOf = ({ diagnosis: { cause, state } }: Draft): string => `${cause}|${state}`;
    const named = graph.roots().filter(isNamed);
    const kin = Map.groupBy(named, kinOf);
    addAlike(graph, named, (draft) => groundsOf(draft, evidence));
    for (const effect of graph.roots().filter((draft) => !isNamed(draft))) {
      const cause = kin.get(kinOf(effect))?.[0];
      if (cause && !hasOwnReason(effect, cause)) graph.add({ relation: 'repeats', effect, cause });
    }
  }
  addAlike(graph, graph.roots(), ({ diagnosis }) => diagnosis.key);
}

/**
 * Identifies the config behind a failure: a blamed edit to a Secret or ConfigMap, or else the error and the set that it
 * uses.
 */
function configFault({ peers }: Group, { cause, culprit, state, change, evidence }: Diagnosis): string | undefined {
  const isConfig = ({ kind }: ObjectRef): boolean => kind === 'ConfigMap' || kind === 'Secret';
  const configs = new Set(peers.flatMap(({ blameObjects }) => blameObjects.filter(isConfig).map(refKey)));
  if (culprit || state !== 'active' || configs.size === 0) return undefined;
  if (change?.object && isConfig(change.object)) return `${cause}|${refKey(change.object)}`;
  const line = evidence.find(({ source }) => source === 'log')?.text;
  return line && [cause, ...[...configs].sort(), line].join('|');
}

/** Made on first use, as it takes milliseconds to load. */
let collator: Intl.Collator | undefined;

/** The first key becomes a stored incident's, so this order must stay. In `compareText`'s, `orders|` is before `order|`. */
function byKey(one: Diagnosis, other: Diagnosis): number {
  return (collator ??= new Intl.Collator('en')).compare(one.key, other.key);
}

/** Merges containers that fail on one shared setting. It runs last, because it needs the blamed change. */
export function addSharedConfig(graph: CausalGraph, diagnosisOf: (group: Group) => Diagnosis): void {
  const faults = new Map(graph.groups().map((group) => [group.root, configFault(group, diagnosisOf(group))]));
  const roots = [...faults.keys()]
    .filter((root) => faults.get(root))
    .sort(({ diagnosis: one }, { diagnosis: other }) => byImportance(one, other) || byKey(one, other));
  addAlike(graph, roots, (root) => faults.get(root));
}
