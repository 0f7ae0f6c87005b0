import type { IncidentKind } from "../../store/alerts/incidents.js";
import { CRM } from "../../store/outbox/destination-names.js";
import { refusalText } from "../webhooks/refusal-text.js";
import { byCode, type DestinationProblemValues } from "./destination-problems.js";
import type { ProblemValues } from "./problems.js";
import { spanText } from "./span-text.js";
import { destinationText, destinationTitle, faultsText, timeText } from "./text-parts.js";

export type ProblemTexts<Values> = {
  readonly [Code in keyof Values]: (values: Values[Code]) => [found: string, remedy: string];
};

export interface HealthTexts {
  readonly problems: ProblemTexts<ProblemValues>;
  /** What is said when each kind of incident ends. `name` is its destination, if it has one. */
  ended(name: string): Record<IncidentKind, string>;
  readonly lasted: string;
  readonly storeDown: string;
  readonly storeUp: string;
  readonly testAlert: string;
}

export const EN: HealthTexts = {
  problems: {
    ...byCode<ProblemTexts<DestinationProblemValues>>({
      held: ({ name, cause, remedy }) => [
        `Delivery to ${destinationText(name)} is held: ${cause}.`,
        `What to do: ${remedy}. The changes wait, and none is lost.`,
      ],
      behind: ({ name, waiting, lagMs, cause }) => [
        `${sentenceStart(name)} is behind by ${spanText(lagMs)}. Changes waiting: ${waiting}.`,
        cause ? `Last error: ${cause}.` : "They are sent as fast as it takes them.",
      ],
      retrying: ({ name, cause }) => [
        `${sentenceStart(name)} is not taking changes: ${cause}.`,
        "They are kept, and tried again.",
      ],
      failed: ({ name, failed }) => [
        `Changes that ${destinationText(name)} refused: ${failed}.`,
        'See why in the console\'s Deliveries, then retry them there or with "ringhook retry".',
      ],
    }),
    overdue: ({ overdue }) => [`Overdue call-backs: ${overdue}.`, "The console lists them."],
    calls_set_aside: ({ calls }) => [
      `Calls that could not settle, and have no task: ${faultsText(calls)}.`,
      "Process the events again, in the console's Deliveries.",
    ],
    alerts_unsent: ({ errors }) => [
      `Alerts are not going out: ${errors.join("; ")}.`,
      'Check the keys under alerts, and try them with "ringhook doctor --test-alerts".',
    ],
    reload_failed: ({ cause }) => [
      `A reload failed, and the old configuration stays in force: ${cause}.`,
      "Correct that, and reload again.",
    ],
    signatures: ({ refusal }) => [
      "Webhooks are refused for their signature.",
      refusal ? `Likely cause: ${refusalText(refusal)}.` : "Compare the PBX's key with secrets.",
    ],
    refused: ({ refusal }) => [
      "The last request was refused.",
      `Likely cause: ${refusalText(refusal)}.`,
    ],
    no_source: ({ count }) => [
      `Requests in the past day whose URL named no source: ${count}.`,
      "Check the URL at the PBX: it must end in /webhooks/ and the source's name.",
    ],
    no_webhook: ({ source }) => [
      "No webhook has come from the PBX yet.",
      `Give it the URL of /webhooks/${source}, and make a call.`,
    ],
    silent: ({ silentMs, heartbeat, isStream }) => [
      `No ${isStream ? "call" : "webhook"} for ${spanText(silentMs)}${heartbeat ? ", not even the monitoring's test calls" : ""}.`,
      isStream ? 'Run "ringhook doctor".' : "Check the PBX's webhook settings and the proxy.",
    ],
    disconnected: ({ heardUntil, problem }) => [
      `No connection to the PBX${problem ? `: ${problem.message}` : ""}.${heardUntil ? ` Calls since ${timeText(heardUntil)} may be missing.` : ""}`,
      `What to do: ${problem?.remedy ?? "check that the service is running"}.`,
    ],
    right_missing: ({ message, remedy }) => [`${message}.`, `What to do: ${remedy}.`],
    calls_missing: ({ gaps, hasHistory }) => [
      `The PBX was not heard, and calls may be missing, ${gaps.map(({ since, until }) => `from ${timeText(since)} to ${timeText(until + 999)}`).join(", ")}.`,
      hasHistory
        ? "They are back-filled once its history can be read."
        : `Look in the PBX's own call log. With "history" set, they are back-filled.`,
    ],
    unplaced: ({ endpoints }) => [
      `These endpoints could not be placed, and were guessed: ${endpoints.map(({ name, role }) => `${name} (${role})`).join(", ")}.`,
      'List them in the source\'s "trunks" or "phones".',
    ],
    clock_offset: ({ offsetMs: ms }) => [
      `The PBX's clock is ${spanText(Math.abs(ms))} ${ms > 0 ? "behind" : "ahead of"} this machine's, so its missed calls count from their receipt.`,
      "Check both clocks, and the source's timezone.",
    ],
    unusable_events: ({ accepted, skipped, unknown }) => [
      `Most of the latest events make no call (unknown type: ${unknown}, test number: ${skipped}, accepted: ${accepted}).`,
      "Check the source's provider, and test_numbers.",
    ],
    id_conflicts: ({ events }) => [
      `Events dropped as repeats in the past day, although they name another client: ${events}. Their calls may be missing.`,
      "Make the PBX give every event an id of its own, and look these calls up in its own history.",
    ],
    events_failed: ({ failed }) => [
      `Events set aside in the past day: ${failed}.`,
      "The log says why.",
    ],
    history_failed: ({ message }) => [
      `The call history cannot be checked: ${message}.`,
      "See docs/backfill.md if it lasts.",
    ],
  },
  ended: (name) => ({
    ...byCode({
      held: `Delivery to ${destinationText(name)} is no longer held.`,
      behind: `${sentenceStart(name)} has caught up.`,
      failed: `No failed ${destinationTitle(name)} changes are left.`,
    }),
    overdue: "No call-back is overdue now.",
    calls_set_aside: "No call is set aside now.",
    signatures: "Signatures are accepted again.",
    id_conflicts: "No event's id has clashed for a day.",
    unusable_events: "Most events make calls again.",
    clock_offset: "The PBX's clock is no longer steadily off.",
    reload_failed: "The configuration is applied.",
    silent: "Events arrive again.",
    disconnected: "The PBX is connected again.",
    right_missing: "No right is missing at the PBX now.",
    calls_missing: "No gap of the past day is left unfilled.",
  }),
  lasted: "It lasted",
  storeDown:
    "Webhooks cannot be stored, and get 503. Check the disk and the database; the log has the cause.",
  storeUp: "Webhooks are stored again.",
  testAlert: "ringhook: a test of the alerts",
};

function sentenceStart(name: string): string {
  return name === CRM ? "The CRM" : name;
}
