import { CompiledQuery, type Expression, Kysely, PostgresDialect, type SqlBool, sql } from "kysely";
import pg from "pg";
import type {
  Connection,
  Database,
  Engine,
  NewEventRow,
  Transaction,
  Values,
} from "../database.js";
import type { Tables } from "../tables.js";
import { checkInbox, eventAppender } from "./inbox.js";
import { FROZEN_MS, JOURNAL_LOCK } from "./locks.js";
import { openPool } from "./pool.js";
import { storableJson } from "./text.js";

interface Update {
  readonly row: Values;
  readonly stored?: Values;
}

/**
 * A transaction's statements are index look-ups, and their plans are kept. Left to choose, the planner
 * would scan a table that was small when it looked, and a queue is small one moment and huge the next.
 */
const USE_INDEXES = ["seqscan", "bitmapscan", "hashjoin", "mergejoin"]
  .map((planType) => `set local enable_${planType} = off;`)
  .join(" ");

const TAKE_TURN = CompiledQuery.raw(`
  ${USE_INDEXES}
  set local idle_in_transaction_session_timeout = ${FROZEN_MS};
  select pg_advisory_xact_lock(${JOURNAL_LOCK})`);

function among(column: string, values: readonly (string | number)[]): Expression<SqlBool> {
  return sql`${sql.ref(column)} = any(${values})`;
}

async function run<Result>(
  query: Kysely<Tables>,
  text: string,
  values: Values = {},
): Promise<Result[]> {
  const names = Object.keys(values);
  const numbered = text
    .replace(/ in (:\w+)/, " = any($1)")
    .replace(/:(\w+)/g, (_, name) => `$${names.indexOf(name) + 1}`);
  return (await query.executeQuery<Result>(CompiledQuery.raw(numbered, Object.values(values))))
    .rows;
}

function batchOperations(query: Kysely<Tables>, engine: Engine): Transaction {
  async function insert(table: string, rows: readonly object[], onConflict = ""): Promise<void> {
    if (!rows[0]) return;
    const columns = Object.keys(rows[0]);
    const text = `insert into ${table} (${columns})
      select ${columns} from json_populate_recordset(null::${table}, $1) ${onConflict}`;
    await query.executeQuery(CompiledQuery.raw(text, [storableJson(rows)]));
  }

  /** Sends only the columns that changed in some row: settling a call updates two of twenty. */
  async function update(
    table: string,
    key: readonly string[],
    updates: readonly Update[],
  ): Promise<void> {
    const columns = Object.keys(updates[0]?.row ?? {}).filter((column) =>
      updates.some(({ row, stored }) => row[column] !== stored?.[column]),
    );
    if (columns.length === 0) return;
    const sentColumns = [...key, ...columns];
    const rows = updates.map(({ row }) => {
      const sent: Values = {};
      for (const column of sentColumns) sent[column] = row[column];
      return sent;
    });
    // Unlike "=", "= any" leaves the planner one way to join: a look-up for each row, in order.
    const text = `update ${table} set ${columns.map((column) => `${column} = sent.${column}`)}
      from json_populate_recordset(null::${table}, $1) sent
      where ${key.map((column) => `${table}.${column} = any(array[sent.${column}])`).join(" and ")}`;
    await query.executeQuery(CompiledQuery.raw(text, [storableJson(rows)]));
  }

  return {
    engine,
    query,
    among,
    run: (text, values) => run(query, text, values),
    async selectEach<Result>(select: string, keys: Iterable<string>): Promise<Result[]> {
      const wanted = [...keys];
      if (wanted.length === 0) return [];
      // "offset 0" keeps it a look-up per key, whatever stale statistics tell the planner.
      const text = `select found.* from unnest($1::text[]) as wanted (wanted_key),
        lateral (select * from (${select.replaceAll(":key", "wanted_key")}) each offset 0) found`;
      return (await query.executeQuery<Result>(CompiledQuery.raw(text, [wanted]))).rows;
    },
    async save(table: string, key: readonly string[], updates: readonly Update[]): Promise<void> {
      const changed = updates.filter(({ stored }) => stored);
      const added = updates.filter(({ stored }) => !stored).map(({ row }) => row);
      // Updates go first, since one may give up a unique value that a new row takes.
      await update(table, key, changed);
      await insert(table, added);
    },
    insert,
  };
}

/** Runs what it is given one after another. */
function createQueue(): <Result>(work: () => Promise<Result>) => Promise<Result> {
  let last: Promise<unknown> = Promise.resolve();
  return (work) => {
    const result = last.then(work);
    last = result.catch(() => {});
    return result;
  };
}

export async function openPostgres(url: string, engine: Engine): Promise<Database> {
  const query = new Kysely<Tables>({ dialect: new PostgresDialect({ pool: await openPool(url) }) });
  // Transactions queue here first. In the server's queue each would take a connection from the
  // webhooks, and if this replica froze, each in turn would hold up the others.
  const queueTransaction = createQueue();
  // The check shares the webhooks' connection, so it succeeds and fails as they do.
  const queueInsert = createQueue();
  const connection: Connection = {
    engine,
    query,
    among,
    run: (text, values) => run(query, text, values),
  };
  const append = eventAppender(connection);

  return {
    ...connection,
    transaction<Result>(work: (transaction: Transaction) => Promise<Result>): Promise<Result> {
      return queueTransaction(() =>
        query.transaction().execute(async (query) => {
          await query.executeQuery(TAKE_TURN);
          return work(batchOperations(query, engine));
        }),
      );
    },
    appendEvents: (rows: readonly NewEventRow[]) => queueInsert(() => append(rows)),
    checkInbox: () => queueInsert(() => checkInbox(query)),
    // The classes "data exception", "integrity constraint violation" and "program limit exceeded".
    rejectsData: (error: unknown) =>
      error instanceof pg.DatabaseError && /^(?:22|23|54)/.test(error.code ?? ""),
    close: () => query.destroy(),
  };
}
