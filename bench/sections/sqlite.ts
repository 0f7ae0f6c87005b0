import { freePort } from "../../test/support/machine.js";
import {
  type Contender,
  CRM_SECRET,
  lines,
  type Ringhook,
  startRedisPeer,
  startRinghook,
} from "../contenders.js";
import { measure, measureOnce, type Run, residentMegabytes, withContender } from "../measure.js";
import { interleave, show, showRates } from "../report.js";
import { Callers, NoCallers } from "../traffic.js";

export const title = "Events stored and folded, at 64 connections; time to the 2xx";

const BULLMQ = "Fastify + BullMQ";

/** The CRM and the forward are away, so that every change is queued for both. */
async function everything(): Promise<Record<string, unknown>> {
  const away = { url: `http://127.0.0.1:${await freePort()}/`, secret: CRM_SECRET };
  return { ...lines(10), crm: { type: "http", ...away }, forward: { warehouse: away } };
}

function crowded(): { callers: Callers } {
  return { callers: new Callers({ overlap: 10_000 }) };
}

type Runs = Run & { alone: Run; megabytes: number };

function measureBoth(starting: Promise<Contender | Ringhook>): Promise<Runs> {
  const callers = new Callers();
  return withContender(starting, callers, async (contender) => ({
    ...(await measure(contender, callers)),
    megabytes: "service" in contender ? residentMegabytes(contender.service.child.pid) : 0,
    alone: await measure(contender, callers, { connections: 1 }),
  }));
}

export async function run(): Promise<void> {
  const runs = await interleave({
    "ringhook on SQLite": () => measureBoth(startRinghook()),
    "ringhook on SQLite, 50 clients": () =>
      measureOnce(startRinghook(), { callers: new Callers({ clients: 50 }) }),
    "ringhook on SQLite, 10,000 calls at once": () => measureOnce(startRinghook(), crowded()),
    "the same with lines, a CRM and a forward": async () =>
      measureOnce(startRinghook(await everything()), crowded()),
    "ringhook on SQLite, 1,000 lines with working hours": () =>
      measureOnce(startRinghook(lines(1000))),
    // The most that a cache of calls, or writing them late, could give.
    "ringhook on SQLite, each call written once": () =>
      measureOnce(startRinghook({ calls: { settle: "0s" } }), {
        callers: new Callers({ overlap: 1 }),
      }),
    "ringhook on SQLite, events that make no call": () =>
      measureOnce(startRinghook(), { callers: new NoCallers() }),
    [BULLMQ]: () => measureBoth(startRedisPeer("bullmq")),
    "Fastify + BullMQ, 10,000 calls at once": () =>
      measureOnce(startRedisPeer("bullmq"), crowded()),
    "Fastify + a hand-written Redis script": () => measureOnce(startRedisPeer("redis-script")),
  });
  showRates(runs, BULLMQ);

  const ours = runs["ringhook on SQLite"] as Runs[];
  const theirs = runs[BULLMQ] as Runs[];
  const latencies: Record<string, (run: Runs) => number> = {
    "median at 1": (run) => run.alone.median,
    "p99 at 1": (run) => run.alone.p99,
    "median at 64": (run) => run.median,
    "p99 at 64": (run) => run.p99,
  };
  for (const [name, latency] of Object.entries(latencies)) {
    show(`${name}, ringhook`, ours.map(latency), "ms", theirs.map(latency));
    show(`${name}, Fastify + BullMQ`, theirs.map(latency), "ms");
  }
  show(
    "resident memory, ringhook",
    ours.map(({ megabytes }) => megabytes),
    "MB",
  );
}
