import type { Config } from "../config/schema.js";

const TIMEOUT_MS = 10_000;

/** A place that alerts go to. */
export interface Channel {
  readonly name: "telegram" | "webhook";
  /** Throws {@link AlertError}. */
  send(text: string): Promise<void>;
}

/** The channel did not take the message. The URL is a secret, so the error never names it. */
class AlertError extends Error {
  override readonly name = "AlertError";
  readonly code = "alert_not_sent";
}

export function openChannels({ telegram, webhook }: Config["alerts"]): Channel[] {
  const channels: Channel[] = [];
  if (telegram) {
    const url = `${telegram.api_url}/bot${telegram.token}/sendMessage`;
    // With no parse_mode the text stays text.
    channels.push({
      name: "telegram",
      send: (text) => post(url, { chat_id: telegram.chat_id, text }),
    });
  }
  if (webhook)
    channels.push({ name: "webhook", send: (text) => post(webhook, { text: slackEscaped(text) }) });
  return channels;
}

/** A CRM's words must not become a link, or a call to the whole channel. */
function slackEscaped(text: string): string {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

async function post(url: string, message: object): Promise<void> {
  const response = await fetch(url, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(message),
    redirect: "manual",
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch((error: Error & { cause?: { code?: string } }) => {
    throw new AlertError(`no reply from ${new URL(url).host}: ${error.cause?.code ?? error.name}`);
  });
  await response.body?.cancel();
  if (!response.ok) throw new AlertError(`${new URL(url).host} answered ${response.status}`);
}
