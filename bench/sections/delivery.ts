import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import { CRM_SECRET, startRinghook } from "../contenders.js";
import { sendAll } from "../load.js";
import { interleave, show } from "../report.js";
import { Callers } from "../traffic.js";

export const title =
  "Delivery to an http CRM that answers in 50 ms, against what the concurrency allows";

const REPLY_MS = 50;

/** Changes a second, from the first request that the CRM gets to its last reply. */
async function deliver(concurrency: number): Promise<number> {
  const calls = new Set<string>();
  const times: number[] = [];
  let open = (): void => {};
  const opened = new Promise<void>((resolve) => {
    open = resolve;
  });
  const crm = createServer(async (request, response) => {
    const { type, data } = JSON.parse(await text(request));
    await opened;
    await setTimeout(REPLY_MS);
    if (type === "call.saved") calls.add(data.id);
    times.push(performance.now());
    response.end();
  }).listen(0, "127.0.0.1");
  await once(crm, "listening");

  const url = `http://127.0.0.1:${(crm.address() as AddressInfo).port}/`;
  const ringhook = await startRinghook({
    calls: { settle: "100ms" },
    crm: { type: "http", url, secret: CRM_SECRET, concurrency },
  });
  try {
    const traffic = new Callers().next(concurrency * 80);
    await sendAll(ringhook.url, traffic.requests);
    await setTimeout(500);
    const startedAt = performance.now();
    open();
    while ((await ringhook.service.get("/api/status")).waiting.crm > 0) await setTimeout(500);
    assert.equal(calls.size, traffic.calls, "calls delivered");
    return (times.length * 1000) / ((times.at(-1) ?? 0) - startedAt);
  } finally {
    await ringhook.stop();
    crm.close();
  }
}

export async function run(): Promise<void> {
  const rates = await interleave({ 8: () => deliver(8), 64: () => deliver(64) } as Record<
    string,
    () => Promise<number>
  >);
  for (const [concurrency, values] of Object.entries(rates)) {
    show(`concurrency ${concurrency}`, values, "changes/s", [
      (Number(concurrency) * 1000) / REPLY_MS,
    ]);
  }
}
