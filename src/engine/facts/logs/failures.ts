import { parseAdmissionMessage } from '../admission.ts';
import { capture, classify } from '../capture.ts';
import * as details from './details.ts';
import { reasonOf, type Entry } from './entries.ts';
import type { Endpoint, Failure, LogFailure } from './failure.ts';
import { DATA_FILES, SYSTEMS } from './systems.ts';
import { MIGRATING, TOPICS, VOCABULARY } from './vocabulary.ts';

/** How many entries before an error may name the address that it leaves out. */
const ANNOUNCED_WITHIN = 3;
const ALL_TERMS = [...VOCABULARY, ...TOPICS];
export const READ_ONLY = /read-only file ?system|\bEROFS\b/i;
const CONNECTING = /\b(?:connect(?:ing|ion)?|dial(?:l?ing)?|datasource|waiting for|calling|fetching)\b/i;

function calledAddress(lines: readonly string[]): { address?: Endpoint; addressLine?: string } {
  const named = lines.flatMap((line) => {
    const address = details.addressIn(line);
    return address ? [{ address, addressLine: line }] : [];
  });
  // A name says more than the IP address that it resolved to.
  const best = named.find(({ address }) => /^[a-z]/.test(address.host ?? '')) ?? named[0];
  if (!best) return {};
  const { address, addressLine } = best;
  const port =
    address.port ?? named.find((other) => other.address.port)?.address.port ?? details.portIn(lines.join(' '));
  return { address: { ...address, ...(port && { port }) }, ...(addressLine !== lines[0] && { addressLine }) };
}

interface Context {
  /** The entry's lines, and the one among them that has the wording, at this place. */
  all: readonly string[];
  line: string;
  at: number;
  /** The lines of the entries before it, nearest first. */
  before: readonly string[];
}

/** Adds what the text names. */
function withDetails(failure: Failure, { all, line, at, before }: Context): Failure | undefined {
  const lines = [line, ...all.filter((each) => each !== line).reverse()];

  const text = lines.join(' ');
  const system = classify(text, SYSTEMS);
  const call = (client?: string): { address?: Endpoint; system?: string } => {
    const own = calledAddress(client ? lines.map((each) => each.replaceAll(client, '')) : lines);
    return { system, ...(own.address ? own : calledAddress(['', ...before.filter((each) => CONNECTING.test(each))])) };
  };
  const path = (): string | undefined => details.pathIn(text, at);
  switch (failure.type) {
    case 'refused':
    case 'timed-out':
    case 'unreachable':
    case 'no-such-host':
      return { ...failure, ...call() };
    case 'resolver': {
      const [resolver, asked] = [details.resolverIn(text), call()];
      return failure.problem === 'loop'
        ? failure
        : { ...failure, ...(asked.address?.host !== resolver?.host && asked), resolver };
    }
    case 'certificate':
      return { ...failure, ...call(), validFor: details.certificateNamesIn(text) };
    case 'credentials': {
      const client = failure.problem === 'client-address' ? details.clientIn(line) : undefined;
      return { ...failure, ...call(client), client, user: details.userIn(text) };
    }
    case 'cloud-identity':
      return { ...failure, ...details.cloudNamesIn(text) };
    case 'upstream':
      return { ...failure, ...details.upstreamIn(line) };
    case 'no-space':
      return { ...failure, path: path() };
    case 'permission':
      // Servers and the kernel deny much besides files.
      return path() || /\b(?:file|director|mkdir|open(?!.{0,20}socket)|writ|ch(?:own|mod))/i.test(text)
        ? { ...failure, path: path() }
        : undefined;
    case 'setting':
      return {
        ...failure,
        ...details.configFileIn(failure.problem === 'syntax' ? [line, ...all].join(' ') : text),
        ...(!['no-file', 'syntax'].includes(failure.problem) && {
          name: details.settingIn(line) ?? details.settingIn(all.join(' ')),
        }),
      };
    case 'kernel-limit':
      return { ...failure, needed: Number(capture(text, /at least \[?(\d{1,12})/)) || undefined };
    case 'migration':
      return { ...failure, version: details.migrationIn(text) };
    case 'corrupt':
      return { ...failure, system, what: classify(line, DATA_FILES), path: path() };
    case 'heap':
    case 'forbidden':
      return failure;
  }
}

function forbiddenIn({ lines }: Entry): LogFailure | undefined {
  for (const line of lines.filter((each) => /cannot \w|Forbidden/.test(each))) {
    const fact = parseAdmissionMessage(line).find((each) => each.type === 'rbac-forbidden');
    if (fact) return { ...fact, type: 'forbidden', line };
  }
  return undefined;
}

/** The deepest failure that the entry at `index` tells of. */
export function failureAt(entries: readonly Entry[], index: number): LogFailure | undefined {
  const entry = entries[index];
  // A write to a read-only file system has a fact of its own, whatever it was for.
  if (!entry || entry.lines.some((line) => READ_ONLY.test(line))) return undefined;
  const forbidden = forbiddenIn(entry);
  if (forbidden) return forbidden;
  const before = entries
    .slice(Math.max(0, index - ANNOUNCED_WITHIN), index)
    .flatMap(({ lines }) => lines)
    .reverse();
  for (const [rank, [kind, wording]] of (entry.level === 'info' ? VOCABULARY : ALL_TERMS).entries()) {
    const line = entry.lines.findLast((each) => wording.test(each));
    if (line === undefined) continue;

    const failure = withDetails(kind, {
      all: entry.lines.map(details.withoutValues),
      line: details.withoutValues(line),
      at: line.search(wording),
      before,
    });
    if (failure) return { ...failure, line, ...(rank >= VOCABULARY.length && { isGuess: true }) };
  }
  // Any error is the migration's, when the entry before it began one.
  const version =
    entry.level === 'fatal' || entry.level === 'error'
      ? capture(entries[index - 1]?.lines[0] ?? '', ...MIGRATING)
      : undefined;
  return version ? { type: 'migration', problem: 'failed', version, line: reasonOf(entry) } : undefined;
}
