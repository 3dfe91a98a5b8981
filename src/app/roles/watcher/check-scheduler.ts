/** However busy a namespace is, it is checked at most this often. */
const LEAST_GAP_MS = 1000;
/** A check's cost grows with the pods, and so does the gap: a huge namespace cannot take all of a worker. */
const GAP_PER_POD_MS = 2;
/** Most of a storm is warnings that only come again, and those seldom change a diagnosis. */
const REPEAT_GAP_PER_POD_MS = 10;
const MOST_GAP_MS = 20_000;
/**
 * How long after a deadline its checks stay urgent. The first may come too early by the worker's clock, but a stuck one
 * must not starve the rest.
 */
const URGENT_FOR_MS = 2000;
const SOONEST_LOOK_BACK_MS = 4000;
const LATEST_LOOK_BACK_MS = 120_000;
/** Checks that no change or deadline asked for cover about this many pods a second. Beyond it, their intervals stretch. */
const REPEATED_PODS_PER_SECOND = 250;
/** What a check costs before its first pod, in pods. */
const CHECK_OVERHEAD = 3;
/** After the queue fails, sending pauses for a time that doubles up to this, and resumes with a few checks. */
const LONGEST_PAUSE_MS = 8000;
const FIRST_BATCH = 10;

interface Entry {
  dueAt: number;
  deadline: number;
  sentAt: number;
  urgentAt: number;
  changedAt: number;
  /** From the last check to the next, if nothing changes. */
  repeatMs: number;
  pods: number;
}

function gapMs({ pods }: Entry, isRepeat: boolean = false): number {
  return Math.min(MOST_GAP_MS, Math.max(LEAST_GAP_MS, pods * (isRepeat ? REPEAT_GAP_PER_POD_MS : GAP_PER_POD_MS)));
}

export interface Due {
  /** Namespaces whose deadline has come. */
  urgent: string[];
  routine: string[];
}

/**
 * Decides when each namespace is next checked. Some failures cause no change, such as a hook that never ends, so a
 * namespace is checked again after each change, at growing intervals.
 */
export class CheckScheduler {
  readonly #entries = new Map<string, Entry>();
  readonly #podsIn: (namespace: string) => number;
  #pause = { ms: 0, until: -Infinity };
  #batchSize = Infinity;

  constructor(podsIn: (namespace: string) => number) {
    this.#podsIn = podsIn;
  }

  changed(namespace: string, now: number, isRepeat: boolean = false): void {
    const entry = this.#entry(namespace, now);
    entry.changedAt = now;
    entry.dueAt = Math.min(entry.dueAt, Math.max(now, entry.sentAt + gapMs(entry, isRepeat)));
  }

  /** A deadline, such as the end of settling. The caller repeats it until it is met. */
  checkAt(namespace: string, at: number): void {
    const entry = this.#entry(namespace, at);
    const againAt = entry.sentAt + LEAST_GAP_MS;
    if (entry.urgentAt < at) entry.deadline = Math.min(entry.deadline, at);
    else if (entry.urgentAt < at + URGENT_FOR_MS) entry.deadline = Math.min(entry.deadline, againAt);
    else entry.dueAt = Math.min(entry.dueAt, againAt);
  }

  /** The queue did not take the check, so it is due again, and a deadline is still urgent. */
  notSent(namespace: string, now: number): void {
    const entry = this.#entry(namespace, now);
    entry.urgentAt = -Infinity;
    entry.dueAt = Math.min(entry.dueAt, entry.sentAt + LEAST_GAP_MS);
  }

  /** A call that timed out may still be running, so to send everything again would add to the overload. */
  queueFailed(now: number): void {
    const ms = Math.min(LONGEST_PAUSE_MS, Math.max(LEAST_GAP_MS, 2 * this.#pause.ms));
    this.#pause = { ms, until: now + ms };
    this.#batchSize = FIRST_BATCH;
  }

  queueAccepted(): void {
    this.#batchSize *= 2;
    if (this.#batchSize > this.#entries.size) this.#pause.ms = 0;
  }

  checkEvery(namespace: string, intervalMs: number, now: number): void {
    const entry = this.#entry(namespace, now);
    entry.repeatMs = Math.min(entry.repeatMs, Math.max(intervalMs, gapMs(entry)));
  }

  takeDue(now: number): Due {
    const due: Due = { urgent: [], routine: [] };
    if (now < this.#pause.until) return due;
    const stretch = this.#stretch();
    for (const [namespace, entry] of this.#entries) {
      const repeatAt = entry.sentAt + Math.min(LATEST_LOOK_BACK_MS, entry.repeatMs * stretch);
      if (entry.deadline <= now) {
        if (due.urgent.length >= this.#batchSize) continue;
        due.urgent.push(namespace);
        entry.deadline = Infinity;
        entry.urgentAt = now;
      } else if (due.routine.length >= this.#batchSize) continue;
      else if (entry.dueAt <= now || (entry.repeatMs < Infinity && repeatAt <= now)) due.routine.push(namespace);
      else continue;
      entry.sentAt = now;
      entry.pods = this.#podsIn(namespace);
      entry.dueAt = Infinity;
      entry.repeatMs = Math.max(SOONEST_LOOK_BACK_MS, gapMs(entry), (now - entry.changedAt) / 4);
    }
    return due;
  }

  /** Forgets namespaces that are gone, once they have had their last check. */
  keepOnly(namespaces: ReadonlySet<string>): void {
    for (const [namespace, { sentAt, changedAt }] of this.#entries) {
      if (!namespaces.has(namespace) && sentAt >= changedAt) this.#entries.delete(namespace);
    }
  }

  #stretch(): number {
    let podsPerSecond = 0;
    for (const { pods, repeatMs } of this.#entries.values())
      if (repeatMs < LATEST_LOOK_BACK_MS) podsPerSecond += ((pods + CHECK_OVERHEAD) * 1000) / repeatMs;
    return Math.max(1, podsPerSecond / REPEATED_PODS_PER_SECOND);
  }

  #entry(namespace: string, now: number): Entry {
    let entry = this.#entries.get(namespace);
    if (!entry) {
      entry = {
        dueAt: Infinity,
        deadline: Infinity,
        sentAt: -Infinity,
        urgentAt: -Infinity,
        changedAt: now,
        repeatMs: Infinity,
        pods: 0,
      };
      this.#entries.set(namespace, entry);
    }
    return entry;
  }
}
