import type { ResourceLimits } from "node:worker_threads";
import type { Expression, Insertable, Kysely, RawBuilder, SqlBool } from "kysely";
import type { Person } from "../../phone/person.js";
import type { SchemaWords } from "./migrations/migration.js";
import type { EventsTable, Row, Tables } from "./tables.js";

/** All that differs between SQLite and PostgreSQL and is needed before, or beside, a connection. */
export interface Engine {
  /** A server, which any number of services share and which blocks none of their threads. */
  readonly isServer: boolean;
  /** How many events make a round of the fold worth its commit. */
  readonly foldBatch: number;
  /** The writer's young heap has room for that batch, or the garbage collector would keep copying it. */
  readonly writerHeap: ResourceLimits;
  /** How many commits of new events may be under way; all that arrives meanwhile shares one more. */
  readonly maxCommits: number;
  readonly schemaWords: SchemaWords;
  /** Selects a row if the table `migrations` exists. */
  readonly hasMigrations: RawBuilder<unknown>;
  /** The time in Unix milliseconds, by a clock that all replicas share. */
  now(): RawBuilder<number>;
  /** Loads the driver. Gives nothing if `mustExist`, and it can tell that there is no journal. */
  connect(location: string, options: OpenOptions): Promise<Database | undefined>;
  /** Copies the journal to a new file while it is in use, or throws with the tool that does. */
  backUp(location: string, target: string): Promise<void>;
  /** Clears the files of an erased person, if it can. Close this process's connections first. */
  purge(location: string, person: Person): Promise<{ isPurged: boolean; note: string }>;
  /** For a journal on this machine's disk. Throws if it could not be written there. */
  findFreeSpace?(location: string): Promise<{ directory: string; bytes: number }>;
}

/** `later`: the commit need not wait for the disk. Whoever acts on it must call `flush` first. */
export type Flush = "now" | "later";

export interface OpenOptions {
  /** Refuse to make the journal, as a command that only reads must. */
  readonly mustExist?: boolean;
  /** Claim an SQLite file for this service, before anything in it is read or migrated. */
  readonly exclusive?: boolean;
}

export type NewEventRow = Required<Omit<Insertable<EventsTable>, "seq">>;

export type StoredEvent = Pick<NewEventRow, "key" | "received_at" | "verdict" | "event">;

export const SELECT_STORED_EVENTS =
  "select key, received_at, verdict, event from events where key in :keys";

/** A row of any table, as the drivers see it. */
export type Values = Record<string, unknown>;

/** A row to write, and what the table holds for it now, if anything. */
export interface RowUpdate<Table extends keyof Tables> {
  readonly row: Row<Table>;
  readonly stored?: Row<Table>;
}

/** The end of an insert, which both databases spell alike. */
export type OnConflict = `on conflict ${string}`;

export const KEEP_STORED: OnConflict = "on conflict do nothing";

/** What SQLite and PostgreSQL have in common. Queries are written once, against this. */
export interface Connection {
  readonly engine: Engine;
  readonly query: Kysely<Tables>;
  /** `column in (…)` with one parameter, however long the list. */
  among(column: string, values: readonly (string | number)[]): Expression<SqlBool>;
  /**
   * Plain SQL, for the hot path, where the query builder costs more than a statement. The text names
   * its values as `:name`, and at most one list, as `in :name`.
   */
  run<Result>(text: string, values?: Values): Promise<Result[]>;
}

/** The batch operations are for the hot path too. */
export interface Transaction extends Connection {
  /** Runs `select` for each key, which it names as `:key`, and joins the results. */
  selectEach<Result>(select: string, keys: Iterable<string>): Promise<Result[]>;
  /** Inserts each row, or updates it by the columns of its `key`. */
  save<Table extends keyof Tables>(
    table: Table,
    key: readonly (keyof Row<Table> & string)[],
    updates: readonly RowUpdate<Table>[],
  ): Promise<void>;
  /** A row that is there already is an error, unless `onConflict` says what to do with it. */
  insert<Table extends keyof Tables>(
    table: Table,
    rows: readonly Row<Table>[],
    onConflict?: OnConflict,
  ): Promise<void>;
}

export interface Database extends Connection {
  /** Transactions run one at a time, across all processes, so their code has no races. */
  transaction<Result>(
    work: (transaction: Transaction) => Promise<Result>,
    flush?: Flush,
  ): Promise<Result>;
  /**
   * Stores and queues, in one durable commit, the rows whose key is new. For each of the others it
   * gives the stored event that has its key.
   */
  appendEvents(rows: readonly NewEventRow[]): Promise<StoredEvent[]>;
  /** Resolves once every commit so far is on disk, where some may not be. */
  flush?(): Promise<void>;
  /** Throws if `appendEvents` would fail now. It stores nothing. */
  checkInbox(): Promise<void>;
  /** Whether the error is the data's fault, so that trying again would never help. */
  rejectsData(error: unknown): boolean;
  /** Checks an SQLite file, and says what is wrong with it, if anything. */
  findDamage?(): Promise<string | undefined>;
  /** Called once the schema is known to be ours, since a refused database must stay as it was. */
  afterMigration?(): void;
  /** Called by a service's reading thread, so that no webhook waits for a checkpoint. */
  startCheckpoints?(): void;
  close(): Promise<void>;
}

/** The database cannot be used, and the message says what to do about it. */
export class StoreError extends Error {
  override readonly name = "StoreError";

  constructor(
    readonly code:
      | "newer_schema"
      | "in_use"
      | "cannot_open"
      | "missing"
      | "overloaded"
      | "not_flushed",
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

export function missingJournal(where: string): StoreError {
  const message = `database: there is no journal in ${where} yet; "ringhook serve" makes it`;
  return new StoreError("missing", message);
}
