import { LRUCache } from "lru-cache";
import type { QueuedChange } from "../../store/delivery/take.js";
import type { Contact, CrmUser } from "../connector.js";
import { type CrmError, RefusedError } from "../errors.js";
import { readChangeOfCrm } from "./change-of-crm.js";
import { deliverCalls } from "./deliver-calls.js";
import { deliverTasks } from "./deliver-tasks.js";
import {
  type PendingCall,
  type PendingChange,
  type PendingTask,
  unfinished,
} from "./pending-change.js";
import { resolveContacts } from "./resolve-contacts.js";
import { isTrouble, Round, type RoundContext } from "./round.js";
import { Sender, type SenderOptions } from "./sender.js";
import { closeStraysOfCalls } from "./stray-tasks.js";
import { TaskWatch } from "./task-watch.js";

/** Enough to fill a CRM's batches, and few enough that a new task does not wait long. */
const ROUND = 250;
const PROBE = 5;
const FAILURES_TO_OPEN = 3;

/** Delivers round after round until the duty ends, and learns which tasks people have closed. */
export async function deliverRecords(
  setup: Omit<RoundContext, "sender" | "checkedContacts" | "crmChangedAt">,
  options: SenderOptions,
): Promise<void> {
  const sender = new Sender(options, FAILURES_TO_OPEN);
  const checkedContacts = new LRUCache<string, true>({ max: 10_000 });
  const crmChangedAt = await readChangeOfCrm(setup.connector, options);
  const context = { ...setup, sender, checkedContacts, crmChangedAt };
  const watch = new TaskWatch(context);

  while (!sender.isOver) {
    const changes = sender.maySend ? await sender.take(sender.breaker.isOpen ? PROBE : ROUND) : [];
    if (changes.length > 0) await deliverRound(context, changes);
    if (sender.maySend) await watch.poll();
    if (changes.length === 0) await sender.rest();
  }
}

async function deliverRound(context: RoundContext, queued: readonly QueuedChange[]): Promise<void> {
  const changes: PendingChange[] = queued.map((change) => ({
    ...change,
    earlierDoubt: change.state.doubtSince,
  }));
  const round = new Round(context, changes[0]?.key ?? "");
  for (const change of changes) {
    if (change.kind === "call" && change.item.direction === "internal")
      round.finish(change, { is: "needless" });
    // What is in the CRM already, or may be, stays up to date.
    else if (!context.sender.writes(change) && !change.state.record && !change.earlierDoubt)
      round.finish(change, { is: "skipped" });
  }
  const calls = changes.filter((change): change is PendingCall => change.kind === "call");
  const tasks = changes.filter((change): change is PendingTask => change.kind === "task");
  const needingContact = unfinished(changes).filter(
    ({ kind, state }) => kind === "call" || !state.record || state.isUnlinked,
  );

  await refreshUsers(round, needingContact);
  await resolveContacts(round, unfinished(needingContact));
  await findDeals(round, changes);
  await deliverTasks(round, unfinished(tasks));
  await closeStraysOfCalls(round, unfinished(calls));
  await deliverCalls(round, calls);
  await round.end();
}

async function refreshUsers(round: Round, changes: readonly PendingChange[]): Promise<void> {
  const { connector, users, sender } = round.context;
  if (changes.length === 0 || Date.now() - users.refreshedAt < sender.intervals.refresh) return;
  if (!connector.listUsers) return users.refresh(undefined);
  await round.step({
    method: "listUsers",
    items: [changes],
    run: async () => [(await connector.listUsers?.()) ?? null],
    onValue: (_, active: readonly CrmUser[] | null) => users.refresh(active ?? undefined),
    onError(_, error: CrmError): void {
      if (error instanceof RefusedError) users.refresh(undefined);
      else if (isTrouble(error)) for (const change of changes) round.fail(change, error);
    },
  });
}

/** Notes the client's open deal on each change that is yet to be written. Later it stays as it is. */
async function findDeals(round: Round, changes: readonly PendingChange[]): Promise<void> {
  const { connector } = round.context;
  const find = connector.findDeals?.bind(connector);
  if (!find) return;
  const byContact = new Map<Contact, PendingChange[]>();
  for (const change of unfinished(changes)) {
    const { contact, state, earlierDoubt, isContactNew } = change;
    if (!contact || state.record || earlierDoubt || state.dealId === null) continue;
    if (change.kind === "task" && change.item.status === "done") continue;
    if (isContactNew && !contact.dealIds) setDeal(round, [change], null);
    else byContact.set(contact, [...(byContact.get(contact) ?? []), change]);
  }
  await round.step({
    method: "findDeals",
    items: [...byContact],
    run: (batch) => find(batch.map(([contact]) => contact)),
    onValue: ([, changes], dealId: string | null) => setDeal(round, changes, dealId),
    onError([, changes], error: CrmError): void {
      if (!isTrouble(error)) setDeal(round, changes, null);
      else for (const change of changes) round.fail(change, error);
    },
  });
}

function setDeal(round: Round, changes: readonly PendingChange[], id: string | null): void {
  const dealId = id ?? undefined;
  for (const change of changes) {
    if (change.state.dealId !== dealId) round.setState(change, { dealId });
  }
}
