import { HistoryError } from "../../providers/common/history.js";
import type { Store } from "../../store/store.js";
import { MINUTE_MS } from "../../time.js";
import type { Source } from "../sources.js";
import { createPbxApi } from "./pbx-api.js";

const PROBED_MS = 10 * MINUTE_MS;
const PROBE_PATIENCE_MS = 10_000;

/** `calls` counts those of the last ten minutes. */
type Probe = { readonly calls: number } | { readonly error: HistoryError };

/** Tries a source's API keys on a short listing, and enters nothing. Undefined without keys. */
export async function probeHistory(
  source: Source,
  store: Pick<Store, "takeTurn" | "pauseTurns">,
): Promise<Probe | undefined> {
  const { history } = source.pbx;
  if (!history) return undefined;
  const api = createPbxApi({ source: source.name, store, patienceMs: PROBE_PATIENCE_MS });
  const until = Date.now();
  try {
    return { calls: (await history.list({ since: until - PROBED_MS, until }, api)).calls.length };
  } catch (error) {
    if (error instanceof HistoryError) return { error };
    throw error;
  }
}
