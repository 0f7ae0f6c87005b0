import type { Readable } from "node:stream";
import getRawBody from "raw-body";
import type { Dispatcher } from "undici";

const TIMEOUT_MS = 30_000;
const MAX_REPLY_BYTES = 64 * 1024 * 1024;
/** These errors come before any byte of the request is sent. */
const NOT_SENT = /^(?:ECONNREFUSED|ENOTFOUND|EAI_AGAIN|UND_ERR_CONNECT_TIMEOUT)$|CERT/;

export interface OutboundRequest {
  readonly url: string | URL;
  /** Default: POST with a body, GET without. */
  readonly method?: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  readonly headers?: Readonly<Record<string, string>>;
  /** Text goes as it is, `URLSearchParams` as a form, and anything else as JSON. */
  readonly body?: string | object;
}

export interface SendOptions {
  /** Default: 30 s. */
  readonly timeoutMs?: number;
  readonly dispatcher?: Dispatcher;
}

export interface HttpReply {
  readonly status: number;
  readonly headers: Readonly<Record<string, string | string[] | undefined>>;
  readonly text: string;
  /** Undefined if the body is empty, or no JSON. */
  readonly json: unknown;
}

export interface HttpStream extends Pick<HttpReply, "status" | "headers"> {
  readonly body: Readable;
}

/** No whole reply came. The message names only the host: the rest of a URL may be a secret. */
export class NoReplyError extends Error {
  override readonly name = "NoReplyError";
  readonly code = "no_reply";
  readonly mayHaveArrived: boolean;

  constructor(url: string | URL, cause: unknown) {
    const { code = "", message } = cause as NodeJS.ErrnoException;
    super(`no reply from ${new URL(url).host}: ${message || code}`, { cause });
    this.mayHaveArrived = !NOT_SENT.test(code);
  }
}

/** Gives the whole reply within `timeoutMs`, whatever its status. It follows no redirect. */
export async function sendRequest(
  request: OutboundRequest,
  { timeoutMs = TIMEOUT_MS, dispatcher }: SendOptions = {},
): Promise<HttpReply> {
  const timeout = new AbortController();
  const timer = setTimeout(() => timeout.abort(new Error(`${timeoutMs} ms passed`)), timeoutMs);
  const options = { timeoutMs, dispatcher, signal: timeout.signal };
  return streamRequest(request, readReply, options).finally(() => clearTimeout(timer));
}

/** Hands the reply to `read` as it begins to arrive. Here `timeoutMs` limits only a silence. */
export async function streamRequest<Result>(
  { url, method, headers, body }: OutboundRequest,
  read: (stream: HttpStream) => Promise<Result>,
  { timeoutMs = TIMEOUT_MS, ...options }: SendOptions & { readonly signal?: AbortSignal } = {},
): Promise<Result> {
  // Loaded on first use, so that a service which calls nobody starts sooner.
  const { request } = await import("undici");
  const isForm = body instanceof URLSearchParams;
  const type = isForm ? "application/x-www-form-urlencoded" : "application/json";
  try {
    const reply = await request(url, {
      ...options,
      method: method ?? (body === undefined ? "GET" : "POST"),
      headers: { "user-agent": "ringhook", ...(body && { "content-type": type }), ...headers },
      body: typeof body === "object" && !isForm ? JSON.stringify(body) : body?.toString(),
      headersTimeout: timeoutMs,
      bodyTimeout: timeoutMs,
    });
    return await read({ status: reply.statusCode, headers: reply.headers, body: reply.body });
  } catch (cause) {
    throw new NoReplyError(url, cause);
  }
}

export async function readReply({ status, headers, body }: HttpStream): Promise<HttpReply> {
  const bytes = await getRawBody(body, { limit: MAX_REPLY_BYTES }).catch((error: unknown) => {
    body.on("error", () => {}).destroy();
    throw error;
  });
  const text = new TextDecoder().decode(bytes);
  try {
    return { status, headers, text, json: text === "" ? undefined : JSON.parse(text) };
  } catch {
    return { status, headers, text, json: undefined };
  }
}

export function basicAuth(user: string, password: string): Record<string, string> {
  return { authorization: `Basic ${Buffer.from(`${user}:${password}`).toString("base64")}` };
}
