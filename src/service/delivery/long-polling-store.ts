import type { EventEmitter } from "node:events";
import type { Store } from "../../store/store.js";

/** What another replica or a command has queued, or what falls due, is seen at most this late. */
const LONGEST_WAIT_MS = 1000;
/** A wait is this share of the quiet before it, so a retry that is due soon is hardly late. */
const SHARE_OF_QUIET = 0.25;

/**
 * The store for one destination's delivery. A look that finds nothing due is answered only after a
 * wait, which any commit of this process cuts short. So an empty outbox is seldom read.
 */
export function longPollingStore(store: Store, commits: EventEmitter, signal: AbortSignal): Store {
  let busyAt = performance.now();
  return {
    ...store,
    async readDueChanges(destination, request) {
      let timer: NodeJS.Timeout | undefined;
      let wake = (): void => {};
      const woken = new Promise<void>((resolve) => {
        wake = resolve;
      });
      // Listening begins first: a commit during the look may have come too late for it.
      commits.on("commit", wake);
      signal.addEventListener("abort", wake);
      try {
        const changes = await store.readDueChanges(destination, request);
        if (changes?.length !== 0) busyAt = performance.now();
        else if (!request.failed && !signal.aborted) {
          const ms = (performance.now() - busyAt) * SHARE_OF_QUIET;
          timer = setTimeout(wake, Math.min(ms, LONGEST_WAIT_MS));
          await woken;
        }
        return changes;
      } finally {
        clearTimeout(timer);
        commits.off("commit", wake);
        signal.removeEventListener("abort", wake);
      }
    },
  };
}
