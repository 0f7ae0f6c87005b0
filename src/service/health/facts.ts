import { PROVIDERS } from "../../providers/registry.js";
import type { Incident } from "../../store/alerts/incidents.js";
import type { EventMix } from "../../store/alerts/source-health.js";
import type { BackfillState } from "../../store/backfill/sources.js";
import type { DestinationState } from "../../store/delivery/state.js";
import type { SourceActivity } from "../../store/inbox/source-activity.js";
import type { Status } from "../../store/reports/status.js";
import type { Store } from "../../store/store.js";
import type { RefusalSummary } from "../../store/webhooks/requests.js";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../time.js";
import type { Config } from "../config/schema.js";
import type { SourceConfig } from "../config/sources.js";
import { readStreamState } from "../streams/stream-state.js";
import { keyKinds } from "../webhooks/observer.js";
import type { StreamHealth } from "./stream-problems.js";

/** The setting that holds the time at which a replica last took up the alerts. */
export const WATCHED_SINCE = "alerts_watched_since";

/** The setting that holds why the latest reload failed, or "" if it worked. */
export const RELOAD_ERROR = "reload_error";

/** The setting that holds why a channel did not take its last alert, or "" if it did. */
export function alertErrorSetting(channel: string): string {
  return `alerts_error_${channel}`;
}

/** Test calls in this many minutes running are a heartbeat, and as long without one is silence. */
const HEARTBEAT_MINUTES = 5;
const SET_ASIDE_LISTED = 5;

/** What the journal knows of the service's health. Times are Unix milliseconds. */
export interface HealthFacts {
  readonly now: number;
  /** Before this the service may have been down, and so could hear nothing. */
  readonly watchedSince: number;
  readonly status: Status;
  /** `liveOverdue` leaves out simulated tasks, and those from before the set-up. */
  readonly tasks: Readonly<Record<"open" | "overdue" | "liveOverdue", number>>;
  readonly destinations: readonly DestinationHealth[];
  readonly sources: readonly SourceHealth[];
  /** Requests of the past 24 hours whose URL named no source. */
  readonly strayRefusals: RefusalSummary | null;
  /** The latest calls that could not settle. */
  readonly setAsideCalls: readonly { id: string; fault: string }[];
  readonly incidents: readonly Incident[];
  /** Why alerts are not going out: one entry for each channel that fails. */
  readonly alertErrors: readonly string[];
  /** Why the latest reload failed, if it did. */
  readonly reloadError: string | null;
}

export interface DestinationHealth extends DestinationState {
  /** The age of the oldest change that waits, or 0. */
  readonly lagMs: number;
}

export interface SourceHealth {
  readonly name: string;
  readonly provider: string;
  /** The last genuine webhook. Back-fill is no sign that webhooks work. */
  readonly lastWebhookAt: number | null;
  readonly lastEventAt: number | null;
  /** The longest gap that its monitoring calls leave, if it has them. */
  readonly heartbeatMs: number | null;
  /** How far its clock is behind ours; negative if it is ahead. */
  readonly clockOffsetMs: number;
  /** Of the past 24 hours. */
  readonly events: SourceActivity["counts"];
  readonly latestEvents: EventMix;
  /** Events of the past 24 hours that were taken for repeats, but name another client. */
  readonly idConflicts: number;
  /** Of the past 24 hours. */
  readonly refusals: RefusalSummary | null;
  readonly lastBadSignatureAt: number | null;
  /** The last of several bad signatures in a row. */
  readonly lastBadStreakAt: number | null;
  /** In the order of `secrets`. */
  readonly keysLastUsedAt: readonly (number | null)[];
  /** Null for a source that posts webhooks. */
  readonly stream: StreamHealth | null;
  /** Null until its history was first checked. */
  readonly history: (BackfillState & { readonly checkedAt: number }) | null;
}

export async function readFacts(store: Store, config: Config): Promise<HealthFacts> {
  const now = Date.now();
  const [status, tasks, live, refusals, incidents, watchedSince] = await Promise.all([
    store.readStatus(),
    store.countOpenTasks(),
    store.countOpenTasks({ liveOnly: true }),
    store.summarizeRefusals(now - DAY_MS),
    store.listIncidents(),
    store.readSetting(WATCHED_SINCE),
  ]);
  return {
    now,
    watchedSince: Number(watchedSince ?? now),
    status,
    tasks: { ...tasks, liveOverdue: live.overdue },
    destinations: (await store.readDestinations()).map((one) => ({
      ...one,
      lagMs: now - (one.oldestWaitingAt ?? now),
    })),
    sources: await readSources(store, config, refusals, now),
    strayRefusals: refusals.find(({ source }) => source === null) ?? null,
    setAsideCalls: await store.listSetAsideCalls(SET_ASIDE_LISTED),
    incidents,
    alertErrors: await readAlertErrors(store, config),
    reloadError: (await store.readSetting(RELOAD_ERROR)) || null,
  };
}

async function readAlertErrors(store: Store, { alerts }: Config): Promise<string[]> {
  const channels = (["telegram", "webhook"] as const).filter((name) => alerts[name]);
  const errors = await Promise.all(
    channels.map((name) => store.readSetting(alertErrorSetting(name))),
  );
  return errors.flatMap((error) => error || []);
}

async function readSources(
  store: Store,
  config: Config,
  refusals: readonly RefusalSummary[],
  now: number,
): Promise<SourceHealth[]> {
  const [traffic, activity, mixes, backfills] = await Promise.all([
    store.readTraffic(),
    store.readSourceActivity(DAY_MS),
    store.readEventMix(now - HOUR_MS),
    store.readBackfill(),
  ]);
  const sources = Object.entries(config.sources).map(async ([name, settings]) => {
    const { provider, secrets } = settings;
    const lastAt = (kind: string): number | null =>
      traffic.find((one) => one.source === name && one.kind.startsWith(kind))?.at ?? null;
    const lastWebhookAt = lastAt("key:");
    const stream = await readStream(store, name, settings);
    const history = backfills.find(({ source }) => source === name);
    return {
      name,
      provider,
      lastWebhookAt,
      lastEventAt: activity.get(name)?.lastEventAt ?? null,
      heartbeatMs:
        config.alerts.heartbeat[name] ?? (await detectHeartbeat(store, name, lastWebhookAt)),
      clockOffsetMs: activity.get(name)?.clockOffsetMs ?? 0,
      events: activity.get(name)?.counts ?? { accepted: 0, skipped: 0, unknown: 0, failed: 0 },
      latestEvents: mixes.get(name) ?? { accepted: 0, skipped: 0, unknown: 0 },
      idConflicts: await store.countIdConflicts(name, now - DAY_MS),
      refusals: refusals.find(({ source }) => source === name) ?? null,
      lastBadSignatureAt: lastAt("bad_signature"),
      lastBadStreakAt: lastAt("bad_streak"),
      keysLastUsedAt: stream ? [] : keyKinds({ name, secrets }).map(lastAt),
      stream,
      history: history?.checkedAt ? { ...history, checkedAt: history.checkedAt } : null,
    };
  });
  return Promise.all(sources);
}

async function readStream(
  store: Store,
  name: string,
  settings: SourceConfig,
): Promise<StreamHealth | null> {
  const { isStream, historyKeys = [] } = PROVIDERS[settings.provider] ?? {};
  if (!isStream) return null;
  const hasHistory = historyKeys.some((key) => settings[key] !== undefined);
  return { ...(await readStreamState(store, name)), hasHistory };
}

async function detectHeartbeat(
  store: Store,
  source: string,
  lastWebhookAt: number | null,
): Promise<number | null> {
  if (lastWebhookAt === null) return null;
  const gapMs = HEARTBEAT_MINUTES * MINUTE_MS;
  const minutes = await store.countHeartbeats(source, lastWebhookAt - gapMs - MINUTE_MS);
  return minutes >= HEARTBEAT_MINUTES ? gapMs : null;
}
