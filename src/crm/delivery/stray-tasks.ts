// A stray is an open task of ours that delivery does not look after, as after a restore.

import type { Task } from "../../calls/call.js";
import { taskIdOf } from "../../calls/ids.js";
import type { ClientRecord, KnownTask } from "../../store/delivery/take.js";
import type { Contact, FoundTask, TaskUpdate } from "../connector.js";
import type { CrmError } from "../errors.js";
import type { PendingCall, PendingChange } from "./pending-change.js";
import { isTrouble, type Round } from "./round.js";
import { missesIn, taskTexts } from "./texts.js";

/** The tasks with a marker on some contacts, and what the journal knows of them. */
export interface ContactTasks {
  readonly found: readonly FoundTask[];
  readonly known: ReadonlyMap<string, KnownTask>;
  /** The records that these clients' tasks have open, whatever their markers say so far. */
  readonly held: readonly ClientRecord[];
  readonly strays: readonly FoundTask[];
}

/** A stray to complete before `change` goes on. */
export interface Closing {
  readonly change: PendingChange;
  readonly stray: FoundTask;
  /** Null if it ends because no call-back is needed, or another task stands for it. */
  readonly reachedAt: number | null;
}

/** Every change must have its contact. */
export async function readContactTasks(
  { context: { connector, sender } }: Round,
  changes: readonly PendingChange[],
): Promise<ContactTasks> {
  const { store, destination } = sender;
  const contacts = new Map(changes.map(({ contact }) => [contact?.id, contact as Contact]));
  const found = await connector.findTasks([...contacts.values()]);
  const open = found.filter(({ isOpen }) => isOpen);
  const ids = found.map(({ taskId }) => taskId);
  const known = await store.readKnownTasks(destination, ids);
  const clients = changes
    .filter(({ contact }) => open.some(({ contactId }) => contactId === contact?.id))
    .map(({ item }) => item.client as string);
  const held = await store.readClientRecords(destination, clients);
  const strays = open.filter(
    ({ id, taskId }) =>
      !known.get(taskId)?.isTended && !held.some(({ state }) => state.record?.id === id),
  );
  return { found, known, held, strays };
}

/** An answered call completes the strays that it ends, and those beside its client's open task. */
export async function closeStraysOfCalls(
  round: Round,
  calls: readonly PendingCall[],
): Promise<void> {
  const { sender, checkedContacts } = round.context;
  const unchecked = calls.filter(
    ({ item, contact, isContactNew }) =>
      item.outcome === "answered" &&
      item.client &&
      contact &&
      !isContactNew &&
      !checkedContacts.has(contact.id),
  );
  const closings: Closing[] = [];
  await round.step({
    method: "findTasks",
    items: unchecked,
    async run(batch: PendingCall[]): Promise<Closing[][]> {
      const { strays, held } = await readContactTasks(round, batch);
      const reached = await sender.store.readReachedCalls(batch.map(({ item }) => item.id));
      return batch.map((call) => {
        const { id, client } = call.item;
        const contact = call.contact as Contact;
        const onContact = strays.filter(({ contactId }) => contactId === contact.id);
        if (onContact.length === 0) checkedContacts.set(contact.id, true);
        const hasTask = held.some((record) => record.client === client && record.isOwed);
        return onContact.flatMap(
          (stray) =>
            (reached.includes(id) && endedBy(call, stray)) ||
            (hasTask ? { change: call, stray, reachedAt: null } : []),
        );
      });
    },
    onValue: (_, found: Closing[]) => void closings.push(...found),
    onError: (call, error) => failIfTrouble(round, call, error),
  });
  await closeStrays(round, closings);
}

/** Leaves alone a stray whose text shows no misses: a person has reopened or rewritten it. */
export function closeStrays(round: Round, closings: readonly Closing[]): Promise<void> {
  const { connector, locale } = round.context;
  const updates = new Map<string, { change: PendingChange; update: TaskUpdate }>();
  for (const closing of closings) {
    const { change, stray: record } = closing;
    const task = closedTask(closing);
    if (!task) continue;
    const update = { ...taskTexts(task, locale), task, record, isOpen: true };
    updates.set(record.id, { change, update });
  }
  return round.step({
    method: "updateTasks",
    items: [...updates.values()],
    run: (batch) => connector.updateTasks(batch.map(({ update }) => update)),
    onValue(): void {},
    onError: ({ change }, error) => failIfTrouble(round, change, error),
  });
}

function failIfTrouble(round: Round, change: PendingChange, error: CrmError): void {
  if (isTrouble(error)) round.fail(change, error);
}

/** A call ends a stray unless that shows a later miss. Its last may be this call, taken for a miss. */
function endedBy(change: PendingCall, stray: FoundTask): Closing | undefined {
  const { id, client, startedAt } = change.item;
  const shown = missesIn(stray.text);
  if (shown?.count === 1 && stray.taskId === taskIdOf(client as string, id))
    return { change, stray, reachedAt: null };
  const isLast = shown && shown.lastAt - startedAt < 1000;
  return isLast ? { change, stray, reachedAt: startedAt } : undefined;
}

function closedTask({ change, stray, reachedAt }: Closing): Task | undefined {
  const shown = missesIn(stray.text);
  if (!shown) return undefined;
  const client = change.item.client as string;
  return {
    // It loses its marker: should the journal yet make that task, this one must not pass for it.
    id: taskIdOf(client, `stray ${stray.taskId}`),
    client,
    status: "done",
    missedCalls: shown.count,
    firstMissedAt: shown.firstAt,
    dueAt: reachedAt ?? shown.lastAt,
    closedAt: Date.now(),
    closedBy: reachedAt === null ? "withdrawn" : "reached",
    reachedAt,
    agent: null,
    simulated: false,
    journalOnly: false,
    version: 1,
    line: null,
    lineName: null,
    lastMissedAt: shown.lastAt,
    voicemail: false,
    voicemailUrl: null,
    attempts: 0,
    lastAttemptAt: null,
    lastAttemptBy: null,
    firstTriedAt: null,
    inTime: false,
    firstCall: null,
    wasOpen: true,
    attemptsSinceMiss: 0,
  };
}
