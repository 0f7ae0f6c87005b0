import type { Destination, DestinationHealth } from "../../store/delivery/destinations.js";
import type { Store } from "../../store/store.js";
import { destinationText } from "../health/text-parts.js";
import { type Log, maskNumbers } from "../log.js";

/** A destination that flaps changes its state with every request, and the store need not hear of each. */
const HEALTH_EVERY_MS = 200;

const LOG_ENTRIES = {
  ok: { level: "info", message: "takes changes again" },
  retrying: { level: "warn", message: "is failing, and changes will be retried" },
  held: { level: "error", message: "needs a person, and changes are held" },
} as const;

interface HealthReport {
  set(health: Omit<DestinationHealth, "since">): void;
  stop(): Promise<void>;
}

/** Shares a destination's state with commands and other replicas, and logs each change of it. */
export function reportHealth(
  store: Store,
  destination: Destination,
  log: Log,
  onError: (error: unknown) => void,
): HealthReport {
  let saved: DestinationHealth | undefined;
  let latest: Omit<DestinationHealth, "since"> | undefined;

  async function save(): Promise<void> {
    if (!latest) return;
    saved ??= (await store.readDestinations()).find(({ name }) => name === destination.name);
    const { state, remedy } = latest;
    const cause = latest.cause && maskNumbers(latest.cause);
    if (saved?.state === state && saved.cause === cause) return;
    const { level, message } = LOG_ENTRIES[state];
    if (saved?.state !== state)
      log[level]({ cause, remedy }, `${destinationText(destination.name)} ${message}`);
    const since = saved?.state === state ? saved.since : Date.now();
    await store.saveHealth(destination, { state, cause, remedy, since });
    saved = { state, cause, remedy, since };
  }

  let timer: NodeJS.Timeout | undefined;
  let isStopped = false;
  function saveSoon(): void {
    if (isStopped) return;
    timer ??= setTimeout(() => {
      timer = undefined;
      save().catch((error: unknown) => {
        onError(error);
        saveSoon();
      });
    }, HEALTH_EVERY_MS);
  }

  return {
    set(health: Omit<DestinationHealth, "since">): void {
      latest = health;
      saveSoon();
    },
    stop(): Promise<void> {
      isStopped = true;
      clearTimeout(timer);
      return save().catch(onError);
    },
  };
}
