import { z } from "zod";
import type { JsonObject } from "../../chain/json.js";
import { basicAuth } from "../../http/client.js";
import { DAY_MS, unixSeconds } from "../../time.js";
import { type History, HistoryError, type PbxApi, type Period } from "../common/history.js";
import {
  allPages,
  listingOf,
  onHost,
  readJson,
  rows,
  timeOf,
  unreadable,
  webLink,
} from "../common/history-api.js";
import type { SourceContext } from "../common/provider.js";
import { callEvent } from "./webhooks.js";

/** Under the company's 120, which its other integrations share. */
const LIMIT = { name: "calls", requests: 110, perMs: 60_000, resetHeader: "x-aircallapi-reset" };
/** A query gives no more, whatever its pages say. */
const MAX_ROWS = 10_000;
const PAGE = z.object({
  calls: rows,
  meta: z.object({ total: z.coerce.number().optional(), next_page_link: z.string().nullish() }),
});
const AUDIO = z.object({
  call: z.object({ recording: webLink.nullish(), voicemail: webLink.nullish() }),
});

/** Aircall's list of calls. A row is the same snapshot that a webhook carries. */
export function aircallHistory(
  { apiUrl: host = "https://api.aircall.io" }: SourceContext,
  { api_id: id, api_token: token }: { api_id?: string; api_token?: string },
): History | undefined {
  if (!id || !token) return undefined;
  const access = { headers: basicAuth(id, token), limit: LIMIT };

  /** Where a query ends before its calls do, the next goes on from the last call that it gave. */
  async function askAll({ since, until }: Period, api: PbxApi): Promise<JsonObject[]> {
    const period = `from=${unixSeconds(since)}&to=${unixSeconds(until) + 1}`;
    let [count, total] = [0, 0];
    const found = await allPages(
      `/v1/calls?${period}&order=asc&per_page=50&page=1`,
      async (link) => {
        const { calls, meta } = readJson(
          await api.send({ url: onHost(host, link), ...access }),
          PAGE,
        );
        count += calls.length;
        total = meta.total ?? 0;
        return [calls, count < MAX_ROWS ? meta.next_page_link : null];
      },
    );
    if (count < MAX_ROWS && count >= total) return found;
    // A second back, in case `from` is not counted in.
    const next = timeOf(found.at(-1)?.started_at) - 1000;
    if (!(next > since)) throw unreadable(`its pages end after ${count} of ${total} calls`);
    return [...found, ...(await askAll({ since: next, until }, api))];
  }

  return {
    spanMs: 7 * DAY_MS,
    keepsMs: 180 * DAY_MS,
    list: async (period, api) =>
      listingOf(
        await askAll(period, api),
        (row) => row.id,
        ([row]) => ({
          startedAt: timeOf(row.started_at),
          events: row.ended_at ? [callEvent("call.ended", row)] : [],
        }),
      ),
    async recording(callId, api) {
      const url = `${host}/v1/calls/${encodeURIComponent(callId)}`;
      const { call } = readJson(await api.send({ url, ...access }), AUDIO);
      const link = call.recording ?? call.voicemail;
      if (!link) throw new HistoryError("not_found", "the call has no recording");
      return link;
    },
  };
}
