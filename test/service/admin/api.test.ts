import { expect, test } from "vitest";
import { z } from "zod";
import { startReceiver } from "../../doubles/crm/receiver.js";
import { describeStores, serve } from "../../support/fixtures.js";
import { SECRET, TEST_NUMBER } from "../../support/service.js";

const ANNA = "+79161234567";
const BORIS = "+79167654321";
const LINE = "+74950000000";
const sources = { pbx: { secrets: [SECRET] }, shop: { secrets: [SECRET] } };

function call(id, from, time, fields = {}) {
  const occurred_at = `2026-03-02T${time}:00Z`;
  return { id, call_id: id, type: "call_missed", from, to: LINE, occurred_at, ...fields };
}

async function serveCalls(database, settings = {}) {
  const service = await serve({
    database,
    sources,
    country: "RU",
    timezone: "Europe/Moscow",
    ...settings,
  });
  await service.send(call("a1", ANNA, "09:00"));
  await service.send(call("b1", BORIS, "10:00"), { source: "shop" });
  await service.send(call("a2", ANNA, "10:00"));
  await service.send(call("t1", TEST_NUMBER, "10:30"));
  await service.idle();
  await service.send(call("b2", BORIS, "11:01", { type: "call_ended", duration: 60 }));
  await service.send(call("h1", null, "12:00", { duration: "long" }));
  await service.send(call("x1", ANNA, "12:30", { call_id: "a1", type: "call_parked" }));
  await service.idle();
  return service;
}

describeStores("the admin API", (newDatabase) => {
  test("lists, filters and pages calls and tasks", async () => {
    const crm = await startReceiver();
    crm.answer = () => 422;
    const service = await serveCalls(await newDatabase(), { crm: crm.settings });
    const calls = async (query) => (await service.list("calls", query)).map((one) => one.call_id);
    const clients = async (query) => (await service.list("tasks", query)).map((one) => one.client);

    expect(await calls("")).toEqual(["h1", "b2", "a2", "b1", "a1"]);
    expect(await calls("client=&outcome=&source=&from=&to=")).toHaveLength(5);
    expect(await calls("outcome=Answered")).toEqual(["b2"]);
    expect(await calls("source=shop")).toEqual(["b1"]);
    expect(await calls("source=gone")).toEqual([]);
    expect(await calls(`client=${BORIS}&outcome=missed&source=shop`)).toEqual(["b1"]);
    for (const from of ["2026-03-02T10:00:00Z", "2026-03-02T13:00+03:00", "2026-03-02 13:00"]) {
      expect(await calls(`from=${from}&to=1772452800`), from).toEqual(["b2", "a2", "b1"]);
    }
    const spellings = [ANNA, "%2B79161234567", "8 (916) 123-45-67", "9161234567", "79161234567"];
    for (const spelling of [...spellings, "tel:%2B7-916-123-45-67", "%2B7 916 123 45 67%0A"]) {
      expect(await calls(`client=${spelling}`), spelling).toEqual(["a2", "a1"]);
      expect(await clients(`client=${spelling}`), spelling).toEqual([ANNA]);
    }
    expect(await clients("")).toEqual([BORIS, ANNA]);
    expect(await clients("status=open")).toEqual([ANNA]);
    expect(await clients("status=done")).toEqual([BORIS]);

    for (const list of ["calls", "tasks", "events", "callbacks", "crm/failed"]) {
      const paged = [];
      for (let cursor = ""; cursor !== null; ) {
        const page = await service.get(`/api/${list}?limit=1&cursor=${cursor}`);
        expect(page.items).toHaveLength(1);
        paged.push(...page.items);
        cursor = page.next;
      }
      expect(paged, list).toEqual((await service.get(`/api/${list}`)).items);
    }

    const ids = async (kind) =>
      (await service.get(`/api/events?kind=${kind}`)).items.map(({ id }) => id);
    expect(await ids("skipped")).toEqual(["t1"]);
    expect(await ids("unknown")).toEqual(["x1"]);
    expect(await ids("flagged")).toEqual(["h1"]);
    expect(await ids("failed")).toEqual([]);
  });

  test("tells a call's story, and closes a task without losing a later miss", async () => {
    const service = await serveCalls(await newDatabase());
    const [hidden, reaching, , missed, first] = await service.list("calls");
    const story = (id) => service.get(`/api/calls/${id}`);

    expect(await story(first.id)).toMatchObject({
      call: first,
      test: false,
      settled: true,
      events: [
        { id: "a1", verdict: "accepted", decided_by: "Router", call: first.id },
        { id: "x1", verdict: "unknown" },
      ],
      task: { client: ANNA, status: "open", missed_calls: 2 },
    });
    expect((await story(hidden.id)).task).toBeNull();
    expect((await story(reaching.id)).task).toMatchObject({ client: BORIS, closed_by: "reached" });
    expect((await story(missed.id)).task).toEqual((await story(reaching.id)).task);
    const [skipped] = (await service.get("/api/events?kind=skipped")).items;
    expect(await story(skipped.call)).toMatchObject({
      test: true,
      events: [{ decided_by: "SkipTestNumbers" }],
    });
    const { body } = await service.get(`/api/events/${skipped.seq}/body`);
    expect(JSON.parse(body)).toEqual(call("t1", TEST_NUMBER, "10:30"));

    const { task } = await story(first.id);
    const close = async (path) => (await service.admin(`/api/tasks/${path}`, "POST")).json();
    const stale = await service.admin(`/api/tasks/${task.id}/close?version=1`, "POST");
    expect([stale.status, await stale.json()]).toEqual([
      409,
      { error: "the task has changed", task },
    ]);
    const closed = await close(`${task.id}/close?version=${task.version}`);
    expect(closed).toMatchObject({ id: task.id, status: "done", closed_by: "person" });
    expect(await close(`${task.id}/close`)).toEqual(closed);
    expect(await service.get("/api/callbacks")).toMatchObject({ open: 0, items: [] });
    const reopened = await close(`${task.id}/reopen`);
    expect(reopened).toEqual({ ...task, version: reopened.version });
    expect(await service.get("/api/callbacks")).toMatchObject({ overdue: 1, items: [reopened] });
  });

  test("names what is wrong with a query, and answers as its description says", async () => {
    const service = await serveCalls(await newDatabase());
    for (const [path, name] of [
      ["calls?limit=0", "limit"],
      ["calls?limit=1001", "limit"],
      ["calls?limit=1&limit=2", "limit"],
      ["calls?outcome=lost", "outcome"],
      ["calls?from=yesterday", "from"],
      ["calls?to=2026-02-30", "to"],
      ["calls?cursor=1_x", "cursor"],
      ["calls?client=%00", "client"],
      ["calls?number=1", "number"],
      ["tasks?status=closed", "status"],
      ["tasks?cursor=';--", "cursor"],
      ["trends?days=1000", "days"],
      ["trends?timezone=Mars", "timezone"],
    ]) {
      const response = await service.admin(`/api/${path}`);
      expect([response.status, (await response.json()).error], path).toEqual([
        400,
        expect.stringContaining(name),
      ]);
    }
    for (const path of ["calls/0", "calls/%00", "events/x/body", "events/99/body", "nothing"]) {
      expect((await service.admin(`/api/${path}`)).status, path).toBe(404);
    }
    expect((await service.admin("/api/tasks/0/close", "POST")).status).toBe(404);

    const ids = {
      calls: (await service.list("calls"))[1].id,
      tasks: (await service.list("tasks"))[1].id,
      events: 1,
    };
    const { openapi, paths } = await service.get("/api/openapi.json");
    expect(openapi).toBe("3.1.0");
    expect(paths["/api/tasks"].get.parameters).toMatchObject([
      { name: "client", in: "query", schema: { type: "string" } },
      ...["agent", "line", "from", "to"].map((name) => ({ name })),
      { name: "status", schema: { enum: ["open", "done"] } },
      ...["closed_by", "tried", "in_time"].map((name) => ({ name })),
      { name: "limit", schema: { type: "integer", maximum: 1000 } },
      { name: "cursor" },
    ]);
    for (const [path, operations] of Object.entries(paths)) {
      for (const [method, { responses }] of Object.entries(operations)) {
        const url = path.replace("{id}", ids[path.split("/")[2]]);
        const response = await service.admin(url, method.toUpperCase());
        const schema = z.fromJSONSchema(responses[200].content["application/json"].schema);
        expect(schema.safeParse(await response.json()).error, url).toBeUndefined();
      }
    }
  });
});
