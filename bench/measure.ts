import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { until } from "../test/support/wait.js";
import type { Contender, Ringhook, Totals } from "./contenders.js";
import { type LoadResult, sendAll } from "./load.js";
import { percentile } from "./report.js";
import { Callers, type Traffic } from "./traffic.js";

/** Longer than a call takes to settle. */
const ROUND_SECONDS = 7;
const WARM_UP_CALLS = 2500;
const PATIENCE_MS = 600_000;

export interface Run {
  /** Distinct events a second, from the first request until the last is part of a call. */
  readonly rate: number;
  /** Milliseconds to the 2xx. */
  readonly median: number;
  readonly p99: number;
}

/**
 * Times a round in the midst of steady traffic. A lead-in of the same size leaves calls to settle
 * during the round, and the clock runs until no more are unsettled than when it began. So all the
 * work counts, and the seconds for which a call merely waits do not.
 */
export async function measure(
  contender: Contender,
  callers: Pick<Callers, "next">,
  { connections = 64, seconds = ROUND_SECONDS } = {},
): Promise<Run> {
  let totals = await contender.totals();
  async function send(traffic: Traffic): Promise<LoadResult> {
    const before = totals;
    const sent = await sendAll(contender.url, traffic.requests, connections);
    totals = await reached(contender, ({ events }) => events >= before.events + traffic.events);
    assert.equal(totals.events - before.events, traffic.events, "events");
    assert.equal(totals.calls - before.calls, traffic.calls, "calls");
    return sent;
  }

  // In bursts, because the end of one takes paths that make the compiler start over.
  for (let burst = 0; burst < 2; burst++) await send(callers.next(WARM_UP_CALLS));
  const trial = await send(callers.next(WARM_UP_CALLS));
  const calls = Math.round((WARM_UP_CALLS * seconds) / trial.seconds);
  const leadIn = callers.next(calls);
  const round = callers.next(calls);

  await send(leadIn);
  const { unsettled: leftOver = 0 } = totals;
  const startedAt = performance.now();
  const { latencies } = await send(round);
  if (totals.unsettled) await reached(contender, ({ unsettled = 0 }) => unsettled <= leftOver);
  return {
    rate: (round.events * 1000) / (performance.now() - startedAt),
    median: percentile(latencies, 0.5),
    p99: percentile(latencies, 0.99),
  };
}

/** Lends a contender to `work`, checks who has an open task after it, and stops it. */
export async function withContender<Running extends Contender, Result>(
  starting: Promise<Running>,
  callers: Callers,
  work: (contender: Running) => Promise<Result>,
): Promise<Result> {
  const contender = await starting;
  try {
    const result = await work(contender);
    if ("service" in contender) await checkTasks(contender as Contender as Ringhook, callers);
    return result;
  } finally {
    await contender.stop();
  }
}

/** Starts a contender for one round. */
export function measureOnce(
  starting: Promise<Contender>,
  { callers = new Callers(), seconds = ROUND_SECONDS } = {},
): Promise<Run> {
  return withContender(starting, callers, (contender) => measure(contender, callers, { seconds }));
}

function reached(contender: Contender, isThere: (totals: Totals) => boolean): Promise<Totals> {
  return until(async () => {
    const totals = await contender.totals();
    return isThere(totals) && totals;
  }, PATIENCE_MS) as Promise<Totals>;
}

async function checkTasks(ringhook: Ringhook, callers: Callers): Promise<void> {
  await reached(ringhook, ({ unsettled }) => unsettled === 0);
  const tasks = await ringhook.service.list("tasks", "status=open");
  const open = tasks.map(({ client }) => client.slice(2));
  assert.deepEqual(open.sort(), [...callers.owed].sort(), "the clients with an open task");
}

export function residentMegabytes(pid: number | undefined): number {
  return (
    Number(spawnSync("ps", ["-o", "rss=", "-p", String(pid)], { encoding: "utf8" }).stdout) / 1024
  );
}
