import type { Logger } from 'pino';
import { messageOf } from '../../model/errors.ts';
import { repeat, type Loop } from '../process/loop.ts';

/** PostgreSQL's classes for bad data and exceeded limits: the row is at fault, and trying again cannot help. */
const BAD_ROW = /^(?:22|54)/;

export interface BatcherDeps<Item> {
  name: string;
  batchSize: number;
  /** The wait between writes, during which repeats of a key cost nothing. */
  pauseMs: number;
  /** With this many waiting, `drained` holds the stream that feeds them. */
  mostWaiting: number;
  log: Logger;
  write: (items: Item[]) => Promise<void>;
}

/** Writes items in batches and in order. An item replaces a waiting one with its key; a failed batch is kept. */
export class Batcher<Item> {
  readonly #parts: BatcherDeps<Item>;
  readonly #waiting = new Map<string, Item>();
  /** The keys of the batch that is being written, but for those added again since. */
  #writing = new Set<string>();
  readonly #loop: Loop;
  #room: PromiseWithResolvers<void> | undefined;

  constructor(parts: BatcherDeps<Item>) {
    this.#parts = parts;
    this.#loop = repeat(parts.name, parts.pauseMs, parts.log, () => this.#flush());
  }

  add(key: string, item: Item): void {
    this.#waiting.set(key, item);
    this.#writing.delete(key);
  }

  drained(): Promise<void> | undefined {
    if (this.#waiting.size < this.#parts.mostWaiting) return undefined;
    if (!this.#room) this.#loop.wake();
    return (this.#room ??= Promise.withResolvers()).promise;
  }

  async stop(): Promise<void> {
    await this.#loop.stop();
    // What cannot be written now is read from the cluster again at the next start.
    await this.#flush().catch(() => undefined);
    this.#room?.resolve();
  }

  async #flush(): Promise<void> {
    for (let left = this.#waiting.size; left > 0; left -= this.#parts.batchSize) {
      this.#writing = new Set(this.#waiting.keys().take(this.#parts.batchSize));
      await this.#write([...this.#waiting.values().take(this.#parts.batchSize)]);
      for (const key of this.#writing) this.#waiting.delete(key);
      if (this.#waiting.size >= this.#parts.mostWaiting) continue;
      this.#room?.resolve();
      this.#room = undefined;
    }
  }

  /** A batch that the database refuses is halved until the bad item stands alone. */
  async #write(items: Item[]): Promise<void> {
    try {
      await this.#parts.write(items);
    } catch (error) {
      if (!BAD_ROW.test(String((error as { code?: unknown }).code))) throw error;
      if (items.length === 1) {
        this.#parts.log.warn(`${this.#parts.name}: skipped a row that the database refuses: ${messageOf(error)}`);
        return;
      }
      await this.#write(items.slice(0, items.length >> 1));
      await this.#write(items.slice(items.length >> 1));
    }
  }
}
