import { backoff } from "../../http/retry.js";
import { HistoryError } from "../../providers/common/history.js";
import type { BackfillState } from "../../store/backfill/sources.js";
import type { Store } from "../../store/store.js";
import { MINUTE_MS } from "../../time.js";
import type { Config } from "../config/schema.js";
import type { Intake } from "../intake/intake.js";
import type { Log } from "../log.js";
import type { Source } from "../sources.js";
import { takeDuty } from "../take-duty.js";
import type { Backfill } from "./backfill-calls.js";
import { compareHistory } from "./compare.js";
import { createPbxApi, type Sleep, sleep } from "./pbx-api.js";

interface BackfillParts {
  readonly config: Config;
  readonly sources: readonly Source[];
  readonly store: Store;
  readonly intake: Intake;
  readonly log: Log;
  /** Names this process among the replicas. */
  readonly holder: string;
}

interface RunningBackfill {
  /** For a source that is known to have lost events. Another replica's check comes in its turn. */
  checkNow(source: string): void;
  stop(): Promise<void>;
}

/** Over two minutes, because a second bad request within two makes Mango block the key. */
const EVERY_MS = 3 * MINUTE_MS;
const FIRST_RETRY_MS = 15_000;
const GRACE_MS = 60_000;

interface WatchOptions {
  readonly log: Pick<Log, "info" | "warn" | "error">;
  readonly signal: AbortSignal;
  readonly sleep?: Sleep;
  /** Gives a signal that aborts when the next check should not wait for its time. */
  nextWake?(): AbortSignal;
}

/**
 * Notes when each source was first set up, and keeps comparing those that have API keys with their
 * histories, on one replica at a time.
 */
export async function startBackfill(parts: BackfillParts): Promise<RunningBackfill> {
  const { config, sources, store, intake, log, holder } = parts;
  await store.setUpSources(
    sources.map(({ name, settings }) => ({ name, provider: settings.provider })),
  );

  const onError = (err: unknown): void => log.error({ err }, "back-fill was interrupted");
  const wakers = new Map<string, AbortController>();
  const stops = sources.flatMap((source) => {
    const { history } = source.pbx;
    if (!history) return [];
    return takeDuty(`backfill ${source.name}`, { store, holder, onError }, ({ signal }) => {
      const api = createPbxApi({ source: source.name, store, signal });
      const context = { config, source, history, api, store, intake };
      const nextWake = (): AbortSignal => {
        const waker = new AbortController();
        wakers.set(source.name, waker);
        return waker.signal;
      };
      return watchHistory(context, { signal, nextWake, log: log.child({ source: source.name }) });
    });
  });
  return {
    checkNow: (source) => wakers.get(source)?.abort(),
    stop: async () => void (await Promise.all(stops.map((stop) => stop()))),
  };
}

/** Checks a source's history now and every few minutes, until the signal aborts. */
export async function watchHistory(context: Backfill, options: WatchOptions): Promise<void> {
  const { signal } = options;
  // The first check, and one that `checkNow` asked for, take even the calls that have just ended.
  // Their events were lost while nobody listened, so none are on their way.
  for (let graceMs = 0, outages = 0; !signal.aborted; ) {
    const wake = options.nextWake?.() ?? signal;
    const error = await checkHistory(context, options, graceMs);
    outages = error?.code === "unavailable" ? outages + 1 : 0;
    const wait = outages > 0 ? backoff(FIRST_RETRY_MS, outages - 1, EVERY_MS) : EVERY_MS;
    await (options.sleep ?? sleep)(wait, AbortSignal.any([signal, wake])).catch(() => {});
    graceMs = wake.aborted ? 0 : GRACE_MS;
  }
}

/** Goes on from the last whole check, and stores how far this one got. */
async function checkHistory(
  context: Backfill,
  { log, signal }: WatchOptions,
  graceMs: number,
): Promise<BackfillState["error"]> {
  const { store } = context;
  const { name } = context.source;
  const { timeout } = context.config.calls;
  const state = (await store.readBackfill()).find(({ source }) => source === name);
  const { setUpAt, checkedUntil, error: lastError } = state as BackfillState;
  // The last check may have gone by a clock that was ahead.
  const since = Math.max(setUpAt, Math.min(checkedUntil ?? 0, Date.now()) - timeout);

  let error: BackfillState["error"] = null;
  let openSince = Infinity;
  try {
    for await (const step of compareHistory(context, { since, graceMs })) {
      const { added, mended, unreadable } = step.calls;
      if (added + mended > 0) log.info({ added, mended }, "back-filled calls from the history");
      if (unreadable > 0) {
        error = { code: "unreadable", message: `${unreadable} calls have no readable id or time` };
      }
      openSince = Math.min(openSince, step.openSince);
      const checkedUntil = Math.min(step.until, openSince + timeout);
      await store.saveCheck(name, { checkedUntil, error, recovered: added + mended });
    }
  } catch (cause) {
    signal.throwIfAborted();
    if (cause instanceof HistoryError) error = { code: cause.code, message: cause.message };
    else {
      log.error({ err: cause }, "back-fill was interrupted");
      error = { code: "internal", message: "the check was interrupted: see the log" };
    }
    await store.saveCheck(name, { error, recovered: 0 });
  }

  if (error) log.warn({ code: error.code }, `the history is not fully checked: ${error.message}`);
  else if (lastError) log.info("the history is checked again");
  return error;
}
