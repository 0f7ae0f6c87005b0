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
  "Delivery to an http CRM or a forward that answers in 50 ms, against what the concurrency allows";

const REPLY_MS = 50;

/** Changes a second, from the first request that the CRM gets to its last reply. */
async function deliver(concurrency: number, to: "crm" | "forward"): Promise<number> {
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
  const receiver = { url, secret: CRM_SECRET, concurrency };
  const ringhook = await startRinghook({
    calls: { settle: "100ms" },
    [to]: to === "crm" ? { type: "http", ...receiver } : { warehouse: receiver },
  });
  try {
    const traffic = new Callers().next(concurrency * 80);
    await sendAll(ringhook.url, traffic.requests);
    await setTimeout(500);
    const startedAt = performance.now();
    open();
    await ringhook.service.idle();
    assert.equal(calls.size, traffic.calls, "calls delivered");
    return (times.length * 1000) / ((times.at(-1) ?? 0) - startedAt);
  } finally {
    await ringhook.stop();
    crm.close();
  }
}

export async function run(): Promise<void> {
  for (const concurrency of [8, 64]) {
    const rates = await interleave({
      CRM: () => deliver(concurrency, "crm"),
      forward: () => deliver(concurrency, "forward"),
    });
    const allowed = (concurrency * 1000) / REPLY_MS;
    for (const [name, values] of Object.entries(rates))
      show(`${name}, concurrency ${concurrency}`, values, "changes/s", [allowed]);
  }
}
