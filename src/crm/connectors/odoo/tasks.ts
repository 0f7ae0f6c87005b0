import { DateTime } from "luxon";
import { z } from "zod";
import type {
  ConnectorContext,
  CrmRecord,
  Methods,
  TaskUpdate,
  TaskWrite,
} from "../../connector.js";
import { GoneError } from "../../errors.js";
import { asHtml } from "../../html.js";
import { markedId, markerOf } from "../../marker.js";
import { type Cards, cardId, LEAD, PARTNER, splitCardId } from "./cards.js";
import { type Database, odooTime, type Row, text } from "./database.js";
import { afterWrite } from "./errors.js";
import { changesOf, stamped } from "./stamp.js";

const ACTIVITY = "mail.activity";
/** An ordinary user cannot read `ir.model`, but may name a model by its external id. */
const MODEL_IDS = { [LEAD]: "crm.model_crm_lead", [PARTNER]: "base.model_res_partner" };

const status = z.object({ id: z.int(), active: z.boolean() });
const activity = status.extend({
  res_model: text,
  res_id: z.coerce.number(),
  summary: text,
  date_deadline: z.string(),
  note: text,
});

type Write = TaskWrite | TaskUpdate;
type Activity = z.output<typeof activity>;
type Texts = Pick<Activity, "summary" | "date_deadline" | "note">;

/** A call-back is an activity of the type Call. Odoo archives one that is done. */
export function taskMethods(
  database: Database,
  cards: Cards,
  { timezone }: ConnectorContext,
): Methods<"Tasks"> {
  /** An activity has no page of its own, so the link leads to its card. */
  function recordOf(id: number, card: string): CrmRecord {
    const { model, id: recordId } = splitCardId(card);
    return { id: String(id), url: `${database.url}/odoo/${model}/${recordId}` };
  }

  function textsOf({ task, title, text }: Write): Texts {
    const due = DateTime.fromMillis(task.dueAt, { zone: timezone });
    // A deadline is a date, so the hour goes where people see it first.
    const fields = {
      summary: `${title} (${due.toFormat("HH:mm")})`,
      date_deadline: due.toFormat("yyyy-MM-dd"),
    };
    return { ...fields, note: stamped(asHtml(text), fields) };
  }

  /** For each open task on a card that was closed since: the client's open card, if they have one. */
  async function findMoves(
    pairs: readonly (readonly [Activity, Write])[],
  ): Promise<Map<number, Row>> {
    const owed = pairs.filter(([, { task }]) => task.status === "open");
    const open = await cards.whichOpen(owed.map(([current]) => cardOf(current)));
    const onClosedCards = owed.filter(([current]) => !open.has(cardOf(current)));
    const targets = await cards.current(
      onClosedCards.map(([current, { task }]) => ({ id: cardOf(current), number: task.client })),
    );
    return new Map(onClosedCards.map(([{ id }], index) => [id, placeOn(targets[index]?.id)]));
  }

  /** Brings the activities up to date, and gives the ids of those that exist. */
  async function refresh(writes: ReadonlyMap<number, Write>): Promise<Set<number>> {
    const found = await database.read(ACTIVITY, [...writes.keys()], activity);
    const pairs = [...found.values()].map(
      (current) => [current, writes.get(current.id) as Write] as const,
    );
    const moves = await findMoves(pairs);
    const rows = pairs.flatMap(([current, write]) => {
      const changes = {
        ...changesOf(current, textsOf(write), "note"),
        ...moves.get(current.id),
        ...statusOf(write),
      };
      return Object.keys(changes).length > 0 ? { ".id": String(current.id), ...changes } : [];
    });
    await database.update(ACTIVITY, rows);
    return new Set(found.keys());
  }

  return {
    async findTasks(contacts) {
      const ids = contacts.map(({ id }) => id);
      const domain = [
        ["res_model", "in", [LEAD, PARTNER]],
        ["res_id", "in", ids.map((id) => splitCardId(id).id)],
        ["note", "like", markerOf("")],
      ] as const;
      const found = await database.search(ACTIVITY, domain, activity);
      return found.flatMap((each) => {
        const contactId = cardOf(each);
        const taskId = markedId(each.note);
        if (!taskId || !ids.includes(contactId)) return [];
        return {
          ...recordOf(each.id, contactId),
          taskId,
          contactId,
          isOpen: each.active,
          text: each.note || null,
        };
      });
    },

    async findDoneTasks(since) {
      const domain = [
        ["active", "=", false],
        ["write_date", ">=", odooTime(since)],
        ["note", "like", markerOf("")],
      ] as const;
      const found = await database.search(ACTIVITY, domain, z.object({ note: text }));
      return found.flatMap(({ note }) => markedId(note) ?? []).map((taskId) => ({ taskId }));
    },

    async readTasks(ids) {
      const found = await database.read(ACTIVITY, ids.map(Number), status);
      return ids.map((id) => found.get(Number(id))?.active ?? false);
    },

    async createTasks(tasks) {
      // An activity with no user would be on nobody's list.
      const keyUser = String(await database.userId());
      const rows = tasks.map((write) => ({
        id: `task_${write.task.id}`,
        "activity_type_id/id": "mail.mail_activity_data_call",
        "user_id/.id": write.userId ?? keyUser,
        ...placeOn(write.contact.id),
        ...textsOf(write),
      }));
      const ids = await database
        .create(ACTIVITY, rows)
        .catch((error) => cards.explain(error, tasks));
      // An earlier try, with an older version, may have got there first.
      await afterWrite(refresh(new Map(ids.map((id, index) => [id, tasks[index] as TaskWrite]))));
      return tasks.map(({ contact }, index) => recordOf(ids[index] as number, contact.id));
    },

    async updateTasks(tasks) {
      const existing = await refresh(new Map(tasks.map((each) => [Number(each.record.id), each])));
      return tasks.map(({ record }) =>
        existing.has(Number(record.id))
          ? null
          : new GoneError("record", "the activity was deleted"),
      );
    },
  };
}

function cardOf({ res_model, res_id }: Activity): string {
  return cardId(res_model, res_id);
}

function placeOn(card: string | undefined): Row {
  if (!card) return {};
  const { model, id } = splitCardId(card);
  return { "res_model_id/id": MODEL_IDS[model], res_id: String(id) };
}

/**
 * Set only when it must change, or it could undo a person's "done" of a moment ago. Odoo's own
 * `action_feedback` would post one more note at each repeat.
 */
function statusOf(write: Write): Row {
  const isOwed = write.task.status === "open";
  return "isOpen" in write && write.isOpen !== isOwed ? { active: isOwed ? "1" : "0" } : {};
}
