import { startPostgres } from "../../test/support/postgres.js";
import { startPeer, startRinghook } from "../contenders.js";
import { measureOnce } from "../measure.js";
import { interleave, showRates } from "../report.js";
import { NoCallers } from "../traffic.js";

export const title = "Events stored and folded on one PostgreSQL server, at 64 connections";

export async function run(): Promise<void> {
  const postgres = await startPostgres();
  try {
    const runs = await interleave({
      "ringhook, one replica": async () =>
        measureOnce(startRinghook({ database: await postgres.createDatabase() })),
      "the same, events that make no call": async () =>
        measureOnce(startRinghook({ database: await postgres.createDatabase() }), {
          callers: new NoCallers(),
        }),
      "Fastify + pg-boss": async () =>
        measureOnce(startPeer("pg-boss", await postgres.createDatabase())),
    });
    showRates(runs, "Fastify + pg-boss");
  } finally {
    await postgres.stop();
  }
}
