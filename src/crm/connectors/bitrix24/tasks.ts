import { z } from "zod";
import type {
  Contact,
  CrmRecord,
  FoundTask,
  Methods,
  Results,
  TaskUpdate,
  UnlinkedTask,
} from "../../connector.js";
import { CrmError, GoneError, RefusedError } from "../../errors.js";
import { markedId } from "../../marker.js";
import { mapValues, resultsOf } from "../../results.js";
import { contactUrl } from "./contacts.js";
import { DEAL } from "./deals.js";
import { id, type Params, type Portal, phpMap, portalTime } from "./portal.js";

export const ADD_TASK = "tasks.task.add";
export const UPDATE_TASK = "tasks.task.update";

const STATUSES = { open: "2", done: "5" } as const;
const AWAITING_APPROVAL = "4";
const DECLINED = "7";
const CLOSED = [AWAITING_APPROVAL, STATUSES.done, DECLINED];

const storedTask = z
  .object({ id, status: id, xmlId: z.string().nullish(), description: z.string().nullish() })
  .transform(({ id, status, xmlId, description }) => ({
    id,
    isOpen: !CLOSED.includes(status),
    text: description,
    taskId: markedId(xmlId) ?? markedId(description),
  }));
const taskPage = z.object({ tasks: z.array(storedTask) }).transform(({ tasks }) => tasks);

export function taskMethods(portal: Portal): Methods<"Tasks"> {
  const recordOf = (id: string, contact?: Contact): CrmRecord => ({
    id,
    url: `${portal.origin}/company/personal/user/0/tasks/task/view/${id}/`,
    contactUrl: contact && contactUrl(portal, contact),
  });

  async function read(ids: readonly string[]): Results<"open" | "done" | "deleted"> {
    const params = ids.map((taskId) => ({ taskId, select: ["ID", "STATUS"] }));
    const reply = phpMap(z.object({ task: storedTask.optional() }));
    return mapValues(await portal.each("tasks.task.get", params, reply), ({ task }) => {
      if (!task) return "deleted";
      return task.isOpen ? "open" : "done";
    });
  }

  /** Runs a method on each task, and gives the errors. */
  async function failuresOf(
    method: string,
    tasks: readonly TaskUpdate[],
    fields?: (write: TaskUpdate) => Params,
  ): Promise<Map<TaskUpdate, CrmError>> {
    const params = tasks.map((write) => ({ taskId: write.record.id, fields: fields?.(write) }));
    const results = await portal.each(method, params, z.unknown());
    return new Map(
      tasks.flatMap((write, index) => {
        const result = results[index];
        return result instanceof CrmError ? [[write, result]] : [];
      }),
    );
  }

  /** For each filter, the tasks that carry a marker. `XML_ID` is not among the portal's filters. */
  async function list(filters: readonly Params[]): Promise<Omit<FoundTask, "contactId">[][]> {
    const select = ["ID", "STATUS", "XML_ID", "DESCRIPTION"];
    const params = filters.map((filter) => ({ filter, select }));
    return (await portal.lists("tasks.task.list", params, taskPage)).map((tasks) =>
      tasks.flatMap(({ id, taskId, ...rest }) =>
        taskId ? { ...recordOf(id), taskId, ...rest } : [],
      ),
    );
  }

  async function create(
    tasks: readonly (UnlinkedTask & { contact?: Contact })[],
  ): Results<CrmRecord> {
    const params: Params[] = [];
    for (const write of tasks) {
      const RESPONSIBLE_ID = write.userId ?? (await portal.ownUser());
      const UF_CRM_TASK = [write.contact?.id, write.dealId && DEAL.prefix + write.dealId];
      params.push({ fields: { ...fieldsOf(write), RESPONSIBLE_ID, UF_CRM_TASK } });
    }
    const added = await portal.each(ADD_TASK, params, z.object({ task: z.object({ id }) }));
    return added.map((result, index) =>
      result instanceof CrmError ? result : recordOf(result.task.id, tasks[index]?.contact),
    );
  }

  return {
    async findTasks(contacts) {
      const lists = await list(contacts.map(({ id }) => ({ UF_CRM_TASK: id })));
      return contacts.flatMap(({ id: contactId }, index) =>
        (lists[index] ?? []).map((task) => ({
          ...task,
          ...recordOf(task.id, { id: contactId }),
          contactId,
        })),
      );
    },

    findUnlinkedTasks: async (tasks) =>
      (await list(tasks.map(({ title }) => ({ TITLE: title })))).flat(),
    async findDoneTasks(since) {
      const time = portalTime(since);
      // The docs do not say that a task which awaits approval has its date of completion.
      const awaiting = { ">=CHANGED_DATE": time, REAL_STATUS: AWAITING_APPROVAL };
      return (await list([{ ">=CLOSED_DATE": time }, awaiting])).flat();
    },
    readTasks: async (ids) => mapValues(await read(ids), (state) => state === "open"),
    createTasks: create,
    createUnlinkedTasks: create,

    async linkTasks(links) {
      const params = links.map(({ record, contact }) => ({
        taskId: record.id,
        fields: { UF_CRM_TASK: [contact.id] },
      }));
      return mapValues(await portal.each(UPDATE_TASK, params, z.unknown()), () => null);
    },

    async updateTasks(tasks) {
      const notEdited = await failuresOf(UPDATE_TASK, tasks, changesOf);
      const refused = tasks.filter((write) => notEdited.get(write) instanceof RefusedError);
      // A user who may not edit a task may still be allowed to complete it.
      const done = refused.filter(({ task, isOpen }) => task.status === "done" && isOpen);
      const errors = new Map([...notEdited, ...(await failuresOf("tasks.task.complete", done))]);

      // One refusal serves for a task that is deleted, forbidden, or in that status already.
      const states = await resultsOf(refused, (some) => read(some.map(({ record }) => record.id)));
      return tasks.map((write) => {
        const state = states.get(write);
        if (state instanceof CrmError) return state;
        if (state === "deleted") return new GoneError("record", "it was deleted");
        if (state === "done" && write.task.status === "done") return null;
        return errors.get(write) ?? null;
      });
    },
  };
}

function fieldsOf({ task, title, text, marker }: UnlinkedTask | TaskUpdate): Params {
  return { TITLE: title, DESCRIPTION: text, DEADLINE: portalTime(task.dueAt), XML_ID: marker };
}

/** The status goes with the text: an open task with a closed one's text passes for a reopened one. */
function changesOf(write: TaskUpdate): Params {
  const { status } = write.task;
  // Otherwise a task that someone has begun would go back to "pending".
  const isChanged = write.isOpen !== (status === "open");
  return { ...fieldsOf(write), ...(isChanged && { STATUS: STATUSES[status] }) };
}
