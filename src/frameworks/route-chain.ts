import type { Dialect } from "../chain/dialect.js";
import { WebhookEndpoint } from "../chain/endpoint.js";
import { type JsonDialectOptions, jsonDialect } from "../chain/json-dialect.js";
import { Link } from "../chain/link.js";
import type { RawRequest, Reply, Webhook, WebhookEvent } from "../chain/webhook.js";

export type Links = readonly Link<WebhookEvent>[];

export interface WebhookChainOptions<Event = WebhookEvent> extends JsonDialectOptions {
  /** Names the sender, whose ids are kept apart from all others. Default: the route. */
  source?: string;
  /** For a body that is not plain JSON with an id and a type. It must give one event. */
  dialect?: Dialect<Event>;
  /** Given what a link throws, and mistakes in mounting. Default: the console. */
  onError?: (error: unknown) => void;
}

/** The route is set up wrongly, and the message says how to mend it. */
export class MountError extends Error {
  override readonly name = "MountError";

  constructor(
    readonly code: "body_consumed" | "several_events",
    message: string,
  ) {
    super(message);
  }
}

/** The bytes; or the reply, if they are too many or cut off; or word that someone else took them. */
export type Body = Uint8Array | Reply | "consumed";

/** What a framework supplies of one request. */
export interface RouteRequest<Event> extends Pick<RawRequest, "method" | "url" | "headers"> {
  readonly body: Body;
  /** The same for every spelling of the URL that leads to this route with these parameters. */
  readonly route: string;
  /** Runs the route's own handler, and gives its status. */
  proceed(webhook: Webhook<Event>): Promise<number>;
}

/** Gives the reply to send, or nothing if the route's handler has answered. */
export type RouteChain<Event> = (request: RouteRequest<Event>) => Promise<Reply | undefined>;

interface PendingRequest<Event> extends Pick<RouteRequest<Event>, "proceed"> {
  answered: boolean;
}

/** A reply may repeat the sender's words, and must stay text in any browser. */
const PLAIN_TEXT = {
  "content-type": "text/plain; charset=utf-8",
  "x-content-type-options": "nosniff",
};

/** The core of every adapter. `howToMount` is its remedy for a body that was read already. */
export function createRouteChain<Event extends WebhookEvent>(
  links: Links,
  options: WebhookChainOptions<Event>,
  howToMount: string,
): RouteChain<Event> {
  const { onError = (error) => console.error("ringhook:", error) } = options;
  // One chain serves all requests. Its end finds each one by the bytes that it brought.
  const pendingByBody = new Map<Uint8Array, PendingRequest<Event>>();
  const chain = Link.chain<WebhookEvent>(links, {
    async handle(webhook): Promise<Reply> {
      const pending = pendingByBody.get(webhook.rawBody);
      if (!pending) return { status: 500, body: "no handler" };
      pendingByBody.delete(webhook.rawBody); // A handler may never answer.
      const status = await pending.proceed(webhook as Webhook<Event>);
      pending.answered = true;
      return { status, body: "" };
    },
  });
  const dialect = options.dialect ? oneEventOf(options.dialect) : jsonDialect(options);
  const endpoint = new WebhookEndpoint<WebhookEvent>(chain, {
    dialect,
    // Without the request, whose tokens `onError: console.error` would print.
    onError: (error) => onError(error),
  });

  return async ({ body, route, method, url, headers, proceed }) => {
    if (body === "consumed") {
      const message = `the body was read before webhookChain could check its signature: ${howToMount}`;
      onError(new MountError("body_consumed", message));
      return asText({ status: 500, body: message });
    }
    if ("status" in body) return asText(body);

    const pending = { proceed, answered: false };
    const rawBody = body.subarray(); // Requests that a test injects may share one buffer.
    const source = options.source ?? `${method} ${route}`;
    pendingByBody.set(rawBody, pending);
    try {
      const reply = await endpoint.receiveRaw({ source, method, url, headers, rawBody });
      return pending.answered ? undefined : asText(reply);
    } finally {
      pendingByBody.delete(rawBody);
    }
  };
}

function asText(reply: Reply): Reply {
  return { ...reply, headers: { ...PLAIN_TEXT, ...reply.headers } };
}

/** A handler answers once, so its 2xx for the first event would lose the others. */
function oneEventOf<Event>(dialect: Dialect<Event>): Dialect<Event> {
  return {
    read(request: RawRequest): readonly [Event, ...Event[]] {
      const events = dialect.read(request);
      if (events.length === 1) return events;
      throw new MountError(
        "several_events",
        "a route takes one event per request: use WebhookEndpoint for this sender",
      );
    },
    word: dialect.word?.bind(dialect),
  };
}
