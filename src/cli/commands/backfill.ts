import { HistoryError } from "../../providers/common/history.js";
import { PROVIDERS } from "../../providers/registry.js";
import { type Backfill, NO_CALLS, type Result } from "../../service/backfill/backfill-calls.js";
import { compareHistory, earliestTime } from "../../service/backfill/compare.js";
import { createPbxApi } from "../../service/backfill/pbx-api.js";
import { loadConfig } from "../../service/config/load.js";
import { storeOptionsOf } from "../../service/config/store-options.js";
import { Inbox } from "../../service/intake/inbox.js";
import { Intake } from "../../service/intake/intake.js";
import { withRecordingLinks } from "../../service/recordings.js";
import type { Source } from "../../service/sources.js";
import { BATCH_ROWS, inBatches } from "../../store/db/batches.js";
import { withStore } from "../../store/store.js";
import { isoTime } from "../../time.js";
import { chooseSources } from "../choose-sources.js";
import { type CommonOptions, print, printable, printJson, printTable } from "../command.js";
import { readSince } from "../since.js";

const LONG_WAIT_MS = 3000;
const QUIET_MS = 15_000;
const RESULTS = Object.keys(NO_CALLS) as Result[];

interface Options extends CommonOptions {
  readonly since: string;
  readonly source?: string;
  readonly dryRun?: boolean;
}

/** What `--json` prints for a source. */
interface Report extends Record<Result, number> {
  source: string;
  /** Of those added, the ones from before the set-up. */
  journal_only: number;
  /** Null if not even the first stretch was compared. */
  compared_until: string | null;
  error: { code: string; message: string } | null;
}

export async function run(options: Options): Promise<void> {
  const config = loadConfig(options.config);
  const since = readSince(options.since, config.timezone);
  const chosen = chooseSources(config, options.source);
  if (!chosen.some(({ pbx }) => pbx.history)) {
    const reasons = chosen.map((source) => `${source.name}: ${whyNoHistory(source)}`);
    throw new Error(`there is no call history to read\n${reasons.join("\n")}`);
  }
  const reports: Report[] = [];
  await withStore(storeOptionsOf(config), async (store) => {
    const intake = options.dryRun ? undefined : new Intake(config, new Inbox(store));
    for (const source of await withRecordingLinks(chosen, store)) {
      const { name, pbx } = source;
      if (!pbx.history) {
        progress(name, `skipped: ${whyNoHistory(source)}`);
        continue;
      }
      const api = createPbxApi({ source: name, store, onWait: waitNotice(name) });
      const context = { config, source, history: pbx.history, api, store, intake };
      reports.push(await backfill(context, since));
    }
  });

  const dryRun = options.dryRun === true;
  if (options.json) printJson({ since: isoTime(since), dry_run: dryRun, sources: reports });
  else printReports(reports, dryRun);
  const failures = reports.flatMap(({ source, error }) =>
    error ? `${source}: ${error.message}` : [],
  );
  if (failures.length > 0) throw new Error(`the back-fill is not complete\n${failures.join("\n")}`);
}

async function backfill(context: Backfill, since: number): Promise<Report> {
  const { store, intake } = context;
  const { name } = context.source;
  const report: Report = {
    source: name,
    ...NO_CALLS,
    journal_only: 0,
    compared_until: null,
    error: null,
  };
  // Where no service runs, nothing else makes calls of the events.
  const fold = (): Promise<void> =>
    inBatches(async () => intake && (await store.foldInbox(BATCH_ROWS)) === BATCH_ROWS);
  const from = Math.max(since, earliestTime(context));
  const limit = from > since ? " (older calls are not kept, by the PBX or by `retention`)" : "";
  progress(name, `reading the history since ${isoTime(from)}${limit}`);
  try {
    await fold();
    for await (const { until, calls, journalOnly } of compareHistory(context, { since })) {
      await fold();
      for (const result of RESULTS) report[result] += calls[result];
      report.journal_only += journalOnly;
      report.compared_until = isoTime(until);
      progress(
        name,
        `compared up to ${isoTime(until)}: ${report.added} missing, ${report.mended} to mend, ${report.known} known`,
      );
    }
  } catch (error) {
    if (!(error instanceof HistoryError)) throw error;
    report.error = { code: error.code, message: error.message };
  }
  return report;
}

function whyNoHistory({ settings }: Source): string {
  const keys = PROVIDERS[settings.provider]?.historyKeys;
  return keys
    ? `set its ${keys.join(", ")}`
    : `the provider ${settings.provider} has no history API`;
}

/** On standard error, which leaves standard output to the result. */
function progress(source: string, text: string): void {
  console.error(printable(`${source}: ${text}`));
}

/** Names a long wait, and shows a sign of life among many short ones. */
function waitNotice(source: string): (ms: number) => void {
  let shownAt = Date.now();
  return (ms) => {
    if (ms < LONG_WAIT_MS && Date.now() - shownAt < QUIET_MS) return;
    shownAt = Date.now();
    const waiting = `waiting ${Math.ceil(ms / 1000)} s for the API`;
    progress(source, ms < LONG_WAIT_MS ? "still reading, at the API's pace" : waiting);
  };
}

function printReports(reports: readonly Report[], dryRun: boolean): void {
  const headings = RESULTS.map((result) => result.replace("_", " "));
  if (dryRun) headings.splice(0, 2, "to add", "to mend");
  printTable([
    ["source", ...headings],
    ...reports.map((report) => [report.source, ...RESULTS.map((result) => report[result])]),
  ]);
  const older = reports.reduce((sum, report) => sum + report.journal_only, 0);
  if (older > 0)
    print(`From before the source was set up, for the journal and not the CRM: ${older}.`);
  if (dryRun) print("A dry run: nothing was stored.");
}
