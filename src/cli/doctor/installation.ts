import { statSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { sendRequest } from "../../http/client.js";
import { type ChannelSettings, openChannels } from "../../service/alerts/channels.js";
import { localUrl } from "../../service/config/address.js";
import type { Config } from "../../service/config/schema.js";
import { PROBE_HEADER, PROBE_SETTING, probeStore } from "../../service/health/readiness.js";
import { HEALTH_TEXTS } from "../../service/health/texts.js";
import type { Language } from "../../service/texts/language.js";
import type { Database } from "../../store/db/database.js";
import { engineOf } from "../../store/db/open-database.js";
import type { Store } from "../../store/store.js";
import { DAY_MS } from "../../time.js";
import { type Finding, fail, failure, ok, warn } from "./finding.js";

const LITTLE_SPACE_BYTES = 500e6;

const PROBE_TIMEOUT_MS = 3000;
const PROBE_TRIES = 5;
const PROBE_PAUSE_MS = 300;

/** Not the service's own setting: `askReady` would have to wait until the service wrote that again. */
const COMMAND_PROBE_SETTING = "command_probe";
const LINE_DAYS = 30;
const MAX_LINES_SHOWN = 20;

/** What is valid, and yet likely to be a mistake. */
export function checkConfiguration(config: Config, file: string): Finding[] {
  const findings = [ok(`${file} is valid`)];
  const envFile = join(dirname(file), ".env");
  const mode = statSync(envFile, { throwIfNoEntry: false })?.mode ?? 0;
  if (process.platform !== "win32" && mode & 0o004)
    findings.push(warn(`every user of this machine can read ${envFile}`, `chmod 600 ${envFile}`));
  if (!config.country)
    findings.push(
      warn("a client's national and international number count as two", 'set "country"'),
    );
  return findings;
}

/** Sends a message only when asked to. */
export function checkChannels(
  section: string,
  settings: ChannelSettings,
  language: Language,
  send: boolean,
): Promise<Finding[]> {
  const findings = openChannels(settings, section).map(async (channel) => {
    if (!send) return ok(`${channel.name} is set up; --test-alerts sends it a message`);
    return channel.send(HEALTH_TEXTS[language].testAlert).then(
      () => ok(`${channel.name} took a test message`),
      (error: unknown) => failure(error, `check ${section}.${channel.name}`),
    );
  });
  return Promise.all(findings);
}

export async function checkDisk(location: string): Promise<Finding[]> {
  try {
    const space = await engineOf(location).findFreeSpace?.(location);
    if (!space) return [];
    const free = `${(space.bytes / 1e9).toFixed(1)} GB free in ${space.directory}`;
    const isLittle = space.bytes < LITTLE_SPACE_BYTES;
    return [isLittle ? warn(`only ${free}`, 'free some space, or set "retention"') : ok(free)];
  } catch (error) {
    return [failure(error, 'run as the user who owns the journal, or change "database"')];
  }
}

export async function checkDamage(database: Database): Promise<Finding[]> {
  if (!database.findDamage) return [];
  const damage = await database.findDamage();
  if (damage === undefined) return [ok("the SQLite file is sound")];
  return [fail(`the SQLite file is damaged: ${damage}`, "restore the latest backup")];
}

/** Tries the write that a webhook needs, as `/readyz` does. */
export function checkWrites(store: Store): Promise<Finding> {
  return probeStore(store, COMMAND_PROBE_SETTING).then(
    () => ok("takes writes"),
    ({ message }: Error) =>
      fail(
        `cannot store webhooks: ${message}`,
        "check its free space and rights, and that it is the primary",
      ),
  );
}

/** The status of `/readyz`; "foreign" for a 200 from a service that writes to another journal. */
async function askReady(base: string, store?: Store): Promise<number | "foreign" | undefined> {
  // Another replica may overwrite the probe's value before it is read here.
  for (let tries = 0; tries < PROBE_TRIES; tries++, await setTimeout(PROBE_PAUSE_MS)) {
    const request = { url: `${base}/readyz` };
    const reply = await sendRequest(request, { timeoutMs: PROBE_TIMEOUT_MS }).catch(
      () => undefined,
    );
    if (reply?.status !== 200 || !store) return reply?.status;
    const probe = reply.headers[PROBE_HEADER];
    if (probe && probe === (await store.readSetting(PROBE_SETTING))) return 200;
  }
  return "foreign";
}

/** `store` is absent if the journal cannot be read, and then nothing tells whose service it is. */
export async function probeService({ listen }: Config, store?: Store): Promise<Finding> {
  const url = localUrl(listen);
  const status = await askReady(url, store);
  if (status === undefined) return warn(`not running at ${url}`, 'start it with "ringhook serve"');
  if (status === 503)
    return fail("running, but it cannot store webhooks", "see its log, the disk and the database");
  if (status !== 200) {
    return fail(
      `another installation, version or program answers at ${url}`,
      'stop it, or change "listen"; after an upgrade or a change of "database", restart the service',
    );
  }
  return store
    ? ok(`ready at ${url}`)
    : warn(
        `something is ready at ${url}, perhaps another installation`,
        "correct the database first",
      );
}

/** Only a warning: many networks cannot reach their own public address from inside. */
export async function probePublicUrl(url: string, store: Store): Promise<Finding> {
  const { origin } = new URL(url);
  const status = await askReady(url, store);
  if (status === 200) return ok(`${origin} leads to this service`);
  const answer = status ? `answers ${status}` : "does not answer";
  return warn(
    `${origin} ${status === "foreign" ? "leads to another installation or program" : `${answer} for /readyz from here`}`,
    "check the DNS record, the certificate and the proxy",
  );
}

/** Lists the numbers that calls have lately come in on, and that no line names. */
export async function checkLines({ lines }: Config, store: Store): Promise<Finding[]> {
  const rows = await store.readReport({ by: "line", from: Date.now() - LINE_DAYS * DAY_MS });
  const unnamed = rows
    .map(({ name, answered, missed }) => ({ name, calls: answered + missed }))
    .filter(({ name, calls }) => name !== null && calls > 0 && !Object.hasOwn(lines, name))
    .sort((one, other) => other.calls - one.calls);
  const hasLines = Object.keys(lines).length > 0;
  if (unnamed.length === 0)
    return hasLines
      ? [ok(`each number that was called in the past ${LINE_DAYS} days has a line`)]
      : [];

  const shown = unnamed.slice(0, MAX_LINES_SHOWN).map(({ name, calls }) => `${name} (${calls})`);
  if (unnamed.length > MAX_LINES_SHOWN) shown.push(`${unnamed.length - MAX_LINES_SHOWN} more`);
  const found = `calls of the past ${LINE_DAYS} days came in on numbers that no line names: ${shown.join(", ")}`;
  // With one number, or one timetable, a company needs no lines.
  return [hasLines ? warn(found, 'add each to the "numbers" of a line in "lines"') : ok(found)];
}
