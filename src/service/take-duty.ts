import type { Duty } from "../store/db/leases.js";
import type { Store } from "../store/store.js";

export const LEASE_MS = 15_000;
/** The holder gives up well before the others may take over, to let its last request land. */
const TRUSTED_MS = 10_000;
const RENEW_MS = 2000;

export interface DutyOptions {
  readonly store: Pick<Store, "holdLease" | "releaseLease">;
  /** Names this process among the replicas. */
  readonly holder: string;
  /**
   * The work goes on while the store is away, and ends only when another replica has the lease.
   * For work that does no harm when two do it, and does when none does.
   */
  readonly runsWithoutStore?: boolean;
  onError(error: unknown): void;
}

/**
 * Runs `work` on one replica at a time, and starts it afresh whenever the duty comes back or it
 * throws. `work` returns when the duty's signal aborts. Gives the function that stops it all.
 */
export function takeDuty(
  name: string,
  { store, holder, runsWithoutStore, onError }: DutyOptions,
  work: (duty: Duty) => Promise<void>,
): () => Promise<void> {
  let stopped = false;
  let trustedUntil = 0;
  let expiry: NodeJS.Timeout | undefined;
  let nextRenewal: NodeJS.Timeout | undefined;
  let running: { controller: AbortController; done: Promise<void> } | undefined;

  function startWork(): void {
    const controller = new AbortController();
    const isHeld = (): boolean => !controller.signal.aborted && performance.now() < trustedUntil;
    const done = work({ holder, signal: controller.signal, isHeld })
      .catch((error: unknown) => (controller.signal.aborted ? undefined : onError(error)))
      .finally(() => {
        running = undefined;
      });
    running = { controller, done };
  }

  async function renew(): Promise<void> {
    const askedAt = performance.now();
    const held = await store.holdLease(name, holder, LEASE_MS).catch(onError);
    if (stopped) return;
    nextRenewal = setTimeout(() => {
      renewal = renew();
    }, RENEW_MS);
    if (held === false) running?.controller.abort();
    if (!held) return;

    trustedUntil = askedAt + TRUSTED_MS;
    const trustedMs = trustedUntil - performance.now();
    if (trustedMs <= 0) return;
    // After a gap another replica may have had the duty, so `work` must start afresh.
    clearTimeout(expiry);
    if (!runsWithoutStore) expiry = setTimeout(() => running?.controller.abort(), trustedMs);
    if (!running) startWork();
  }
  let renewal = renew();

  return async () => {
    stopped = true;
    clearTimeout(nextRenewal);
    clearTimeout(expiry);
    running?.controller.abort();
    await Promise.all([renewal, running?.done]);
    await store.releaseLease(name, holder).catch(onError);
  };
}
