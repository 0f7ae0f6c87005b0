import { lookup } from "node:dns/promises";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer, type Server, type ServerOptions, type ServerResponse } from "node:http";
import type { AddressInfo, Socket } from "node:net";
import { type FastifyInstance, fastify } from "fastify";
import { type Address, localUrl } from "./config/address.js";
import { ConfigError } from "./config/error.js";
import { PROBE_HEADER } from "./health/readiness.js";
import { type Log, logSparingly } from "./log.js";

/** A request must arrive whole in this time, so that a slow sender cannot hold a connection. */
const REQUEST_TIMEOUT_MS = 10_000;
const SERVER_OPTIONS: ServerOptions = {
  requestTimeout: REQUEST_TIMEOUT_MS,
  headersTimeout: REQUEST_TIMEOUT_MS,
  connectionsCheckingInterval: 1000,
  // Longer than a proxy's usual minute, so that the proxy is the one to close an idle connection.
  keepAliveTimeout: 72_000,
};
/** How long a stop waits for requests under way. The next process cannot have the port until then. */
const DRAIN_MS = 3000;
const DRAIN_CHECK_MS = 50;
const MAX_CONNECTIONS = 10_000;
const LIMITS_FILE = "/proc/self/limits";

interface Connection {
  /** That of its latest request. */
  response?: ServerResponse;
  /** It has had a request since it was last looked at for closing. */
  wasUsed: boolean;
}

/** Oldest first. A request does not reorder it: that would keep every response alive for longer. */
type Connections = Map<Socket, Connection>;

/** The routes of one configuration, beginning with the health checks that both listeners have. */
export function createApp(isReady: () => Promise<string | false>): FastifyInstance {
  const app = fastify({
    routerOptions: { ignoreTrailingSlash: true },
    // No route has a JSON Schema, and Fastify's own compilers take 2 MB and 60 ms to load.
    schemaController: {
      compilersFactory: { buildValidator: noSchemas, buildSerializer: noSchemas },
    },
  });
  app.get("/healthz", async () => "ok");
  app.get("/readyz", async (_, reply) => {
    const probe = await isReady();
    if (!probe) return reply.code(503).send("the store cannot take webhooks");
    return reply.header(PROBE_HEADER, probe).send("ready");
  });
  return app;
}

function noSchemas(): never {
  throw new Error("a route has a JSON Schema: check its input with Zod instead");
}

/** A port and its connections, which stay open while one app takes the place of another. */
export class Listener {
  readonly #log: Log;
  readonly #servers: Server[] = [];
  readonly #connections: Connections = new Map();
  #app: FastifyInstance | undefined;

  constructor(log: Log) {
    this.#log = log;
  }

  /** `app` must be ready. Requests under way end in the app that they began in. */
  serve(app: FastifyInstance): void {
    this.#app = app;
  }

  /** Starts listening, and gives the URL. `key` is the setting that an error names. */
  async listen({ host, port }: Address, key: string): Promise<string> {
    try {
      const bound = await this.#bind(host, port);
      // A client may take `localhost` for either family, and the machine may have only one.
      for (const { address } of host === "localhost" ? await lookup(host, { all: true }) : []) {
        if (address !== bound.address) await this.#bind(address, bound.port).catch(() => {});
      }
      return localUrl({ host, port: bound.port });
    } catch (cause) {
      if (!(cause instanceof Error && "syscall" in cause)) throw cause;
      throw new ConfigError(`${key}: ${cause.message}; free that address, or choose another`, {
        cause,
      });
    }
  }

  /** Lets requests under way finish, and waits for no other connection. */
  async close(): Promise<void> {
    const deadline = performance.now() + DRAIN_MS;
    // Node's own `closeIdleConnections` spares a connection that has yet to send its first request.
    const timer = setInterval(() => {
      const isOverdue = performance.now() > deadline;
      for (const [socket, connection] of this.#connections)
        if (isOverdue || !unfinishedResponse(connection)) socket.destroy();
    }, DRAIN_CHECK_MS);
    await Promise.all(this.#servers.splice(0).map((server) => once(server.close(), "close")));
    clearInterval(timer);
  }

  async #bind(host: string, port: number): Promise<AddressInfo> {
    const server = createServer(SERVER_OPTIONS, (request, response) => {
      if (!server.listening) response.setHeader("connection", "close");
      this.#app?.routing(request, response);
    });
    trackConnections(server, this.#connections);
    limitConnections(server, this.#connections, this.#log);
    await once(server.listen({ host, port, backlog: 4096 }), "listening");
    this.#servers.push(server);
    return server.address() as AddressInfo;
  }
}

function trackConnections(server: Server, connections: Connections): void {
  server.on("connection", (socket) => {
    connections.set(socket, { wasUsed: false });
    socket.on("close", () => connections.delete(socket));
  });
  server.on("request", ({ socket }, response) => {
    const connection = connections.get(socket);
    if (!connection) return;
    connection.response = response;
    connection.wasUsed = true;
  });
}

function unfinishedResponse({ response }: Connection): ServerResponse | undefined {
  return response?.writableFinished ? undefined : response;
}

/** A process that is out of file descriptors turns new connections away, and Node reports nothing. */
function limitConnections(server: Server, connections: Connections, log: Log): void {
  // The other two thirds are for the other listener, and for the store and outgoing requests.
  const limit = Math.min(MAX_CONNECTIONS, Math.floor(openFileLimit() / 3));
  const report = logSparingly(log, "an idle connection was closed to make room");
  const error = new Error(`a listener holds at most ${limit} connections`);
  server.on("connection", () => {
    if (connections.size <= limit) return;
    for (const [socket, connection] of connections) {
      if (unfinishedResponse(connection)?.req.complete) continue; // It awaits our reply.
      connections.delete(socket);
      if (connection.wasUsed) {
        connections.set(socket, { ...connection, wasUsed: false });
        continue;
      }
      socket.destroy();
      return report(error);
    }
  });
}

/** Only Linux tells it. */
function openFileLimit(): number {
  const limits = existsSync(LIMITS_FILE) ? readFileSync(LIMITS_FILE, "utf8") : "";
  return Number(/^Max open files +(\d+)/m.exec(limits)?.[1] ?? Number.POSITIVE_INFINITY);
}
