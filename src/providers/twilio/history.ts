import { z } from "zod";
import { FieldReader } from "../../chain/fields.js";
import type { JsonObject } from "../../chain/json.js";
import { basicAuth } from "../../http/client.js";
import { NumberList } from "../../phone/number-list.js";
import { DAY_MS } from "../../time.js";
import { anySecret } from "../common/any-secret.js";
import type { History, Listing, PastCall, PastEvent } from "../common/history.js";
import {
  allPages,
  isoSecond,
  isRefusal,
  type Legs,
  listingOf,
  onHost,
  readJson,
  rows,
} from "../common/history-api.js";
import type { SourceContext } from "../common/provider.js";
import { asText } from "../common/request.js";
import { LIVE_STATUSES, type Parties, partiesOf, statusEvent } from "./legs.js";
import { QUEUE_LEG } from "./queues.js";

/** Twilio limits concurrent requests, not their rate; the account's other users need room too. */
const LIMIT = { name: "calls", requests: 5, perMs: 1000 };
const PAGE = z.object({ calls: rows, next_page_uri: z.string().nullish() });

/** Two calls that were bridged end within this many seconds of each other. */
const END_OFFSETS = [-2, -1, 0, 1, 2];
/** Stops a reply in which two rows name each other as their parent. */
const MAX_DEPTH = 16;

/** A row of the list, with its fields named as in a status callback. */
interface Row {
  readonly form: JsonObject;
  readonly parties: Parties;
  readonly startedAt: number;
  readonly endedAt: number;
  /** The row that it is a leg of. */
  parent?: Row;
}

/** Twilio's list of calls, which has a row for each leg. */
export function twilioHistory(
  { apiUrl: host = "https://api.twilio.com", secrets }: SourceContext,
  {
    account_sid: account,
    agent_numbers: numbers = [],
  }: { account_sid?: string; agent_numbers?: string[] },
): History | undefined {
  if (!account) return undefined;
  const agentNumbers = new NumberList(numbers);
  const withToken = anySecret(secrets, isRefusal);

  return {
    spanMs: 7 * DAY_MS,
    async list({ since, until }, api) {
      const query = new URLSearchParams({
        "StartTime>": isoSecond(since),
        "StartTime<": isoSecond(until + 1000),
        PageSize: "1000",
      });
      const first = `/2010-04-01/Accounts/${encodeURIComponent(account)}/Calls.json?${query}`;
      const found = await allPages(first, async (link) => {
        const reply = await withToken((token) =>
          api.send({ url: onHost(host, link), headers: basicAuth(account, token), limit: LIMIT }),
        );
        const page = readJson(reply, PAGE);
        return [page.calls, page.next_page_uri];
      });
      return callsOfRows(found, agentNumbers);
    },
  };
}

/** Joins the rows of Twilio's list, one for each leg, into calls. */
function callsOfRows(found: readonly JsonObject[], agentNumbers: NumberList): Listing {
  const rows = found.map((row) => readRow(row, agentNumbers));
  const bySid = new Map(rows.map((row) => [row.form.CallSid, row]));
  for (const row of rows) row.parent = bySid.get(row.form.ParentCallSid ?? "");
  joinAgents(rows);
  // A leg whose parent is not listed belongs to a call that began before the period.
  const whole = rows.filter((row) => !rootOf(row).form.ParentCallSid);
  const { calls, unreadable } = listingOf(
    whole,
    (row) => rootOf(row).form.CallSid,
    (legs) => callOf(legs, agentNumbers),
  );
  const isCall = ({ events }: PastCall): boolean =>
    events.length === 0 || events.some(({ auxiliary }) => !auxiliary);
  return { calls: calls.filter(isCall), unreadable };
}

function readRow(row: JsonObject, agentNumbers: NumberList): Row {
  const form = {
    CallSid: row.sid,
    ParentCallSid: row.parent_call_sid || undefined,
    CallStatus: row.status,
    Direction: row.direction,
    From: row.from,
    To: row.to,
    CallDuration: row.duration,
    Timestamp: row.end_time,
    AnsweredBy: row.answered_by,
  };
  return {
    form,
    parties: partiesOf(form, new FieldReader(), agentNumbers),
    startedAt: Date.parse(asText(row.start_time || row.date_created)),
    endedAt: Date.parse(asText(row.end_time)),
  };
}

function rootOf(row: Row, depth = 0): Row {
  return row.parent && depth < MAX_DEPTH ? rootOf(row.parent, depth + 1) : row;
}

/**
 * The list does not say which caller an agent took from a queue or met in a conference. An agent's
 * call is joined to a caller's if it shows that caller's number, or if the two ended together. With
 * more than one candidate it is joined to none, and the caller is owed a call-back.
 */
function joinAgents(rows: readonly Row[]): void {
  const parents = new Set(rows.map((row) => row.parent));
  const roots = rows.filter((row) => !row.form.ParentCallSid);
  const isAgent = (row: Row): boolean => row.parties.auxiliary === true && !parents.has(row);
  const calls = roots.filter((row) => !isAgent(row));
  const isInbound = (row: Row): boolean => row.parties.direction === "inbound";
  const byCaller = indexBy(calls.filter(isInbound), (call) => call.form.From);
  const byEnd = indexBy(calls, (call) => call.endedAt);

  for (const row of roots.filter((root) => !parents.has(root) && !isInbound(root))) {
    let candidates = (byCaller.get(row.form.From) ?? []).filter(
      (call) => call.startedAt <= row.startedAt && !(call.endedAt < row.startedAt),
    );
    if (candidates.length !== 1 && isAgent(row) && row.form.CallStatus === "completed") {
      candidates = END_OFFSETS.flatMap((offset) => byEnd.get(row.endedAt + offset * 1000) ?? []);
    }
    if (candidates.length === 1) row.parent = candidates.find(isInbound);
  }
}

function indexBy(rows: readonly Row[], keyOf: (row: Row) => unknown): Map<unknown, Row[]> {
  const index = new Map<unknown, Row[]>();
  for (const row of rows) if (!index.get(keyOf(row))?.push(row)) index.set(keyOf(row), [row]);
  return index;
}

/** Each leg, as its last status callback would have been. */
function callOf(legs: Legs<Row>, agentNumbers: NumberList): Omit<PastCall, "callId"> {
  const root = rootOf(legs[0]);
  const { startedAt } = root;
  if (legs.some(({ form }) => LIVE_STATUSES.has(asText(form.CallStatus)))) {
    return { startedAt, events: [] };
  }
  const events = legs.map((leg): PastEvent => {
    if (leg !== root && !leg.form.ParentCallSid) return agentEvent(leg, root, agentNumbers);
    return { ...statusEvent(leg.form, agentNumbers), startedAt: leg.startedAt || undefined };
  });
  return { startedAt, events: withClient(events, root.parties) };
}

/** An agent may have waited for the caller, or stayed after them: only the time they shared counts. */
function agentEvent(leg: Row, call: Row, agentNumbers: NumberList): PastEvent {
  const form = { ...leg.form, ParentCallSid: call.form.CallSid };
  const event = { ...statusEvent(form, agentNumbers), agent: leg.parties.agent ?? leg.parties.to };
  if (!event.answered) return event;
  const answeredAt = Math.max(leg.endedAt - (event.duration ?? 0) * 1000, call.startedAt);
  const occurredAt = Math.min(leg.endedAt, call.endedAt);
  const duration = (occurredAt - answeredAt) / 1000;
  if (!(duration > 0)) return { ...event, type: "call_missed", answered: false, duration: 0 };
  return { ...event, leg: QUEUE_LEG, duration, occurredAt, startedAt: answeredAt };
}

/** A webhook knows only its own leg. Here each leg can name the client, as `forget` needs it to. */
function withClient(events: readonly PastEvent[], call: Parties): PastEvent[] {
  const { direction, from } = call;
  if (direction !== "outbound") {
    return events.map((event) => ({ ...event, direction, from, to: call.to }));
  }
  const dialled = events.filter(({ to }) => to !== undefined);
  const first = dialled.sort((one, other) => (one.startedAt ?? 0) - (other.startedAt ?? 0))[0];
  return events.map((event) => ({ ...event, direction, to: call.to ?? first?.to }));
}
