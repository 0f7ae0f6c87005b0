import { HOUR_MS, MINUTE_MS } from "../../time.js";
import type { Store } from "../store.js";

/** Brief reads that a service makes all day by itself. Any other read starts the reader. */
const ROUTINE_READS: ReadonlySet<string> = new Set<keyof Store>([
  "countHeartbeats",
  "countIdConflicts",
  "countOpenTasks",
  "findCallFacts",
  "listAlerts",
  "listHeardCalls",
  "listIncidents",
  "listOpenRecords",
  "listSetAsideCalls",
  "needsAccount",
  "readBackfill",
  "readClientRecords",
  "readContacts",
  "readCrmLinks",
  "readDestinations",
  "readDueChanges",
  "readEventMix",
  "readKnownTasks",
  "readOpenRecords",
  "readOwedClients",
  "readReachedCalls",
  "readSetting",
  "readSnapshots",
  "readSourceActivity",
  "readStatus",
  "readTraffic",
  "summarizeRefusals",
]);
/** After this many events or saves, the reader starts: it checkpoints, and unburdens the writer. */
export const WRITES_TO_START = 200;
/** It stops this long after it was last needed. That is time enough for a checkpoint. */
export const LINGER_MS = MINUTE_MS;

export type Operation = (...values: unknown[]) => Promise<unknown>;

export interface Thread {
  readonly store: Partial<Store>;
  close(): Promise<void>;
}

/**
 * Runs the reader's thread only while it is needed, because it takes a sixth of the service's memory.
 * Without it, or if it cannot start, the writer reads.
 */
export class ReaderOnDemand<Reader extends Thread> {
  readonly #open: () => Promise<Reader>;
  readonly #onError: (error: unknown) => void;
  /** However little is written, the log is checkpointed now and then. */
  readonly #hourly = setInterval(() => this.#need(), HOUR_MS).unref();
  #starting: Promise<Reader | undefined> | undefined;
  #running: Reader | undefined;
  #stopping: Promise<unknown> | undefined;
  #linger: NodeJS.Timeout | undefined;
  #isClosed = false;
  #writes = 0;
  readonly #reads = new Set<Promise<unknown>>();

  constructor(open: () => Promise<Reader>, onError: (error: unknown) => void) {
    this.#open = open;
    this.#onError = onError;
  }

  /** The reader once it has started, if it runs or is about to. */
  get current(): Promise<Reader | undefined> | undefined {
    return this.#starting;
  }

  /** The operation `name`, on whichever thread should run it. */
  route(name: keyof Store, onWriter: Operation): Operation {
    const isRoutine = ROUTINE_READS.has(name);
    const read: Operation = async (...values) => {
      const reader = isRoutine ? this.#running : await this.#need();
      return ((reader?.store[name] as Operation | undefined) ?? onWriter)(...values);
    };
    return (...values) => {
      const result = read(...values).finally(() => this.#reads.delete(result));
      this.#reads.add(result);
      return result;
    };
  }

  wrote(count: number): void {
    this.#writes += count;
    if (this.#writes >= WRITES_TO_START) void this.#need();
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    clearInterval(this.#hourly);
    await this.#stop([]);
  }

  #need(): Promise<Reader | undefined> | undefined {
    if (this.#isClosed) return undefined;
    this.#writes = 0;
    // A start that has failed is forgotten in this time, however often the reader is needed.
    if (this.#running || !this.#starting) {
      clearTimeout(this.#linger);
      this.#linger = setTimeout(() => this.#stop([...this.#reads]), LINGER_MS).unref();
    }
    const starting: Promise<Reader | undefined> =
      this.#starting ??
      this.#open().then(
        (reader) => {
          if (this.#starting === starting) this.#running = reader;
          return reader;
        },
        (error: unknown) => void this.#onError(error),
      );
    this.#starting = starting;
    return starting;
  }

  /** New reads go elsewhere at once. The thread ends after those that are `underWay`. */
  #stop(underWay: readonly Promise<unknown>[]): Promise<unknown> {
    const starting = this.#starting;
    clearTimeout(this.#linger);
    this.#starting = undefined;
    this.#running = undefined;
    const stopped = Promise.allSettled(underWay).then(async () => (await starting)?.close());
    this.#stopping = Promise.all([this.#stopping, stopped.catch(this.#onError)]).then(() => {});
    return this.#stopping;
  }
}
