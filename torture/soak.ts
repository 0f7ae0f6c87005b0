// Steady traffic for a long time: nothing that the service holds may keep growing.
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { Command } from "commander";
import { Agent, setGlobalDispatcher } from "undici";
import { ServiceProcess } from "../test/support/service.js";
import { until } from "../test/support/wait.js";
import { countItems, countJournal, flawsOf, rowOf } from "./count.js";
import { DAY_SETTINGS, scriptDay } from "./day.js";
import { HttpStandIn } from "./http-stand-in.js";
import { Pbx } from "./pbx.js";
import { Random } from "./random.js";

const MIB = 1024 * 1024;
const EVENTS_PER_CALL = 2.45;
const TICK_MS = 50;
const POLL_MS = 2000;
/** What an open console and a Prometheus ask for. */
const POLLED = ["/api/overview", "/api/callbacks", "/api/calls", "/api/trends", "/metrics"];

interface Gauge {
  read(service: ServiceProcess): number;
  /** How far the last quarter of the run may lie above the second; the first is the warm-up. */
  readonly slack: number;
}

const GAUGES: Record<string, Gauge> = {
  "memory, MiB": {
    read: ({ child }) =>
      Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, "utf8"))?.[1]) / 1024,
    slack: 16,
  },
  "file handles": { read: ({ child }) => readdirSync(`/proc/${child.pid}/fd`).length, slack: 16 },
  "write-ahead log, MiB": {
    read: ({ folder }) => statSync(join(folder, "data/ringhook.db-wal")).size / MIB,
    slack: 8,
  },
};

const { minutes, rate, seed } = new Command("soak")
  .option("--minutes <number>", "how long it runs", Number, 20)
  .option("--rate <number>", "events a second", Number, 200)
  .option("--seed <text>", "of the traffic", "1")
  .parse()
  .opts<{ minutes: number; rate: number; seed: string }>();

// Otherwise each stall of the machine adds idle connections, which would pass for leaked handles.
setGlobalDispatcher(new Agent({ connections: 16 }));

const random = new Random(seed);
const size = Math.round((minutes * 60 * rate) / EVENTS_PER_CALL);
const day = scriptDay(random, size, Math.floor(Date.now() / 1000 - 25 * 3600) * 1000);
const crm = await new HttpStandIn().start();
const service = new ServiceProcess();
await service.configure({ ...DAY_SETTINGS, calls: {}, crm: crm.settings });
const pbx = new Pbx(day.events, [service.url], random);

async function sendSteadily(): Promise<void> {
  const startedAt = performance.now();
  while (pbx.unsent > 0) {
    await setTimeout(TICK_MS);
    const due = Math.floor(((performance.now() - startedAt) / 1000) * rate);
    pbx.send(due - (day.events.length - pbx.unsent));
  }
}

async function watch(): Promise<number[][]> {
  const samples: number[][] = [];
  while (pbx.unsent > 0) {
    await setTimeout(POLL_MS);
    for (const path of POLLED) {
      const response = await service.admin(path);
      const text = await response.text();
      if (!response.ok) throw new Error(`${path}: ${response.status} ${text}`);
    }
    samples.push(Object.values(GAUGES).map(({ read }) => read(service)));
  }
  return samples;
}

function quarterMedians(values: readonly number[]): number[] {
  return [0, 1, 2, 3].map((quarter) => {
    const part = values.slice((quarter * values.length) / 4, ((quarter + 1) * values.length) / 4);
    return Math.round(part.sort((one, other) => one - other)[part.length >> 1] ?? Number.NaN);
  });
}

try {
  await service.start();
  console.log(`${day.events.length} events at ${rate} a second, for ${minutes} minutes`);
  const [samples] = await Promise.all([watch(), sendSteadily()]);
  await until(() => pbx.unacknowledged === 0);
  await service.idle(120_000);

  const trends = Object.entries(GAUGES).map(([gauge, { slack }], index) => {
    const values = samples.map((sample) => sample[index] as number);
    const [first, second = 0, third, last = 0] = quarterMedians(values);
    const peak = Math.round(Math.max(...values));
    return { gauge, first, second, third, last, peak, flat: last <= second + slack };
  });
  const counts = [...(await countJournal(day, service)), ...countItems("CRM", day, crm.items)];
  console.log("Medians of each quarter of the run:");
  console.table(trends);
  console.table(counts.map(rowOf));
  const flaws = flawsOf(counts);
  for (const flaw of flaws) console.log(flaw);
  console.log("Replies by status:", Object.fromEntries(pbx.replies));
  process.exitCode = trends.every(({ flat }) => flat) && flaws.length === 0 ? 0 : 1;
} finally {
  pbx.stop();
  await service.dispose();
  await crm.close();
}
