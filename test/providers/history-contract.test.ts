import { describe, expect, test } from "vitest";
import { probeHistory } from "../../src/service/backfill/probe-history.js";
import { VENDORS } from "../doubles/history/index.js";
import { HOUR_MS, openOffice } from "../doubles/history/office.js";
import type { Vendor } from "../doubles/history/stand-in.js";
import { LINE, SCENARIOS, voicemailCallBack } from "./stories.js";

const RING_GROUP = "a ring group that a colleague answers, with a long talk";
const DAY = 86_400;

describe.each(Object.entries(VENDORS))("the history of %s", (name, vendor) => {
  async function officeWithEveryScenario() {
    const office = await openOffice(vendor);
    const stories = Object.keys(SCENARIOS).map((scenario) => office.carry(scenario));
    const callsInOrder = async () =>
      (await office.calls()).sort((one, other) =>
        String(one.callId)
          .replace(/\D/g, "")
          .localeCompare(String(other.callId).replace(/\D/g, "")),
      );
    const expected = Object.values(SCENARIOS).map(({ call }, index) => ({
      direction: "inbound",
      client: stories[index]?.client ?? null,
      startedAt: (stories[index]?.start ?? 0) * 1000,
      journalOnly: false,
      ...call,
      // Aircall's list does not say whose phone rang in vain.
      ...(name === "aircall" && call.outcome === "missed" && { agent: null }),
    }));
    return { office, stories, callsInOrder, expected };
  }

  test("gives every kind of call whose webhooks never came, once", async () => {
    const { office, stories, callsInOrder, expected } = await officeWithEveryScenario();
    expect(await office.compare()).toEqual({ added: stories.length });
    const calls = await callsInOrder();
    expect(calls).toMatchObject(expected.map((call) => ({ ...call, recovered: true })));
    expect(calls[0]?.line).toBe(LINE);
    // Twilio's list of calls does not name their recordings.
    if (name !== "twilio") expect(calls.at(-1)?.recordingUrl).toMatch(/^https:/);
    expect(await office.tasks("open")).toHaveLength(5);

    expect(await office.compare()).toEqual({ known: stories.length });
    expect(await callsInOrder()).toEqual(calls);
  });

  test("changes nothing that webhooks told in full", async () => {
    const { office, stories, callsInOrder } = await officeWithEveryScenario();
    for (const story of stories) await office.hear(story);
    await office.settle();
    const [calls, status] = [await callsInOrder(), await office.store.readStatus()];
    expect(await office.compare()).toEqual({ known: stories.length });
    expect([await callsInOrder(), await office.store.readStatus()]).toEqual([calls, status]);
  });

  test("and the webhooks that come after it tell one call", async () => {
    const { office, stories, callsInOrder, expected } = await officeWithEveryScenario();
    await office.compare();
    for (const story of stories) await office.hear(story);
    await office.settle();
    expect(await callsInOrder()).toMatchObject(
      Object.values(SCENARIOS).map(({ call }, index) => ({ ...expected[index], ...call })),
    );
  });

  test.each([
    ["only the first", (index: number) => index === 0],
    ["the first two", (index: number) => index < 2],
    ["all but the first two", (index: number) => index >= 2],
    ["every second one", (index: number) => index % 2 === 0],
    ["every other second one", (index: number) => index % 2 === 1],
  ])("completes every call of whose webhooks %s came", async (_, arrives) => {
    const { office, stories, callsInOrder, expected } = await officeWithEveryScenario();
    for (const story of stories) await office.hear(story, (_, index) => arrives(index));
    await office.compare();
    await office.settle();
    expect(await callsInOrder()).toMatchObject(
      expected.map(({ direction, client, outcome, duration }) => ({
        direction,
        client,
        outcome,
        duration,
      })),
    );
  });

  test.each(vendor.fake.detectsMachines ? [15, 120] : [15])(
    "closes no task with a call-back that met %i s of voicemail",
    async (seconds) => {
      const office = await openOffice(vendor);
      const { client, start } = office.carry("a missed call");
      office.carry("an answered call", {
        client,
        start: start + 600,
        ...voicemailCallBack(seconds),
      });
      expect(await office.compare()).toEqual({ added: 2 });
      expect(await office.tasks("open")).toHaveLength(1);
    },
  );

  test("withdraws the task of a call whose answer was lost", async () => {
    const office = await openOffice(vendor, { settings: { calls: { timeout: "1m" } } });
    await office.hear(office.carry(RING_GROUP), (_, index) => index === 0);
    await office.settle();
    expect(await office.tasks("open")).toHaveLength(1);
    expect(await office.compare()).toEqual({ mended: 1 });
    expect(await office.calls()).toMatchObject([
      { outcome: "answered", agent: "102", recovered: true },
    ]);
    expect(await office.tasks("open")).toEqual([]);
  });

  test("leaves alone a call that a colleague is still talking in", async () => {
    const office = await openOffice(vendor);
    const call = office.carry(RING_GROUP, { live: true });
    await office.hear(call, ({ at }) => at <= 5);
    await office.compare();
    expect(await office.calls()).toMatchObject([{ outcome: "in_progress", recovered: false }]);
    Object.assign(call, { live: false });
    expect(await office.compare()).toEqual({ mended: 1 });
    expect(await office.calls()).toMatchObject([{ outcome: "answered", duration: 3000 }]);
    expect(await office.tasks()).toEqual([]);
  });

  test("is read over all its pages, within the rate limit", async () => {
    const office = await openOffice(vendor);
    for (let index = 0; index < vendor.manyCalls; index++) {
      office.carry("an answered call", { start: office.setUpAt + (index >> 1) });
    }
    expect(await office.compare()).toEqual({ added: vendor.manyCalls });
    const { totals } = await office.store.readStatus();
    expect([totals.calls, totals.tasks, office.pbx.throttled]).toEqual([vendor.manyCalls, 0, 0]);
  });

  test("is read months back, and older calls are for the journal alone", async () => {
    const office = await openOffice(vendor);
    const since = office.setUpAt - 100 * DAY;
    // A stretch ends four hours short of 7 or 27 days: these transfers have a leg on each side.
    const edges = [7, 27].map((days) => since + days * DAY - 4 * 3600 - 10);
    for (const start of [since - 1, since, ...edges, office.setUpAt - 1, office.setUpAt]) {
      office.carry("a transfer", { start });
    }
    expect(await office.compare({ since: since * 1000, dryRun: true })).toEqual({ added: 5 });
    expect((await office.store.readStatus()).totals.events).toBe(0);
    expect(await office.compare({ since: since * 1000 })).toEqual({ added: 5 });
    expect(await office.calls()).toMatchObject(
      [false, true, true, true, true].map((journalOnly) => ({ journalOnly, duration: 50 })),
    );
    expect(office.pbx.throttled).toBe(0);
  });

  test("is asked again after a 429, no sooner than it says", async () => {
    const office = await openOffice(vendor);
    office.carry("a missed call");
    const { pbx } = office;
    pbx.meddle = () =>
      pbx.asked.length <= 4 ? { status: 429, headers: { "retry-after": "100" } } : undefined;
    expect(await office.compare()).toEqual({ added: 1 });
    expect((pbx.asked[4]?.at ?? 0) - (pbx.asked[0]?.at ?? 0)).toBeGreaterThanOrEqual(400_000);
  });

  test.each([
    ["fails", "unavailable", () => ({ status: 500 })],
    ["breaks off", "unavailable", (body: string) => ({ body, breaks: true })],
    [
      "ends early",
      "unreadable",
      (body: string) => ({ body: body.slice(0, body.lastIndexOf("79990001001")) }),
    ],
    ["is a proxy's page", "unreadable", () => ({ body: "<html>Bad gateway</html>" })],
    ["is an error under a 200", "unreadable", () => ({ body: { status: "error" } })],
  ])("is not taken as checked while its listing %s", async (_, code, fault) => {
    const office = await openOffice(vendor, { settings: { calls: { timeout: "1s" } } });
    office.carry("a missed call");
    office.pbx.meddle = (_, { body }) => {
      const text = typeof body === "string" ? body : JSON.stringify(body);
      return /79990001001|999-000-1001/.test(text) ? fault(text) : undefined;
    };
    await office.watch(async () => {
      expect(await office.state()).toMatchObject({ checkedUntil: null, error: { code } });
      expect(await office.calls()).toEqual([]);
      office.pbx.meddle = undefined;
    });
    expect(await office.state()).toMatchObject({ error: null, recovered: 1 });
    expect(await office.tasks("open")).toHaveLength(1);
  });

  test("is checked from the set-up, and then from one timeout before the last check", async () => {
    const office = await openOffice(vendor, { settings: { calls: { timeout: "1h" } } });
    office.carry("a missed call", { start: office.setUpAt - 1 });
    const firstCheck = Date.now();
    await office.watch(() =>
      office.carry("an answered call", { start: Math.floor(firstCheck / 1000) - 3000 }),
    );
    expect(office.pbx.periods).toEqual([office.setUpAt, Math.floor((firstCheck - HOUR_MS) / 1000)]);
    expect(await office.calls()).toMatchObject([{ outcome: "answered", journalOnly: false }]);
  });

  test("turns wrong keys down in words that name no key", async () => {
    const office = await openOffice(vendor, { keys: vendor.wrongKeys });
    const probe = await probeHistory(office.backfill.source, office.store);
    expect(probe).toMatchObject({
      error: {
        code: expect.stringMatching(/denied|refused/),
        message: expect.stringContaining("check"),
      },
    });
    expect(await office.watch()).toEqual([180_000]);
    expect(JSON.stringify(await office.state())).not.toContain("another-");
  });
});

test.each([
  [
    "zoom",
    "its older names",
    (json: string) =>
      json
        .replace('"call_history":', '"call_logs":')
        .replace('"call_elements":', '"call_path":')
        .replace(/"(?:call_history_uuid|call_element_id)":/g, '"id":'),
  ],
  [
    "zadarma",
    "logins for extensions",
    (json: string) => json.replace(/"sip":(1\d\d)\b/g, '"sip":"54321-$1"'),
  ],
] as const)("the history of %s gives the same calls with %s", async (name, _, respell) => {
  const vendor = VENDORS[name] as Vendor;
  const office = await openOffice({
    ...vendor,
    answer(request, pbx) {
      const { body, ...reply } = vendor.answer(request, pbx);
      return { ...reply, body: body && JSON.parse(respell(JSON.stringify(body))) };
    },
  });
  office.carry(RING_GROUP);
  expect(await office.compare()).toEqual({ added: 1 });
  expect(await office.calls()).toMatchObject([SCENARIOS[RING_GROUP]?.call]);
});
