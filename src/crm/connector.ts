import type { Call, CallItem, Task, TaskItem } from "../calls/call.js";
import type { Country } from "../phone/number.js";
import type { CrmError } from "./errors.js";
import type { HttpClient, HttpOptions } from "./http-client.js";
import type { TokenStore } from "./token-store.js";

/** Speaks one CRM's API. Queueing, retrying and reading back are done for it. */
export type Connector = UpsertConnector | RecordConnector;

/** What ringhook lends to a connector. */
export interface ConnectorContext {
  /** How to read national numbers. */
  readonly country: Country | undefined;
  readonly language: "en" | "ru";
  /** The office's time zone, for a CRM that takes a date or an hour without one. */
  readonly timezone: string;
  readonly tokens: TokenStore;
  /** A paced client, which sends nothing once another replica has taken delivery over. */
  http(options?: HttpOptions): HttpClient;
}

interface Checkable {
  /** For `ringhook doctor`: writes nothing, and says in a line what it found, or throws. */
  check?(): Promise<string>;
  /** The id of the account that the credentials open, or nothing if the CRM will not say. */
  accountId?(): Promise<string | undefined>;
}

/** One version of a call or a task. All of it is the same on every retry. */
export type Change = {
  /** Names this version of this object. */
  readonly id: string;
  /** When it was queued, in ISO 8601. */
  readonly timestamp: string;
} & (
  | { readonly type: "call.saved"; readonly data: CallItem }
  | { readonly type: "task.saved"; readonly data: TaskItem }
);

/** For a CRM that can upsert by `data.id`, so that a repeat does no harm. */
export interface UpsertConnector extends Checkable {
  /** How many objects may be on their way at once. Default: 8. */
  readonly concurrency?: number;
  save(change: Change): Promise<void>;
}

/** For each item, in the order given: its value, or the error that befell it alone. */
export type Results<Value> = Promise<readonly (Value | CrmError)[]>;

/** A client's card: a contact, or a lead. */
export interface Contact {
  readonly id: string;
  readonly ownerId?: string | null;
  /** Its deals, open or closed, if the CRM names them with the contact. */
  readonly dealIds?: readonly string[];
}

/** Values by the CRM's own names for its fields. */
export type Fields = Readonly<Record<string, unknown>>;

export interface FoundContact extends Contact {
  /** Its phone fields, as the CRM spells them. */
  readonly phones: readonly string[];
}

/** The contact that a number has led to before. */
export interface KnownContact {
  readonly id: string;
  readonly number: string;
}

export interface NewContact {
  /** In E.164 where it is a phone number. */
  readonly number: string;
  readonly name: string;
  readonly userId: string | null;
  /** `crm.fields`, with those of the call's line on top. */
  readonly fields?: Fields;
}

export interface CrmUser {
  readonly id: string;
  /** What a PBX may call them, such as an extension. The `users` setting comes first. */
  readonly agents?: readonly string[];
}

/** A call or a task in the CRM. */
export interface CrmRecord {
  /** Only the connector reads it, so it may hold whatever an update needs. */
  readonly id: string;
  /** Where a person can see it. */
  readonly url?: string;
  /** Of a task whose `url` is a page of its own: where a person can see its contact. */
  readonly contactUrl?: string;
}

interface Write {
  /** One line, in the configured language. */
  readonly title: string;
  /** A few lines more, the last of which is `marker`. */
  readonly text: string;
  /** Holds the call's or task's id, which `markedId` reads back out of any text. */
  readonly marker: string;
  /** The employee of a call, or the assignee of a new task. Null if no active user is known. */
  readonly userId: string | null;
  /** What `findDeals` gave for its contact. */
  readonly dealId?: string;
}

export interface CallWrite extends Write {
  readonly call: Call;
  /** Null for a hidden caller; and, given `createUnlinkedTasks`, if the contact was refused. */
  readonly contact: Contact | null;
  /** What `prepareCalls` gave. */
  readonly ticket?: string;
}

export interface TaskWrite extends Write {
  readonly task: Task;
  readonly contact: Contact;
}

/** A task whose contact the CRM has refused to create. */
export type UnlinkedTask = Omit<TaskWrite, "contact">;

/** A record that was written with no contact, and the contact that exists now. */
export interface RecordLink {
  readonly record: CrmRecord;
  readonly contact: Contact;
}

export interface CallUpdate extends CallWrite {
  readonly record: CrmRecord;
}

export interface TaskUpdate extends Omit<TaskWrite, "contact" | "userId"> {
  readonly record: CrmRecord;
  /** Whether it is open in the CRM now. Its status must change if `task.status` differs. */
  readonly isOpen: boolean;
}

export interface CreatedCall extends CrmRecord {
  /** `updateCalls` must follow, as when a recording takes a request of its own. */
  readonly incomplete?: boolean;
}

export interface FoundTask extends CrmRecord {
  /** The id in its marker. */
  readonly taskId: string;
  readonly contactId: string;
  readonly isOpen: boolean;
  /** Its text, in any markup. It tells a restored journal which misses the task counted. */
  readonly text?: string | null;
}

export type BatchMethod = Exclude<
  keyof RecordConnector,
  | keyof Checkable
  | "quietMs"
  | "limits"
  | "listUsers"
  | "listFields"
  | "needsContact"
  | "ownerField"
>;

/**
 * For a CRM of contacts, calls and tasks that has no unique key for them.
 *
 * Methods are called one at a time. One that throws says the same of all its items, so once it
 * has written some it must give results, or throw `OutcomeUnknownError`. A batch that is refused
 * as a whole is halved until the item at fault is alone.
 */
export interface RecordConnector extends Checkable {
  /**
   * How long after a write of unknown outcome the look-ups are sure to show it: the time that the
   * CRM may go on working at it, and the lag of its search.
   */
  readonly quietMs: number | Readonly<Record<"contact" | "call" | "task", number>>;
  /** The most items that each method takes, read anew for each batch. Else `default`, else 50. */
  readonly limits?: Readonly<Partial<Record<BatchMethod | "default", number>>>;

  /** It logs calls only on contacts. Hidden callers then share one, with the number 0000000000. */
  readonly needsContact?: boolean;

  /** The field that names a contact's owner. If `fields` set it, that user comes as `userId`. */
  readonly ownerField?: string;

  /** For `ringhook doctor`: the fields that a new contact may be given, if the CRM will say. */
  listFields?(): Promise<readonly string[] | undefined>;
  /** The active users, or nothing if the CRM will not say. */
  listUsers?(): Promise<readonly CrmUser[] | undefined>;

  /**
   * Every contact that may have one of these numbers. Delivery compares the phones and chooses.
   * `createdSince` is set when they may have been created since then, by a write in doubt.
   */
  findContacts(numbers: readonly string[], createdSince?: number): Promise<readonly FoundContact[]>;
  /** Each contact as it is now: null if deleted; if merged, null or the survivor. */
  readContacts(contacts: readonly KnownContact[]): Results<Contact | null>;
  createContacts(contacts: readonly NewContact[]): Results<Contact>;

  /** The id of each contact's open deal that changed last. Null too if deals may not be read. */
  findDeals?(contacts: readonly Contact[]): Results<string | null>;

  /** The record that carries each call's id, or null. Called before a call is first written, too. */
  findCalls(calls: readonly CallWrite[]): Results<CrmRecord | null>;
  /**
   * A first step that is harmless to repeat. It gives a ticket that `createCalls` can spend only
   * once, and that is stored before it does.
   */
  prepareCalls?(calls: readonly CallWrite[]): Results<string>;
  /** Null for a call that this CRM has no place for, such as one with no contact. */
  createCalls(calls: readonly CallWrite[]): Results<CreatedCall | null>;
  /** Changes what the CRM allows to be changed. Must be harmless to repeat. */
  updateCalls(calls: readonly CallUpdate[]): Results<null>;

  /** Every task on these contacts that carries a marker, completed ones included. */
  findTasks(contacts: readonly Contact[]): Promise<readonly FoundTask[]>;
  /** Whether each task is still open: false once it is completed or deleted. */
  readTasks(ids: readonly string[]): Results<boolean>;
  /**
   * The tasks with a marker that were completed since this time; more do no harm. With it, many open
   * tasks need not all be read again and again.
   */
  findDoneTasks?(since: number): Promise<readonly Pick<FoundTask, "taskId">[]>;
  createTasks(tasks: readonly TaskWrite[]): Results<CrmRecord>;
  /**
   * Sets texts, marker, due time and status in one write, and leaves the assignee. Must be harmless
   * to repeat.
   */
  updateTasks(tasks: readonly TaskUpdate[]): Results<null>;

  // With the next three, a client whose contact is refused still gets their task and their calls.

  createUnlinkedTasks?(tasks: readonly UnlinkedTask[]): Results<CrmRecord>;
  /** Every task that may be one of these, completed ones included. */
  findUnlinkedTasks?(
    tasks: readonly UnlinkedTask[],
  ): Promise<readonly Omit<FoundTask, "contactId">[]>;
  /** Puts each task on its contact. Must be harmless to repeat. */
  linkTasks?(links: readonly RecordLink[]): Results<null>;
  /** The same for calls, where the CRM allows it. */
  linkCalls?(links: readonly RecordLink[]): Results<null>;
}

/** A connector's methods for one kind of thing. */
export type Methods<Kind extends string> = Pick<RecordConnector, BatchMethod & `${string}${Kind}`>;
