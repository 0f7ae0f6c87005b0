import { randomUUID } from "node:crypto";
import { CompiledQuery, type Kysely, sql } from "kysely";
import { LRUCache } from "lru-cache";
import pg from "pg";
import {
  type Connection,
  type Database,
  type NewEventRow,
  SELECT_STORED_EVENTS,
  type StoredEvent,
} from "../database.js";
import type { Tables } from "../tables.js";
import { FROZEN_MS } from "./locks.js";

const TYPES = {
  key: "text",
  source: "text",
  received_at: "bigint",
  verdict: "text",
  flagged: "smallint",
  event: "text",
  body: "text",
} satisfies Record<keyof NewEventRow, string>;
const COLUMNS = Object.keys(TYPES) as (keyof NewEventRow)[];

/** By the number of rows. */
const statements = new Map<number, string>();

const MADE_UP = { source: "", verdict: "accepted", flagged: 0, event: "{}", body: null } as const;
const DISK_FULL = "53100";

/**
 * One small row may fit into a page that exists, so an insert does not prove that the disk has room.
 * These rows overflow `work_mem` into a temporary file, which needs no rights and leaves nothing.
 */
const WRITE_TEMPORARY_FILE = sql.raw(`
  set local work_mem = 64; set local temp_tablespaces = '';
  select count(*) from generate_series(1, 5000)`);

const RECENT_EVENTS = 1000;

/** Gives `Database.appendEvents`. An exact repeat of a recent event takes no second round trip. */
export function eventAppender({ query, run }: Connection): Database["appendEvents"] {
  const recent = new LRUCache<string, string>({ max: RECENT_EVENTS });
  return async (rows) => {
    const added = await insertEvents(query, rows);
    const known = rows.filter(({ key }) => !added.has(key));
    for (const { key, event } of rows) if (added.has(key)) recent.set(key, event);
    if (known.every(({ key, event }) => recent.get(key) === event)) return known;
    const keys = known.map(({ key }) => key);
    const stored = await run<StoredEvent>(SELECT_STORED_EVENTS, { keys });
    const byKey = new Map(stored.map((row) => [row.key, row]));
    // One that retention has deleted since the insert was a duplicate all the same.
    return known.map((row) => byKey.get(row.key) ?? row);
  };
}

/**
 * Stores and queues the rows whose key is new, and gives those keys. Each value is a parameter of
 * its own: events and bodies are JSON, which inside an array or more JSON is costly to quote.
 * A statement has 65,535 parameters, and so takes up to 8,192 rows.
 */
async function insertEvents(
  query: Kysely<Tables>,
  rows: readonly NewEventRow[],
): Promise<Set<string>> {
  const size = paddedSize(rows.length);
  const statement = statements.get(size) ?? statementFor(size);
  statements.set(size, statement);
  const values: unknown[] = [];
  for (let index = 0; index < size; index++) {
    for (const column of COLUMNS) values.push(rows[index]?.[column] ?? null);
  }
  const added = await query.executeQuery<{ keys: string[] | null }>(
    CompiledQuery.raw(statement, values),
  );
  return new Set(added.rows[0]?.keys);
}

/** Each size is a prepared statement, so batches are padded to 8, 10, 12, 14, 16, 20… rows. */
function paddedSize(rows: number): number {
  const step = 2 ** Math.max(0, Math.floor(Math.log2(rows)) - 2);
  return Math.ceil(rows / step) * step || 1;
}

/**
 * Places are handed out in the order of arrival, but rows are inserted in the order of their keys:
 * two replicas that insert copies of the same events must not wait for each other in a circle.
 */
function statementFor(size: number): string {
  let parameter = 0;
  const row = (): string => `(${Object.values(TYPES).map((type) => `$${++parameter}::${type}`)})`;
  return `
    with arrived as materialized (
      select nextval('events_seq_seq') as place, *
      from (values ${Array.from({ length: size }, row)}) sent (${COLUMNS}) where key is not null
    ), added as (
      insert into events (seq, ${COLUMNS}) select place, ${COLUMNS} from arrived order by key
      on conflict (key) do nothing
      returning seq, key
    ), queued as (
      insert into pending_events select seq from added
    )
    select json_agg(key) as keys from added`;
}

/** Stores a made-up event and rolls it back. Throws what a webhook's insert would meet. */
export async function checkInbox(query: Kysely<Tables>): Promise<void> {
  await query.connection().execute(async (connection) => {
    await sql
      .raw(`begin; set local idle_in_transaction_session_timeout = ${FROZEN_MS}`)
      .execute(connection);
    try {
      await insertEvents(connection, [{ ...MADE_UP, key: randomUUID(), received_at: Date.now() }]);
      await WRITE_TEMPORARY_FILE.execute(connection).catch((error: unknown) => {
        // A low `temp_file_limit`, for one, stops no webhook.
        if (error instanceof pg.DatabaseError && error.code === DISK_FULL) throw error;
      });
    } finally {
      // If this fails the connection is gone, and the transaction with it.
      await sql`rollback`.execute(connection).catch(() => {});
    }
  });
}
