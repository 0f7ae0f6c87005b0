import { EventEmitter } from "node:events";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { longPollingStore } from "../../../src/service/delivery/long-polling-store.js";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

async function setUp(quietMs = 60_000) {
  const commits = new EventEmitter();
  const duty = new AbortController();
  const readDueChanges = vi.fn(async (): Promise<unknown> => []);
  const store = longPollingStore({ readDueChanges } as never, commits, duty.signal);
  await vi.advanceTimersByTimeAsync(quietMs);
  const answered = vi.fn();
  const look = async (ms: number) => {
    void store.readDueChanges({ name: "crm", identity: "" }, { dueBy: 0, limit: 1 }).then(answered);
    await vi.advanceTimersByTimeAsync(ms);
  };
  return { commits, duty, readDueChanges, answered, look };
}

test.each([
  [400, 100],
  [60_000, 1000],
])("after %i ms of quiet, an empty look waits %i ms", async (quietMs, waitMs) => {
  const { answered, look, commits } = await setUp(quietMs);
  await look(waitMs - 1);
  expect(answered).not.toHaveBeenCalled();
  await vi.advanceTimersByTimeAsync(1);
  expect(answered).toHaveBeenCalledWith([]);
  expect(commits.listenerCount("commit")).toBe(0);
});

test.each(["a commit", "the duty's end"])("%s ends the wait", async (cause) => {
  const { answered, look, commits, duty } = await setUp();
  await look(10);
  if (cause === "a commit") commits.emit("commit");
  else duty.abort();
  await vi.advanceTimersByTimeAsync(0);
  expect(answered).toHaveBeenCalledOnce();
});

test("a commit during the look is not missed", async () => {
  const { answered, look, commits, readDueChanges } = await setUp();
  readDueChanges.mockImplementationOnce(async () => commits.emit("commit") && []);
  await look(0);
  expect(answered).toHaveBeenCalledOnce();
});

test.each([[[{ key: "due" }]], [undefined]])("the answer %j comes at once", async (answer) => {
  const { answered, look, readDueChanges } = await setUp();
  readDueChanges.mockResolvedValueOnce(answer);
  await look(0);
  expect(answered).toHaveBeenCalledWith(answer);
});
