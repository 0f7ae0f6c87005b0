import { LEAST_OFFSET_MS } from "../../calls/clock-offset.js";
import { dueTime } from "../../calls/due-time.js";
import { timetableOf } from "../../calls/lines.js";
import type { Rules } from "../../calls/rules.js";
import type { EventMix } from "../../store/alerts/source-health.js";
import { kindOf } from "../../store/outbox/destination-names.js";
import type { Store } from "../../store/store.js";
import type { Refusal } from "../../store/webhooks/requests.js";
import { HOUR_MS, MINUTE_MS } from "../../time.js";
import type { Config } from "../config/schema.js";
import { storeOptionsOf } from "../config/store-options.js";
import {
  type ByCode,
  checkDestination,
  type DestinationProblemValues,
} from "./destination-problems.js";
import { type HealthFacts, readFacts, type SourceHealth } from "./facts.js";
import { checkStream, type StreamProblemValues } from "./stream-problems.js";

const SIGNATURES_CALM_MS = 30_000;
const LEAST_UNUSABLE = 10;
/** A service that was down heard nothing, so after a start the PBX gets this long to be heard. */
const GRACE_AFTER_START_MS = 5 * MINUTE_MS;

/** Each thing that can be wrong, by its code, with the values that its text needs. */
export interface ProblemValues extends StreamProblemValues, ByCode<DestinationProblemValues> {
  overdue: { overdue: number };
  calls_set_aside: { calls: HealthFacts["setAsideCalls"] };
  alerts_unsent: { errors: readonly string[] };
  reload_failed: { cause: string };
  signatures: { refusal?: Refusal };
  refused: { refusal: Refusal };
  no_source: { count: number };
  no_webhook: { source: string };
  silent: { silentMs: number; heartbeat: boolean; isStream: boolean };
  clock_offset: { offsetMs: number };
  unusable_events: EventMix;
  events_failed: { failed: number };
  id_conflicts: { events: number };
  history_failed: { message: string };
}
export type ProblemCode = keyof ProblemValues;

export interface Problem<Code extends ProblemCode = ProblemCode> {
  readonly code: Code;
  /** `fail`: something has stopped until a person acts. */
  readonly level: "warn" | "fail";
  /** What it concerns. Both are null for the service as a whole. */
  readonly source: string | null;
  readonly destination: string | null;
  readonly values: ProblemValues[Code];
}

export interface Health extends HealthFacts {
  readonly problems: readonly Problem[];
}

type Found = { readonly [Code in ProblemCode]?: ProblemValues[Code] | false | null };

/** The one account of health. Commands, alerts, metrics, the API and the console all read it. */
export async function readHealth(store: Store, config: Config): Promise<Health> {
  const facts = await readFacts(store, config);
  const { tasks, setAsideCalls: calls, alertErrors: errors } = facts;
  const { rules } = storeOptionsOf(config);
  const problems = [
    ...facts.destinations.flatMap((one) => {
      const wasBehind = isOpen(facts, `${kindOf(one.name)}_behind`, one.name);
      const found = checkDestination(one, config.alerts.crm_behind, wasBehind);
      return problemsOf(found, { destination: one.name });
    }),
    ...facts.sources.flatMap((one) =>
      problemsOf(checkSource(one, facts, config, rules), { source: one.name }),
    ),
    ...problemsOf({
      no_source: checkStrays(facts),
      overdue: tasks.liveOverdue > 0 && { overdue: tasks.liveOverdue },
      calls_set_aside: calls.length > 0 && { calls },
      alerts_unsent: errors.length > 0 && { errors },
      reload_failed: facts.reloadError !== null && { cause: facts.reloadError },
    }),
  ];
  const muted: readonly string[] = config.alerts.mute;
  return {
    ...facts,
    problems: problems.filter(({ code, level }) => level === "fail" || !muted.includes(code)),
  };
}

function problemsOf(found: Found, about?: { source?: string; destination?: string }): Problem[] {
  return (Object.keys(found) as ProblemCode[]).flatMap((code) => {
    const values = found[code];
    const level = code.endsWith("_held") || code === "right_missing" ? "fail" : "warn";
    return values ? { code, level, source: null, destination: null, ...about, values } : [];
  });
}

/** An open incident has a lower bar to stay than to begin, so a borderline case alerts once. */
function isOpen({ incidents }: HealthFacts, code: ProblemCode, subject: string): boolean {
  return incidents.some((one) => one.kind === code && (one.source ?? one.destination) === subject);
}

function checkSource(
  source: SourceHealth,
  facts: HealthFacts,
  config: Config,
  rules: Rules,
): Found {
  const { name, lastWebhookAt, events, latestEvents, stream, history } = source;
  const refusal = source.refusals?.latest;
  const signatures = checkSignatures(source, facts);
  // A webhook since then shows that the PBX itself gets through.
  const refused = !signatures && refusal && refusal.at > (lastWebhookAt ?? 0) && { refusal };
  const silent = checkSilence(source, facts, config, rules);
  const offsetMs = source.clockOffsetMs;
  const leastOffsetMs = LEAST_OFFSET_MS / (isOpen(facts, "clock_offset", name) ? 2 : 1);
  const unusable = latestEvents.skipped + latestEvents.unknown;
  const isUnusable = isOpen(facts, "unusable_events", name)
    ? latestEvents.accepted <= unusable * 2
    : unusable >= LEAST_UNUSABLE && unusable > latestEvents.accepted;
  return {
    signatures,
    refused,
    silent,
    no_webhook: !(stream || lastWebhookAt || signatures || refused || silent) && { source: name },
    clock_offset: Math.abs(offsetMs) >= leastOffsetMs && { offsetMs },
    ...(stream &&
      checkStream(stream, {
        ...facts,
        wasDisconnected: isOpen(facts, "disconnected", name),
        historyStuckAt: history?.error ? (history.checkedUntil ?? 0) : undefined,
      })),
    unusable_events: isUnusable && latestEvents,
    events_failed: events.failed > 0 && { failed: events.failed },
    id_conflicts: source.idConflicts > 0 && { events: source.idConflicts },
    // `ids_unproved` only waits for the PBX's first real call.
    history_failed: history?.error?.code !== "ids_unproved" && history?.error,
  };
}

/** Requests to no source matter while some source has been silent since: they may be its own. */
function checkStrays({ strayRefusals: strays, sources }: HealthFacts): Found["no_source"] {
  const isUnheard = ({ stream, lastWebhookAt }: SourceHealth): boolean =>
    !stream && (lastWebhookAt ?? 0) < (strays?.latest.at ?? 0);
  return strays && sources.some(isUnheard) && { count: strays.count };
}

function checkSignatures(source: SourceHealth, facts: HealthFacts): Found["signatures"] {
  const { name, lastBadSignatureAt, lastBadStreakAt, lastWebhookAt } = source;
  const failedAt = (isOpen(facts, "signatures", name) ? lastBadSignatureAt : lastBadStreakAt) ?? 0;
  // A PBX that has only stopped trying is not fixed: a good signature must have come since.
  if (failedAt <= (lastWebhookAt ?? 0) && facts.now - failedAt > SIGNATURES_CALM_MS) return false;
  const refusal = source.refusals?.latest;
  return refusal?.cause.startsWith("signature_") ? { refusal } : {};
}

function checkSilence(
  source: SourceHealth,
  facts: HealthFacts,
  config: Config,
  rules: Rules,
): Found["silent"] {
  const { name, stream, heartbeatMs } = source;
  const heardAt = stream ? source.lastEventAt : source.lastWebhookAt;
  const { now, watchedSince } = facts;
  // A source that never sent anything is still being set up, unless it has a stated heartbeat.
  if (heardAt === null && heartbeatMs === null) return false;
  const since = heardAt ?? watchedSince;
  const { calendar } = timetableOf(null, name, rules);
  const hours = config.sources[name]?.working_hours ?? config.tasks.working_hours;
  const silenceMs = config.alerts.silence ?? (hours ? 4 : 24) * HOUR_MS;
  const silentAt = heartbeatMs ? since + heartbeatMs : dueTime(since, silenceMs, calendar);
  const graceMs = Math.min(heartbeatMs ?? GRACE_AFTER_START_MS, silenceMs);
  const isSilent = isOpen(facts, "silent", name)
    ? heardAt === null || now > silentAt
    : now > Math.max(silentAt, watchedSince + graceMs);
  return (
    isSilent && {
      silentMs: now - since,
      heartbeat: heartbeatMs !== null,
      isStream: stream !== null,
    }
  );
}
