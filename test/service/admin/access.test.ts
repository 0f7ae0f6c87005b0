import { afterEach, expect, test, vi } from "vitest";
import { Access, GuessThrottle } from "../../../src/service/admin/access.js";
import { serve } from "../../support/fixtures.js";
import { ADMIN_TOKEN } from "../../support/service.js";

const SALES_TOKEN = "продажи-token";

// The brake's waits are noted, not sat out.
const waits = vi.hoisted(() => []);
vi.mock("node:timers/promises", async (original) => {
  const real = await original();
  return {
    ...real,
    setTimeout: (ms, value, options) =>
      options?.ref === false ? Promise.resolve(waits.push(ms)) : real.setTimeout(ms, value),
  };
});
afterEach(() => {
  vi.useRealTimers();
  waits.length = 0;
});

test("each token opens its own doors, and no other site's page opens any", async () => {
  const service = await serve({ admin: { sales_token: SALES_TOKEN, viewer_token: "viewer" } });
  const ask = (method, path, token, headers = {}) => {
    const bearer = token && { authorization: `bearer ${Buffer.from(token).toString("latin1")}` };
    return fetch(service.adminUrl + path, { method, headers: { ...bearer, ...headers } });
  };
  const { role, key } = await (await ask("POST", "/api/session", SALES_TOKEN)).json();
  expect(role).toBe("sales");

  const { paths } = await service.get("/api/openapi.json");
  const openToSales = [];
  const openToViewers = [];
  const all = { ...paths, "/api/openapi.json": { get: {} }, "/metrics": { get: {} } };
  for (const [path, operations] of Object.entries(all)) {
    for (const method of Object.keys(operations)) {
      expect((await ask(method, path)).status, path).toBe(401);
      expect((await fetch(service.url + path, { method })).status, path).toBe(404);
      const { status } = await ask(method, path, SALES_TOKEN);
      expect((await ask(method, path, key)).status, path).toBe(
        path === "/api/session" ? 401 : status,
      );
      if (status !== 401) openToSales.push(path);
      if ((await ask(method, path, "viewer")).status !== 401) openToViewers.push(path);
    }
  }
  expect(openToSales.sort()).toEqual([
    "/api/callbacks",
    "/api/lines",
    "/api/session",
    "/api/tasks/{id}",
    "/api/tasks/{id}/close",
    "/api/tasks/{id}/reopen",
  ]);
  expect(openToViewers.sort()).toEqual([
    "/api/callbacks",
    "/api/calls",
    "/api/calls/{id}",
    "/api/lines",
    "/api/report",
    "/api/session",
    "/api/tasks",
    "/api/tasks/{id}",
    "/api/trends",
  ]);
  expect((await ask("GET", "/api/status", "undefined")).status).toBe(401);

  const from = async (headers) => (await ask("POST", "/api/session", ADMIN_TOKEN, headers)).status;
  expect(await from({ origin: service.adminUrl })).toBe(200);
  expect(await from({ origin: "https://a.example", "sec-fetch-site": "same-origin" })).toBe(200);
  expect(await from({ origin: "http://a.example", "x-forwarded-host": "a.example" })).toBe(200);
  expect(await from({ origin: "https://a.example" })).toBe(403);
  expect(await from({ origin: "null" })).toBe(403);
  expect(await from({ "sec-fetch-site": "same-site" })).toBe(403);

  const guesses = Array.from({ length: 13 }, (_, n) => ask("GET", "/api/status", `guess-${n}`));
  expect((await ask("GET", "/api/status", ADMIN_TOKEN)).status).toBe(200);
  for (const guess of guesses) expect((await guess).status).toBe(401);
});

test("a session's key ends with its week, its token or its database", async () => {
  vi.useFakeTimers({ toFake: ["Date"] });
  const roleOf = (access, key) =>
    access.roleOf({ headers: { authorization: `Bearer ${key}` }, socket: {} });
  const access = new Access({ token: "one" }, "salt");
  const { key } = access.openSession("admin");

  expect(await roleOf(new Access({ token: "one" }, "salt"), key)).toBe("admin");
  expect(await roleOf(new Access({ token: "two" }, "salt"), key)).toBeUndefined();
  expect(await roleOf(new Access({ token: "one" }, "pepper"), key)).toBeUndefined();
  expect(await roleOf(access, `9${key}`)).toBeUndefined();

  for (let n = 0; n < 30; n++) await roleOf(access, `guess-${n}`);
  waits.length = 0;
  expect(await roleOf(access, key)).toBe("admin");
  expect(waits).toEqual([]);

  vi.advanceTimersByTime(7 * 864e5);
  expect(await roleOf(access, key)).toBeUndefined();
});

test("guesses wait longer and longer, and a right token waits the same but gets in", async () => {
  vi.useFakeTimers({ toFake: ["performance"] });
  const throttle = new GuessThrottle();
  const guess = (connection = {}) => throttle.pace(connection, () => undefined);

  for (let n = 0; n < 100; n++) await throttle.pace({}, () => "admin");
  for (let n = 0; n < 11; n++) await guess();
  expect(waits).toEqual([]);

  for (let n = 0; n < 100; n++) await guess();
  expect(waits.slice(0, 3)).toEqual([250, 500, 750]);
  expect(Math.max(...waits)).toBe(3000);
  expect(await throttle.pace({}, () => "admin")).toBe("admin");
  expect(waits.at(-1)).toBe(3000);

  const connection = {};
  await Promise.all([guess(connection), guess(connection), guess(connection)]);
  expect(waits.slice(-3)).toEqual([3000, 3250, 3500]);
  for (let n = 0; n < 10; n++) await guess(connection);
  await expect(guess(connection)).rejects.toMatchObject({ statusCode: 429 });

  vi.advanceTimersByTime(3000);
  waits.length = 0;
  await throttle.pace({}, () => "admin");
  expect(waits).toEqual([]);
});
