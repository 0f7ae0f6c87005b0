import { hash } from "node:crypto";
import type { Task } from "../../calls/call.js";
import { GoneError } from "../../crm/errors.js";
import { BATCH_ROWS } from "../../store/db/batches.js";
import type { CrmLink } from "../../store/delivery/chats.js";
import type { ChangeOutcome, ChangeProgress } from "../../store/delivery/progress.js";
import type { QueuedChange } from "../../store/delivery/take.js";
import type { RecordState } from "../../store/outbox/rows.js";
import { MINUTE_MS } from "../../time.js";
import type { Message } from "../alerts/channels.js";
import { cardPath } from "./card-links.js";
import { type Chat, coversLine, type Post, request } from "./chat.js";
import { digestMessage, taskMessage } from "./task-texts.js";

/** More new messages than this make one digest. */
const MOST_SINGLE = 10;
const MOST_IN_DIGEST = 1000;
const LINK_POLL_MS = 100;
const LONGEST_LINK_POLL_MS = 5 * MINUTE_MS;

type TaskChange = QueuedChange & { readonly item: Task; readonly link?: CrmLink };

/** Settles the changes that need no request, and gives the request that should come next. */
export async function nextTaskPost(chat: Chat): Promise<Post | undefined> {
  const unsent: TaskChange[] = [];
  const edits: TaskChange[] = [];
  const settled: ChangeProgress[] = [];
  for (const change of await takeChanges(chat)) {
    const need = needOf(chat, change);
    if (need === "send") unsent.push(change);
    else if (need === "edit") edits.push(change);
    else settled.push(progressOf(change, need));
  }
  await save(chat, settled);

  const [first] = [...unsent, ...edits];
  if (!first) return undefined;
  return async () => {
    const result = await request(chat, async () => {
      if (unsent.length > MOST_SINGLE) return sendDigest(chat, unsent);
      return [await (unsent.length > 0 ? send(chat, first) : edit(chat, first))];
    });
    if ("value" in result) return save(chat, result.value);
    // The change gets no back-off of its own, or it would be left out of the backlog's digest.
    return save(chat, [progressOf(first, { is: "waiting", error: result.error })]);
  };
}

async function takeChanges({ sender, hasCrmLinks }: Chat): Promise<TaskChange[]> {
  const changes = (await sender.take(MOST_IN_DIGEST)).filter((change) => change.kind === "task");
  if (!hasCrmLinks || changes.length === 0) return changes;
  const links = await sender.store.readCrmLinks(changes.map(({ key }) => key));
  return changes.map((change) => ({ ...change, link: links.get(change.key) }));
}

function needOf(chat: Chat, change: TaskChange): "send" | "edit" | ChangeOutcome {
  const { settings } = chat;
  const { item: task, state } = change;
  const now = Date.now();
  if (state.message) {
    if (!state.record) return { is: "needless" };
    if (hashOf(messageOf(chat, change)) !== state.message.hash) return "edit";
    return { is: "needless", lookAgainAt: nextLookForLink(change, state) };
  }
  if (task.status === "done" || settings.when === "report" || !coversLine(settings, task.lineName))
    return { is: "needless" };
  if (settings.when === "overdue" && now <= task.dueAt + settings.after)
    return { is: "needless", lookAgainAt: task.dueAt + settings.after + 1 };
  return "send";
}

async function send(chat: Chat, change: TaskChange): Promise<ChangeProgress> {
  const message = messageOf(chat, change);
  const id = await chat.channel.send(message);
  return sentProgress(change, {
    ...(id && { record: { id } }),
    message: { sentAt: Date.now(), hash: hashOf(message) },
  });
}

async function edit(chat: Chat, change: TaskChange): Promise<ChangeProgress> {
  const { record, message: sent } = change.state as Required<RecordState>;
  const message = messageOf(chat, change);
  try {
    await chat.channel.edit?.(record.id, message);
    return sentProgress(change, { record, message: { ...sent, hash: hashOf(message) } });
  } catch (error) {
    if (!(error instanceof GoneError)) throw error;
    // It stays queued as if it had never been told: a call-back that is still owed is told anew.
    return { ...progressOf(change, { is: "waiting" }), state: {}, isOpen: false };
  }
}

async function sendDigest(chat: Chat, changes: readonly TaskChange[]): Promise<ChangeProgress[]> {
  const tasks = changes.map(({ item }) => item);
  await chat.channel.send(digestMessage(tasks, chat.settings.when === "overdue", chat.config));
  return changes.map((change) => sentProgress(change, { message: { sentAt: Date.now() } }));
}

function sentProgress(change: TaskChange, state: RecordState): ChangeProgress {
  const outcome = { is: "delivered", lookAgainAt: nextLookForLink(change, state) } as const;
  const isOpen = state.record !== undefined && change.item.status === "open";
  return { ...progressOf(change, outcome), state, isOpen };
}

/** A message that left before the CRM had its task gets the link by an edit. Each wait doubles. */
function nextLookForLink(
  { link, item }: TaskChange,
  { record, message }: RecordState,
): number | undefined {
  if (!link?.isPending || !record || !message || item.status === "done") return undefined;
  const now = Date.now();
  return now + Math.min(Math.max(now - message.sentAt, LINK_POLL_MS), LONGEST_LINK_POLL_MS);
}

function messageOf(chat: Chat, { item: task, link }: TaskChange): Message {
  const { settings, config, channel, salt } = chat;
  const isOverdue = settings.when === "overdue" && task.dueAt < Date.now();
  // No message waits for the CRM. One that cannot get its link by an edit gets a link of ours.
  const needsOwnLink = link?.isPending && !channel.edit && config.public_url;
  const url = needsOwnLink ? config.public_url + cardPath(salt, task.id) : link?.url;
  return taskMessage(task, { isOverdue, url }, config);
}

function hashOf(message: Message): string {
  return hash("sha256", JSON.stringify(message)).slice(0, 16);
}

function progressOf({ key, item }: TaskChange, outcome: ChangeOutcome): ChangeProgress {
  return { key, version: item.version, outcome };
}

async function save({ sender }: Chat, progress: readonly ChangeProgress[]): Promise<void> {
  for (let start = 0; start < progress.length; start += BATCH_ROWS)
    await sender.save({ changes: progress.slice(start, start + BATCH_ROWS) });
}
