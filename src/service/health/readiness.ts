import { randomUUID } from "node:crypto";
import { setTimeout } from "node:timers/promises";
import { StoreError } from "../../store/db/database.js";
import type { Store } from "../../store/store.js";

const CACHE_MS = 500;
const TIMEOUT_MS = 1500;

/** The setting that a probe writes. `/readyz` tells its value, so a command can match the journal. */
export const PROBE_SETTING = "probe";
export const PROBE_HEADER = "x-ringhook-probe";

type ProbedStore = Pick<Store, "checkInbox" | "writeSetting">;

/** Throws the cause if a webhook could not be stored now. Gives the value that it wrote. */
export async function probeStore(store: ProbedStore, setting = PROBE_SETTING): Promise<string> {
  await store.checkInbox();
  // That check commits nothing, and a commit can fail or hang by itself.
  const value = randomUUID();
  await store.writeSetting(setting, value);
  return value;
}

/**
 * Gives the probe's value if webhooks can be stored, else false. Anyone may ask, so callers share
 * one recent probe, and only `onError` learns the cause.
 */
export function createReadiness(
  store: ProbedStore,
  onError: (error: unknown) => void,
): () => Promise<string | false> {
  let probe: Promise<string> | undefined;
  let isReady = Promise.resolve<string | false>(false);
  let staleAt = 0;

  async function check(): Promise<string | false> {
    // A probe that hangs is waited for again, so that no queue of them grows.
    probe ??= probeStore(store).finally(() => {
      probe = undefined;
    });
    try {
      return await Promise.race([probe, timeOut()]);
    } catch (error) {
      onError(error);
      return false;
    }
  }

  return () => {
    if (performance.now() >= staleAt) {
      staleAt = performance.now() + CACHE_MS;
      isReady = check();
    }
    return isReady;
  };
}

async function timeOut(): Promise<never> {
  await setTimeout(TIMEOUT_MS, undefined, { ref: false });
  throw new StoreError("overloaded", "the store does not answer in time");
}
