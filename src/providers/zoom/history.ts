import { LRUCache } from "lru-cache";
import { z } from "zod";
import type { JsonObject } from "../../chain/json.js";
import { basicAuth } from "../../http/client.js";
import { DAY_MS } from "../../time.js";
import {
  type ApiRequest,
  type History,
  HistoryError,
  type PastCall,
  type PastEvent,
  type PbxApi,
} from "../common/history.js";
import {
  allPages,
  isoSecond,
  isRefusal,
  type Legs,
  listingOf,
  onHost,
  readJson,
  readValue,
  rows,
  timeOf,
  webLink,
} from "../common/history-api.js";
import type { SourceContext } from "../common/provider.js";
import { asText } from "../common/request.js";
import { rootCallId } from "./legs.js";
import { rowEvent } from "./webhooks.js";

/** One under the "heavy" class of the smallest plan. */
const LIMIT = { name: "heavy", requests: 4, perMs: 1000 };
const MAX_REMEMBERED = 5000;
// Zoom is renaming `call_logs`, `id` and `call_path`, so a reply may have either name of each.
const PAGE = z
  .object({
    call_history: rows.optional(),
    call_logs: rows.optional(),
    total_records: z.coerce.number().optional(),
    next_page_token: z.string().nullish(),
  })
  // Zoom may leave an empty list out.
  .refine((page) => page.call_history ?? page.call_logs ?? page.total_records === 0, {
    path: ["call_history"],
  });
const SEGMENTS = z.union([
  z.object({ call_elements: rows }).transform((call) => call.call_elements),
  z.object({ call_path: rows }).transform((call) => call.call_path),
]);
const DOWNLOAD = z.object({ download_url: webLink });
/** Links that are already in CRMs may name `call_logs`, which Zoom has deprecated. */
const DESCRIPTION =
  /^\/v2\/phone\/(?:voice_mails\/[^/]+|call_(?:element|logs)\/[^/]+\/recordings?)$/;
const REDIRECTS = [301, 302, 303, 307];

const TOKEN_LIMIT = { name: "token", requests: 2, perMs: 1000 };

/** Makes `request` through `send`, which is `api.send` or `api.open`, with the app's token. */
type Authorized = <Reply>(
  api: PbxApi,
  send: (request: ApiRequest) => Promise<Reply>,
  request: ApiRequest,
) => Promise<Reply>;

/** Zoom Phone's call history. `api_url` stands for both of Zoom's hosts. */
export function zoomHistory(
  { apiUrl }: SourceContext,
  keys: { account_id?: string; client_id?: string; client_secret?: string },
): History | undefined {
  const { account_id: accountId, client_id: clientId, client_secret: clientSecret } = keys;
  if (!accountId || !clientId || !clientSecret) return undefined;
  const host = apiUrl ?? "https://api.zoom.us";
  const login = basicAuth(clientId, clientSecret);
  const authorized = zoomAccess(apiUrl ?? "https://zoom.us", accountId, login);
  const requestTo = (link: string): ApiRequest => ({ url: onHost(host, link), limit: LIMIT });
  // Checks overlap, and Zoom allows only so many requests a day.
  const remembered = new LRUCache<string, readonly PastEvent[]>({ max: MAX_REMEMBERED });

  async function get<Value>(api: PbxApi, path: string, schema: z.ZodType<Value>): Promise<Value> {
    return readJson(await authorized(api, api.send, requestTo(path)), schema);
  }

  async function segmentsOf(row: JsonObject, api: PbxApi): Promise<readonly PastEvent[]> {
    const key = JSON.stringify(row);
    let events = remembered.get(key);
    if (!events) {
      const path = `/v2/phone/call_history/${encodeURIComponent(uuidOf(row))}`;
      const segments = await get(api, path, SEGMENTS);
      events = (segments.length > 0 ? segments : [wholeOf(row)]).map((segment) =>
        eventOf({ ...segment, call_id: row.call_id }),
      );
      remembered.set(key, events);
    }
    return events;
  }

  function callOf(legs: Legs<JsonObject>, api: PbxApi): Omit<PastCall, "callId"> {
    return {
      startedAt: Math.min(...legs.map((row) => timeOf(row.start_time))),
      events: legs.every((row) => row.end_time) ? legs.map(listedEvent) : [],
      async details() {
        const events: PastEvent[] = [];
        // The rows of a transfer share a `call_history_uuid`, which gives the segments of them all.
        const byUuid = new Map(legs.map((row) => [uuidOf(row), row]));
        for (const row of byUuid.values()) events.push(...(await segmentsOf(row, api)));
        return events;
      },
    };
  }

  return {
    spanMs: 7 * DAY_MS,
    keepsMs: 180 * DAY_MS,
    async list({ since, until }, api) {
      const query = new URLSearchParams({
        from: isoSecond(since),
        to: isoSecond(until + 1000),
        time_type: "start_time",
        page_size: "300",
      });
      const first = `/v2/phone/call_history?${query}`;
      const found = await allPages(first, async (path) => {
        const { next_page_token: next, ...page } = await get(api, path, PAGE);
        const calls = page.call_history ?? page.call_logs ?? [];
        return [calls, next && `${first}&next_page_token=${encodeURIComponent(next)}`];
      });
      return listingOf(
        found,
        (row) => rootCallId(asText(row.call_id)),
        (legs) => callOf(legs, api),
      );
    },
    /** The id is the path of the audio, or of a description that names it. */
    async recording(path, api, range) {
      const link = DESCRIPTION.test(path) ? (await get(api, path, DOWNLOAD)).download_url : path;
      const request = {
        ...requestTo(link),
        headers: range ? { range } : undefined,
        expect: [...REDIRECTS, 416],
      };
      const reply = await authorized(api, api.open, request);
      if (!REDIRECTS.includes(reply.status)) return reply;
      reply.body.on("error", () => {}).resume();
      return readValue(reply.headers.location, webLink);
    },
  };
}

function uuidOf(row: JsonObject): string {
  return asText(row.call_history_uuid ?? row.id);
}

/** A row of the list, as if it were the call's only segment. */
function wholeOf(row: JsonObject): JsonObject {
  return { ...row, result: row.call_result };
}

/** Takes any answer for a person's. Only the row's segments say whether it was the menu's. */
function listedEvent(row: JsonObject): PastEvent {
  const hasAudio = row.recording_status === "recorded" || row.call_result === "voicemail";
  return eventOf({ ...wholeOf(row), callee_ext_type: "user", recording_id: hasAudio });
}

function eventOf(segment: JsonObject): PastEvent {
  const escaped = (id: unknown): string => encodeURIComponent(asText(id));
  let recordingId: string | undefined;
  if (segment.voicemail_id) recordingId = `/v2/phone/voice_mails/${escaped(segment.voicemail_id)}`;
  if (segment.recording_id)
    recordingId = `/v2/phone/call_element/${escaped(segment.call_element_id ?? segment.id)}/recording`;
  return { ...rowEvent(segment), ends: "call", recordingId };
}

/** Server-to-server OAuth. The token is kept in memory, and replaced once Zoom turns it down. */
function zoomAccess(host: string, accountId: string, headers: ApiRequest["headers"]): Authorized {
  let token: string | undefined;

  async function newToken(api: PbxApi): Promise<string> {
    const reply = await api.send({
      url: `${host}/oauth/token`,
      headers,
      form: { grant_type: "account_credentials", account_id: accountId },
      limit: TOKEN_LIMIT,
      expect: [400, 401],
    });
    if (reply.status >= 400) {
      throw new HistoryError(
        "denied",
        "Zoom gave no token: check account_id, client_id and client_secret",
      );
    }
    return readJson(reply, z.object({ access_token: z.string().regex(/^[!-~]+$/) })).access_token;
  }

  return async (api, send, request) => {
    for (let isFresh = token === undefined; ; isFresh = true) {
      if (isFresh) token = await newToken(api);
      try {
        return await send({
          ...request,
          headers: { ...request.headers, authorization: `Bearer ${token}` },
        });
      } catch (error) {
        // A missing scope is a 400, and once it is granted only a new token has it.
        if (isFresh || !isRefusal(error)) throw error;
      }
    }
  };
}
