import { hash } from "node:crypto";
import type { SenderOptions } from "../crm/delivery/sender.js";
import { asCrmError, NeedsPersonError, TryLaterError } from "../crm/errors.js";
import type { OpenConnector } from "../crm/open-connector.js";
import { createRedactor } from "../crm/redact.js";
import type { Destination } from "../store/delivery/destinations.js";

/** A configured destination, and how changes are taken to it. */
export interface Output {
  readonly destination: Destination;
  /** What its errors must not give away. */
  readonly secrets: readonly string[];
  /** Runs on one replica, until the duty ends. */
  deliver(options: SenderOptions): Promise<void>;
}

export function hashIdentity(...parts: unknown[]): string {
  return hash("sha256", JSON.stringify(parts)).slice(0, 12);
}

export function secretsOf(settings: object = {}): string[] {
  const secrets = Object.entries(settings).filter(([key]) => /^url$|token|secret/.test(key));
  return secrets.map(([, value]) => String(value));
}

/** Says what the connector's check and `checkMore` found, or throws. It closes the connector. */
export async function checkConnector(
  { connector, close }: OpenConnector,
  secrets: readonly string[],
  checkMore?: () => Promise<string>,
): Promise<string> {
  try {
    const found = (await connector.check?.()) ?? "this connector has no check";
    return found + ((await checkMore?.()) ?? "");
  } catch (cause) {
    const message = createRedactor(secrets)(asCrmError(cause).message);
    if (cause instanceof NeedsPersonError)
      throw new NeedsPersonError(message, { cause, remedy: cause.remedy });
    throw new TryLaterError(message, { cause });
  } finally {
    await close();
  }
}
