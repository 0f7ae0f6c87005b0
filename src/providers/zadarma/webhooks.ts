import { createHmac } from "node:crypto";
import type { CallEvent } from "../../chain/call-event.js";
import type { Dialect } from "../../chain/dialect.js";
import { FieldReader } from "../../chain/fields.js";
import { bodyText, type JsonObject } from "../../chain/json.js";
import { type SignatureScheme, safeEqual } from "../../chain/signature.js";
import type { RawRequest } from "../../chain/webhook.js";
import { isExtension } from "../../phone/address.js";
import { DAY_MS } from "../../time.js";
import { RUSSIAN_PBX, withPlus } from "../common/numbers.js";
import { asText, formOf } from "../common/request.js";
import { eventId, otherEvent, required, vendorDialect } from "../common/vendor-dialect.js";
import { wallClockReader } from "../common/wall-clock.js";

const MAX_AGE_MS = 2 * DAY_MS;

const TYPES = new Map<unknown, CallEvent["type"]>([
  ["NOTIFY_START", "call_started"],
  ["NOTIFY_IVR", "call_started"],
  ["NOTIFY_INTERNAL", "call_started"],
  ["NOTIFY_OUT_START", "call_started"],
  ["NOTIFY_ANSWER", "call_answered"],
  ["NOTIFY_END", "call_ended"],
  ["NOTIFY_OUT_END", "call_ended"],
  ["NOTIFY_RECORD", "call_recorded"],
]);

/** Base64 of the digest's hex text, not of its bytes. API requests are signed the same way. */
export function signZadarma(text: string, secret: string): string {
  return Buffer.from(createHmac("sha1", secret).update(text).digest("hex")).toString("base64");
}

export function signedText(form: JsonObject): string {
  return signedFields(form)
    .map((name) => asText(form[name]))
    .join("");
}

function signedFields({ event, result }: JsonObject): string[] {
  if (event === "NOTIFY_RECORD") return ["pbx_call_id", "call_id_with_rec"];
  if (event === "NOTIFY_ANSWER") return ["caller_id", "destination", "call_start"];
  if (event === "NOTIFY_OUT_START" || event === "NOTIFY_OUT_END") {
    return ["internal", "destination", "call_start"];
  }
  // Notices that are not about calls, such as an SMS, have all their content in `result`.
  if (result !== undefined && !asText(event).startsWith("NOTIFY_")) return ["result"];
  return ["caller_id", "called_did", "call_start"];
}

/**
 * Whether a signed text is about a call over two days old. The time is looked for in all of it,
 * because the fields are joined with nothing between them, and a replay could move it to another.
 */
export function ageCheck(timezone: string): (signed: string) => boolean {
  const timeIn = wallClockReader(timezone);
  return (signed) => Date.now() - timeIn(signed) > MAX_AGE_MS;
}

/**
 * Zadarma and Novofon v1. `timezone` is the account's. Neither the outcome nor the call's id is
 * signed, so serve it at a URL that cannot be guessed. Refuses calls over two days old.
 */
export function zadarmaSignature({ timezone }: { timezone: string }): SignatureScheme {
  const isTooOld = ageCheck(timezone);
  return (secret) => (webhook) => {
    const signed = signedText(formOf(webhook));
    return safeEqual(webhook.headers.signature, signZadarma(signed, secret)) && !isTooOld(signed);
  };
}

/** Zadarma and Novofon v1. Its replies are empty, because JSON would steer the live call. */
export function zadarmaDialect({ timezone }: { timezone: string }): Dialect {
  const timeIn = wallClockReader(timezone);
  const redact = ({ rawBody }: RawRequest): string => bodyText(rawBody);
  return vendorDialect({
    redact,
    event(request) {
      const form = formOf(request);
      // The first leg of a click-to-call only rings the employee.
      if (TYPES.has(form.event) && form.calltype !== "callback_leg1")
        return noticeEvent(form, timeIn);
      return otherEvent(required("event", form.event), redact(request), form.pbx_call_id);
    },
  });
}

/** One of the `NOTIFY_…` notices. `timeIn` reads the account's wall clock. */
export function noticeEvent(form: JsonObject, timeIn: (text: string) => number): CallEvent {
  const fields = new FieldReader();
  const kind = asText(form.event);
  const type = TYPES.get(kind) ?? kind;
  const callId = required("pbx_call_id", form.pbx_call_id);
  const recordingId =
    form.is_recorded === "0" ? undefined : fields.text("call_id_with_rec", form.call_id_with_rec);
  if (type === "call_recorded") {
    return {
      id: eventId(kind, callId, recordingId),
      type,
      callId,
      auxiliary: true,
      recordingId,
      flags: fields.flags,
    };
  }

  const isDialling = kind.includes("_OUT_");
  // Forwarding an inbound call to an outside phone dials out, under the inbound call's id.
  const isForward = isDialling && callId.startsWith("in_");
  const isOutbound =
    kind === "NOTIFY_ANSWER" ? callId.startsWith("out_") : isDialling && !isForward;
  const destination = fields.party("destination", form.destination);
  // Zadarma writes 0 for no extension.
  const extension = [form.last_internal, form.internal].find((value) => value && value !== "0");
  const agent = fields.text("internal", extension) ?? (isOutbound ? undefined : destination);
  const disposition = fields.text("disposition", form.disposition)?.toLowerCase();
  // No notice has a time of its own.
  const startedAt =
    timeIn(asText(form.call_start)) ||
    fields.flag("call_start is not a time like 2027-01-15 11:00:00");
  const caller = fields.party("caller_id", form.caller_id);
  const to = isOutbound ? destination : fields.party("called_did", form.called_did);
  const isInternal = isExtension((isOutbound ? to : caller) ?? "");
  const direction = isInternal ? "internal" : isOutbound ? "outbound" : "inbound";
  // An outbound call may give the extension in place of the number that the client saw.
  const from = direction === "outbound" && isExtension(caller ?? "") ? undefined : caller;
  const event: CallEvent = {
    id: eventId(kind, callId, agent, disposition, recordingId),
    type,
    callId,
    ...withPlus({ direction, from, to }, RUSSIAN_PBX),
    // NOTIFY_ANSWER does not say which way the call goes, and may give an extension as a number.
    tentative: kind === "NOTIFY_ANSWER" || isForward || undefined,
    agent,
    occurredAt: startedAt,
    flags: fields.flags,
  };
  if (type !== "call_ended") return event;

  const duration = disposition === "answered" ? fields.seconds("duration", form.duration) : 0;
  // A greeting or voicemail may count as answered. If an employee did, NOTIFY_ANSWER says so too.
  const answered = disposition === "answered" && (isOutbound || agent !== undefined);
  return {
    ...event,
    type: answered ? "call_ended" : "call_missed",
    ends: isForward ? "leg" : "call",
    answered,
    // In a click-to-call, NOTIFY_ANSWER may be only the employee's own phone.
    unbridged: (direction === "outbound" && !answered) || undefined,
    duration,
    occurredAt: startedAt && startedAt + (duration ?? 0) * 1000,
    recordingId,
    flags: fields.flags,
  };
}
