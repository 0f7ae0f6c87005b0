import fc from "fast-check";
import { expect, it } from "vitest";
import { OutcomeUnknownError, TryLaterError } from "../../../src/service/index.js";
import { copyJournal } from "../../../src/store/db/sqlite/file.js";
import { memoryCrm } from "../../doubles/crm/memory-connector.js";
import { tempFolder } from "../../support/fixtures.js";
import { runs } from "../../support/fuzz.js";
import { until } from "../../support/wait.js";
import { answered, missed, openGateway } from "../gateway.js";

const ANNA = "+79161234567";
const OPTIONS = { intervals: { idle: 1, retry: 1, maxRetry: 2, outage: 2 } };

/** The first event of `late answer` makes it look missed, and that of `late start` later than it was. */
function eventsOf(kind: string) {
  if (kind === "miss") return [missed(ANNA)];
  const end = answered(ANNA, { duration: kind === "late answer" ? 0 : 42 });
  const id = `${end.id} corrected`;
  if (kind === "late answer") return [end, { ...end, id, type: "call_answered" }];
  if (kind === "answer") return [end];
  const start = { ...end, id, type: "call_started", occurredAt: end.occurredAt - 42_000 };
  return [{ ...end, occurredAt: end.occurredAt + 1500 }, start];
}

/**
 * How the CRM behaves after an event. `all` and `none` are the requests that get through. A number
 * is the request whose reply is lost, and the last one. `overtaken`: the next event comes while
 * the tasks are being looked for.
 */
const WEATHERS = ["all", "all", "none", "no updates", "overtaken", 1, 2, 3, 4, 5] as const;
type Step = readonly [event: number, weather: (typeof WEATHERS)[number]];

interface Day {
  readonly calls: readonly string[];
  readonly beforeBackup: readonly Step[];
  readonly undone: readonly Step[];
  /** The events of `undone` again. */
  readonly repeated: readonly Step[];
  /** The step before which the CRM gets another address, so that its records are forgotten. */
  readonly moveAt?: number;
}

/** Plays one client's calls with a restore in their midst, and checks what the CRM then holds. */
async function play({ calls, beforeBackup, undone, repeated, moveAt }: Day) {
  const crm = memoryCrm();
  const events = calls.flatMap(eventsOf);
  let onRequest = (_method: string, request: () => unknown) => request();
  const { quietMs: _, ...methods } = crm.connector;
  for (const [method, real] of Object.entries(methods))
    crm.connector[method] = async (items) => onRequest(method, () => real(items));

  async function take(gateway, steps: readonly Step[], moveAt?: number) {
    for (const [index, [event, weather]] of steps.entries()) {
      if (index === moveAt)
        await gateway.store.connectDestination({ name: "crm", identity: "old" });
      await gateway.receive(events[event]);
      if (weather === "none") continue;
      let left = typeof weather === "number" ? weather : Infinity;
      let refusals = 0;
      onRequest = async (method, request) => {
        if (left === 0) throw new TryLaterError("down");
        if (weather === "no updates" && method === "updateTasks") {
          if (++refusals === 2) left = 0;
          throw new TryLaterError("busy");
        }
        if (weather === "overtaken" && method === "findTasks" && steps[index + 1])
          await gateway.receive(events[steps[index + 1][0]]);
        const result = await request();
        if (--left === 0) throw new OutcomeUnknownError("timeout");
        return result;
      };
      await gateway.start();
      await until(async () => left === 0 || (await gateway.store.readStatus()).waiting.crm === 0);
      await gateway.stop();
    }
    onRequest = (_method, request) => request();
  }

  const first = await openGateway(crm.connector, OPTIONS);
  const backup = `${tempFolder()}/backup.db`;
  await take(first, beforeBackup);
  await copyJournal(first.database, backup);
  await take(first, undone);
  const restored = await openGateway(crm.connector, { ...OPTIONS, database: backup });
  await take(restored, repeated, moveAt);
  await (await restored.start()).idle();
  await restored.stop();

  const misses = calls.length - 1 - calls.findLastIndex((kind) => kind !== "miss");
  const owed = await restored.tasks("open");
  expect(owed).toMatchObject(misses > 0 ? [{ missedCalls: misses }] : []);
  const open = crm.tasks.filter(({ isOpen }) => isOpen);
  expect(open.map(({ task }) => task.id)).toEqual(owed.map(({ id }) => id));
  expect(crm.calls).toHaveLength(calls.length);
}

function stepsOf(events: number[]) {
  const weathers = fc.tuple(...events.map(() => fc.constantFrom(...WEATHERS)));
  return fc
    .tuple(fc.shuffledSubarray(events, { minLength: events.length }), weathers)
    .map(([order, weathers]) => order.map((event, index): Step => [event, weathers[index]]));
}

const day = fc
  .array(fc.constantFrom("miss", "miss", "answer", "late answer"), { minLength: 2, maxLength: 4 })
  .chain((calls) => {
    const events = calls.flatMap(eventsOf).map((_, index) => index);
    return fc.tuple(stepsOf(events), fc.nat(events.length >> 1)).chain(([steps, backupAt]) => {
      const undone = steps.slice(backupAt);
      return fc.record({
        calls: fc.constant(calls),
        beforeBackup: fc.constant(steps.slice(0, backupAt)),
        undone: fc.constant(undone),
        repeated: stepsOf(undone.map(([event]) => event)),
        moveAt: fc.nat(8),
      });
    });
  });

/** "0 all, 2 none" */
function steps(text: string) {
  return (text ? text.split(", ") : []).map((step) => {
    const [, event, weather] = /(\d) (.+)/.exec(step) as string[];
    return [Number(event), Number(weather) || weather] as Step;
  });
}

it.each([
  {
    name: "the old task and its successor were both open, and the old one's id now stays the open one",
    calls: ["miss", "answer", "miss"],
    lives: ["", "0 all, 1 none, 2 no updates", "0 none, 2 none, 1 all"],
  },
  {
    name: "the same, and the backup knows the old task",
    calls: ["miss", "answer", "miss"],
    lives: ["0 all", "1 none, 2 no updates", "2 all, 1 all"],
  },
  {
    name: "a task that the backup has as done was reopened for a later miss",
    calls: ["miss", "late start", "miss"],
    lives: ["0 all, 1 all", "3 all, 2 all", "2 all, 3 all"],
  },
  {
    name: "a task was taken over, and then the journal makes the task that it was named after",
    calls: ["miss", "answer", "miss"],
    lives: ["", "2 all, 0 none, 1 none", "0 no updates, 1 none, 2 all"],
  },
  {
    name: "a completed task is found just as the journal gives its id to a later miss",
    calls: ["miss", "miss", "answer", "miss"],
    lives: ["", "0 all, 1 none, 2 all, 3 none", "0 none, 3 none, 1 overtaken, 2 all"],
  },
  {
    name: "the last miss of a task that the journal lacks turns out answered",
    calls: ["miss", "late answer"],
    lives: ["", "1 all, 0 all, 2 none", "2 all, 1 all, 0 all"],
  },
])("keeps one task open after a restore: $name", ({ calls, lives }) => {
  const [beforeBackup, undone, repeated] = lives.map(steps);
  return play({ calls, beforeBackup, undone, repeated });
});

it("ends with the one task that is owed, in whatever order a restored journal hears the calls", async () => {
  await fc.assert(fc.asyncProperty(day, play), { ...runs(15), endOnFailure: true });
});
