import { CALL, CLOSED_BY, DIRECTIONS, OUTCOMES, TASK } from "../../../calls/call.js";
import { wholeNumber } from "../../config/values.js";
import {
  filters,
  idCursor,
  keyword,
  keywords,
  limit,
  pageReply,
  seqCursor,
  text,
  yesOrNo,
} from "../queries.js";
import { type AdminContext, HttpError, type Route, route } from "../route.js";
import { Call, list, OpenTasks, Story, Task } from "../schemas.js";
import { readStory } from "../story.js";

/** Calls, and the call-back tasks that they leave. */
export function callRoutes({ config, store }: AdminContext): Route[] {
  const status = keyword(["open", "done"]);
  return [
    route("GET", "/api/calls", {
      summary: "Calls, newest first",
      roles: ["viewer"],
      query: {
        ...filters(config),
        outcome: keywords(OUTCOMES),
        direction: keywords(DIRECTIONS),
        source: text.optional(),
        limit,
        cursor: seqCursor,
      },
      response: list(Call),
      handle: async ({
        query: { cursor: after, outcome: outcomes, direction: directions, ...filter },
      }) =>
        pageReply(await store.listCalls({ ...filter, outcomes, directions, after }), CALL.toItem),
    }),

    route("GET", "/api/calls/:id", {
      summary: "A call's story: its events, its task and its way to the CRM",
      roles: ["viewer"],
      response: Story,
      async handle({ id }) {
        const story = await readStory(store, id);
        if (!story) throw new HttpError(404, "no such call");
        return story;
      },
    }),

    route("GET", "/api/tasks", {
      summary: "Call-back tasks, newest first",
      roles: ["viewer"],
      query: {
        ...filters(config),
        status,
        closed_by: keywords([...CLOSED_BY, "open"]),
        tried: yesOrNo,
        in_time: yesOrNo,
        limit,
        cursor: idCursor,
      },
      response: list(Task),
      async handle({ query: { cursor: after, closed_by, in_time: inTime, ...filter } }) {
        const closedBy = closed_by?.map((word) => (word === "open" ? null : word));
        return pageReply(
          await store.listTasks({ ...filter, closedBy, inTime, after }),
          TASK.toItem,
        );
      },
    }),

    route("GET", "/api/callbacks", {
      summary: "Open tasks as they fall due; or done ones, the last closed first",
      roles: ["sales", "viewer"],
      query: {
        ...filters(config),
        status: status.unwrap().default("open"),
        limit,
        cursor: idCursor,
      },
      response: OpenTasks,
      async handle({ query: { status, limit, cursor: after, ...filter } }) {
        const order = status === "open" ? "due" : "closed";
        const [page, counts] = await Promise.all([
          store.listTasks({ ...filter, status, order, limit, after }),
          store.countOpenTasks(filter),
        ]);
        return { ...counts, ...pageReply(page, TASK.toItem) };
      },
    }),

    route("GET", "/api/tasks/:id", {
      summary: "One task",
      roles: ["sales", "viewer"],
      response: Task,
      handle: async ({ id }) => TASK.toItem(found(await store.readTask(id))),
    }),

    route("POST", "/api/tasks/:id/close", {
      summary: "Close a task",
      roles: ["sales"],
      query: {
        version: wholeNumber(2 ** 31)
          .describe("The version that the person saw; with another, it answers 409 and the task")
          .optional(),
      },
      response: Task,
      async handle({ id, query }) {
        const closing = found(await store.closeTask(id, query.version));
        const task = TASK.toItem(closing.task);
        if (closing.hasChanged) throw new HttpError(409, "the task has changed", { task });
        return task;
      },
    }),

    route("POST", "/api/tasks/:id/reopen", {
      summary: "Undo a person's close; gives the task that now has its misses",
      roles: ["sales"],
      response: Task,
      handle: async ({ id }) => TASK.toItem(found(await store.reopenTask(id))),
    }),
  ];
}

function found<Value>(task: Value | undefined): Value {
  if (!task) throw new HttpError(404, "no such task");
  return task;
}
