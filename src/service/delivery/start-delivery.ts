import type { EventEmitter } from "node:events";
import type { Connector } from "../../crm/connector.js";
import { INTERVALS, type Intervals } from "../../crm/delivery/intervals.js";
import type { ConnectorFactory } from "../../crm/open-connector.js";
import { createRedactor } from "../../crm/redact.js";
import { deliveryDuty } from "../../store/delivery/destinations.js";
import type { Store } from "../../store/store.js";
import type { Config } from "../config/schema.js";
import { destinationText } from "../health/text-parts.js";
import { type Log, logSparingly, maskNumbers } from "../log.js";
import { chatOutputs } from "../notify/chats.js";
import type { Output } from "../output.js";
import { LEASE_MS, takeDuty } from "../take-duty.js";
import { crmOutput } from "./crm.js";
import { forwardOutputs } from "./forwards.js";
import { longPollingStore } from "./long-polling-store.js";
import { reportHealth } from "./report-health.js";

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
        store: commits ? longPollingStore(store, commits, duty.signal) : store,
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
