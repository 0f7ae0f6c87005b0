import { EventEmitter } from "node:events";
import type { Connector } from "../crm/connector.js";
import type { ConnectorFactory } from "../crm/open-connector.js";
import { openThreadedStore } from "../store/thread/open-threaded-store.js";
import { assemble, type LastingParts } from "./assembly.js";
import { loadConfig, parseConfig } from "./config/load.js";
import type { Config, Settings } from "./config/schema.js";
import { storeOptionsOf } from "./config/store-options.js";
import { RELOAD_ERROR } from "./health/facts.js";
import { Metrics } from "./health/metrics.js";
import { createReadiness } from "./health/readiness.js";
import { Inbox } from "./intake/inbox.js";
import { Listener } from "./listener.js";
import { createLog, logSparingly } from "./log.js";
import { Reloader } from "./reloader.js";
import { Stops } from "./stops.js";
import { Streams } from "./streams/streams.js";

export interface Service {
  /** The listener for webhooks. */
  readonly url: string;
  readonly adminUrl: string;
  /**
   * Puts a changed configuration in force, and refuses no webhook meanwhile. If that cannot be
   * done, it throws, usually `ConfigError`, and the old configuration stays.
   *
   * @param config A path, or an object with the keys. Default: what the service was started with.
   */
  reload(config?: string | Settings): Promise<void>;
  /** Finishes what it has accepted, then lets go of ports and database. */
  stop(): Promise<void>;
}

export interface GatewayOptions {
  /** Your own CRM: a connector, or a function that makes one. Default: what `crm` configures. */
  readonly crm?: Connector | ConnectorFactory;
}

/**
 * Starts the whole service in this process, as `ringhook serve` does, and resolves once it listens.
 * Throws `ConfigError`.
 *
 * @param origin The path of a configuration file, or an object with its keys.
 * @example
 * const gateway = await createGateway("ringhook.yaml", {
 *   crm: { save: async ({ type, data }) => upsert(type, data) },
 * });
 * await gateway.stop();
 */
export async function startService(
  origin: string | Settings,
  { crm }: GatewayOptions = {},
): Promise<Service> {
  const config = readConfig(origin);
  const log = createLog(config);
  const stops = new Stops();
  const commits = new EventEmitter().setMaxListeners(0);

  try {
    const store = await openThreadedStore(storeOptionsOf(config), {
      onError: logSparingly(log, "events could not be folded into calls"),
      onReaderError: logSparingly(log, "the store's reader could not start or stop"),
      onCommit: () => void commits.emit("commit"),
      onCrash(error: unknown): void {
        log.fatal({ err: error }, "the store's thread died");
        throw error; // All that was acknowledged is on disk, so a restart is the safe way on.
      },
    });
    stops.add(() => store.close());
    const { holder, maxCommits } = store;
    const [hooks, admin] = [new Listener(log), new Listener(log)];
    const parts: LastingParts = {
      log,
      store,
      commits,
      holder,
      crm,
      inbox: new Inbox(store, maxCommits),
      metrics: new Metrics(),
      streams: new Streams({ store, log, holder }),
      listeners: { hooks, admin },
      isReady: createReadiness(store, logSparingly(log, "the store is not ready")),
    };

    const first = await assemble(config, parts);
    const reloader = new Reloader(first, parts);
    stops.add(() => reloader.close());
    // Webhooks are taken until all else has stopped: some PBXs never repeat one.
    stops.add(() => hooks.close());
    stops.add(() => admin.close());
    stops.add(() => parts.streams.stop());
    stops.add(() => reloader.stopDuties());
    if (await store.readSetting(RELOAD_ERROR)) await store.writeSetting(RELOAD_ERROR, "");
    await first.start();

    const adminUrl = await admin.listen(config.admin.listen, "admin.listen");
    const url = await hooks.listen(config.listen, "listen");
    log.info({ url, adminUrl, sources: Object.keys(config.sources) }, "listening");
    let stopped: Promise<void> | undefined;
    return {
      url,
      adminUrl,
      reload: (next = origin) => reloader.reload(() => readConfig(next)),
      stop: () => (stopped ??= stops.run().then(() => log.info("stopped"))),
    };
  } catch (error) {
    await stops.run();
    throw error;
  }
}

function readConfig(origin: string | Settings): Config {
  return typeof origin === "string" ? loadConfig(origin) : parseConfig(origin);
}
