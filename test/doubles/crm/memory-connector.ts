import {
  type CallWrite,
  type Contact,
  GoneError,
  type RecordConnector,
  type TaskWrite,
} from "../../../src/service/index.js";

/** A CRM in memory that stores duplicates. Tests bend one method at a time with `vi.spyOn`. */
export function memoryCrm() {
  const contacts: (Contact & { phones: string[] })[] = [];
  const calls: CallWrite[] = [];
  const tasks: (TaskWrite & { isOpen: boolean })[] = [];
  const add = <Item>(list: Item[], item: Item) => ({ id: String(list.push(item) - 1) });

  const connector = {
    quietMs: 0,
    findContacts: async (_numbers) => [...contacts],
    readContacts: async (known) => known.map(({ id }) => contacts[Number(id)]),
    createContacts: async (added) =>
      added.map(({ number }) => add(contacts, { id: String(contacts.length), phones: [number] })),
    findCalls: async (sought) =>
      sought.map(({ marker }) => {
        const index = calls.findIndex((call) => call.marker === marker);
        return index < 0 ? null : { id: String(index) };
      }),
    createCalls: async (added) => added.map((call) => add(calls, call)),
    updateCalls: async (updates) =>
      updates.map((update) => {
        calls[Number(update.record.id)] = update;
        return null;
      }),
    findTasks: async (_contacts) =>
      tasks.map(({ task, contact, isOpen, text }, id) => ({
        id: String(id),
        taskId: task.id,
        contactId: contact.id,
        isOpen,
        text,
      })),
    readTasks: async (ids) => ids.map((id) => tasks[Number(id)]?.isOpen ?? false),
    createTasks: async (added) => added.map((task) => add(tasks, { ...task, isOpen: true })),
    updateTasks: async (updates) =>
      updates.map((update) => {
        const stored = tasks[Number(update.record.id)];
        if (!stored) return new GoneError("record", "no such task");
        // Like the vendors' connectors, it sets the status only where it is told of a difference.
        const isOpen = update.task.status === "open";
        Object.assign(stored, update, {
          isOpen: isOpen === update.isOpen ? stored.isOpen : isOpen,
        });
        return null;
      }),
  } satisfies RecordConnector;
  return { connector: connector as RecordConnector, contacts, calls, tasks };
}
