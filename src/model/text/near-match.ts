import { distance } from 'fastest-levenshtein';
import { isTypo } from './typo.ts';
import { compareText } from './order.ts';

function fold(name: string): string {
  return name.toLowerCase().replaceAll(/[-_.]/g, '');
}

/** Edit distance in which swapping two adjacent letters, the commonest typo, counts as one edit. */
function editDistance(one: string, other: string): number {
  const edits = distance(one, other);
  if (edits !== 2 || one.length !== other.length) return edits;
  let at = 0;
  while (one[at] === other[at]) at += 1;
  return one[at] === other[at + 1] && one[at + 1] === other[at] && one.slice(at + 2) === other.slice(at + 2) ? 1 : 2;
}

/**
 * The candidates that `name` could be a typo of, nearest first. These are hints: only `safeCorrection` may lead to a
 * fix.
 */
export function nearMatches(name: string, candidates: Iterable<string>): string[] {
  const folded = fold(name);
  const allowed = folded.length < 3 ? 0 : folded.length < 8 ? 1 : 2;
  return [...new Set(candidates)]
    .filter((candidate) => candidate !== name && Math.abs(fold(candidate).length - folded.length) <= allowed)
    .map((candidate) => ({ candidate, cost: editDistance(folded, fold(candidate)) }))
    .filter(({ cost }) => cost <= allowed)
    .sort((a, b) => a.cost - b.cost || compareText(a.candidate, b.candidate))
    .map(({ candidate }) => candidate);
}

/** `dbHost2` and `DB_HOST_2` both have the words db, host and 2. */
function wordsOf(name: string): string[] {
  return (name.match(/[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\w.-]/g) ?? []).map((word) => word.toLowerCase());
}

/** A separator between digits has a meaning: `1.10` is not `11.0`. */
function differsOnlyInStyle(one: string, other: string): boolean {
  return fold(one) === fold(other) && String(one.match(/\d+/g)) === String(other.match(/\d+/g));
}

function differsByTypo(one: string, other: string): boolean {
  const [ours, theirs] = [wordsOf(one), wordsOf(other)];
  const differing = ours.flatMap((word, at) => (word === theirs[at] ? [] : [[word, theirs[at] ?? ''] as const]));
  return ours.length === theirs.length && differing.length === 1 && differing.every(([word, to]) => isTypo(word, to));
}

/**
 * The one candidate that is safe to put in place of `name`. Similar spelling is not enough: `billing-db-pre` is not
 * `billing-db-pro`. It must be what the last healthy revision had there (`former`), or differ only in case and
 * separators, or be the only near match and differ by a plain typo.
 */
export function safeCorrection(
  name: string,
  candidates: Iterable<string>,
  former: readonly string[] = [],
): string | undefined {
  const near = nearMatches(name, candidates);
  const [only, second] =
    [
      near.filter((each) => former.includes(each)),
      near.filter((each) => differsOnlyInStyle(name, each)),
      near.length === 1 ? near.filter((each) => differsByTypo(name, each)) : [],
    ].find((matches) => matches.length > 0) ?? [];
  return second === undefined ? only : undefined;
}
