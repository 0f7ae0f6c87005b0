import { callIdOf } from "../../calls/ids.js";
import type { ReceivedEvent } from "../../calls/received-event.js";
import { CALL_EVENT_TYPES } from "../../chain/call-event.js";
import type { Refusal } from "../../store/webhooks/requests.js";
import { isoTime } from "../../time.js";
import { spanText } from "../health/span-text.js";
import type { Language } from "../texts/language.js";
import { refusalText } from "../webhooks/refusal-text.js";
import type * as api from "./schemas.js";

export function timeOrNull(time: number | null | undefined): string | null {
  return typeof time === "number" ? isoTime(time) : null;
}

export function eventItem({ seq, source, receivedAt, verdict, event }: ReceivedEvent): api.Event {
  const isInCall = verdict !== "failed" && CALL_EVENT_TYPES.some((type) => type === event.type);
  return {
    seq,
    source,
    id: event.id,
    type: event.type,
    received_at: isoTime(receivedAt),
    occurred_at: timeOrNull(event.occurredAt),
    verdict,
    decided_by: verdict === "skipped" ? "SkipTestNumbers" : "Router",
    flags: [
      ...(event.flags ?? []),
      ...(event.clockOffsetMs ? [slowClockFlag(event.clockOffsetMs)] : []),
    ],
    call: event.callId !== undefined && isInCall ? callIdOf(source, event.callId) : null,
    from: event.from ?? null,
    to: event.to ?? null,
    agent: event.agent ?? null,
    duration: event.duration ?? null,
    recovered: event.recovered ?? false,
  };
}

function slowClockFlag(offsetMs: number): string {
  return `the PBX's clock was ${spanText(offsetMs)} slow, so a miss counts from its receipt`;
}

export function refusalItem(refusal: Refusal, language: Language): api.Refusal {
  const { at, source, cause, address, size, count } = refusal;
  const explanation = refusalText(refusal, language);
  return { at: isoTime(at), source, cause, explanation, address, size, count };
}
