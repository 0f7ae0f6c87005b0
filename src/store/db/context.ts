import type { Rules } from "../../calls/rules.js";
import { NumberList } from "../../phone/number-list.js";
import { unixSeconds } from "../../time.js";
import type { Database, OpenOptions } from "./database.js";
import { openDatabase } from "./open-database.js";
import { selectSetting } from "./settings.js";

const VERSION_EPOCH = Date.UTC(2026, 0, 1);
/** Leaves room in a 32-bit column, however wrong the clock is. */
const MAX_LEAST_VERSION = 2_000_000_000;

/** Plain data, so that it can cross a thread. */
export interface StoreOptions extends OpenOptions {
  /** An SQLite file, or a `postgres://` URL. */
  readonly location: string;
  readonly rules: Rules;
}

/** The first argument of every store operation. */
export interface StoreContext extends StoreOptions {
  readonly database: Database;
  readonly ignored: NumberList;
  /** Goes into the hashes of ids. It is made with the database and moves with it. */
  readonly salt: string;
  /** The lowest version that a call or a task may get now. */
  leastVersion(): number;
}

export async function openContext(options: StoreOptions): Promise<StoreContext> {
  const database = await openDatabase(options.location, options);
  const salt = (await selectSetting(database, "salt")) as string;
  const ignored = new NumberList(options.rules.ignore, options.rules.country);
  return { ...options, database, ignored, salt, leastVersion };
}

/** A transaction under way keeps the rules that it began with. */
export function replaceRules(context: StoreContext, rules: Rules): void {
  Object.assign(context, { rules, ignored: new NumberList(rules.ignore, rules.country) });
}

/** Versions follow the clock, so that those given after a restore are above those that it lost. */
function leastVersion(): number {
  return Math.min(unixSeconds(Date.now() - VERSION_EPOCH), MAX_LEAST_VERSION);
}
