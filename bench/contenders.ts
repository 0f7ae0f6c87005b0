import { spawn } from "node:child_process";
import { fileURLToPath } from "node:url";
import { endProcess, freePort } from "../test/support/machine.js";
import { startRedis } from "../test/support/redis.js";
import { SECRET, ServiceProcess } from "../test/support/service.js";
import { until } from "../test/support/wait.js";
import type { Truth } from "./traffic.js";

export const CRM_SECRET = `whsec_${Buffer.alloc(32, 1).toString("base64")}`;

/** What a receiver has folded, and how many of those calls have yet to settle. */
export interface Totals extends Truth {
  readonly unsettled?: number;
}

/** A running receiver of webhooks. */
export interface Contender {
  readonly url: string;
  totals(): Promise<Totals>;
  stop(): Promise<void>;
}

export type Ringhook = Contender & { readonly service: ServiceProcess };

/** The built service, with default settings. */
export async function startRinghook(settings: Record<string, unknown> = {}): Promise<Ringhook> {
  const service = await new ServiceProcess().configure({ country: "RU", calls: {}, ...settings });
  await service.start();
  return {
    service,
    url: service.url,
    async totals() {
      const { waiting, totals } = await service.get("/api/status");
      return {
        events: totals.events - waiting.events,
        calls: totals.calls,
        unsettled: waiting.calls,
      };
    },
    stop: () => service.dispose(),
  };
}

/** Settings with so many lines. The calls come to the third. */
export function lines(count: number): Record<string, unknown> {
  const line = (index: number): [string, object] => [
    `Branch ${index}`,
    { numbers: [`+${74950000000 + index}`], working_hours: { "Mon-Fri": "9-13, 14-18" } },
  ];
  return {
    timezone: "Europe/Moscow",
    lines: Object.fromEntries(Array.from({ length: count }, (_, index) => line(index))),
  };
}

/** Runs a program of `peers/`. */
export async function startPeer(name: string, backend = ""): Promise<Contender> {
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const file = fileURLToPath(new URL(`peers/${name}.ts`, import.meta.url));
  const child = spawn(process.execPath, ["--import", "tsx", file, String(port), SECRET, backend], {
    stdio: "inherit",
  });
  const totals = async (): Promise<Truth> => (await (await fetch(`${url}/totals`)).json()) as Truth;
  await until(totals);
  return { url, totals, stop: async () => void (await endProcess(child, "SIGKILL")) };
}

/** Runs a peer on a Redis of its own, which is as durable as ringhook: an fsync before each reply. */
export async function startRedisPeer(name: string): Promise<Contender> {
  const redis = await startRedis({ settings: ["--appendonly", "yes", "--appendfsync", "always"] });
  const peer = await startPeer(name, redis.url);
  return { ...peer, stop: () => peer.stop().finally(redis.stop) };
}
