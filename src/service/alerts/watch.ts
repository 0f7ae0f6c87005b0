import { setTimeout } from "node:timers/promises";
import { backoff } from "../../http/retry.js";
import { INCIDENT_KINDS, type Incident } from "../../store/alerts/incidents.js";
import type { Store } from "../../store/store.js";
import { MINUTE_MS } from "../../time.js";
import type { Config } from "../config/schema.js";
import { alertErrorSetting, WATCHED_SINCE } from "../health/facts.js";
import { type Health, readHealth } from "../health/problems.js";
import { endedText, problemText } from "../health/texts.js";
import { type Log, logSparingly } from "../log.js";
import { takeDuty } from "../take-duty.js";
import { alertMessage, type Channel, openChannels } from "./channels.js";

const CHECK_EVERY_MS = 5000;
const LONGEST_BACKOFF_MS = 5 * MINUTE_MS;

/** Sends alerts from one replica at a time. Gives the function that stops it. */
export function startAlerts(
  config: Config,
  store: Store,
  holder: string,
  log: Log,
): () => Promise<void> {
  const onError = logSparingly(log, "alerts could not be checked");
  return takeDuty("alerts", { store, holder, onError }, async ({ signal, isHeld }) => {
    const check = await watchHealth(store, config, log, isHeld);
    for (; ; await setTimeout(CHECK_EVERY_MS, undefined, { signal })) await check();
  });
}

/**
 * Gives the check that opens and ends incidents. They and their unsent messages are stored, so a
 * restart or another replica sends nothing twice, and a channel that was down gets them later.
 */
export async function watchHealth(
  store: Store,
  config: Config,
  log: Log,
  isHeld: () => boolean,
): Promise<() => Promise<void>> {
  const channels = openChannels(config.alerts);
  const names = channels.map(({ name }) => name);
  const backoffs = new Map<Channel, { failures: number; until: number }>();

  async function open(incident: Incident): Promise<void> {
    const { kind, source, destination, text } = incident;
    if (await store.openIncident(incident, alertMessage(config, "🔴", source, text), names))
      log.warn({ alert: kind, source, destination }, text);
  }

  async function end(incident: Incident, { destinations }: Health): Promise<void> {
    const { kind, source, destination, beganAt } = incident;
    const text = endedText(incident, Date.now() - beganAt, config.language);
    // What is muted or removed may still be wrong, so its end is not announced.
    const isAnnounced =
      !config.alerts.mute.includes(kind) &&
      (!source || source in config.sources) &&
      (!destination || destinations.some(({ name }) => name === destination));
    const ended = await store.endIncident(
      incident,
      alertMessage(config, "✅", source, text),
      isAnnounced ? names : [],
    );
    if (ended && isAnnounced) log.info({ alert: kind, source, destination }, text);
  }

  async function send(channel: Channel): Promise<void> {
    const { failures = 0, until = 0 } = backoffs.get(channel) ?? {};
    if (Date.now() < until) return;
    for (const { seq, text } of await store.listAlerts(channel.name)) {
      if (!isHeld()) return;
      try {
        await channel.send(text);
      } catch (error) {
        const ms = backoff(CHECK_EVERY_MS / 2, failures, LONGEST_BACKOFF_MS);
        backoffs.set(channel, { failures: failures + 1, until: Date.now() + ms });
        await store.writeSetting(alertErrorSetting(channel.name), (error as Error).message);
        return log.error({ err: error, channel: channel.name }, "an alert was not sent");
      }
      backoffs.delete(channel);
      await store.writeSetting(alertErrorSetting(channel.name), "");
      await store.deleteAlert(seq);
    }
  }

  await store.writeSetting(WATCHED_SINCE, String(Date.now()));
  return async () => {
    const health = await readHealth(store, config);
    const current = incidentsOf(health, config);
    const outdated = health.incidents.filter((incident) => hasNewGap(incident, health));
    const lasting = without(health.incidents, outdated);
    for (const incident of outdated) await store.endIncident(incident, "", []);
    for (const incident of without(lasting, current)) await end(incident, health);
    for (const incident of without(current, lasting)) await open(incident);
    await Promise.all(channels.map(send));
  };
}

/** The problems that are worth an alert. */
function incidentsOf({ now, problems, incidents }: Health, config: Config): Incident[] {
  return problems.flatMap((problem) => {
    const { source, destination } = problem;
    const isOpen = (code: string): boolean =>
      incidents.some((open) => open.kind === code && open.destination === destination);
    // A hold explains the backlog that it leaves, so the two make one incident.
    const hold = problem.code.replace(/_behind$/, "_held");
    const code = isOpen(hold) && !isOpen(problem.code) ? hold : problem.code;
    const kind = INCIDENT_KINDS.find((kind) => kind === code);
    if (!kind || config.alerts.mute.includes(kind)) return [];
    const text = problemText(problem, config.language).join(" ");
    return { kind, source, destination, beganAt: now, text };
  });
}

/** Each new gap gets an alert of its own, but at most one a minute, since a connection may flap. */
function hasNewGap({ kind, source, beganAt }: Incident, { now, sources }: Health): boolean {
  const gap = sources.find(({ name }) => name === source)?.stream?.gaps.at(-1);
  return kind === "calls_missing" && (gap?.until ?? 0) > beganAt && now - beganAt >= MINUTE_MS;
}

function without(all: readonly Incident[], others: readonly Incident[]): Incident[] {
  const keyOf = ({ kind, source, destination }: Incident): string =>
    [kind, source, destination].join(" ");
  return all.filter((one) => !others.map(keyOf).includes(keyOf(one)));
}
