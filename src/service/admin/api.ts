import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";
import type { FastifyError, FastifyInstance, FastifyReply, FastifyRequest } from "fastify";
import { z } from "zod";
import type { Metrics } from "../health/metrics.js";
import { readHealth } from "../health/problems.js";
import { type Log, logSparingly } from "../log.js";
import { readSalt } from "../salt.js";
import { Access } from "./access.js";
import { isCrossSite, SECURITY_HEADERS } from "./browser-policy.js";
import { forReader } from "./for-reader.js";
import { type AdminContext, Download, HttpError, type Route, route } from "./route.js";
import { callRoutes } from "./routes/calls.js";
import { crmRoutes } from "./routes/crm.js";
import { eventRoutes } from "./routes/events.js";
import { overviewRoutes } from "./routes/overview.js";
import { reportRoutes } from "./routes/reports.js";
import { ApiError, type Role, Session } from "./schemas.js";

const ROUTES = [overviewRoutes, callRoutes, reportRoutes, eventRoutes, crmRoutes];
const CONSOLE_FOLDER = fileURLToPath(new URL("../../console", import.meta.url));

/** Serves the console to anyone, and the API behind it to those with a token. */
export async function addAdminApi(
  app: FastifyInstance,
  { log, metrics, ...context }: AdminContext & { log: Log; metrics: Metrics },
): Promise<void> {
  const { config, store } = context;
  const access = new Access(config.admin, await readSalt(store));

  async function admit(
    request: FastifyRequest,
    reply: FastifyReply,
    { roles = [], needsToken }: Pick<Route, "roles" | "needsToken"> = {},
  ): Promise<Role> {
    reply.header("cache-control", "no-store");
    if (isCrossSite(request)) {
      throw new HttpError(403, "cross-site requests are refused; a proxy must pass on Host");
    }
    const role = await access.roleOf(request, needsToken);
    if (role === "admin" || (role && roles.includes(role))) return role;
    reply.header("www-authenticate", "Bearer");
    throw new HttpError(401, "send the admin token as Authorization: Bearer <token>");
  }

  const onError = logSparingly(log, "an API request failed");
  app.setErrorHandler((error: FastifyError, _, reply) => {
    const status = error.statusCode ?? 503;
    if (status >= 500) onError(error);
    const details = error instanceof HttpError && error.details;
    const message = status >= 500 ? "the store is unavailable" : error.message;
    reply.code(status).send({ error: message, ...details });
  });
  app.setNotFoundHandler((_, reply) => reply.code(404).send({ error: "no such path" }));
  app.addHook("onRequest", async (_, reply) => void reply.headers(SECURITY_HEADERS));
  app.addHook<unknown>("preSerialization", async ({ query }, _, payload) =>
    forReader(payload, query, config),
  );
  // A route reads its body as JSON whatever the stated type, and one that takes none ignores it.
  app.removeAllContentTypeParsers();
  app.addContentTypeParser("*", { parseAs: "string" }, (_, text, done) => done(null, text));
  // It requires lru-cache, which we import. Node 20 refuses that until our import of it has run.
  const { fastifyStatic } = await import("@fastify/static");
  app.register(fastifyStatic, { root: CONSOLE_FOLDER, wildcard: false });

  const routes = [
    ...ROUTES.flatMap((make) => make(context)),
    route("POST", "/api/session", {
      summary: "Sign in: exchange a token for a key that a browser may keep",
      roles: ["sales", "viewer"],
      needsToken: true, // Or a key could renew itself for ever.
      response: Session,
      handle: async ({ role }) => access.openSession(role),
    }),
  ];
  for (const { method, path, handle, ...rights } of routes) {
    app.route<{ Params: { id?: string }; Body?: string }>({
      method,
      url: path,
      async handler(request, reply) {
        const role = await admit(request, reply, rights);
        const { id = "" } = request.params;
        if (/\W/.test(id)) throw new HttpError(404, "no such id");
        const result = await handle({
          query: request.query as object,
          body: request.body,
          id,
          role,
        });
        if (!(result instanceof Download)) return result;
        reply
          .type(result.type)
          .header("content-disposition", `attachment; filename="${result.name}"`);
        return result.text;
      },
    });
  }

  app.get("/api/openapi.json", async (request, reply) => {
    await admit(request, reply);
    return describeApi(routes);
  });
  app.get("/metrics", async (request, reply) => {
    await admit(request, reply);
    // The process's own figures matter most when the database is down.
    const health = await readHealth(store, config).catch(() => undefined);
    return reply.type(metrics.contentType).send(await metrics.render(health));
  });
}

/** The OpenAPI 3.1 description of these routes. */
export function describeApi(routes: readonly Route[]): object {
  const { version } = createRequire(import.meta.url)("ringhook/package.json") as {
    version: string;
  };
  const paths: Record<string, Record<string, object>> = {};
  for (const route of routes) {
    const path = route.path.replace(":id", "{id}");
    paths[path] = { ...paths[path], [route.method.toLowerCase()]: describeRoute(route) };
  }
  return {
    openapi: "3.1.0",
    info: { title: "ringhook admin API", version },
    paths,
    security: [{ admin: [] }],
    components: {
      securitySchemes: {
        admin: { type: "http", scheme: "bearer", description: "admin.token" },
        sales: { type: "http", scheme: "bearer", description: "admin.sales_token" },
        viewer: { type: "http", scheme: "bearer", description: "admin.viewer_token" },
      },
    },
  };
}

function describeRoute({ path, summary, roles, query, body, response }: Route): object {
  const { properties = {} } = z.toJSONSchema(query, { io: "input" });
  const id = { name: "id", in: "path", required: true, schema: { type: "string" } };
  return {
    summary,
    security: roles && ["admin", ...roles].map((role) => ({ [role]: [] })),
    parameters: [
      ...(path.includes(":id") ? [id] : []),
      ...Object.entries(properties).map(([name, schema]) => ({ name, in: "query", schema })),
    ],
    requestBody: body && { content: jsonContent(body, "input") },
    responses: {
      200: { description: "Done", content: jsonContent(response) },
      default: {
        description: "Refused, or the store is unavailable",
        content: jsonContent(ApiError),
      },
    },
  };
}

function jsonContent(body: z.ZodType, io: "input" | "output" = "output"): object {
  const { $schema: _, ...schema } = z.toJSONSchema(body, { io });
  return { "application/json": { schema } };
}
