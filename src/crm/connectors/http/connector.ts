import querystring from "node:querystring";
import { standardWebhookHeaders, standardWebhooksKey } from "../../../chain/standard-webhooks.js";
import { basicAuth } from "../../../http/client.js";
import type { Change, ConnectorContext, UpsertConnector } from "../../connector.js";
import { TryLaterError } from "../../errors.js";
import { errorOfReply } from "../../reply.js";

/** What a proxy answers when the receiver behind it is down. */
const GATEWAY_ERRORS = [502, 503, 504];

export interface HttpSettings {
  readonly url: string;
  readonly secret: string;
  readonly concurrency?: number;
}

/** One POST per change, signed as Standard Webhooks. `section` is where its settings are written. */
export function httpConnector(
  settings: HttpSettings,
  context: Pick<ConnectorContext, "http">,
  section = "crm",
): UpsertConnector {
  const remedy = `check ${section}.url, and that the receiver verifies with ${section}.secret`;
  const url = new URL(settings.url);
  const key = standardWebhooksKey(settings.secret) as Buffer;
  const login = basicAuth(querystring.unescape(url.username), querystring.unescape(url.password));
  const send = context.http({ headers: url.username ? login : {} });
  return {
    concurrency: settings.concurrency,

    async save({ id, type, timestamp, data }: Change): Promise<void> {
      const body = JSON.stringify({ type, timestamp, data });
      const reply = await send({ url, headers: standardWebhookHeaders(key, id, body), body });
      if (reply.status < 300) return;
      const error = errorOfReply(reply, { remedy });
      // After these the receiver is not still at work, as it may be after a proxy's timeout.
      const isOver = error instanceof TryLaterError && [500, 503].includes(reply.status);
      throw isOver ? new TryLaterError(error.message, { retryAfterMs: error.retryAfterMs }) : error;
    },

    async check(): Promise<string> {
      // The protocol has no read, and a receiver owes a GET nothing but some answer.
      const reply = await send({ url });
      if (GATEWAY_ERRORS.includes(reply.status)) throw errorOfReply(reply);
      return `${url.host} answers; only a real change can test the secret`;
    },
  };
}
