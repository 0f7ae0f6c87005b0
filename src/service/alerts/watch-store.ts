import { setTimeout } from "node:timers/promises";
import type { Config } from "../config/schema.js";
import { HEALTH_TEXTS, lastedText } from "../health/texts.js";
import { type Log, logSparingly } from "../log.js";
import { alertMessage, openChannels } from "./channels.js";

const CHECK_EVERY_MS = 10_000;
/** A database that restarts within this time makes no alert. */
const TOLERATED_MS = 30_000;

type IsReady = () => Promise<unknown>;

/** Alerts while the store takes no webhooks. Gives the function that stops it. */
export function startStoreAlert(config: Config, isReady: IsReady, log: Log): () => Promise<void> {
  const stopping = new AbortController();
  const check = watchStore(config, isReady, logSparingly(log, "an alert was not sent"));
  async function run(): Promise<void> {
    const options = { signal: stopping.signal };
    while (await setTimeout(CHECK_EVERY_MS, true, options).catch(() => false)) await check();
  }
  const running = run();
  return () => {
    stopping.abort();
    return running;
  };
}

/**
 * Other alerts need the store for their lease and their queue. This one cannot, so every replica
 * sends its own, and remembers only in memory which channels were told.
 */
export function watchStore(
  config: Config,
  isReady: IsReady,
  onError: (error: unknown) => void,
): () => Promise<void> {
  const channels = openChannels(config.alerts).map((channel) => ({ ...channel, knowsDown: false }));
  const { storeDown, storeUp } = HEALTH_TEXTS[config.language];
  let downSince: number | undefined;
  let lastedMs = 0;
  return async () => {
    if (channels.length === 0) return;
    const now = Date.now();
    if (downSince !== undefined) lastedMs = now - downSince;
    downSince = (await isReady()) ? undefined : (downSince ?? now);
    const isDown = downSince !== undefined;
    if (downSince !== undefined && now - downSince < TOLERATED_MS) return;
    const message = isDown
      ? alertMessage(config, "🔴", null, storeDown)
      : alertMessage(config, "✅", null, `${storeUp} ${lastedText(lastedMs, config.language)}`);
    for (const channel of channels.filter(({ knowsDown }) => knowsDown !== isDown)) {
      try {
        await channel.send(message);
        channel.knowsDown = isDown;
      } catch (error) {
        onError(error);
      }
    }
  };
}
