import { once } from "node:events";
import { cpSync, mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { checkWrites } from "../../src/cli/doctor/installation.js";
import { PROBE_SETTING, probeStore } from "../../src/service/health/readiness.js";
import { configured, serve, tempFolder } from "../support/fixtures.js";
import { openJournal } from "../support/journal.js";
import { freePort } from "../support/machine.js";
import { lacks } from "../support/programs.js";
import { connectTo, usePostgres } from "../support/replicas.js";
import type { ServiceProcess } from "../support/service.js";

async function answering(status: number) {
  const requests: string[] = [];
  const server = createServer((request, response) => {
    requests.push(`${request.method} ${request.url}`);
    response.writeHead(status).end("{}");
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close());
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, requests };
}

async function doctor(service: ServiceProcess, ...options: string[]) {
  const { code, stdout, stderr } = await service.run("doctor", "--json", ...options);
  const checks: Record<string, string>[] = JSON.parse(stdout).checks;
  return { code, output: stdout + stderr, problems: checks.filter(({ level }) => level !== "ok") };
}

test("finds nothing wrong with a working service, and writes nothing to the CRM", async () => {
  const [crm, chat] = [await answering(200), await answering(200)];
  const service = await serve({
    country: "RU",
    crm: { type: "http", url: crm.url, secret: `whsec_${btoa("x".repeat(24))}` },
    alerts: { webhook: `${chat.url}/hook` },
  });
  await service.send({ id: 1, type: "call_started" });
  await service.stop();
  await service.start();
  expect(await doctor(service, "--test-alerts")).toMatchObject({ code: 0, problems: [] });
  expect([crm.requests, chat.requests]).toEqual([["GET /"], ["POST /hook"]]);
});

test("gives a remedy for each failure, goes on after one, and shows no secret", async () => {
  const denying = await answering(401);
  const service = await configured({
    database: `postgres://ringhook:db-secret@127.0.0.1:${await freePort()}/ringhook`,
    crm: { type: "hubspot", url: denying.url, token: "crm-secret" },
    sources: {
      pbx: {
        provider: "aircall",
        secrets: "pbx-secret",
        api_id: "id",
        api_token: "api-secret",
        api_url: denying.url,
      },
    },
    alerts: { webhook: `${denying.url}/chat-secret` },
  });
  const { code, output, problems } = await doctor(service, "--test-alerts");
  const failures = problems.filter(({ level }) => level === "fail");
  expect(code).toBe(1);
  expect(failures.map(({ check }) => check)).toEqual(["alerts", "database", "source pbx", "crm"]);
  expect(failures[2]?.remedy).toContain("api_token");
  expect(problems.filter(({ remedy }) => !remedy)).toEqual([]);
  expect(output).not.toContain("-secret");
});

test("names a bad key, and a file that is no journal", async () => {
  const service = await configured({ retension: "1d" });
  expect(await doctor(service)).toMatchObject({
    code: 1,
    output: expect.stringContaining("retension"),
  });
  await service.configure();
  mkdirSync(join(service.folder, "data"));
  writeFileSync(join(service.folder, "data/ringhook.db"), "no database at all".repeat(100));
  expect((await doctor(service)).problems).toContainEqual(
    expect.objectContaining({
      check: "database",
      level: "fail",
      remedy: expect.stringContaining("backup"),
    }),
  );
});

test("takes no other installation for this one, not even a copy of it", async () => {
  const running = await serve();
  const settings = { listen: new URL(running.url).host, public_url: running.url };
  await running.configure(settings);
  const ofService = async (service) =>
    (await doctor(service)).problems.filter(({ check }) => /^(service|public_url)$/.test(check));
  expect(await ofService(running)).toEqual([]);

  const other = await configured(settings);
  const found = expect.stringContaining("another installation");
  const foreign = [
    { check: "service", level: "fail", found },
    { check: "public_url", level: "warn", found },
  ];
  expect(await ofService(other)).toMatchObject(foreign);
  cpSync(join(running.folder, "data"), join(other.folder, "data"), { recursive: true });
  expect(await ofService(other)).toMatchObject(foreign);
  expect((await other.run("status")).stdout).toMatch(/Service +another installation/);
});

test("a command's test write leaves the value by which the service is known", async () => {
  const { store } = await openJournal(join(tempFolder(), "ringhook.db"));
  const value = await probeStore(store);
  expect(await checkWrites(store)).toMatchObject({ level: "ok" });
  expect(await store.readSetting(PROBE_SETTING)).toBe(value);
});

describe.skipIf(lacks("initdb"))("on PostgreSQL", () => {
  const postgres = usePostgres();

  test("knows its replicas, and says when a webhook could not be stored", async () => {
    const database = await postgres.createDatabase();
    const [service, replica] = [await serve({ database }), await serve({ database })];
    await service.configure({ database, public_url: replica.url });
    expect((await service.run("doctor")).stdout).toMatch(
      /takes writes.*ready at.*leads to this service/s,
    );

    // Rights and settings look sound, and only a real write fails, as on a full disk.
    await (await connectTo(database))(`create function refuse() returns trigger language plpgsql
      as $$ begin raise disk_full using message = 'No space left on device'; end $$;
      create trigger refuse before insert on events for each row execute function refuse()`);
    const { code, problems } = await doctor(service);
    expect(code).toBe(1);
    expect(problems.filter(({ level }) => level === "fail")).toMatchObject([
      { check: "database", found: expect.stringContaining("No space left") },
      { check: "service" },
    ]);
    expect(await service.run("status")).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/Database +cannot store webhooks: No space left/),
    });
  });
});
