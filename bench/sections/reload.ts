import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { setTimeout } from "node:timers/promises";
import type { ServiceProcess } from "../../test/support/service.js";
import { lines, startRinghook } from "../contenders.js";
import { sendAll } from "../load.js";
import { interleave, show } from "../report.js";
import { Callers } from "../traffic.js";

export const title = "A reload that changes the rules for tasks, while webhooks come one by one";

/** The open tasks follow the new rules in the background, which may hold webhooks up too. */
const WATCH_MS = 5000;

interface Reload {
  /** From SIGHUP to the log line. */
  readonly ms: number;
  readonly slowestWebhook: number;
}

async function timeReload(service: ServiceProcess, settings: object): Promise<Reload> {
  await service.configure({ country: "RU", ...settings });
  const from = service.log.length;
  const startedAt = performance.now();
  service.child.kill("SIGHUP");
  const slowestWebhook = timeSlowestWebhook(service);
  while (!service.log.includes("reloaded", from)) await setTimeout(1);
  const ms = performance.now() - startedAt;
  assert(!service.log.includes("not reloaded"), service.log);
  return { ms, slowestWebhook: await slowestWebhook };
}

async function timeSlowestWebhook(service: ServiceProcess): Promise<number> {
  let slowest = 0;
  for (const until = performance.now() + WATCH_MS; performance.now() < until; await setTimeout(5)) {
    const sentAt = performance.now();
    const { status } = await service.send({ id: randomUUID(), type: "call_parked" });
    assert.equal(status, 202);
    slowest = Math.max(slowest, performance.now() - sentAt);
  }
  return slowest;
}

async function measure(name: string, lineCount: number, calls: number): Promise<void> {
  const settings = { calls: { settle: "100ms" }, ...lines(lineCount) };
  const { service, url, stop } = await startRinghook(settings);
  try {
    await sendAll(url, new Callers({ clients: 5_000_000, missed: 1 }).next(calls).requests);
    await service.idle();
    await timeSlowestWebhook(service);
    let minutes = 20;
    const { reloads } = await interleave({
      reloads: () => timeReload(service, { ...settings, tasks: { retry_in: `${minutes++}m` } }),
    });
    show(
      name,
      reloads.map(({ ms }) => ms),
      "ms",
    );
    show(
      "the slowest webhook meanwhile",
      reloads.map(({ slowestWebhook }) => slowestWebhook),
      "ms",
    );
  } finally {
    await stop();
  }
}

export async function run(): Promise<void> {
  await measure("3 lines, 100 open tasks", 3, 100);
  await measure("1,000 lines, 50,000 open tasks", 1000, 50_000);
}
