import BetterSqlite from "better-sqlite3";
import {
  type Driver,
  type Expression,
  Kysely,
  type SqlBool,
  SqliteDialect,
  SqliteDriver,
  sql,
} from "kysely";
import {
  type Database,
  type Engine,
  type Flush,
  KEEP_STORED,
  type NewEventRow,
  type OnConflict,
  type RowUpdate,
  SELECT_STORED_EVENTS,
  type StoredEvent,
  type Transaction,
  type Values,
} from "../database.js";
import type { Row, Tables } from "../tables.js";
import { FileGuard } from "./file-guard.js";
import { LogFile } from "./log-file.js";
import { RowWriter } from "./row-writer.js";
import { cacheStatements } from "./statements.js";

/** Under heavy traffic the log fills sooner than this, and the writer checkpoints by itself. */
const CHECKPOINT_MS = 15_000;

export function openSqlite(file: string, engine: Engine): Database {
  const sqlite = new BetterSqlite(file, { timeout: 5000 });
  sqlite.pragma("synchronous = FULL");
  // So that `forget` need not rewrite a large file to be rid of earlier versions of a row.
  sqlite.pragma("secure_delete = ON");
  // The log starts over at about 120 MB; under light traffic sooner, by `checkpointOften`.
  sqlite.pragma("wal_autocheckpoint = 30000");
  sqlite.pragma("journal_size_limit = 134217728");
  // SQLite walks its whole cache at most commits; the system's own cache serves the rest.
  sqlite.pragma("cache_size = -4000");
  const guard = new FileGuard(sqlite);
  const log = new LogFile(file);
  const statements = cacheStatements(sqlite);
  const prepared = statements.prepare;
  const writer = new RowWriter(statements);

  function run<Result>(text: string, values: Values = {}): Result[] {
    const bound: Values = {};
    for (const [name, value] of Object.entries(values))
      bound[name] = Array.isArray(value) ? JSON.stringify(value) : value;
    const statement = prepared(text.replace(/ in (:\w+)/, " in (select value from json_each($1))"));
    if (statement.reader) return statement.all(bound) as Result[];
    statement.run([bound]);
    return [];
  }

  const config = { database: statements };
  const inTransaction: Transaction = {
    engine,
    // It has a queue of its own, since the transaction holds the connection's turn.
    query: new Kysely<Tables>({ dialect: new SqliteDialect(config) }),
    among(column: string, values: readonly (string | number)[]): Expression<SqlBool> {
      return sql`${sql.ref(column)} in (select value from json_each(${JSON.stringify(values)}))`;
    },
    run: async (text, values) => run(text, values),
    async selectEach<Result>(select: string, keys: Iterable<string>): Promise<Result[]> {
      const statement = prepared(select);
      const rows: Values[] = [];
      for (const key of keys) for (const row of statement.all({ key })) rows.push(row);
      return rows as Result[];
    },
    async save<Table extends keyof Tables>(
      table: Table,
      key: readonly string[],
      changes: readonly RowUpdate<Table>[],
    ): Promise<void> {
      if (!changes[0]) return;
      const insert = writer.inserter(table, changes[0].row);
      const update = writer.updater(table, key, changes[0].row);
      for (const { row, stored } of changes) {
        if (stored) update(row, stored);
        else insert(row);
      }
    },
    async insert<Table extends keyof Tables>(
      table: Table,
      rows: readonly Row<Table>[],
      onConflict?: OnConflict,
    ): Promise<void> {
      if (rows[0]) rows.forEach(writer.inserter(table, rows[0], onConflict));
    },
  };

  function append(rows: readonly NewEventRow[]): StoredEvent[] {
    if (!rows[0]) return [];
    const insert = writer.inserter("events", rows[0], KEEP_STORED);
    const keys: string[] = [];
    let firstSeq: number | undefined;
    for (const row of rows) {
      const seq = insert(row);
      if (seq === undefined) keys.push(row.key);
      firstSeq ??= seq;
    }
    prepared("insert into pending_events select seq from events where seq >= ?").run([firstSeq]);
    return keys.length > 0 ? run(SELECT_STORED_EVENTS, { keys }) : [];
  }

  const dialect = new SqliteDialect(config);
  const driver = new SqliteDriver(config);
  dialect.createDriver = (): Driver => driver;
  const query = new Kysely<Tables>({ dialect });

  /** Takes a turn on the connection without the query builder. */
  async function inTurn<Result>(work: () => Result | Promise<Result>): Promise<Result> {
    await driver.acquireConnection();
    try {
      return await work();
    } finally {
      await driver.releaseConnection();
    }
  }

  async function commit<Result>(
    work: () => Result | Promise<Result>,
    flush?: Flush,
  ): Promise<Result> {
    if (flush === "later") sqlite.exec("pragma synchronous = NORMAL");
    try {
      // A deferred transaction that meets another process's write fails at once; this one waits.
      prepared("begin immediate").run([]);
      const result = await work();
      prepared("commit").run([]);
      return result;
    } finally {
      // After a full disk SQLite has rolled back already.
      if (sqlite.inTransaction) prepared("rollback").run([]);
      if (flush === "later") sqlite.exec("pragma synchronous = FULL");
    }
  }

  function check(): void {
    guard.check();
    log.check();
  }

  return {
    engine,
    query,
    among: inTransaction.among,
    run: (text, values) => inTurn(() => run(text, values)),
    transaction: (work, flush) => inTurn(() => commit(() => work(inTransaction), flush)),
    async appendEvents(rows: readonly NewEventRow[]): Promise<StoredEvent[]> {
      const stored = await inTurn(() => {
        check();
        return commit(() => append(rows), "later").finally(check);
      });
      // Duplicates wait too: their first copies may not be on disk yet.
      await log.flush();
      return stored;
    },
    flush: () => log.flush(),
    checkInbox: () => inTurn(check),
    rejectsData: (error: unknown) =>
      error instanceof BetterSqlite.SqliteError &&
      /^SQLITE_(?:CONSTRAINT|MISMATCH|TOOBIG)/.test(error.code),
    afterMigration: () => void sqlite.pragma("journal_mode = WAL"),
    async findDamage(): Promise<string | undefined> {
      const { rows } = await sql<{ quick_check: string }>`pragma quick_check(1)`.execute(query);
      return rows[0]?.quick_check === "ok" ? undefined : String(rows[0]?.quick_check);
    },
    startCheckpoints: () => checkpointOften(query),
    async close(): Promise<void> {
      await query.destroy();
      if (sqlite.open) sqlite.close();
      guard.close();
      log.close();
    },
  };
}

/**
 * Copies the log into the file from a thread that stores no webhooks. Left to SQLite, the one
 * commit that fills the log would wait for all of that, and on a slow disk outwait the PBX.
 */
function checkpointOften(query: Kysely<Tables>): void {
  // A failure, such as a full disk, is one that the writer meets and reports too.
  const checkpoint = (): Promise<unknown> =>
    sql`pragma wal_checkpoint(passive)`.execute(query).catch(() => {});
  setInterval(checkpoint, CHECKPOINT_MS).unref();
}
