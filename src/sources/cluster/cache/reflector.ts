import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { ApiError, hasStatus, type ClusterApi } from '../../../platform/kubernetes/api.ts';
import { collectionPath } from '../../../platform/kubernetes/discovery.ts';
import { listInPages, type Collection, type RawObject } from '../../../platform/kubernetes/list.ts';
import { messageOf } from '../../../model/errors.ts';
import { groupKindOf } from '../../../model/kube/kinds.ts';
import { WatchProgress } from './progress.ts';

/** How long past its own time-out a watch may stay silent before we take it for dead. */
const SILENCE_GRACE_MS = 5000;
const MOST_BACK_OFF_MS = 5000;
/** An API server that has just started refuses everyone until it has read its RBAC rules. */
const LASTING_REFUSAL_MS = 60_000;

export interface WatchSink {
  /** A list is about to arrive. Whatever it leaves out is gone once `listed` is called. */
  listing(): void;
  put(raw: RawObject): void;
  remove(raw: RawObject): void;
  listed(): void;
  /** RBAC refuses the kind, or the cluster does not serve it. Returns how many milliseconds to wait before asking again. */
  refused(error: ApiError): number;
  interrupted(reason: 'expired' | 'stalled' | 'error', message: string): void;
  /** Awaited between chunks, so that a slow reader slows the stream instead of filling memory. */
  drained(): Promise<void> | undefined;
}

interface WatchLine {
  type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK' | 'ERROR';
  object: RawObject & { code?: number; message?: string };
}

/** Keeps a sink equal to one collection: list, watch, and resume or list again after any failure. */
export class Reflector {
  /** When the sink was last known to be up to date. */
  currentAt: number = Date.now();
  /** Why it is not being kept so, until it is again. */
  failure: string | undefined;
  /** Set from any failure or refusal until a watch works again. */
  outage: { since: number; status?: number } | undefined;
  readonly progress: WatchProgress;
  readonly #api: ClusterApi;
  readonly #collection: Collection;
  readonly #sink: WatchSink;
  readonly #watchSeconds: number;
  #version: string | undefined;

  /** The server ends each watch after `watchSeconds`, which is how a quiet watch is told from a dead one. */
  constructor(api: ClusterApi, collection: Collection, sink: WatchSink, watchSeconds: number) {
    this.#api = api;
    this.#collection = collection;
    this.#sink = sink;
    this.#watchSeconds = watchSeconds;
    this.progress = new WatchProgress(groupKindOf(collection.info), collection.namespace, watchSeconds);
  }

  /** Resolves when `stop` is signalled, and never rejects. */
  async run(stop: AbortSignal): Promise<void> {
    for (let failures = 0; !stop.aborted;) {
      const startedAt = Date.now();
      let pauseMs: number;
      this.progress.forgetOld();
      try {
        this.#version ??= await this.#list(stop);
        await this.#watch(stop);
        failures = 0;
        // A proxy that closes every watch at once must not make this spin.
        pauseMs = startedAt + 1000 - Date.now();
      } catch (error) {
        failures = Date.now() - startedAt > MOST_BACK_OFF_MS ? 1 : failures + 1;
        const backOffMs = Math.min(MOST_BACK_OFF_MS, 100 * 2 ** failures) * (0.5 + Math.random() / 2);
        pauseMs = this.#recover(error, stop) ?? backOffMs;
      }
      await sleep(Math.max(0, pauseMs), undefined, { signal: stop }).catch(() => undefined);
    }
  }

  #recover(error: unknown, stop: AbortSignal): number | undefined {
    if (stop.aborted) return undefined;
    // 504 is "too large resource version": etcd was restored, or this server is behind the last one.
    const expired = hasStatus(error, 410, 504) && this.#version !== undefined;
    const status = error instanceof ApiError ? error.status : undefined;
    if (!expired) this.outage = { since: this.outage?.since ?? Date.now(), status };
    const lasting = this.#version === undefined || Date.now() - this.currentAt > LASTING_REFUSAL_MS;
    if (error instanceof ApiError && hasStatus(error, 403, 404, 405) && lasting) {
      this.#version = this.failure = undefined;
      this.progress.reached = NaN;
      return this.#sink.refused(error);
    }
    if (expired) this.#version = undefined;
    else this.failure = messageOf(error);
    this.#sink.interrupted(expired ? 'expired' : error instanceof StalledError ? 'stalled' : 'error', messageOf(error));
    return undefined;
  }

  async #list(stop: AbortSignal): Promise<string> {
    this.#sink.listing();
    const onPage = (items: RawObject[]): Promise<void> | undefined => {
      for (const item of items) {
        this.progress.saw(item);
        this.#sink.put(item);
      }
      this.currentAt = Date.now();
      return this.#sink.drained();
    };
    const version = await listInPages(this.#api, this.#collection, onPage, stop);
    this.failure = undefined;
    this.progress.listed(version);
    this.#sink.listed();
    return version;
  }

  async #watch(stop: AbortSignal): Promise<void> {
    const timeoutSeconds = Math.ceil(this.#watchSeconds * (0.75 + Math.random() / 4));
    const ending = new AbortController();
    const end = (): void => {
      ending.abort();
    };
    const state = { stalled: false, held: false };
    const silence = setTimeout(
      () => {
        state.stalled = !state.held;
        if (state.stalled) end();
      },
      timeoutSeconds * 1000 + SILENCE_GRACE_MS,
    );
    stop.addEventListener('abort', end);
    try {
      const response = await this.#api.stream({
        path: collectionPath(this.#collection.info, this.#collection.namespace),
        query: { watch: true, allowWatchBookmarks: true, resourceVersion: this.#version, timeoutSeconds },
        signal: ending.signal,
      });
      // After a stall, an answer's headers prove nothing: only data or a timely end does.
      if (this.failure !== STALLED) this.#heard();
      let rest = '';
      for await (const chunk of response.setEncoding('utf8') as AsyncIterable<string>) {
        const lines = chunk.split('\n');
        lines[0] = rest + (lines[0] ?? '');
        rest = lines.pop() ?? '';
        for (const line of lines) if (line !== '') this.#read(line);
        this.#heard();
        state.held = true;
        await this.#sink.drained();
        // Node would read megabytes of a busy stream in one turn, while every query and click waited.
        await nextTurn();
        state.held = false;
        silence.refresh();
      }
      this.#heard();
    } catch (error) {
      throw state.stalled ? new StalledError(STALLED) : error;
    } finally {
      clearTimeout(silence);
      stop.removeEventListener('abort', end);
      end();
    }
  }

  #heard(): void {
    this.currentAt = Date.now();
    this.failure = this.outage = undefined;
  }

  #read(line: string): void {
    const { type, object } = parseLine(line);
    if (type === 'ERROR') throw new ApiError(object.code ?? 500, object.message ?? 'the watch failed');
    if (type !== 'BOOKMARK') this.progress.saw(object);
    if (type === 'DELETED') this.#sink.remove(object);
    else if (type !== 'BOOKMARK') this.#sink.put(object);
    this.#version = object.metadata.resourceVersion ?? this.#version;
    this.progress.advance(this.#version);
  }
}

const STALLED = 'the watch went silent';

class StalledError extends Error {}

function parseLine(line: string): WatchLine {
  try {
    return JSON.parse(line) as WatchLine;
  } catch {
    // Resuming would meet the same line again. JSON's own message is not used because it quotes the object.
    throw new ApiError(410, 'the watch sent a line that is not JSON');
  }
}
