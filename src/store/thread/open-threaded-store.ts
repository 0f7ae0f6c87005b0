import { randomUUID } from "node:crypto";
import { createRequire } from "node:module";
import { Worker } from "node:worker_threads";
import { createBirpc } from "birpc";
import type { Rules } from "../../calls/rules.js";
import { openContext, replaceRules, type StoreOptions } from "../db/context.js";
import { type Engine, StoreError } from "../db/database.js";
import { withoutRenewals } from "../db/leases.js";
import { engineOf } from "../db/open-database.js";
import { appendEvents, checkInbox } from "../inbox/append-events.js";
import type { ServiceStore, Store } from "../store.js";
import { channelOver, type ThreadControl, type ThreadHost } from "./channel.js";
import { type Operation, ReaderOnDemand, type Thread } from "./reader-on-demand.js";

export interface ThreadHooks extends ThreadHost {
  /** A thread has died, and the store will not work again. */
  onCrash(error: unknown): void;
  /** The reader's thread could not start or stop. The writer reads meanwhile. */
  onReaderError(error: unknown): void;
}

/** A share of the store's operations, and where they run. */
interface Part extends Thread {
  setRules(rules: Rules): Promise<void>;
}

interface ThreadPart extends Part {
  readonly store: Store;
  readonly reads: readonly (keyof Store)[];
}

/** What the main thread does itself, which depends on whether other services share the database. */
interface LocalPart extends Part {
  /** Names this service in its leases. */
  readonly holder: string;
}

export type ThreadedStore = ServiceStore & Pick<LocalPart, "holder"> & Pick<Engine, "maxCommits">;

/**
 * A service's store. One thread writes and folds, and another reads, so that the main thread only
 * speaks HTTP and no report delays a webhook.
 */
export async function openThreadedStore(
  options: StoreOptions,
  hooks: ThreadHooks,
): Promise<ThreadedStore> {
  const { isServer, maxCommits } = engineOf(options.location);
  const writer = await openThread(options, "writer", hooks);
  const local = isServer
    ? await openSharedPart(options).catch(async (error: unknown) => {
        await writer.close();
        throw error;
      })
    : exclusivePart(writer.store);
  const store: Store = { ...writer.store, ...local.store };
  let { rules } = options;
  const reader = new ReaderOnDemand(async () => {
    // A file that has taken the journal's place must not meet the journal's log.
    await store.checkInbox();
    return openThread({ ...options, rules, mustExist: true }, "reader", hooks);
  }, hooks.onReaderError);
  const reads = writer.reads.map((name) => [name, reader.route(name, store[name] as Operation)]);

  return {
    ...store,
    ...Object.fromEntries(reads),
    holder: local.holder,
    maxCommits,
    appendEvents(events) {
      reader.wrote(events.length);
      return store.appendEvents(events);
    },
    saveProgress(...values) {
      reader.wrote(1);
      return store.saveProgress(...values);
    },
    async setRules(next) {
      // Only the writer can refuse them, so it is the first.
      await writer.setRules(next);
      rules = next;
      await local.setRules(next);
      await (await reader.current)?.setRules(next);
    },
    async close() {
      await reader.close();
      await local.close();
      await writer.close();
    },
  } satisfies ThreadedStore;
}

/** A server blocks no thread, so webhooks go to it from this one, and never wait for a fold. */
async function openSharedPart(options: StoreOptions): Promise<LocalPart> {
  const context = await openContext(options);
  return {
    holder: randomUUID(),
    store: {
      appendEvents: (events) => appendEvents(context, events),
      checkInbox: () => checkInbox(context),
    },
    setRules: async (rules) => replaceRules(context, rules),
    close: () => context.database.close(),
  };
}

/** A file has one service. Its name is fixed, so after a crash the next takes up its duties at once. */
function exclusivePart(writer: Store): LocalPart {
  return {
    holder: "service",
    store: withoutRenewals(writer),
    setRules: async () => {},
    close: async () => {},
  };
}

async function openThread(
  options: StoreOptions,
  role: "writer" | "reader",
  { onError, onCommit, onCrash }: ThreadHooks,
): Promise<ThreadPart> {
  const engine = engineOf(options.location);
  // Flags meant for the program's own entry, such as --input-type, would stop the thread's.
  const worker = new Worker(createRequire(import.meta.url).resolve("#store-thread"), {
    execArgv: [],
    resourceLimits: role === "reader" ? { maxYoungGenerationSizeMb: 4 } : engine.writerHeap,
  });
  const remote = createBirpc<ServiceStore & ThreadControl, ThreadHost>(
    { onError, onCommit },
    channelOver(worker),
  );
  worker.on("error", (error) => {
    remote.$close(error);
    onCrash(error);
  });
  const stop = async (): Promise<void> => {
    remote.$close();
    await worker.terminate();
  };

  const opened = await remote.open(options, role).catch(async (error: unknown) => {
    await stop();
    throw error;
  });
  if ("refused" in opened) {
    await stop();
    throw new StoreError(opened.refused.code, opened.refused.message);
  }
  const { reads, writes } = opened;
  const store: Partial<Store> = Object.fromEntries(
    [...reads, ...writes].map((name) => [name, remote[name]]),
  );
  return {
    store: store as Store,
    reads,
    setRules: (rules) => remote.setRules(rules),
    close: () => remote.close().finally(stop),
  };
}
