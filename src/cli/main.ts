#!/usr/bin/env node
import { createRequire } from "node:module";
import { setFlagsFromString } from "node:v8";
import { Command } from "commander";
import { DEFAULT_CONFIG, printable } from "./command.js";

/** What each file in `commands/` exports. */
interface CommandModule {
  run(options: object, ...values: unknown[]): Promise<void>;
}

const { version } = createRequire(import.meta.url)("../../package.json") as { version: string };
const program = new Command("ringhook")
  .description("Signed PBX webhooks in; calls and call-back tasks out, exactly once.")
  .version(version)
  .option("-c, --config <file>", "the configuration", DEFAULT_CONFIG)
  .option("-y, --yes", "ask nothing")
  .configureHelp({ showGlobalOptions: true });

/** Adds a command, whose module is loaded only to run it, so that `--help` stays quick. */
function command(usage: string, description: string): Command {
  return program
    .command(usage)
    .description(description)
    .action(async function (this: Command) {
      const { run } = (await import(`./commands/${this.name()}.js`)) as CommandModule;
      skipWasmOptimization();
      await run(this.optsWithGlobals(), ...(this.processedArgs as unknown[]));
    });
}

/**
 * The HTTP client's parser is WebAssembly. Optimizing it takes 10 MB that are never given back, and
 * 200 ms that a command must wait for before it can exit. `createGateway` leaves V8's flags alone.
 */
function skipWasmOptimization(): void {
  setFlagsFromString("--no-wasm-dynamic-tiering --no-wasm-tier-up");
}

/** Adds a command that prints data. */
function report(usage: string, description: string): Command {
  return command(usage, description).option("--json", "print JSON");
}

program.commandsGroup("Set up and run:");
command("init", "write ringhook.yaml and .env")
  .option("--provider <name>", "the kind of PBX (default: ask, or generic)")
  .option("--public-url <url>", "where the PBX reaches this service")
  .option("--timezone <zone>", "the PBX's time zone, such as Europe/Moscow");
command("connect", "authorize ringhook in the CRM, and check its access").option(
  "--code <code>",
  "the authorization code, or the address that holds it",
);
command("serve", "run the service");
report("simulate", "send sample calls to the running service")
  .option("--source <name>", "the source to send them to (default: the first)")
  .option("--to-crm", "let them reach the CRM, although their numbers are invented");
report("try <file>", "show the event that a sample request would give, or why not").option(
  "--source <name>",
  "the source that reads it (default: the first)",
);
report("demo", "show a minute of traffic through the library");

program.commandsGroup("Look:");
report("status", "show whether it works, and what is waiting");
report("doctor", "check the configuration, the database, the CRM and the PBXs").option(
  "--test-alerts",
  "send a message to each alert channel and each chat",
);
report("explain <number...>", "tell the story of a client's latest calls").option(
  "--limit <count>",
  "how many calls",
  "10",
);
report("report", "count calls and call-backs by agent or by line")
  .option("--by <agent|line>", "what each row is", "agent")
  .option("--since <time>", 'from when: 36h, 7d, today or "2027-01-15 09:00"', "7d")
  .option("--until <time>", "up to when (default: now)")
  .option("--csv", "print CSV for a spreadsheet");
report("export <calls|tasks>", "write every call or task as CSV");

program.commandsGroup("Mend and keep:");
report("retry", "send failed changes to the CRM and the forwards again")
  .option("--to <name>", "only to this one: crm, or a forward's name")
  .option("--since <time>", "also send the calls and tasks from then on that they lack")
  .option("--force", "write parked changes, once you have seen that the CRM lacks them")
  .option("--dry-run", "count what would be queued, and queue nothing");
report("backfill", "add the calls that a PBX's history has and the journal lacks")
  .requiredOption("--since <time>", 'how far back: 36h, 7d, 2027-01-15 or "2027-01-15 09:00"')
  .option("--source <name>", "only this source (default: all that have API keys)")
  .option("--dry-run", "count what would be added, and store nothing");
report("forget <number...>", "erase a person from the journal");
report("backup <file>", "copy the SQLite journal, also while it is in use");
report("move", "move an SQLite journal into an empty PostgreSQL")
  .option("--from <file>", "the SQLite journal (default: the configured database)")
  .option("--to <url>", "the postgres:// URL (default: the configured database)");

// A reader such as `head` may leave early, and that is no failure.
process.stdout.on("error", () => {});

try {
  await program.parseAsync();
} catch (error) {
  console.error(`ringhook: ${printable(error instanceof Error ? error.message : String(error))}`);
  process.exitCode = 1;
}
