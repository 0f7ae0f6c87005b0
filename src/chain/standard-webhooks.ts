// Signing as Standard Webhooks does, for what comes in and for what goes out.

import { createHmac } from "node:crypto";
import { unixSeconds } from "../time.js";

/** The bytes that a `whsec_…` secret stands for; nothing if it is not base64. */
export function standardWebhooksKey(secret: string): Buffer | undefined {
  const base64 = secret.replace(/^whsec_/, "");
  return /^[A-Za-z\d+/]{2,}={0,2}$/.test(base64) ? Buffer.from(base64, "base64") : undefined;
}

/** The `webhook-signature` of one attempt. `timestamp` is in Unix seconds. */
export function signStandardWebhook(
  key: Uint8Array,
  id: string,
  timestamp: number | string,
  body: string | Uint8Array,
): string {
  return `v1,${createHmac("sha256", key).update(`${id}.${timestamp}.`).update(body).digest("base64")}`;
}

/** The three headers of one attempt, made now. */
export function standardWebhookHeaders(
  key: Uint8Array,
  id: string,
  body: string | Uint8Array,
): Record<string, string> {
  const timestamp = String(unixSeconds(Date.now()));
  return {
    "webhook-id": id,
    "webhook-timestamp": timestamp,
    "webhook-signature": signStandardWebhook(key, id, timestamp, body),
  };
}
