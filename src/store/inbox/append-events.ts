import { hash } from "node:crypto";
import type { InboxEvent, Verdict } from "../../calls/received-event.js";
import { type Clash, clashOf } from "../../calls/reused-ids.js";
import { numberingOf, type Rules } from "../../calls/rules.js";
import type { StoreContext } from "../db/context.js";
import type { NewEventRow, StoredEvent } from "../db/database.js";
import { recordIdConflicts } from "./id-conflicts.js";

export interface NewEvent {
  readonly source: string;
  readonly id: string;
  readonly receivedAt: number;
  readonly verdict: Verdict;
  readonly flagged: boolean;
  /** The `InboxEvent`, as JSON. */
  readonly event: string;
  readonly body: string | null;
}

/** Stores the events and remembers their ids, in one durable commit. True for each that is new. */
export function appendEvents(
  context: StoreContext,
  events: readonly NewEvent[],
): Promise<boolean[]> {
  return append(context, events, 0);
}

/** `reuse` is how many other events have had each of these ids. */
async function append(
  context: StoreContext,
  events: readonly NewEvent[],
  reuse: number,
): Promise<boolean[]> {
  const { database, salt, rules } = context;
  const prefix = reuse === 0 ? salt : `${salt} ${reuse}`;
  const rows = new Map<string, NewEventRow>();
  const keys = events.map(({ source, id, receivedAt, verdict, flagged, event, body }) => {
    const key = hash("sha256", `${prefix}\n${source}\n${id}`, "base64").slice(0, 20);
    if (!rows.has(key)) {
      rows.set(key, {
        key,
        source,
        received_at: receivedAt,
        verdict,
        flagged: flagged ? 1 : 0,
        event: reuse === 0 ? event : JSON.stringify({ ...JSON.parse(event), reuse }),
        body,
      });
    }
    return key;
  });
  const found = await database.appendEvents([...rows.values()]);
  const stored = new Map(found.map((row) => [row.key, row]));
  const clashes = keys.map((key, index) => {
    const earlier = stored.get(key);
    // A second copy within the batch meets the first.
    if (!earlier) stored.set(key, rows.get(key) as NewEventRow);
    return earlier && clashWith(earlier, events[index] as NewEvent, rules);
  });
  await recordIdConflicts(
    context,
    events.filter((_, index) => clashes[index] === "conflict"),
  );
  const reused = events.filter((_, index) => clashes[index] === "reused");
  const later = reused.length > 0 ? await append(context, reused, reuse + 1) : [];
  return clashes.map((clash) => (clash === "reused" ? !!later.shift() : !clash));
}

/** Compares an event with the stored one that has its key. */
function clashWith(
  stored: StoredEvent,
  { source, receivedAt, event }: NewEvent,
  rules: Rules,
): Clash {
  if (stored.event === event) return "duplicate";
  const arrived = JSON.parse(event) as InboxEvent;
  // An erased event names nobody, so only a time of its own can tell a new one from its repeat.
  if (stored.verdict === "erased" && arrived.occurredAt === undefined) return "duplicate";
  return clashOf(
    { receivedAt, event: arrived },
    { receivedAt: stored.received_at, event: JSON.parse(stored.event) as InboxEvent },
    numberingOf(rules, source),
  );
}

/** Throws if an event could not be stored now. It stores nothing. */
export function checkInbox({ database }: StoreContext): Promise<void> {
  return database.checkInbox();
}
