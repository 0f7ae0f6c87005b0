import assert from "node:assert/strict";
import { Bitrix24StandIn } from "../../test/doubles/crm/bitrix24.js";
import { startRinghook } from "../contenders.js";
import { sendAll } from "../load.js";
import { interleave, show } from "../report.js";
import { Callers } from "../traffic.js";

export const title =
  "A dry run against Bitrix24's stand-in, beside the same calls written for real";

/** From the first webhook until nothing is waiting. */
async function deliver(
  calls: number,
  isDryRun: boolean,
): Promise<{ ms: number; requests: number }> {
  const crm = await new Bitrix24StandIn().start();
  const { service, url, stop } = await startRinghook({
    calls: { settle: "100ms" },
    crm: { ...crm.settings, default_user: 1, dry_run: isDryRun },
  });
  try {
    const { requests } = new Callers().next(calls);
    const startedAt = performance.now();
    await sendAll(url, requests);
    await service.idle(600_000);
    assert.equal(crm.calls.length, isDryRun ? 0 : calls, "calls written");
    return { ms: performance.now() - startedAt, requests: crm.requests.length };
  } finally {
    await stop();
    await crm.close();
  }
}

export async function run(): Promise<void> {
  for (const calls of [10, 500]) {
    const runs = await interleave({
      "dry run": () => deliver(calls, true),
      "for real": () => deliver(calls, false),
    });
    for (const unit of ["ms", "requests"] as const) {
      const figures = (name: keyof typeof runs): number[] => runs[name].map((run) => run[unit]);
      show(`${calls} calls, for real`, figures("for real"), unit);
      show(`${calls} calls, dry run`, figures("dry run"), unit, figures("for real"));
    }
  }
}
