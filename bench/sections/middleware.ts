import { startPeer } from "../contenders.js";
import { measureOnce } from "../measure.js";
import { interleave, showRates } from "../report.js";

export const title = "The links against the same checks written by hand, at 64 connections";

const FRAMEWORKS = ["node:http", "Express", "Fastify", "Hono", "Fetch"];

export async function run(): Promise<void> {
  for (const name of FRAMEWORKS) {
    const measure = (style: string) => () =>
      measureOnce(startPeer("middleware", `${name} ${style}`), { seconds: 2 });
    const runs = await interleave({
      [`${name}, by hand`]: measure("by-hand"),
      [`${name}, ringhook`]: measure("chained"),
    });
    showRates(runs, `${name}, by hand`);
  }
}
