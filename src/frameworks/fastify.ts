import type { Readable } from "node:stream";
import type { FastifyReply, FastifyRequest, RouteShorthandOptions } from "fastify";
import type { JsonEvent } from "../chain/json-dialect.js";
import { readBody } from "../chain/read-body.js";
import type { RawRequest, Webhook, WebhookEvent } from "../chain/webhook.js";
import { keptBody, statusAtEnd, wasRead } from "./node-http.js";
import { createRouteChain, type Links, type WebhookChainOptions } from "./route-chain.js";
import { withParameters } from "./route-name.js";

export type { JsonEvent, WebhookChainOptions };

declare module "fastify" {
  interface FastifyRequest {
    /** Set by `webhookChain`, which also makes its event the `body`. */
    webhook: Webhook<this["body"]>;
  }
}

/** The hooks of a route whose body is an `Event`. */
export type WebhookRouteOptions<Event> = Pick<
  RouteShorthandOptions<
    FastifyRequest["server"]["server"],
    FastifyRequest["raw"],
    FastifyReply["raw"],
    { Body: Event }
  >,
  "preParsing" | "preValidation"
>;

/** Hides the body from Fastify, which would parse it again, or refuse its Content-Type. */
const NO_BODY = {
  "content-type": undefined,
  "content-length": undefined,
  "transfer-encoding": undefined,
};

const SOCKET_SHOWN_AS_OPEN: PropertyDescriptor = {
  get(this: FastifyRequest): unknown {
    const { socket } = this.raw;
    return socket.destroyed ? Object.create(socket, { destroyed: { value: false } }) : socket;
  },
};

/**
 * Gives the route options that put links in front of a Fastify route. The handler's status decides
 * whether the id is remembered.
 *
 * @example
 * app.post("/webhooks/pay", webhookChain<Payment>([new VerifySignature(secret), new Deduplicate()]),
 *   (request) => book(request.webhook.event));
 */
export function webhookChain<Event extends WebhookEvent = JsonEvent>(
  links: Links,
  options: WebhookChainOptions<Event> = {},
): WebhookRouteOptions<Event> {
  const chain = createRouteChain(
    links,
    options,
    "keep hooks and plugins that read the body off this route",
  );

  async function receive(
    request: FastifyRequest,
    response: FastifyReply,
    payload: Readable,
    next: () => void,
  ): Promise<void> {
    const { method, originalUrl, headers, routeOptions, params } = request;
    const length = payload === request.raw ? headers["content-length"] : undefined;
    const reply = await chain({
      body: wasRead(payload)
        ? (keptBody(request) ?? keptBody(request.raw) ?? "consumed")
        : await readBody(payload, length),
      route: withParameters(routeOptions.url as string, params as object),
      method,
      url: originalUrl,
      headers: headers as RawRequest["headers"],
      proceed(webhook: Webhook<Event>): Promise<number> {
        request.webhook = webhook;
        request.body = webhook.event;
        request.headers = NO_BODY;
        const status = statusAtEnd(response.raw);
        ignoreSenderHangUp(request, response, status);
        next();
        return status;
      },
    });
    if (!reply) return;
    response.code(reply.status).headers(reply.headers ?? {});
    response.send(reply.body);
  }

  return {
    preParsing(request, response, payload, next): void {
      receive(request, response, payload, next).catch(next);
    },
    preValidation(request, _, next): void {
      // Fastify lays what is set here over the real headers, anew at each reading.
      const { headers } = request.webhook;
      Object.assign(request, { headers: headers === request.raw.headers ? undefined : headers });
      next();
    },
  };
}

/**
 * Once the sender has hung up, Fastify drops the reply of a handler that returns nothing, and stops
 * waiting for one that returns `reply`. Their status still decides about the id.
 */
function ignoreSenderHangUp(
  request: FastifyRequest,
  response: FastifyReply,
  ended: Promise<unknown>,
): void {
  Object.defineProperty(request, "socket", SOCKET_SHOWN_AS_OPEN);
  // biome-ignore lint/suspicious/noThenProperty: Fastify's reply is a thenable already
  response.then = (fulfilled: () => void): void => void ended.then(() => fulfilled());
}
