import { taskIdOf } from "../../calls/ids.js";
import type { RecordState } from "../../store/outbox/rows.js";
import type { Contact, CrmRecord, FoundTask, Results, UnlinkedTask } from "../connector.js";
import { CannotTellError, type CrmError, GoneError, RefusedError } from "../errors.js";
import { type PendingTask, unfinished } from "./pending-change.js";
import { linkRecords } from "./resolve-contacts.js";
import type { Round } from "./round.js";
import { type Closing, type ContactTasks, closeStrays, readContactTasks } from "./stray-tasks.js";
import { missesIn, taskTexts } from "./texts.js";

/** A task to take over, or the misses that a person has seen on another. */
type Match = { task: Omit<FoundTask, "contactId"> } | Seen;
type Seen = Pick<RecordState, "misses" | "seenUntil">;

interface Search {
  readonly match: Match | null;
  /** The strays that would double the task. */
  readonly surplus: readonly FoundTask[];
}

/** Finds or creates the record of each task, and brings those that existed up to date. */
export async function deliverTasks(round: Round, changes: readonly PendingTask[]): Promise<void> {
  const unwritten = (): PendingTask[] => unfinished(changes).filter(({ state }) => !state.record);
  if (changes.length === 0) return;
  const open = unfinished(changes).filter(({ isOpen }) => isOpen);
  await checkStillOpen(round, open);
  // Even a first write is looked for: the journal may have been restored from a backup.
  const unlinked = unwritten().filter(
    ({ state, contactError }) => state.isUnlinked || contactError,
  );
  await findUnlinked(round, unlinked);
  const sought = unwritten().filter(({ contact, isContactNew }) => contact && !isContactNew);
  await find(round, sought);
  await linkRecords(round, "linkTasks", changes);
  if (round.isHalted) return;

  for (const change of unfinished(changes)) {
    if (change.item.status === "done" && !change.isOpen) round.finish(change, { is: "needless" });
  }
  // A client's old task is completed before their new one appears.
  const written = unfinished(changes).filter(({ state }) => state.record);
  await update(round, written);
  await round.dropUnwanted(unwritten());
  const withContact = unwritten().filter(({ contact }) => contact);
  await create(round, "createTasks", withContact);
  const withoutContact = unwritten().filter(({ contactError }) => contactError);
  await create(round, "createUnlinkedTasks", withoutContact);
}

function checkStillOpen(round: Round, changes: readonly PendingTask[]): Promise<void> {
  return round.step({
    method: "readTasks",
    items: changes,
    run: (batch) => round.context.connector.readTasks(batch.map((change) => recordOf(change).id)),
    onValue(change: PendingTask, isOpen: boolean): void {
      if (!isOpen) closedByPerson(round, change);
    },
    onError: (change, error) => round.fail(change, error),
  });
}

/** Looks for each task on its contact. Other tasks of ours there may show what a restore has lost. */
async function find(round: Round, changes: readonly PendingTask[]): Promise<void> {
  const closings: Closing[] = [];
  const postponed = new Map<PendingTask, Match | null>();
  await round.step({
    method: "findTasks",
    items: changes,
    async run(batch: PendingTask[]): Promise<Search[]> {
      const tasks = await readContactTasks(round, batch);
      const unclaimed = new Set(tasks.strays);
      return batch.map((change) => search(change, tasks, unclaimed));
    },
    onValue(change: PendingTask, { match, surplus }: Search): void {
      closings.push(...surplus.map((stray) => ({ change, stray, reachedAt: null })));
      // A task that has its record is not looked for again, so the surplus must be closed first.
      if (surplus.length > 0) postponed.set(change, match);
      else onFound(round, change, match);
    },
    onError: (change, error) => round.failToFind(change, error),
  });
  await closeStrays(round, closings);
  if (round.isHalted) return;
  for (const [change, match] of postponed) if (!change.isFinished) onFound(round, change, match);
}

/** An open task takes its contact's strays out of `unclaimed`: to use one, or to close them. */
function search(
  change: PendingTask,
  { found, known, held }: ContactTasks,
  unclaimed: Set<FoundTask>,
): Search {
  // Another task may have taken its record over, and has yet to change the marker.
  const own = found.find(
    ({ id, taskId }) =>
      taskId === change.item.id && !held.some(({ state }) => state.record?.id === id),
  );
  if (change.item.status === "done" || own?.isOpen === false)
    return { match: own ? { task: own } : null, surplus: [] };
  const onContact = found.filter(({ contactId }) => contactId === contactOf(change).id);
  const strays = onContact.filter((task) => unclaimed.delete(task));
  // One that the journal has never heard of is taken over, not doubled.
  const task = own ?? strays.find(({ taskId }) => !known.has(taskId));
  const surplus = strays.filter((stray) => stray !== task);
  if (task) return { match: { task }, surplus };
  const seen = dealtWith(change, onContact, known);
  return { match: seen, surplus: seen ? [] : surplus };
}

function findUnlinked(round: Round, changes: readonly PendingTask[]): Promise<void> {
  return round.step({
    method: "findUnlinkedTasks",
    items: changes,
    async run(batch: PendingTask[]): Promise<(Match | null)[]> {
      const found = await round.context.connector.findUnlinkedTasks?.(
        batch.map((change) => writeOf(round, change)),
      );
      return batch.map(({ item }) => {
        const task = found?.find(({ taskId }) => taskId === item.id);
        return task ? { task } : null;
      });
    },
    onValue(change: PendingTask, match: Match | null): void {
      if (match) round.setState(change, { isUnlinked: true });
      onFound(round, change, match);
    },
    // A CRM that refuses this look-up may still take the task.
    onError(change: PendingTask, error: CrmError): void {
      const isRefused = error instanceof RefusedError;
      round.failToFind(change, isRefused ? new CannotTellError(error.message) : error);
    },
  });
}

/**
 * After a restore, a PBX may repeat misses that a person has dealt with. They show as a completed
 * task that counted more misses than the journal knows of, up to this task's first or later.
 */
function dealtWith(
  { item, state }: PendingTask,
  tasks: readonly FoundTask[],
  known: ContactTasks["known"],
): Match | null {
  // It was closed like this before, and has been reopened on purpose.
  if (state.seenUntil) return null;
  for (const { taskId, isOpen, text } of tasks) {
    const shown = isOpen ? undefined : missesIn(text);
    const misses = (shown?.count ?? 0) - (known.get(taskId)?.state.misses ?? 0);
    if (shown && misses > 0 && item.firstMissedAt <= shown.lastAt)
      return { misses, seenUntil: shown.lastAt };
  }
  return null;
}

function onFound(round: Round, change: PendingTask, match: Match | null): void {
  if (!match) {
    round.waitOut(change, "task", change.earlierDoubt);
  } else if ("task" in match) {
    adopt(round, change, match.task);
  } else {
    round.setState(change, match);
    closedByPerson(round, change);
  }
}

function adopt(round: Round, change: PendingTask, found: Omit<FoundTask, "contactId">): void {
  const { item, state } = change;
  const shown = missesIn(found.text);
  // Whatever else its own task said, it counted the miss that it is named after. A correction may
  // have taken that miss from it since.
  const hasNamesake = !item.firstCall || item.id === taskIdOf(item.client, item.firstCall);
  const misses = state.misses ?? Math.min(shown?.count ?? Number(hasNamesake), item.missedCalls);
  // The count alone would pass to a later miss, should the task have changed since it was queued.
  const namesakeAt = state.misses === undefined ? item.firstMissedAt : undefined;
  const seenUntil = shown?.lastAt ?? state.seenUntil ?? namesakeAt;
  setRecord(round, change, found, { misses: found.taskId === item.id ? misses : 0, seenUntil });
  change.isOpen = found.isOpen;
  round.setOpen(change, found.isOpen);
  if (!found.isOpen) closedByPerson(round, change);
}

function update(round: Round, changes: readonly PendingTask[]): Promise<void> {
  return round.update("task", {
    method: "updateTasks",
    items: changes,
    before(change: PendingTask): void {
      // Should the reply be lost, our own closing must not pass for a person's dealing with a miss.
      if (change.item.status === "done") round.setState(change, { misses: 0 });
      else round.setOpen(change, true);
    },
    run: (batch) =>
      round.context.connector.updateTasks(
        batch.map((change) => ({
          ...writeOf(round, change),
          record: recordOf(change),
          isOpen: change.isOpen,
        })),
      ),
    inDryRun(change: PendingTask): void {
      const action = change.item.status === "done" ? "complete" : "update";
      round.examine(change, action, writeOf(round, change));
    },
    onValue: (change) => delivered(round, change, recordOf(change)),
    onError(change: PendingTask, error: CrmError): void {
      if (!(error instanceof GoneError && error.what === "record")) {
        round.fail(change, error);
      } else if (change.isOpen) {
        closedByPerson(round, change);
      } else {
        // There is nothing left to reopen, so the next round creates it.
        round.setState(change, { record: undefined });
        round.setOpen(change, false);
        round.finish(change);
      }
    },
  });
}

function create(
  round: Round,
  method: "createTasks" | "createUnlinkedTasks",
  changes: readonly PendingTask[],
): Promise<void> {
  const { connector, users } = round.context;
  const assign = (change: PendingTask): void => {
    change.userId = users.assignee(change.item.agent, change.contact?.ownerId);
  };
  return round.step({
    method,
    items: changes,
    failures: ({ earlierDoubt, attempts }) => (earlierDoubt ? attempts : 0),
    before(change: PendingTask): void {
      const { contact } = change;
      assign(change);
      const isUnlinked = contact ? undefined : true;
      round.setState(change, { doubtSince: Date.now(), ...seenOn(change), isUnlinked });
    },
    async run(batch: PendingTask[]): Results<CrmRecord> {
      const writes = batch.map((change) => ({
        ...writeOf(round, change),
        contact: contactOf(change),
      }));
      return connector[method]?.(writes) ?? [];
    },
    inDryRun(change: PendingTask): void {
      assign(change);
      round.examine(change, "create", writeOf(round, change));
    },
    onValue: (change, record) => delivered(round, change, record),
    onError: (change, error) => round.failToCreate(change, error),
  });
}

/** The journal closes it too, and opens another for the misses that the person had not seen. */
function closedByPerson(round: Round, change: PendingTask): void {
  round.closeTask(change.item.id);
  round.finish(change);
}

function delivered(round: Round, change: PendingTask, record: CrmRecord): void {
  const isOpen = change.item.status === "open";
  setRecord(round, change, record, isOpen ? seenOn(change) : { misses: 0 });
  round.setOpen(change, isOpen);
  if (isOpen) round.delivered(change);
  else round.finish(change, { is: "delivered" });
}

/** The count alone would not do: after a correction, it may stand for other misses. */
function seenOn({ item }: PendingTask): Seen {
  // A change that an earlier release queued lacks the time.
  return { misses: item.missedCalls, seenUntil: item.lastMissedAt || undefined };
}

function writeOf({ context }: Round, change: PendingTask): UnlinkedTask {
  const { item: task, userId = null } = change;
  return {
    ...taskTexts(task, context.locale),
    task,
    userId,
    dealId: change.state.dealId ?? undefined,
  };
}

function setRecord(
  round: Round,
  change: PendingTask,
  { id, url, contactUrl }: CrmRecord,
  { misses, seenUntil }: Seen,
): void {
  round.setState(change, {
    record: { id, url, contactUrl },
    misses,
    seenUntil,
    noContactSince: undefined,
    doubtSince: undefined,
  });
}

function recordOf({ state }: PendingTask): CrmRecord {
  return state.record as CrmRecord;
}

function contactOf({ contact }: PendingTask): Contact {
  return contact as Contact;
}
