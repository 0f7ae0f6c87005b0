import { z } from "zod";
import type { HttpReply } from "../../http/client.js";
import { DAY_MS, unixSeconds } from "../../time.js";
import { anySecret } from "../common/any-secret.js";
import {
  type ApiRequest,
  type History,
  HistoryError,
  type PastCall,
  type PbxApi,
  type Period,
} from "../common/history.js";
import {
  isRefusal,
  type Legs,
  listingOf,
  readCsv,
  readJson,
  readValue,
  timeOf,
  webLink,
} from "../common/history-api.js";
import type { SourceContext } from "../common/provider.js";
import { DIRECTIONS, directionOf, recordingPage, signMango, summaryEvent } from "./webhooks.js";

const STATISTICS = { name: "statistics", requests: 1, perMs: 2000 };
const OTHERS = { name: "others", requests: 8, perMs: 1000 };
const POLL_MS = 5000;
const MAX_POLLS = 60;
const COLUMNS = [
  "records",
  "start",
  "finish",
  "answer",
  "from_extension",
  "from_number",
  "to_extension",
  "to_number",
  "disconnect_reason",
  "line_number",
  "location",
  "entry_id",
] as const;

type Row = Record<(typeof COLUMNS)[number], string>;

/** Mango's statistics in CSV, whose times are Unix times. */
export function mangoHistory(
  source: SourceContext,
  { api_key: key }: { api_key: string },
): History {
  const host = source.apiUrl ?? "https://app.mango-office.ru";
  const withSalt = anySecret(source.secrets, isRefusal);

  function ask(
    api: PbxApi,
    path: string,
    content: object,
    rest: Pick<ApiRequest, "limit" | "expect">,
  ): Promise<HttpReply> {
    const json = JSON.stringify(content);
    return withSalt(async (salt) => {
      const form = { vpbx_api_key: key, sign: signMango(key, json, salt), json };
      return checkResultCode(await api.send({ url: `${host}/vpbx/${path}`, form, ...rest }));
    });
  }

  /** A report is ordered, and then fetched once it is ready. */
  async function report({ since, until }: Period, api: PbxApi): Promise<string> {
    const order = {
      date_from: unixSeconds(since),
      date_to: unixSeconds(until),
      fields: String(COLUMNS),
    };
    const receipt = await ask(api, "stats/request", order, { limit: STATISTICS });
    const ticket = readJson(receipt, z.object({ key: z.string() }));
    for (let polls = 0; polls < MAX_POLLS; polls++) {
      const reply = await ask(api, "stats/result", ticket, { limit: STATISTICS, expect: [404] });
      if (reply.status === 200) return reply.text;
      if (reply.status === 404) break;
      await api.pause(POLL_MS);
    }
    throw new HistoryError("unavailable", "Mango's report was not ready in time, or had expired");
  }

  return {
    spanMs: 27 * DAY_MS,
    async list(period, api) {
      const csv = await report(period, api);
      // Mango quotes nothing: no value holds a semicolon.
      const rows = readCsv(csv, COLUMNS, { delimiter: ";", quote: false });
      return listingOf(rows, (row) => row.entry_id, callOf);
    },
    async recording(id, api) {
      const order = { recording_id: id, action: "play" };
      const reply = await ask(api, "queries/recording/post", order, {
        limit: OTHERS,
        expect: [302],
      });
      return readValue(reply.headers.location, webLink);
    },
  };
}

/** A refusal may come with HTTP 200, as a result code. */
function checkResultCode(reply: HttpReply): HttpReply {
  const code = /^\s*\{[^}]*"(?:result|code)"\s*:\s*"?([2-5]\d{3})\b/.exec(reply.text)?.[1];
  if (code === undefined) return reply;
  if (code.startsWith("5")) throw new HistoryError("unavailable", `Mango answered code ${code}`);
  throw new HistoryError("refused", `Mango answered code ${code}: check api_key and the salt`);
}

/** The rows of a call, as the summary that its webhook would have been. */
function callOf(rows: Legs<Row>): Omit<PastCall, "callId"> {
  const legs = rows.toSorted((one, other) => Number(one.start) - Number(other.start));
  const startedAt = timeOf(legs[0]?.start);
  if (legs.some(({ finish }) => !Number(finish))) return { startedAt, events: [] };

  // A click-to-call first rings the employee, as if the client were calling, and then the client.
  const dialled = legs.filter((leg) => isDialledBack(leg, legs));
  const first = dialled[0] ?? (legs[0] as Row);
  const talks = (dialled.length > 0 ? dialled : legs).filter(isTalk);
  const from = { extension: first.from_extension, number: first.from_number };
  const direction = directionOf(from, calleeOf(first), isToPerson(first));
  const callee = direction === "inbound" ? (talks.at(-1) ?? legs.find(isToPerson)) : first;
  const summary = summaryEvent({
    entry_id: first.entry_id,
    call_direction: DIRECTIONS.indexOf(direction),
    from,
    to: callee && calleeOf(callee),
    line_number: legs.find((leg) => leg.line_number)?.line_number,
    create_time: legs[0]?.start,
    talk_time: talks.length > 0 ? Math.min(...talks.map(({ answer }) => Number(answer))) : 0,
    end_time: Math.max(...(talks.length > 0 ? talks : legs).map(({ finish }) => Number(finish))),
    entry_result: talks.length > 0 ? 1 : 0,
    disconnect_reason: legs.at(-1)?.disconnect_reason,
  });
  const recordingId = legs.flatMap(({ records }) => records.match(/[^[\],\s]+/g) ?? []).at(-1);
  // An inbound miss is only our reading of the rows, and must not overrule a webhook's answer.
  const unbridged = direction === "inbound" ? undefined : summary.unbridged;
  const recordingUrl = recordingId && recordingPage(recordingId);
  return { startedAt, events: [{ ...summary, unbridged, recordingId, recordingUrl }] };
}

/** Whether this leg rings the caller of another leg, for the employee whom that one rang. */
function isDialledBack(leg: Row, legs: readonly Row[]): boolean {
  const direction = directionOf(
    { extension: leg.from_extension, number: leg.from_number },
    {},
    true,
  );
  return (
    direction === "outbound" &&
    legs.some(
      (other) =>
        other.from_number === leg.to_number &&
        other.to_extension === leg.from_extension &&
        Number(other.start) <= Number(leg.start),
    )
  );
}

function calleeOf(row: Row): { extension: string; number: string } {
  return { extension: row.to_extension, number: row.to_number };
}

function isTalk(row: Row): boolean {
  return Number(row.answer) > 0 && isToPerson(row);
}

/** The voice menu, a queue and the line's own voicemail pick up too. */
function isToPerson({ location, to_extension, to_number, line_number }: Row): boolean {
  if (location === "queue") return false;
  return (
    to_extension !== "" || (location !== "ivr" && to_number !== "" && to_number !== line_number)
  );
}
