import { makeFolder, removeFolder } from "../../test/support/machine.js";
import { startRinghook } from "../contenders.js";
import { fill } from "../fill.js";
import { measureOnce, type Run } from "../measure.js";
import { interleave, showRates } from "../report.js";
import { Callers } from "../traffic.js";

export const title = "The same rate on a large SQLite journal";

export async function run(): Promise<void> {
  const folder = makeFolder();
  const filled = async (
    name: string,
    callers: Callers,
    calls: number,
  ): Promise<() => Promise<Run>> => {
    const database = `${folder}/${name}.db`;
    await fill(database, callers, calls);
    return () => measureOnce(startRinghook({ database }), { callers });
  };
  try {
    const runs = await interleave({
      empty: () => measureOnce(startRinghook()),
      "a million events": await filled("million", new Callers({ clients: 200_000 }), 500_000),
      "one client with 100,000 calls": await filled("one", new Callers({ clients: 1 }), 100_000),
      "one client with 100,000 calls, all missed": await filled(
        "missed",
        new Callers({ clients: 1, missed: 1 }),
        100_000,
      ),
    });
    showRates(runs, "empty");
  } finally {
    removeFolder(folder);
  }
}
