import { isoTime } from "../../../time.js";
import type {
  Contact,
  CrmRecord,
  FoundTask,
  Methods,
  Results,
  TaskUpdate,
  UnlinkedTask,
} from "../../connector.js";
import { asHtml } from "../../html.js";
import { markedId } from "../../marker.js";
import type { Account, CrmObject, Properties } from "./account.js";

const STATUSES = { open: "NOT_STARTED", done: "COMPLETED" };
const PROPERTIES = ["hs_task_body", "hs_task_status"];

export function taskMethods(account: Account): Methods<"Tasks"> {
  const create = (tasks: readonly (UnlinkedTask & { contact?: Contact })[]): Results<CrmRecord> =>
    account.create(
      "tasks",
      tasks.map((write) => ({
        contactId: write.contact?.id,
        dealId: write.dealId,
        properties: {
          ...propertiesOf(write),
          hs_task_status: STATUSES.open,
          hs_task_type: "CALL",
          hubspot_owner_id: write.userId,
        },
      })),
      ({ hs_task_body }) => markedId(hs_task_body),
    );

  return {
    async findTasks(contacts) {
      const contactIds = contacts.map(({ id }) => id);
      const linked = await account.linked("tasks", contactIds);
      const tasks = await account.read("tasks", [...linked.values()].flat(), PROPERTIES);
      return [...linked].flatMap(([contactId, ids]) =>
        ids.flatMap((id) => ifMarked(tasks.get(id))).map((task) => ({ ...task, contactId })),
      );
    },

    async findUnlinkedTasks(tasks) {
      // The operator IN wants text in lower case.
      const titles = tasks.map(({ title }) => title.toLowerCase());
      return (await account.search("tasks", ["hs_task_subject"], titles, PROPERTIES)).flatMap(
        ifMarked,
      );
    },

    async findDoneTasks(since) {
      const filters = [
        { propertyName: "hs_task_status", operator: "EQ", value: STATUSES.done },
        { propertyName: "hs_lastmodifieddate", operator: "GTE", value: String(since) },
      ];
      return (await account.searchAll("tasks", [{ filters }], PROPERTIES)).flatMap(ifMarked);
    },

    async readTasks(ids) {
      const tasks = await account.read("tasks", ids, ["hs_task_status"]);
      return ids.map((id) => isOpen(tasks.get(id)));
    },

    createTasks: create,
    createUnlinkedTasks: create,
    linkTasks: (links) => account.associate("tasks", links),

    updateTasks: (tasks) =>
      account.update(
        "tasks",
        tasks.map((write) => {
          const { status } = write.task;
          // Otherwise a task that someone has begun would go back to "not started".
          const hs_task_status = write.isOpen === (status === "open") ? null : STATUSES[status];
          return { id: write.record.id, properties: { ...propertiesOf(write), hs_task_status } };
        }),
      ),
  };
}

function propertiesOf({ task, title, text }: UnlinkedTask | TaskUpdate): Properties {
  return {
    hs_timestamp: isoTime(task.dueAt),
    hs_task_subject: title,
    hs_task_body: asHtml(text),
  };
}

function ifMarked(task: CrmObject | undefined): Omit<FoundTask, "contactId">[] {
  const text = task?.properties.hs_task_body;
  const taskId = markedId(text);
  return task && taskId ? [{ id: task.id, url: task.url, taskId, text, isOpen: isOpen(task) }] : [];
}

function isOpen(task: CrmObject | undefined): boolean {
  return task !== undefined && task.properties.hs_task_status !== STATUSES.done;
}
