import { describe, expect, it, onTestFinished } from "vitest";
import type { CrmUnderTest } from "../doubles/crm/crm-under-test.js";
import { until } from "../support/wait.js";
import { answered, missed, type openGateway, startGateway } from "./gateway.js";
import { type Fault, startProxy } from "./proxy.js";

const ANNA = "+79162234567";
const BORIS = "+79267654321";
const RECORDING = "https://pbx.example.com/recordings/1.mp3";
const DRY_RUN = { crm: { dry_run: true } };

/** What every connector for contacts, calls and tasks must do. `start` gives an empty CRM. */
export function describeConnector(
  name: string,
  start: () => Promise<CrmUnderTest>,
  { hasUsers = true, hasDeals = true } = {},
) {
  async function connect(options?: Parameters<typeof openGateway>[1]) {
    const crm = await start();
    onTestFinished(async () => void (await crm.stop()));
    const proxy = await startProxy(crm);
    const gateway = await startGateway(crm.connect(proxy.url), options);
    const openTasks = async () => (await crm.tasks()).filter(({ isOpen }) => isOpen);
    const counts = async () => ({
      contacts: (await crm.contacts()).length,
      calls: (await crm.calls()).length,
      tasks: (await crm.tasks()).length,
      open: (await openTasks()).length,
    });
    return { crm, proxy, gateway, openTasks, counts };
  }

  describe(`the ${name} connector`, () => {
    it("puts one record on the client's card, and adds a late recording to it", async () => {
      const { crm, gateway } = await connect();
      const contactId = await crm.addContact(ANNA);
      const call = answered(ANNA, { agent: "102" });
      await gateway.deliver(call);
      expect(await crm.calls()).toMatchObject([{ contactId, duration: 42, recordingUrl: null }]);
      if (hasUsers) expect(await crm.calls()).toMatchObject([{ userId: "2" }]);

      await gateway.deliver({
        type: "call_recorded",
        callId: call.callId,
        recordingUrl: RECORDING,
      });
      expect(await crm.calls()).toMatchObject([{ contactId, recordingUrl: RECORDING }]);
      expect(await crm.contacts()).toHaveLength(1);
    });

    it("makes one contact of an unknown caller who rings twice", async () => {
      const { gateway, counts } = await connect();
      await gateway.deliver(answered(ANNA), answered("8 (916) 223-45-67"));
      await gateway.deliver(answered(ANNA));
      expect(await counts()).toMatchObject({ contacts: 1, calls: 3 });
    });

    it("finds a number in the CRM's spelling, and takes the first of several contacts", async () => {
      const { crm, gateway } = await connect();
      await crm.addContact("+19162234567");
      const first = await crm.addContact("+7 (916) 223-45-67");
      await crm.addContact(ANNA);
      await gateway.deliver(answered(ANNA));
      expect(await crm.calls()).toMatchObject([{ contactId: first }]);
      expect(await crm.contacts()).toHaveLength(3);
    });

    it("looks a deleted contact up again", async () => {
      const { crm, gateway } = await connect();
      const first = await crm.addContact(ANNA);
      const second = await crm.addContact(ANNA);
      await gateway.deliver(answered(ANNA));
      await crm.deleteContact(first);
      await gateway.deliver(answered(ANNA, { duration: 7 }));
      expect((await crm.calls()).filter(({ duration }) => duration === 7)).toMatchObject([
        { contactId: second },
      ]);
    });

    it("is not held up by a hidden caller or an internal call", async () => {
      const { gateway, counts } = await connect();
      const status = await gateway.deliver(
        missed(undefined),
        answered("101", { direction: "internal", to: "102" }),
      );
      expect(status.failed).toBe(0);
      expect(await counts()).toMatchObject({ tasks: 0 });
    });

    it("makes no card and no task for an ignored number, but uses a card that exists", async () => {
      const settings = { tasks: { ignore: [ANNA, "+7926*"] } };
      const { crm, gateway, counts } = await connect({ settings });
      const contactId = await crm.addContact(ANNA);
      const call = missed(BORIS);
      await gateway.deliver(missed(ANNA), call);
      const recorded = { type: "call_recorded", callId: call.callId, recordingUrl: RECORDING };
      expect((await gateway.deliver(recorded)).failed).toBe(0);
      expect(await counts()).toMatchObject({ contacts: 1, tasks: 0 });
      expect((await crm.calls()).filter((call) => call.contactId === contactId)).toHaveLength(1);
    });

    it("keeps one task through further misses, and completes it when the client is reached", async () => {
      const { crm, gateway } = await connect({ settings: { language: "ru" } });
      await gateway.deliver(missed(ANNA));
      await gateway.deliver(missed(ANNA));
      const [{ id: contactId }] = await crm.contacts();
      const text = expect.stringMatching(/Перезвонить.*Пропущено звонков: 2/s);
      expect(await crm.tasks()).toMatchObject([{ contactId, isOpen: true, text }]);

      await gateway.deliver(answered(ANNA));
      expect(await crm.tasks()).toMatchObject([{ isOpen: false }]);
    });

    if (hasUsers)
      it("gives a task to the owner, else the employee, else the default user", async () => {
        const { crm, gateway } = await connect();

        const clients = [ANNA, BORIS, "+79031112233"];
        const contacts = [];
        for (const [index, owner] of ["2", "1", "1"].entries())
          contacts.push(await crm.addContact(clients[index], owner));
        await crm.deactivateUser?.("1");
        await gateway.deliver(
          missed(clients[0], { agent: "999" }),
          missed(clients[1], { agent: "102" }),
          missed(clients[2], { agent: "101" }),
        );
        const tasks = await crm.tasks();
        expect(
          contacts.map((id) => tasks.find(({ contactId }) => contactId === id)?.userId),
        ).toEqual(["2", "2", "3"]);
        expect(await crm.calls()).toHaveLength(3);
      });

    it.each(["completeTask", "deleteTask"] as const)(
      "opens a task again at the first miss after %s",
      async (close) => {
        const { crm, gateway, openTasks } = await connect();
        await gateway.deliver(missed(ANNA));
        await crm[close]((await crm.tasks())[0].id);
        await gateway.deliver(missed(ANNA));
        expect(await openTasks()).toMatchObject([
          { text: expect.stringContaining("Missed calls: 1") },
        ]);
        expect(await gateway.tasks()).toMatchObject([
          { status: "open", missedCalls: 1 },
          { status: "done", closedBy: "person" },
        ]);
      },
    );

    it("learns by itself which tasks people have closed", async () => {
      const { crm, gateway } = await connect({ intervals: { refresh: 200 } });
      await gateway.deliver(missed(ANNA), missed(BORIS), missed("+79031112233"));
      const [completed, deleted] = await crm.tasks();
      await crm.completeTask(completed.id);
      await crm.deleteTask(deleted.id);
      await until(async () => (await gateway.tasks("done")).length === 2);
      expect((await gateway.idle()).failed).toBe(0);
      expect(await gateway.tasks("open")).toHaveLength(1);
    });

    it("reopens a task whose close is undone, or makes it anew if it was deleted", async () => {
      const { crm, gateway } = await connect({ intervals: { refresh: 200 } });
      await gateway.deliver(missed(ANNA), missed(BORIS), missed("+79031112233"));
      const [completed, deleted] = await crm.tasks();
      await crm.completeTask(completed.id);
      await crm.deleteTask(deleted.id);
      await until(async () => (await gateway.tasks("done")).length === 2);
      await gateway.store.closeTask((await gateway.tasks("open"))[0].id);
      await gateway.idle();

      for (const { id } of await gateway.tasks()) await gateway.store.reopenTask(id);
      expect((await gateway.idle()).failed).toBe(0);
      expect((await crm.tasks()).filter(({ isOpen }) => isOpen)).toHaveLength(3);
      expect(await gateway.tasks()).toMatchObject(Array(3).fill({ status: "open" }));
    });

    it.each<Fault>(["hang up", 502, 200])(
      "sits out an outage (%s), and makes no task for a client reached meanwhile",
      async (outage) => {
        const { proxy, gateway, counts } = await connect();
        proxy.outage = outage;
        await gateway.receive(missed(ANNA), missed(BORIS));
        await gateway.becomes("retrying");
        await gateway.receive(answered(ANNA));
        proxy.outage = undefined;
        expect((await gateway.idle()).failed).toBe(0);
        expect(await counts()).toEqual({ contacts: 2, calls: 3, tasks: 1, open: 1 });
      },
    );

    it("holds everything while the credentials are turned down", async () => {
      const { proxy, gateway, counts } = await connect();
      proxy.outage = 401;
      await gateway.receive(missed(ANNA));
      expect((await gateway.becomes("held")).remedy).toMatch(/\w/);
      proxy.outage = undefined;
      expect((await gateway.idle()).failed).toBe(0);
      expect(await counts()).toEqual({ contacts: 1, calls: 1, tasks: 1, open: 1 });
    });

    it("fails a refused item alone, in the CRM's words", async () => {
      const { crm, gateway, counts } = await connect();
      const words = "No such people here";
      await crm.refuseContact(BORIS, words);
      await gateway.deliver(answered(ANNA), answered(BORIS), answered("+79031112233"));
      expect(await gateway.failures()).toMatchObject([
        { state: "failed", item: { client: BORIS }, error: expect.stringContaining(words) },
      ]);
      expect(await counts()).toMatchObject({ contacts: 2, calls: 2 });
    });

    it("doubles and loses nothing, whichever write's reply is lost", async () => {
      const { crm, proxy, gateway, counts } = await connect();
      const faults: Fault[] = ["hang up", 504, 200];
      let stories = 0;
      // Each client's story loses the reply to one write more than the last, until none is left.
      for (let wasLost = true; wasLost; ) {
        const lost = proxy.writes + ++stories;
        proxy.afterWrite = (nth) => (nth === lost ? faults[stories % faults.length] : undefined);
        const client = `+791600000${String(stories).padStart(2, "0")}`;
        const talk = answered(client);
        await gateway.deliver(missed(client, { occurredAt: talk.occurredAt - 90_000 }));
        await gateway.deliver(talk);
        await gateway.deliver({
          type: "call_recorded",
          callId: talk.callId,
          recordingUrl: RECORDING,
        });
        expect(await counts()).toEqual({
          contacts: stories,
          calls: stories * 2,
          tasks: stories,
          open: 0,
        });
        wasLost = proxy.writes >= lost;
      }
      expect(stories).toBeGreaterThan(6);
      expect((await crm.calls()).filter(({ recordingUrl }) => recordingUrl)).toHaveLength(stories);
      expect(await gateway.failures()).toEqual([]);
    });

    it("doubles nothing after a restore from a backup that knows none of it", async () => {
      const { crm, proxy, gateway, openTasks, counts } = await connect();
      await crm.addContact(ANNA);
      await crm.addContact(BORIS);
      const repeated = [missed(ANNA), answered(undefined)];
      await gateway.deliver(...repeated, missed(BORIS));
      await gateway.stop();
      const before = await counts();

      const restored = await startGateway(crm.connect(proxy.url));
      await restored.deliver(...repeated, missed(BORIS));
      expect(await counts()).toEqual({ ...before, calls: before.calls + 1 });
      await restored.deliver(answered(ANNA), answered(BORIS));
      expect(await openTasks()).toEqual([]);
    });

    it.each(["together", "one by one"])(
      "keeps a completed task done when a restored journal gets its misses %s",
      async (order) => {
        const { crm, proxy, gateway, openTasks } = await connect();
        const misses = [missed(ANNA), missed(ANNA), missed(ANNA)];
        await gateway.deliver(...misses);
        await gateway.stop();
        await crm.completeTask((await crm.tasks())[0].id);

        const restored = await startGateway(crm.connect(proxy.url));
        if (order === "together") await restored.deliver(...misses);
        else for (const miss of misses) await restored.deliver(miss);
        expect(await crm.tasks()).toMatchObject([{ isOpen: false }]);
        expect(await restored.tasks("open")).toEqual([]);
        await restored.deliver(missed(ANNA));
        expect(await openTasks()).toMatchObject([
          { text: expect.stringContaining("Missed calls: 1") },
        ]);
      },
    );

    it("owes a restored journal's new miss a call-back, however many the completed task counted", async () => {
      const { crm, proxy, gateway, openTasks } = await connect();
      const first = missed(ANNA);
      await gateway.deliver(first, missed(ANNA), missed(ANNA));
      await gateway.stop();
      await crm.completeTask((await crm.tasks())[0].id);
      await (await startGateway(crm.connect(proxy.url))).deliver(first, missed(ANNA));
      expect(await openTasks()).toMatchObject([
        { text: expect.stringContaining("Missed calls: 1") },
      ]);
    });

    it("completes a task that a restored journal lacks when its client is reached, and not before", async () => {
      const { crm, proxy, gateway, openTasks, counts } = await connect({
        settings: { language: "ru" },
      });
      const earlierTalk = answered(ANNA);
      const repeated = missed(BORIS);
      await gateway.deliver(earlierTalk, missed(ANNA), repeated);
      await gateway.stop();

      const restored = await startGateway(crm.connect(proxy.url));
      await restored.deliver(
        earlierTalk,
        answered("+74950000000", { direction: "outbound", to: ANNA, duration: 2 }),
      );
      expect(await openTasks()).toHaveLength(2);
      await restored.deliver(answered(ANNA), repeated, answered(BORIS));
      expect(await counts()).toMatchObject({ tasks: 2, open: 0 });
    });

    it("completes a task that a restored journal lacks, though the first reply is lost", async () => {
      const { crm, proxy, gateway, counts } = await connect();
      await gateway.deliver(missed(ANNA));
      await gateway.stop();

      const first = proxy.writes + 1;
      proxy.afterWrite = (nth) => (nth === first ? "hang up" : undefined);
      await (await startGateway(crm.connect(proxy.url))).deliver(answered(ANNA));
      expect(await counts()).toMatchObject({ tasks: 1, open: 0 });
    });

    it("changes a task's status and its text in one write, so that a crash cannot part them", async () => {
      const { crm, proxy, gateway } = await connect();
      await gateway.deliver(missed(ANNA));
      const states = new Set();
      proxy.afterWrite = async () => {
        const [{ isOpen, text }] = await crm.tasks();
        states.add(`open: ${isOpen}, last miss shown: ${text.includes("Last missed")}`);
        return undefined;
      };
      const [{ id }] = await gateway.tasks();
      await gateway.store.closeTask(id);
      await gateway.idle();
      await gateway.store.reopenTask(id);
      await gateway.idle();
      expect([...states]).toEqual([
        "open: false, last miss shown: false",
        "open: true, last miss shown: true",
      ]);
    });

    it("completes a second open task beside a restored journal's own", async () => {
      const { crm, proxy, gateway, openTasks, counts } = await connect();
      const [first, second] = [missed(ANNA), missed(ANNA)];
      await gateway.deliver(first);
      await gateway.stop();
      const blind = await startGateway(async (context) =>
        Object.assign(await crm.connect(proxy.url)(context), { findTasks: async () => [] }),
      );
      await blind.deliver(second);
      await blind.stop();
      expect(await counts()).toMatchObject({ open: 2 });

      const restored = await startGateway(crm.connect(proxy.url));
      await restored.deliver(first, second);
      expect(await counts()).toMatchObject({ tasks: 2, open: 1 });
      expect((await openTasks())[0].text).toContain("Missed calls: 2");
    });

    it("completes a task that a restored journal lacks when its only miss turns out answered", async () => {
      const { crm, proxy, gateway, openTasks, counts } = await connect();
      const [only, first] = [missed(ANNA), missed(BORIS)];
      await gateway.deliver(only, first, missed(BORIS));
      await gateway.stop();

      const restored = await startGateway(crm.connect(proxy.url));
      const corrected = [only, first].map((miss) => ({ ...miss, type: "call_ended", duration: 9 }));
      await restored.deliver(...corrected);
      expect(await counts()).toMatchObject({ tasks: 2, open: 1 });
      expect((await openTasks())[0].text).toContain("Missed calls: 2");
    });

    if (hasUsers)
      it.each([
        [["agent", "owner"], "2"],
        [["owner"], "1"],
        [[], "3"],
      ])("with assign: %j, gives a task to user %s", async (assign, userId) => {
        const { crm, gateway } = await connect({ settings: { crm: { assign } } });
        await crm.addContact(ANNA, "1");
        await gateway.deliver(missed(ANNA, { agent: "102" }));
        expect(await crm.tasks()).toMatchObject([{ userId }]);
      });

    it("makes a card only for the calls of create_for, and for any task", async () => {
      const { crm, gateway } = await connect({ settings: { crm: { create_for: "Outbound" } } });
      const known = await crm.addContact("+79035550001");
      const status = await gateway.deliver(
        answered("+79035550001"),
        answered("+79035550002"),
        answered("+74950000000", { direction: "outbound", to: BORIS }),
        missed(ANNA),
      );
      expect(status.failed).toBe(0);
      const contacts = await crm.contacts();
      const idOf = (phone: string) => contacts.find(({ phones }) => phones.includes(phone))?.id;
      expect(contacts).toHaveLength(3);
      expect(await crm.tasks()).toMatchObject([{ contactId: idOf(ANNA) }]);
      expect((await crm.calls()).map(({ contactId }) => contactId)).toEqual(
        expect.arrayContaining([known, idOf(BORIS), idOf(ANNA)]),
      );
    });

    it("with write: [tasks], logs no call, and takes the card that a widget makes meanwhile", async () => {
      const options = { settings: { crm: { write: ["tasks"] } }, intervals: { widget: 2500 } };
      const { crm, gateway, counts } = await connect(options);
      await gateway.receive(missed(ANNA), missed(BORIS), answered("+79031112233"));
      const { id } = (await gateway.tasks()).find(({ client }) => client === ANNA) ?? { id: "" };
      await until(async () => (await gateway.store.readDelivery("crm", "task", id))?.triedAt);
      const contactId = await crm.addContact(ANNA);
      await gateway.idle();
      expect(await counts()).toEqual({ contacts: 2, calls: 0, tasks: 2, open: 2 });
      expect(await crm.tasks()).toContainEqual(expect.objectContaining({ contactId }));
      await gateway.deliver(answered(ANNA));
      expect(await counts()).toMatchObject({ calls: 0, open: 1 });
    });

    it("with write: [calls], makes no task", async () => {
      const { gateway, counts } = await connect({ settings: { crm: { write: ["calls"] } } });
      await gateway.deliver(missed(ANNA));
      expect(await counts()).toMatchObject({ contacts: 1, calls: 1, tasks: 0 });
    });

    it("makes every look-up and no write in a dry run, and goes live as a new CRM", async () => {
      const { crm, proxy, gateway, counts } = await connect({ settings: DRY_RUN });
      const contactId = await crm.addContact(ANNA, "1");
      await gateway.deliver(answered(ANNA, { agent: "102" }), missed(BORIS), missed(undefined));
      expect(proxy.writes).toBe(0);
      const planOf = async (
        kind: "call" | "task",
        items: { id: string; client: unknown }[],
        client: string,
      ) =>
        (
          await gateway.store.readDelivery(
            "crm",
            kind,
            items.find((one) => one.client === client)?.id ?? "",
          )
        )?.plan;
      expect(await planOf("call", await gateway.calls(), ANNA)).toMatchObject({
        action: "create",
        contactId: expect.stringMatching(`${contactId}$`),
        userId: "2",
      });
      expect(await planOf("task", await gateway.tasks(), BORIS)).toMatchObject({
        action: "create",
        newContact: { name: BORIS },
        userId: "3",
      });
      await gateway.stop();

      const live = await startGateway(crm.connect(proxy.url), { database: gateway.database });
      await live.idle();
      expect(await counts()).toEqual({ contacts: 2, calls: 0, tasks: 1, open: 1 });
      await live.store.queueSince("crm", 0);
      await live.idle();
      expect((await crm.calls()).filter(({ duration }) => duration === 42)).toMatchObject([
        { contactId },
      ]);
    });

    it("gives a CRM that it has written to the changes of a dry spell", async () => {
      const { crm, proxy, gateway, counts } = await connect();
      const { database } = gateway;
      const talk = answered(BORIS);
      await gateway.deliver(missed(ANNA), talk);
      await gateway.stop();
      const { writes } = proxy;

      const dry = await startGateway(crm.connect(proxy.url), { database, settings: DRY_RUN });
      await dry.deliver(answered(ANNA), {
        type: "call_recorded",
        callId: talk.callId,
        recordingUrl: RECORDING,
      });
      await dry.stop();
      expect(proxy.writes).toBe(writes);

      await (await startGateway(crm.connect(proxy.url), { database })).idle();
      expect(await counts()).toEqual({ contacts: 2, calls: 3, tasks: 1, open: 0 });
      expect((await crm.calls()).filter(({ recordingUrl }) => recordingUrl)).toHaveLength(1);
    });

    if (hasDeals) {
      it("sets crm.fields on a new card, with its line's on top", async () => {
        const crm = await start();
        onTestFinished(async () => void (await crm.stop()));
        const { source, owner } = crm.fieldNames ?? { source: "", owner: "" };
        const gateway = await startGateway(crm.connect(crm.url), {
          settings: {
            crm: { fields: { [source]: "PHONE" } },
            lines: {
              Ads: { numbers: "+73431110003", crm_fields: { [source]: "ADS", [owner]: "1" } },
            },
          },
        });
        await gateway.deliver(answered(ANNA), missed(BORIS, { to: "+73431110003" }));
        expect(
          (await crm.contacts()).toSorted((one, other) =>
            one.phones[0].localeCompare(other.phones[0]),
          ),
        ).toMatchObject([
          { source: "PHONE", ownerId: "3" },
          { source: "ADS", ownerId: "1" },
        ]);
        expect(await crm.tasks()).toMatchObject([{ userId: "1" }]);
      });

      it("shows a call and its task on the open deal that changed last", async () => {
        const { crm, gateway, counts } = await connect();
        const contactId = await crm.addContact(ANNA);
        const deals = [];
        for (const isOpen of [true, true, true, false])
          deals.push(await crm.addDeal?.(contactId, isOpen));
        await crm.changeDeal?.(deals[1] as string);
        await crm.changeDeal?.(deals[3] as string);
        await gateway.deliver(missed(ANNA));
        expect(await crm.calls()).toMatchObject([{ dealId: deals[1] }]);
        expect(await crm.tasks()).toMatchObject([{ dealId: deals[1] }]);

        await crm.changeDeal?.(deals[0] as string);
        const talk = answered(ANNA);
        await gateway.deliver(talk);
        await gateway.deliver({
          type: "call_recorded",
          callId: talk.callId,
          recordingUrl: RECORDING,
        });
        expect((await crm.calls())[1]).toMatchObject({ dealId: deals[0], recordingUrl: RECORDING });
        expect(await counts()).toMatchObject({ calls: 2, tasks: 1, open: 0 });
        expect(await gateway.failures()).toEqual([]);
      });

      it("doubles nothing on a deal, when replies are lost or the journal is restored", async () => {
        const { crm, proxy, gateway, counts } = await connect();
        const contactId = await crm.addContact(ANNA);
        const dealId = await crm.addDeal?.(contactId, true);
        proxy.afterWrite = (nth) => ([1, 3, 4].includes(nth) ? "hang up" : undefined);
        const calls = [answered(ANNA), missed(ANNA)];
        await gateway.deliver(...calls);
        await gateway.stop();
        expect(await crm.calls()).toMatchObject([{ dealId }, { dealId }]);

        await crm.addDeal?.(contactId, true);
        await (await startGateway(crm.connect(proxy.url))).deliver(...calls);
        expect(await counts()).toMatchObject({ calls: 2, tasks: 1 });
      });

      it.for(["none", "read"] as const)(
        "writes on the card if its right to deals is: %s",
        async (rights, { skip }) => {
          const { crm, gateway } = await connect();
          if (!crm.limitDealRights) skip("its cards are its deals");
          const contactId = await crm.addContact(ANNA);
          await crm.addDeal?.(contactId, true);
          crm.limitDealRights?.(rights);
          expect((await gateway.deliver(missed(ANNA))).failed).toBe(0);
          expect(await crm.calls()).toMatchObject([{ contactId, dealId: undefined }]);
          expect(await crm.tasks()).toMatchObject([{ contactId }]);
        },
      );
    }

    it("takes a backlog within the rate limit", async () => {
      const { crm, gateway, counts } = await connect();
      const clients = Array.from({ length: 12 }, (_, index) => `+79160000${100 + index}`);
      await gateway.deliver(
        ...[answered, answered, answered, answered, missed].flatMap((call) =>
          clients.map((client) => call(client)),
        ),
      );
      expect(await counts()).toEqual({ contacts: 12, calls: 60, tasks: 12, open: 12 });
      expect(crm.throttled?.() ?? 0).toBe(0);
    });
  });
}
