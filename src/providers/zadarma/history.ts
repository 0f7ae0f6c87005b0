import { hash } from "node:crypto";
import { z } from "zod";
import type { JsonObject } from "../../chain/json.js";
import type { HttpReply } from "../../http/client.js";
import { DAY_MS } from "../../time.js";
import { anySecret } from "../common/any-secret.js";
import type { History, PastCall, PastEvent, PbxApi, RateLimit } from "../common/history.js";
import {
  allPages,
  isRefusal,
  type Legs,
  listingOf,
  readJson,
  rows,
  webLink,
} from "../common/history-api.js";
import type { SourceContext } from "../common/provider.js";
import { asText } from "../common/request.js";
import { wallClock, wallClockReader } from "../common/wall-clock.js";
import { noticeEvent, signZadarma } from "./webhooks.js";

const resetHeader = "x-ratelimit-reset";
/** Zadarma documents a 429, but also answers 200 with an error that names the limit. */
const isExceeded = ({ text }: HttpReply): boolean =>
  /"status"\s*:\s*"error"/.test(text) && /rate limit/i.test(text);
const STATISTICS = { name: "statistics", requests: 3, perMs: 60_000, resetHeader, isExceeded };
const OTHERS = { name: "others", requests: 90, perMs: 60_000, resetHeader, isExceeded };
const PAGE_ROWS = 1000;
const EXTENSION = /^[1-9]\d{2,4}$/;
const PHONE = /^\+?\d{7,}$/;

/** The PBX statistics of Zadarma and Novofon v1. */
export function zadarmaHistory(
  { apiUrl: host = "https://api.zadarma.com", secrets, timezone }: SourceContext,
  { api_key: key }: { api_key?: string },
): History | undefined {
  if (!key) return undefined;
  const timeIn = wallClockReader(timezone);
  const withSecret = anySecret(secrets, isRefusal);

  function ask(
    api: PbxApi,
    path: string,
    params: Record<string, string>,
    limit: RateLimit,
  ): Promise<HttpReply> {
    const sorted = new URLSearchParams(params);
    sorted.sort();
    // As PHP spells a query.
    const query = String(sorted).replaceAll("*", "%2A");
    return withSecret((secret) => {
      const authorization = `${key}:${signZadarma(path + query + hash("md5", query), secret)}`;
      return api.send({ url: `${host}${path}?${query}`, headers: { authorization }, limit });
    });
  }

  return {
    spanMs: 27 * DAY_MS,
    async list({ since, until }, api) {
      const period = { start: wallClock(since, timezone), end: wallClock(until, timezone) };
      const found = await allPages("0", async (skip) => {
        const params = { ...period, version: "2", skip, limit: String(PAGE_ROWS) };
        const reply = await ask(api, "/v1/statistics/pbx/", params, STATISTICS);
        const { stats } = readJson(reply, z.object({ status: z.literal("success"), stats: rows }));
        return [stats, stats.length < PAGE_ROWS ? null : String(Number(skip) + stats.length)];
      });
      return listingOf(
        found,
        (row) => row.pbx_call_id,
        (legs) => callOf(legs, timeIn),
      );
    },
    async recording(id, api) {
      const reply = await ask(api, "/v1/pbx/record/request/", { call_id: id }, OTHERS);
      return readJson(reply, z.object({ link: webLink })).link;
    },
  };
}

/** The legs of a call, as the notices of its end that webhooks would have been. */
function callOf(
  rows: Legs<JsonObject>,
  timeIn: (text: string) => number,
): Omit<PastCall, "callId"> {
  const startOf = (leg: JsonObject): number => timeIn(asText(leg.callstart));
  const legs = rows.toSorted((one, other) => startOf(one) - startOf(other));
  const first = legs[0] as JsonObject;
  const isOutbound = asText(first.pbx_call_id).startsWith("out_");
  const dialled = dialledLegs(legs);
  const recorded = legs.findLast((leg) => ["true", "1"].includes(String(leg.is_recorded)));
  const call = {
    event: isOutbound ? "NOTIFY_OUT_END" : "NOTIFY_END",
    pbx_call_id: first.pbx_call_id,
    call_start: first.callstart,
    caller_id: isOutbound ? undefined : numberIn(asText(first.clid)),
    called_did: legs.map((leg) => fieldLike(PHONE, leg)).find(Boolean),
    destination: isOutbound ? dialled[0]?.destination : undefined,
    call_id_with_rec: recorded?.call_id,
  };
  const noticeOf = (leg: JsonObject, disposition: string, duration: number): PastEvent =>
    noticeEvent({ ...call, internal: fieldLike(EXTENSION, leg), disposition, duration }, timeIn);

  if (isOutbound) {
    const isReached = dialled.every(isAnswered);
    const seconds = Math.min(...dialled.map((leg) => Number(leg.seconds)));
    const caller = legs.find((leg) => fieldLike(EXTENSION, leg)) ?? first;
    const notice = noticeOf(caller, isReached ? "answered" : "no answer", seconds);
    return { startedAt: startOf(first), events: [notice] };
  }

  // A greeting or the voice menu is `answered` too, but by no extension.
  const talks = legs.filter((leg) => isAnswered(leg) && fieldLike(EXTENSION, leg));
  const last = talks.at(-1);
  const seconds = talks.reduce((sum, leg) => sum + Number(leg.seconds), 0);
  // A leg may be listed while others still ring or talk, so a miss is that leg's alone.
  const events = last
    ? [noticeOf(last, "answered", seconds)]
    : legs.map((leg) => ({
        ...noticeOf(leg, "no answer", 0),
        ends: undefined,
        leg: fieldLike(EXTENSION, leg) ?? "menu",
      }));
  return { startedAt: startOf(first), events };
}

/**
 * The legs of an outbound call that name the client. A click-to-call rings the employee first, and
 * that leg may name the client too, so the client answered only if all of these were answered.
 */
function dialledLegs(legs: readonly JsonObject[]): JsonObject[] {
  const last = legs.findLast(({ destination }) => PHONE.test(asText(destination))) ?? legs.at(-1);
  return legs.filter(({ destination }) => destination === last?.destination);
}

function isAnswered({ disposition }: JsonObject): boolean {
  return asText(disposition).toLowerCase() === "answered";
}

/** A leg has its extension and its line in either field, by the way that it was routed. */
function fieldLike(shape: RegExp, { sip, destination }: JsonObject): string | undefined {
  // An extension may come as its login, such as `12345-102`.
  return [sip, destination]
    .map((value) => asText(value).replace(/^\d+-(?=\d{3}$)/, ""))
    .find((text) => shape.test(text));
}

/** From `Name (7999…)`, `"Name" <+7999…>` or a bare number. */
function numberIn(callerId: string): string {
  return /[(<]([^()<>]*)[)>]\s*$/.exec(callerId)?.[1] ?? callerId;
}
