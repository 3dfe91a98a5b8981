// Decides whether the errors in a running program's log are a failure: they go on, they are much of what it does,
// and they were not there before. Most logs have errors, so doubt means silence.
import { createHash } from 'node:crypto';
import { outcomesOf, type Grade, type LoggedError } from '../../facts/logs/outcomes.ts';
import type { LogSample, SampleReason } from '../../../model/diagnosis/sampling.ts';
import type { UserRule } from '../../../model/diagnosis/user-rule.ts';
import { compareText } from '../../../model/text/order.ts';

/** How an error compares with what came before. `unknown`: nothing from before could be read. */
export type History = 'new' | 'unknown' | 'steady';

export interface OngoingErrors {
  latest: LoggedError;
  /** How often it was logged in the last `spanMs`, and its part of that and the work done. */
  count: number;
  spanMs: number;
  share: number;
  since: number;
  history: History;
  fingerprint: string;
  quietSeconds: number;
}

export interface Context {
  /** Names the container, so that one error in two workloads has two fingerprints. */
  owner: string;
  reason: SampleReason;
  /** When the container started. */
  startedAt: number;
  /** Logs from before the sample. It is called only for errors that would otherwise count, since it may cost a request. */
  earlier(): LogSample[];
  rules?: readonly UserRule[];
}

const NEVER = Infinity;
/** The share from which an error is a failure: when nobody asked, and when someone did. The clearest grade is first. */
const LEAST_SHARE: Readonly<Record<Grade, Record<History, readonly [unasked: number, asked: number]>>> = {
  lasting: { new: [0.05, 0.05], unknown: [0.2, 0.2], steady: [NEVER, 0.5] },
  transient: { new: [0.2, 0.2], unknown: [0.5, 0.5], steady: [NEVER, 0.9] },
  named: { new: [0, 0], unknown: [0, 0], steady: [0, 0] },
  defect: { new: [0.1, 0.1], unknown: [0.5, 0.5], steady: [NEVER, NEVER] },
  vague: { new: [0.25, 0.25], unknown: [NEVER, 0.5], steady: [NEVER, NEVER] },
  response: { new: [0.1, 0.1], unknown: [0.5, 0.5], steady: [NEVER, 0.5] },
};
const GRADES = Object.keys(LEAST_SHARE);

const LEAST_COUNT = 3;
const LEAST_SPAN_MS = 20_000;
/** A busy log's sample is shorter than that span, and this many errors stand in for it. */
const LEAST_COUNT_IF_BUSY = 20;
/** Errors that are further apart than this are occasional. */
const LONGEST_GAP_MS = 75_000;
/** An error is over after this many of its usual gaps, rounded up to one of `QUIET_SECONDS`. */
const GAPS_TO_END = 3;
const QUIET_SECONDS = [20, 60, 120, 240];
/** A clean log shows that an error is new only if, at its present rate, it would have been there this often. */
const LEAST_EXPECTED = 5;
/** An error that was there before is new when it is this many times more frequent. */
const SURGE = 5;
/** An error that has gone on for this long, with no start in sight, is how the program always is. People ask late. */
const STEADY_MS = { unasked: 600_000, asked: 3_600_000 };
/** With this few good answers, a log without a failed request says nothing. */
const LEAST_SERVED = 10;

function usualGap(errors: readonly LoggedError[]): number | undefined {
  const times = [...new Set(errors.map(({ at }) => at))].slice(-11);
  const gaps = times.slice(1).map((at, index) => at - (times[index] ?? at));
  return gaps.sort((a, b) => a - b)[Math.floor(gaps.length / 2)];
}

/** The errors since the last long pause. */
function lastRun(errors: readonly LoggedError[], pauseMs: number): LoggedError[] {
  return errors.slice(errors.findLastIndex(({ at }, index) => at - (errors[index - 1]?.at ?? -Infinity) > pauseMs));
}

interface Tally {
  count: number;
  work: number;
  spanMs: number;
}

function tally(sample: LogSample, { signature, grade }: LoggedError, from: number, to: number): Tally {
  const { errors, work, served } = outcomesOf(sample);
  const isWithin = (at: number): boolean => at >= from && at < to;
  return {
    count: errors.filter((each) => each.signature === signature && isWithin(each.at)).length,
    work: (grade === 'response' ? served : work).filter(isWithin).length,
    spanMs: Math.max(1000, Math.min(to, sample.until) - Math.max(from, sample.from)),
  };
}

const shareOf = ({ count, work }: Tally): number => count / Math.max(1, count + work);

function compare(now: Tally, before: Tally): History {
  const expected = (now.count / now.spanMs) * before.spanMs;
  if (before.count === 0) return expected >= LEAST_EXPECTED ? 'new' : 'unknown';
  // More traffic brings more of the same errors, and leaves their share as it was.
  const hasSurged = expected >= SURGE * before.count && (before.work === 0 || shareOf(now) >= SURGE * shareOf(before));
  return hasSurged ? 'new' : 'steady';
}

function historyOf(sample: LogSample, run: readonly LoggedError[], now: Tally, context: Context): History {
  const [first] = run;
  if (!first) return 'unknown';
  const { changedAt = -Infinity } = context.reason;
  // Occasional errors from before a change may run on into the failure that it brought.
  const start = changedAt > first.at ? changedAt : first.at;
  const baselines = [
    tally(sample, first, -Infinity, start),
    ...context.earlier().map((earlier) => tally(earlier, first, -Infinity, Infinity)),
  ];
  const verdicts = baselines.map((before) => compare(now, before));
  if (verdicts.includes('steady')) return 'steady';
  if (verdicts.includes('new')) return 'new';
  return sample.until - context.startedAt > STEADY_MS[context.reason.asked ? 'asked' : 'unasked']
    ? 'steady'
    : 'unknown';
}

/** A program that answers every request well is doing its work, whatever it logs beside. */
function servesWell(sample: LogSample, from: number): boolean {
  const { errors, served } = outcomesOf(sample);
  return (
    served.filter((at) => at >= from).length >= LEAST_SERVED &&
    !errors.some(({ at, grade }) => at >= from && grade === 'response')
  );
}

function judge(errors: readonly LoggedError[], sample: LogSample, context: Context): OngoingErrors | undefined {
  const latest = errors.at(-1);
  if (!latest) return undefined;
  const { reason, owner, startedAt } = context;
  const fingerprint = createHash('sha256').update(`${owner} ${latest.signature}`).digest('hex').slice(0, 12);
  const reported = reason.reported?.find((each) => each.errors.includes(fingerprint));
  const gap = usualGap(errors) ?? 0;
  if (gap > LONGEST_GAP_MS && !reported) return undefined;
  const quietSeconds =
    QUIET_SECONDS.find((seconds) => seconds * 1000 >= GAPS_TO_END * gap && seconds >= (reported?.quietSeconds ?? 0)) ??
    Math.max(...QUIET_SECONDS);
  const quietMs = quietSeconds * 1000;
  const isCall = latest.failure && ('address' in latest.failure || 'system' in latest.failure);
  const hasConnected = isCall && (outcomesOf(sample).connectedAt ?? 0) >= latest.at;
  if (sample.until - latest.at > quietMs || hasConnected) return undefined;

  const run = lastRun(errors, quietMs);
  const began = run[0]?.at ?? latest.at;
  const from = Math.max(began, sample.until - Math.max(60_000, 2 * quietMs));
  const now = tally(sample, latest, from, Infinity);
  const found = { latest, count: now.count, spanMs: now.spanMs, share: shareOf(now), fingerprint, quietSeconds };
  const least = (history: History): number => LEAST_SHARE[latest.grade][history][reason.asked ? 1 : 0];
  // An incident ends when its errors do, and not when they have become old or a little fewer.
  if (reported)
    return found.share >= least('new') / 2
      ? { ...found, since: reported.since ?? began, history: 'unknown' }
      : undefined;

  const isBusy = sample.until - sample.from < 2 * LEAST_SPAN_MS && sample.from - startedAt > LEAST_SPAN_MS;
  const hasLasted =
    (new Set(run.map(({ at }) => at)).size >= LEAST_COUNT && latest.at - began >= LEAST_SPAN_MS) ||
    (isBusy && run.length >= LEAST_COUNT_IF_BUSY && latest.at - began >= (sample.until - sample.from) / 2);
  if (!hasLasted || found.share < least('new')) return undefined;
  // Whoever wrote the rule has said that the line is a failure, however old or rare.
  if (latest.grade === 'named') return { ...found, since: began, history: 'unknown' };
  if (latest.grade !== 'lasting' && servesWell(sample, from)) return undefined;
  const history = historyOf(sample, run, now, context);
  // Errors that fill the whole sample of a young container are taken to have come with it.
  const since = history === 'unknown' && began - sample.from < quietMs ? startedAt : began;
  return found.share >= least(history) ? { ...found, since, history } : undefined;
}

export function namedErrors({ bursts }: LogSample, rules: readonly UserRule[] = []): LoggedError[] {
  return rules
    .flatMap(({ id, log }) =>
      bursts.flatMap(({ at, lines }): LoggedError[] => {
        const line = log?.(lines)?.text;
        return line === undefined ? [] : [{ at, grade: 'named', signature: id, line }];
      }),
    )
    .sort((one, other) => one.at - other.at);
}

/** The error that says most of why a running program fails, if it does. */
export function ongoingErrors(sample: LogSample, context: Context): OngoingErrors | undefined {
  const rank = ({ latest }: OngoingErrors): number => GRADES.indexOf(latest.grade);
  const all = [...outcomesOf(sample).errors, ...namedErrors(sample, context.rules)];
  // The same one must win at each look, or its incident would change keys.
  return [...Map.groupBy(all, ({ signature }) => signature).values()]
    .flatMap((errors) => judge(errors, sample, context) ?? [])
    .sort((one, other) => rank(one) - rank(other) || compareText(one.fingerprint, other.fingerprint))[0];
}
