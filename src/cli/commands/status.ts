import { loadConfig } from "../../service/config/load.js";
import type { DestinationHealth, SourceHealth } from "../../service/health/facts.js";
import { readHealth } from "../../service/health/problems.js";
import { isConnected, type StreamHealth } from "../../service/health/stream-problems.js";
import { destinationTitle } from "../../service/health/text-parts.js";
import { problemText } from "../../service/health/texts.js";
import { refusalText } from "../../service/webhooks/refusal-text.js";
import { CRM } from "../../store/outbox/destination-names.js";
import type { RefusalSummary } from "../../store/webhooks/requests.js";
import { type CommonOptions, print, printJson, printTable } from "../command.js";
import { checkWrites, probeService } from "../doctor/installation.js";
import { withJournal } from "../open-journal.js";
import { ago } from "../times.js";

export async function run(options: CommonOptions): Promise<void> {
  const config = loadConfig(options.config);
  if (options.json) return printJson(await withJournal(config, (store) => store.readStatus()));
  const { health, service, database } = await withJournal(config, async (store) => ({
    service: await probeService(config, store),
    database: await checkWrites(store),
    health: await readHealth(store, config),
  }));
  const { tasks, destinations, strayRefusals, problems } = health;
  const { totals, waiting } = health.status;
  printTable([
    ["Database", database.found],
    ["Service", service.found],
    ["Stored", `events ${totals.events}, calls ${totals.calls}, tasks ${totals.tasks}`],
    ["Waiting", `events ${waiting.events}, calls ${waiting.calls}, CRM changes ${waiting.crm}`],
    ...(destinations.some(({ name }) => name === CRM) ? [] : [["CRM", "none connected"]]),
    ...destinations.map(destinationRow),
    ["Call-backs", `open ${tasks.open}, overdue ${tasks.overdue}`],
  ]);
  for (const source of health.sources) printSource(source);
  if (strayRefusals) {
    print("\nNo source");
    printTable([refusalRow(strayRefusals)]);
  }
  if (problems.length > 0) print("\nProblems");
  printTable(problems.map((one) => [one.source ?? one.destination, problemText(one).join(" ")]));
}

function destinationRow(destination: DestinationHealth): string[] {
  const { name, state, waiting, oldestWaitingAt: at, isDryRun } = destination;
  const queue = at ? `; waiting ${waiting}; the oldest waiting change was queued ${ago(at)}` : "";
  const dryRun = isDryRun ? "; dry run: nothing is written" : "";
  return [destinationTitle(name), state + dryRun + queue];
}

function printSource(source: SourceHealth): void {
  const { name, provider, events, history, refusals, stream } = source;
  const counts = Object.entries(events).map((count) => count.join(" "));
  const rows = [
    stream ? ["Connection", connectionText(stream)] : ["Last webhook", ago(source.lastWebhookAt)],
    ["Events, 24 h", counts.join(", ")],
    ...source.keysLastUsedAt.map((at, index) => [
      `Key ${index + 1}`,
      at ? `last used ${ago(at)}` : "never used",
    ]),
  ];
  if (history) {
    const result = history.error?.message ?? `calls recovered so far: ${history.recovered}`;
    rows.push(["Back-fill", `checked ${ago(history.checkedAt)}; ${result}`]);
  }
  if (refusals) rows.push(refusalRow(refusals));
  print(`\nSource ${name} (${provider})`);
  printTable(rows);
}

function connectionText(stream: StreamHealth): string {
  if (isConnected(stream, Date.now())) return "connected";
  const cause = stream.problem ? `; ${stream.problem.message}` : "";
  return `none; last heard: ${ago(stream.heardUntil)}${cause}`;
}

function refusalRow({ count, latest }: RefusalSummary): string[] {
  const from = latest.address ?? "many addresses";
  return ["Refused, 24 h", `${count}; ${ago(latest.at)} from ${from}: ${refusalText(latest)}`];
}
