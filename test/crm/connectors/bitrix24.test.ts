import { describe, expect, onTestFinished, test, vi } from "vitest";
import { App } from "../../../src/crm/connectors/bitrix24/app.js";
import { TimeLimits } from "../../../src/crm/connectors/bitrix24/time-limits.js";
import { TryLaterError } from "../../../src/crm/errors.js";
import { TokenStore } from "../../../src/crm/token-store.js";
import { checkCrm } from "../../../src/service/delivery/crm.js";
import { Bitrix24StandIn } from "../../doubles/crm/bitrix24.js";
import { hastyConnector } from "../../doubles/crm/connect.js";
import { htmlPage } from "../../doubles/crm/stand-in.js";
import { underTest } from "../../doubles/crm/under-test.js";
import { testConfig } from "../../support/journal.js";
import { until } from "../../support/wait.js";
import { describeConnector } from "../contract.js";
import { answered, missed, openGateway, startGateway } from "../gateway.js";
import { ANNA, BORIS, deliverTo, RECORDING, startStandIn, VERA } from "../vendor-gateway.js";

describeConnector("Bitrix24", () =>
  underTest(new Bitrix24StandIn(), /\.(add|update|complete|register|finish|attachRecord)\?/),
);

const start = (setup: Partial<Bitrix24StandIn> = {}) => startStandIn(new Bitrix24StandIn(), setup);

describe("cards", () => {
  test("a contact comes before a company, and both before any number of leads", async () => {
    const crm = await start();
    for (let count = 0; count < 20; count++) crm.addContact(ANNA, { kind: "lead" });
    crm.addContact(BORIS, { kind: "lead" });
    crm.addContact(ANNA, { kind: "company" });
    const cards = [crm.addContact(ANNA), crm.addContact(BORIS, { kind: "company" })];
    const gateway = await deliverTo(crm);
    await gateway.deliver(missed(ANNA));
    await gateway.deliver(missed(BORIS));
    for (const records of [crm.calls, crm.tasks])
      expect(records).toMatchObject(cards.map(({ id }) => ({ contact: id })));
  });

  test("an unknown caller can become a lead, which gives way to the contact made of it", async () => {
    const crm = await start();
    const gateway = await deliverTo(crm, { new_client: "lead" });
    await gateway.deliver(missed(ANNA));
    expect(crm.contacts).toMatchObject([{ kind: "lead" }]);
    crm.addContact(ANNA);
    await gateway.deliver(answered(ANNA));
    expect(crm.calls).toMatchObject(crm.contacts.map(({ id }) => ({ contact: id })));
    expect(crm.tasks).toMatchObject([{ contact: crm.contacts[0].id, open: false }]);
  });

  test("a company is found behind any number of leads", async () => {
    const crm = await start();
    for (let count = 0; count < 20; count++) crm.addContact(ANNA, { kind: "lead" });
    const { id } = crm.addContact(ANNA, { kind: "company" });
    await (await deliverTo(crm)).deliver(missed(ANNA));
    expect(crm.tasks).toMatchObject([{ contact: id }]);
  });

  test("a junk lead gives way to an open one, else to a new card", async () => {
    const crm = await start();
    crm.addContact(ANNA, { kind: "lead", isJunk: true });
    const open = crm.addContact(ANNA, { kind: "lead" });
    const gateway = await deliverTo(crm, { new_client: "lead" });
    await gateway.deliver(answered(ANNA));
    open.isJunk = true;
    await gateway.deliver(missed(ANNA));
    await gateway.deliver(missed(ANNA));
    expect(crm.contacts).toHaveLength(3);
    const fresh = { contact: crm.contacts[2].id };
    expect(crm.calls).toMatchObject([{ contact: open.id }, fresh, fresh]);
    expect(crm.tasks).toMatchObject([fresh]);
  });

  test("a user who may not add cards holds up no call and no task", async () => {
    const crm = await start();
    crm.addContact(BORIS);
    crm.failCommand = (method) => (method === "crm.item.add" ? "ACCESS_DENIED" : undefined);
    expect((await (await deliverTo(crm)).deliver(missed(ANNA), missed(BORIS))).failed).toBe(2);
    expect([crm.calls.length, crm.tasks.length]).toEqual([2, 2]);
  });

  test("a card that the user may not read is still the client's", async () => {
    const crm = await start();
    crm.addContact("8 916 123-45-67");
    crm.failCommand = (method) => (method === "crm.item.get" ? "ACCESS_DENIED" : undefined);
    const gateway = await deliverTo(crm);
    await gateway.deliver(answered(ANNA));
    await gateway.deliver(answered(ANNA));
    expect([crm.contacts.length, crm.calls.length]).toEqual([1, 2]);
  });
});

describe("calls", () => {
  test("a call that was logged but left off the card is shown as failed", async () => {
    const crm = await start({ activityError: "No rights to the timeline" });
    const gateway = await deliverTo(crm);
    await gateway.deliver(answered(ANNA));
    expect(await gateway.failures()).toMatchObject([
      { error: expect.stringContaining("No rights") },
    ]);
    expect(crm.calls).toHaveLength(1);
  });

  test("misses leave one task, and no to-do of the portal's own, though a reply is lost", async () => {
    const crm = await start();
    const gateway = await deliverTo(crm);
    await gateway.deliver(missed(ANNA));
    crm.loseReply(3);
    await gateway.deliver(missed(ANNA));
    expect(crm.activities).toMatchObject([{ open: false }, { open: false }]);
    expect(crm.tasks).toMatchObject([{ open: true }]);
  });

  test("a task that the user may not edit is still completed", async () => {
    const crm = await start();
    const gateway = await deliverTo(crm);
    await gateway.deliver(missed(ANNA));
    crm.failCommand = (method) => (method === "tasks.task.update" ? "0" : undefined);
    expect((await gateway.deliver(answered(ANNA))).failed).toBe(0);
    expect(crm.tasks).toMatchObject([{ open: false }]);
  });

  test("a blocked method holds up nothing else, and is not asked again", async () => {
    const crm = await start();
    crm.failCommand = (method) =>
      method.endsWith("attachRecord") ? "OPERATION_TIME_LIMIT" : undefined;
    const gateway = await deliverTo(crm);
    for (const [index, client] of [ANNA, BORIS, VERA].entries()) {
      await gateway.receive(
        answered(client, { recordingUrl: RECORDING }),
        missed(client, { occurredAt: Date.now() }),
      );
      await until(() => crm.tasks.length > index && crm.calls.length > index * 2 + 1);
    }
    expect(crm.commands.filter((name) => name.endsWith("attachRecord"))).toHaveLength(1);
    await gateway.becomes("ok");
  });

  test("an employee is known by their extension, and a hidden caller is logged", async () => {
    const crm = await start();
    crm.users.push({ id: "9", email: "", extension: "205", active: true });
    await (await deliverTo(crm)).deliver(missed(undefined, { agent: "205" }));
    expect(crm.calls).toMatchObject([{ user: "9", contact: null, answered: false }]);
  });

  test("a recording that is not there yet is fetched later", async () => {
    const crm = await start();
    crm.brokenRecordings.set(RECORDING, 404);
    const gateway = await deliverTo(crm);
    await gateway.receive(answered(ANNA, { recordingUrl: RECORDING, occurredAt: Date.now() }));
    await until(() => crm.commands.filter((name) => name.endsWith("attachRecord")).length > 1);
    crm.brokenRecordings.clear();
    expect((await gateway.idle()).failed).toBe(0);
    expect(crm.calls).toMatchObject([{ recordingUrl: RECORDING }]);
  });

  test("a dead recording link holds nothing up, is shown as failed, and is tried again later", async () => {
    const crm = await start();
    crm.brokenRecordings.set(RECORDING, 401);
    const gateway = await startGateway(hastyConnector(crm.settings), {
      intervals: { maxRetry: 10, refresh: 50 },
    });
    await gateway.receive(
      ...[ANNA, BORIS, VERA].map((client) => answered(client, { recordingUrl: RECORDING })),
    );
    const failures = await until(async () => {
      const all = await gateway.failures();
      return all.length === 3 && all;
    });
    expect(failures[0].error).toMatch(/call is logged.*401/);
    expect(gateway.log.join()).not.toContain("the CRM is failing");
    crm.brokenRecordings.clear();
    // A failed change is not among the waiting ones, so `idle` would not wait for its retry.
    await until(async () => (await gateway.failures()).length === 0);
    expect(crm.calls).toMatchObject(Array(3).fill({ recordingUrl: RECORDING }));
  });

  test.each([{ canViewStatistics: false }, { seesOwnCallsOnly: true }])(
    "a call whose reply was lost is neither doubled nor parked: %o",
    async (setup) => {
      const crm = await start(setup);
      const gateway = await deliverTo(crm);
      await gateway.deliver(answered(ANNA));
      crm.loseReply(2);
      await gateway.deliver(answered(ANNA, { recordingUrl: RECORDING }));
      expect(crm.calls).toMatchObject([{ recordingUrl: null }, { recordingUrl: RECORDING }]);
      expect(await gateway.failures()).toEqual([]);
    },
  );

  test("a call in doubt whose registration has lapsed is registered again", async () => {
    const crm = await start({ canViewStatistics: false });
    const faults = ["INTERNAL_SERVER_ERROR"];
    crm.failCommand = (method) => {
      if (!method.endsWith("finish") || faults.length === 0) return undefined;
      crm.dropRegistrations();
      return faults.pop();
    };
    expect((await (await deliverTo(crm)).deliver(answered(ANNA))).failed).toBe(0);
    expect({ calls: crm.calls.length, faults }).toEqual({ calls: 1, faults: [] });
  });

  test("the check fails if the statistics hide other employees' calls", async () => {
    const crm = await start();
    const gateway = await deliverTo(crm);
    await gateway.deliver(answered(ANNA, { agent: "101" }), answered(BORIS, { agent: "102" }));
    const check = () => checkCrm(testConfig({ crm: crm.settings }), gateway.store);
    expect(await check()).toContain("call statistics");
    crm.seesOwnCallsOnly = true;
    await expect(check()).rejects.toMatchObject({ remedy: expect.stringContaining("any call") });
    expect(crm.calls).toMatchObject([{ recordingUrl: null }, { recordingUrl: null }]);
  });

  test("without the statistics, a call that was not logged is finished again", async () => {
    const crm = await start({ canViewStatistics: false });
    const faults = ["INTERNAL_SERVER_ERROR"];
    crm.failCommand = (method) => (method.endsWith("finish") ? faults.pop() : undefined);
    expect((await (await deliverTo(crm)).deliver(answered(ANNA))).failed).toBe(0);
    expect({ calls: crm.calls.length, faults }).toEqual({ calls: 1, faults: [] });
  });

  test("a portal that keeps telephony for apps holds the calls", async () => {
    const crm = await start({ appOnlyTelephony: true });
    const gateway = await deliverTo(crm);
    await gateway.receive(answered(ANNA));
    expect((await gateway.becomes("held")).remedy).toContain("ringhook connect");
    crm.appOnlyTelephony = false;
    await gateway.idle();
    expect(crm.calls).toHaveLength(1);
  });
});

describe("a local app", () => {
  async function startApp() {
    const crm = await start();
    const gateway = await openGateway(hastyConnector(crm.appSettings));
    const tokens = new TokenStore(gateway.store, "crm");
    await tokens.write(crm.issueTokens());
    return { crm, tokens, gateway: await gateway.start() };
  }

  test("stores the new pair before it uses it", async () => {
    const { crm, tokens, gateway } = await startApp();
    const expired = await tokens.read();
    const save = gateway.store.writeSetting;
    const saved = [expired?.access];
    gateway.store.writeSetting = (name, value) =>
      save(name, value).then(() => void saved.push(value));
    const unsaved: string[] = [];
    crm.intercept = ({ body }) => {
      const { auth = "" } = (body || {}) as { auth?: string };
      if (!saved.join().includes(auth)) unsaved.push(auth);
      return undefined;
    };
    crm.expireTokens();
    await gateway.deliver(answered(ANNA));
    expect({ refreshes: crm.refreshes, calls: crm.calls.length, unsaved }).toEqual({
      refreshes: 1,
      calls: 1,
      unsaved: [],
    });
    expect(await tokens.read()).not.toEqual(expired);
  });

  test("is refreshed once when a command and the service find it expired together", async () => {
    const { crm, gateway } = await startApp();
    crm.expireTokens();
    const check = () => checkCrm(testConfig({ crm: crm.appSettings }), gateway.store);
    await Promise.all([check(), check(), gateway.deliver(answered(ANNA))]);
    expect(crm.refreshes).toBe(1);
  });

  test.each([
    ["example.bitrix24.com", "oauth.bitrix24.tech", "oauth.bitrix24.tech"],
    ["example.bitrix24.ru", "oauth.bitrix.info", "oauth.bitrix.info"],
    ["example.bitrix24.ru", undefined, "oauth.bitrix24.tech"],
    ["example.bitrix24.com", "oauth.example.com", "oauth.bitrix.info"],
  ])("of %s, which names %s, is authorized and refreshed at %s", async (portal, named, server) => {
    const hosts: string[] = [];
    const tokens = new TokenStore((await openGateway(undefined)).store);
    // The client is a stub: no request leaves.
    const app = new App({ url: `https://${portal}` } as never, tokens, async ({ url }) => {
      const json = { access_token: `a${hosts.push(new URL(url).host)}`, refresh_token: "r" };
      return { status: 200, headers: {}, text: "", json };
    });
    await app.connect("code", named);
    await app.withToken(async (token) => {
      if (token === "a1") throw new TryLaterError("", { cause: { error: "expired_token" } });
    });
    expect(hosts).toEqual([server, server]);
  });

  test("sits out an outage of the authorization server", async () => {
    const { crm, gateway } = await startApp();
    crm.expireTokens();
    crm.intercept = ({ url }) =>
      url.pathname === "/oauth/token/" ? htmlPage(400, url.href) : undefined;
    await gateway.receive(answered(ANNA));
    expect((await gateway.becomes("retrying")).cause).not.toMatch(/refresh-|s3cret/);
    crm.intercept = undefined;
    expect((await gateway.idle()).failed).toBe(0);
  });

  test("offers a dead refresh token only once, and resumes with a new pair", async () => {
    const { crm, tokens, gateway } = await startApp();
    crm.uninstallApp();
    await gateway.receive(answered(ANNA));
    expect((await gateway.becomes("held")).remedy).toContain("ringhook connect");
    await until(() => crm.requests.length > 5);
    expect(crm.requests.filter((request) => request.includes("oauth"))).toHaveLength(1);
    await tokens.write(crm.issueTokens());
    await gateway.idle();
    expect(crm.calls).toHaveLength(1);
  });
});

test("batches grow on a quick portal, and shrink at once when it slows down", async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const limits = new TimeLimits();
  const sizes = [];
  for (const commandMs of [100, 100, 100, 100, 5000, 5000]) {
    const size = limits.batchSize("finish");
    sizes.push(size);
    await limits.run("finish", size, async () => vi.advanceTimersByTime(size * commandMs));
  }
  expect(sizes).toEqual([10, 20, 41, 50, 50, 5]);
});
