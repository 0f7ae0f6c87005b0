import { startPostgres } from "../../test/support/postgres.js";
import { startPeer, startRinghook } from "../contenders.js";
import { measure, measureOnce, type Run, residentMegabytes, withContender } from "../measure.js";
import { interleave, show, showRates } from "../report.js";
import { Callers, NoCallers } from "../traffic.js";

export const title = "Events stored and folded on one PostgreSQL server, at 64 connections";

type Weighed = Run & { megabytes: number };

export async function run(): Promise<void> {
  const postgres = await startPostgres();
  const replica = async (callers: Callers): Promise<Weighed> =>
    withContender(
      startRinghook({ database: await postgres.createDatabase() }),
      callers,
      async (ringhook) => ({
        ...(await measure(ringhook, callers)),
        megabytes: residentMegabytes(ringhook.service.child.pid),
      }),
    );
  try {
    const runs = await interleave<string, Run>({
      "ringhook, one replica": () => replica(new Callers()),
      "the same, 10,000 calls at once": () => replica(new Callers({ overlap: 10_000 })),
      "the same, events that make no call": () => replica(new NoCallers()),
      "Fastify + pg-boss": async () =>
        measureOnce(startPeer("pg-boss", await postgres.createDatabase())),
    });
    showRates(runs, "Fastify + pg-boss");
    const ours = runs["ringhook, one replica"] as Weighed[];
    show(
      "resident memory, ringhook",
      ours.map(({ megabytes }) => megabytes),
      "MB",
    );
  } finally {
    await postgres.stop();
  }
}
