import { sql } from "kysely";
import type { TaskRow } from "../../calls/call.js";
import type { StoreContext } from "../db/context.js";
import type { ContactRow } from "../db/tables.js";
import {
  IS_WAITING,
  type RecordState,
  type Snapshot,
  selectByKey,
  WAS_TRIED,
} from "../outbox/rows.js";
import { type Destination, isReady, selectOpenRecords } from "./destinations.js";

const WILL_BE_RETRIED = sql<boolean>`${WAS_TRIED} and state = 'failed' and due_at > tried_at`;

export type QueuedChange = Snapshot & {
  readonly key: string;
  /** When its oldest version that is still undelivered was queued. */
  readonly queuedAt: number;
  readonly changedAt: number;
  readonly attempts: number;
  readonly state: RecordState;
  /** A task that is open in the CRM, as far as we know. */
  readonly isOpen: boolean;
};

export interface DueRequest {
  /** Later than now, it takes those too that are still waiting out an error. */
  readonly dueBy: number;
  readonly limit: number;
  /** The keys of those that are on their way already. */
  readonly except?: readonly string[];
  /** Reverses the order. */
  readonly fromTail?: boolean;
  /** Takes the failed changes whose next try is due, instead of the waiting ones. */
  readonly failed?: boolean;
}

/**
 * The next changes to deliver: the urgent ones, then the rest, each in the order they fell due.
 * Gives nothing at all once the destination has another identity.
 */
export async function readDueChanges(
  { database }: StoreContext,
  destination: Destination,
  { dueBy, limit, except = [], fromTail = false, failed = false }: DueRequest,
): Promise<QueuedChange[] | undefined> {
  const changes: QueuedChange[] = [];
  const order = fromTail ? "desc" : "asc";
  for (const urgent of fromTail ? ([0, 1] as const) : ([1, 0] as const)) {
    const due = await database.query
      .selectFrom("outbox")
      .selectAll()
      .where("destination", "=", destination.name)
      .where(failed ? WILL_BE_RETRIED : IS_WAITING)
      .where("urgent", "=", urgent)
      .where("due_at", "<=", dueBy)
      .where(sql<boolean>`(due_at <= ${Date.now()} or error is not null)`)
      .where((where) => where.not(database.among("key", except)))
      .orderBy("due_at", order)
      .orderBy("key", order)
      .limit(limit - changes.length)
      .execute();
    const records = await selectByKey(
      database,
      "records",
      destination.name,
      due.map(({ key }) => key),
    );
    for (const { key, snapshot, queued_at: queuedAt, changed_at: changedAt, attempts } of due) {
      const record = records.get(key);
      const state = JSON.parse(record?.state ?? "{}") as RecordState;
      changes.push({
        ...(JSON.parse(snapshot) as Snapshot),
        key,
        queuedAt,
        changedAt,
        attempts,
        state,
        isOpen: record?.is_open === 1,
      });
    }
  }
  // Nothing may go out that a power cut could still undo.
  if (changes.length > 0) await database.flush?.();
  // Asked last, so that it speaks for all that was read.
  return (await isReady(database, destination)) ? changes : undefined;
}

export function readContacts(
  { database }: StoreContext,
  destination: string,
  clients: readonly string[],
): Promise<ContactRow[]> {
  return database.query
    .selectFrom("contacts")
    .selectAll()
    .where("destination", "=", destination)
    .where(database.among("client", clients))
    .execute();
}

export interface OpenRecord {
  readonly key: string;
  readonly state: RecordState;
}

/** A page of the tasks that are open at the destination, as far as we know. */
export async function listOpenRecords(
  { database }: StoreContext,
  destination: string,
  afterKey: string,
  limit: number,
): Promise<OpenRecord[]> {
  const rows = await selectOpenRecords(database, destination, afterKey, limit);
  return rows.map(({ key, state }) => ({ key, state: JSON.parse(state) as RecordState }));
}

/** Those of these tasks that are open at the destination, as far as we know. */
export async function readOpenRecords(
  { database }: StoreContext,
  destination: string,
  keys: readonly string[],
): Promise<OpenRecord[]> {
  const rows = await selectByKey(database, "records", destination, keys);
  return [...rows.values()].flatMap(({ key, state, is_open }) =>
    is_open === 1 ? { key, state: JSON.parse(state) as RecordState } : [],
  );
}

export interface KnownTask {
  readonly state: RecordState;
  /** It is queued, or open at the destination: delivery will close it when the time comes. */
  readonly isTended: boolean;
}

/** Those of these tasks that are queued for the destination, or known to be there. */
export async function readKnownTasks(
  { database }: StoreContext,
  destination: string,
  ids: readonly string[],
): Promise<Map<string, KnownTask>> {
  const queued = await selectByKey(database, "outbox", destination, ids);
  const records = await selectByKey(database, "records", destination, ids);
  const known = ids.filter((id) => queued.has(id) || records.has(id));
  return new Map(
    known.map((id) => {
      const { state = "{}", is_open: isOpen } = records.get(id) ?? {};
      return [id, { state: JSON.parse(state), isTended: queued.has(id) || isOpen === 1 }];
    }),
  );
}

export interface ClientRecord extends OpenRecord {
  readonly client: string;
  /** Its task is open in the journal too. */
  readonly isOwed: boolean;
}

/** These clients' tasks that are open at the destination, as far as we know. */
export async function readClientRecords(
  context: StoreContext,
  destination: string,
  clients: readonly string[],
): Promise<ClientRecord[]> {
  const tasks = new Map((await selectTasks(context, clients)).map((task) => [task.id, task]));
  return (await readOpenRecords(context, destination, [...tasks.keys()])).map((record) => {
    const { client, status } = tasks.get(record.key) as BriefTask;
    return { ...record, client, isOwed: status === "open" };
  });
}

/** Which of these clients have an open task. */
export async function readOwedClients(
  context: StoreContext,
  clients: readonly string[],
): Promise<string[]> {
  const tasks = await selectTasks(context, clients);
  return tasks.filter(({ status }) => status === "open").map(({ client }) => client);
}

type BriefTask = Pick<TaskRow, "id" | "client" | "status">;

function selectTasks(
  { database: { query, among } }: StoreContext,
  clients: readonly string[],
): Promise<BriefTask[]> {
  const tasks = query.selectFrom("tasks").select(["id", "client", "status"]);
  return tasks.where(among("client", clients)).execute();
}

/** Which of these calls reached their client. */
export async function readReachedCalls(
  { database: { query, among } }: StoreContext,
  ids: readonly string[],
): Promise<string[]> {
  const calls = await query
    .selectFrom("calls")
    .select(["id", "effect"])
    .where(among("id", ids))
    .execute();
  return calls.filter(({ effect }) => effect === "reached").map(({ id }) => id);
}

/** What is queued for these keys now, which may be newer than what delivery took. */
export async function readSnapshots(
  { database }: StoreContext,
  destination: string,
  keys: readonly string[],
): Promise<Map<string, Snapshot>> {
  const rows = await selectByKey(database, "outbox", destination, keys);
  return new Map([...rows].map(([key, { snapshot }]) => [key, JSON.parse(snapshot) as Snapshot]));
}
