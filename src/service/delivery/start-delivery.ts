import type { EventEmitter } from "node:events";
import type { Connector } from "../../crm/connector.js";
import { INTERVALS, type Intervals } from "../../crm/delivery/intervals.js";
import type { ConnectorFactory } from "../../crm/open-connector.js";
import { createRedactor } from "../../crm/redact.js";
import {
  type Destination,
  type DestinationHealth,
  deliveryDuty,
} from "../../store/delivery/destinations.js";
import type { Store } from "../../store/store.js";
import type { Config } from "../config/schema.js";
import { destinationText } from "../health/text-parts.js";
import { type Log, logSparingly, maskNumbers } from "../log.js";
import { chatOutputs } from "../notify/chats.js";
import type { Output } from "../output.js";
import { LEASE_MS, takeDuty } from "../take-duty.js";
import { crmOutput } from "./crm.js";
import { forwardOutputs } from "./forwards.js";
import { patientStore } from "./patient-store.js";

export interface DeliveryParts {
  readonly store: Store;
  readonly log: Log;
  /** Names this process among the replicas. */
  readonly holder: string;
  /** Takes the place of the connector that `crm.type` names. */
  readonly crm?: Connector | ConnectorFactory;
  readonly intervals?: Intervals;
  /** Emits "commit" when this process has changed the journal. Without it, the outbox is polled. */
  readonly commits?: EventEmitter;
}

/** Connects each destination, and delivers to it on one replica. Gives what stops it all. */
export async function startDelivery(
  config: Config,
  parts: DeliveryParts,
): Promise<() => Promise<void>> {
  const { store, log, holder, crm } = parts;
  const outputs = [
    ...(crm || config.crm ? [await crmOutput(config, store, crm)] : []),
    ...forwardOutputs(config),
    ...chatOutputs(config, crm !== undefined || (config.crm?.type ?? "http") !== "http"),
  ];
  for (const { destination } of outputs) await store.connectDestination(destination);
  const names = outputs.map(({ destination }) => destination.name);
  const disconnect = (): Promise<boolean> => store.disconnectOthers(names, holder);
  // The lease of a replica that has crashed looks alive for a while.
  const onError = logSparingly(log, "a destination could not be disconnected");
  const again = (await disconnect())
    ? undefined
    : setTimeout(() => disconnect().catch(onError), 2 * LEASE_MS);
  const stops = outputs.map((output) => startOutput(output, parts));
  return async () => {
    clearTimeout(again);
    await Promise.all(stops.map((stop) => stop()));
  };
}

/** Each has a duty of its own, so one that is down or far behind holds up no other. */
function startOutput(output: Output, parts: DeliveryParts): () => Promise<void> {
  const { store, log, holder, commits, intervals = INTERVALS } = parts;
  const { destination } = output;
  const to = destinationText(destination.name);
  const redact = createRedactor(output.secrets);
  const onError = logSparingly(log, `delivery to ${to} was interrupted`);

  return takeDuty(deliveryDuty(destination), { store, holder, onError }, async (duty) => {
    const health = reportHealth(store, destination, log, onError);
    await output
      .deliver({
        store: commits ? patientStore(store, commits, duty.signal) : store,
        destination,
        duty,
        intervals,
        describe: ({ message }) => redact(message),
        onHealth: health.set,
        onGiveUp: ({ kind, item }, state, cause) =>
          log.warn(
            { [kind]: item.id, state, cause: maskNumbers(cause) },
            `a change did not reach ${to}`,
          ),
      })
      .finally(health.stop);
  });
}

/** A destination that flaps changes its state with every request, and the store need not hear of each. */
const HEALTH_EVERY_MS = 200;

const LINES = {
  ok: { level: "info", message: "takes changes again" },
  retrying: { level: "warn", message: "is failing, and changes will be retried" },
  held: { level: "error", message: "needs a person, and changes are held" },
} as const;

export interface HealthReport {
  set(health: Omit<DestinationHealth, "since">): void;
  stop(): Promise<void>;
}

/** Shares a destination's state with commands and other replicas, and logs each change of it. */
function reportHealth(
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
    const { level, message } = LINES[state];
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
