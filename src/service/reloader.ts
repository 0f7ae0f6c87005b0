import { setTimeout } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { type Assembly, assemble, type LastingParts } from "./assembly.js";
import { ConfigError } from "./config/error.js";
import type { Config } from "./config/schema.js";
import { RELOAD_ERROR } from "./health/facts.js";
import { logSparingly } from "./log.js";

const RESUME_RETRY_MS = 1000;

/** Holds the assembly that is in force, and replaces it, one reload at a time. */
export class Reloader {
  readonly #parts: LastingParts;
  #current: Assembly;
  #lastReload: Promise<unknown> = Promise.resolve();
  #isStopping = false;

  constructor(first: Assembly, parts: LastingParts) {
    this.#current = first;
    this.#parts = parts;
  }

  /** `read` is called once the reloads before it have ended. A failure is logged, then thrown. */
  reload(read: () => Config): Promise<void> {
    const reload = this.#lastReload.then(() => this.#reload(read));
    this.#lastReload = reload.catch(() => {});
    return reload;
  }

  /** Lets a reload under way end, and takes no more. */
  async stopDuties(): Promise<void> {
    this.#isStopping = true;
    await this.#lastReload;
    await this.#current.stopDuties();
  }

  close(): Promise<void> {
    return this.#current.close();
  }

  async #reload(read: () => Config): Promise<void> {
    if (this.#isStopping) throw new Error("the service is stopping, or has stopped");
    const { log } = this.#parts;
    try {
      const config = read();
      checkLastingKeys(this.#current.config, config);
      await this.#swap(await assemble(config, this.#parts));
    } catch (error) {
      log.error({ err: error }, "the configuration was not reloaded, and the old one stays");
      // Any other error may quote a query or a URL.
      await this.#report(error instanceof ConfigError ? error.message : "see the log");
      throw error;
    }
    await this.#report("");
    log.info({ sources: Object.keys(this.#current.config.sources) }, "reloaded the configuration");
  }

  /** The old duties end first, because the new ones take the same leases under the same name. */
  async #swap(next: Assembly): Promise<void> {
    const old = this.#current;
    await old.stopDuties();
    try {
      await next.start();
    } catch (error) {
      await next.close();
      await this.#resume(old);
      throw error;
    }
    this.#current = next;
    await old.close();
  }

  /** The old assembly has started before, so it fails only while the store is down. It is retried. */
  async #resume(old: Assembly): Promise<void> {
    const onError = logSparingly(this.#parts.log, "the duties could not be resumed yet");
    while (!this.#isStopping) {
      try {
        return await old.start();
      } catch (error) {
        onError(error);
        await setTimeout(RESUME_RETRY_MS);
      }
    }
  }

  async #report(cause: string): Promise<void> {
    const { store, log } = this.#parts;
    await store
      .writeSetting(RELOAD_ERROR, cause.replace(/:\n\s*/, ": ").replace(/\n\s*/g, ". "))
      .catch((err: unknown) => log.error({ err }, "the reload's outcome could not be stored"));
  }
}

/** The keys from which the lasting parts were made. */
function lastingKeysOf({ listen, admin, database }: Config): Record<string, unknown> {
  return { listen, "admin.listen": admin.listen, database };
}

function checkLastingKeys(running: Config, next: Config): void {
  const before = lastingKeysOf(running);
  const faults = Object.entries(lastingKeysOf(next))
    .filter(([key, value]) => !isDeepStrictEqual(value, before[key]))
    .map(([key]) => `${key}: a change of this key needs a restart; restart, or put it back`);
  if (faults.length > 0) throw new ConfigError(faults.join("\n"));
}
