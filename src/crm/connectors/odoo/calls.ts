import { z } from "zod";
import type { CallWrite, Contact, CrmRecord, Methods } from "../../connector.js";
import { GoneError } from "../../errors.js";
import { asHtml } from "../../html.js";
import { type Cards, splitCardId } from "./cards.js";
import { type Database, odooTime, type Row, text } from "./database.js";
import { afterWrite } from "./errors.js";
import { changesOf, stamped } from "./stamp.js";

const MESSAGE = "mail.message";

const author = z.object({ id: z.int(), partner_id: z.int() });
const sought = z.object({ id: z.int(), message_id: z.string() });
const note = z.object({ id: z.int(), body: text });

type CallOnCard = CallWrite & { readonly contact: Contact };

/** Odoo Community has no model for calls, so a call is a note in the card's chatter. */
export function callMethods(database: Database, cards: Cards): Methods<"Calls"> {
  function recordOf(id: number): CrmRecord {
    return { id: String(id), url: `${database.url}/mail/message/${id}` };
  }

  /** Brings the notes up to date, and gives the ids of those that exist. */
  async function refresh(writes: ReadonlyMap<number, CallWrite>): Promise<Set<number>> {
    const notes = await database.read(MESSAGE, [...writes.keys()], note);
    const rows = [...notes.values()].flatMap((current) => {
      const write = writes.get(current.id) as CallWrite;
      const { body } = changesOf(current, { body: bodyOf(write) }, "body");
      return body ? { ".id": String(current.id), body, date: odooTime(write.call.startedAt) } : [];
    });
    await database.update(MESSAGE, rows);
    return new Set(notes.keys());
  }

  return {
    // An ordinary user cannot search external ids, so a note carries its id as its Message-Id too.
    async findCalls(calls) {
      const wanted = calls.map(messageIdOf);
      const notes = await database.search(MESSAGE, [["message_id", "in", wanted]], sought);
      const records = new Map(notes.map(({ id, message_id }) => [message_id, recordOf(id)]));
      return wanted.map((messageId) => records.get(messageId) ?? null);
    },

    async createCalls(calls) {
      const placed = calls.filter((write): write is CallOnCard => write.contact !== null);
      const keyUser = await database.userId();
      const userOf = ({ userId }: CallWrite): number => Number(userId ?? keyUser);
      const users = await database.read("res.users", placed.map(userOf), author);
      const rows = placed.map((write) => rowOf(write, users.get(userOf(write))?.partner_id));
      const ids = await database
        .create(MESSAGE, rows)
        .catch((error) => cards.explain(error, placed));
      // An earlier try, with an older version, may have got there first.
      await afterWrite(refresh(new Map(ids.map((id, index) => [id, placed[index] as CallWrite]))));
      const records = new Map(ids.map((id, index) => [placed[index] as CallWrite, recordOf(id)]));
      return calls.map((write) => records.get(write) ?? null);
    },

    async updateCalls(calls) {
      const existing = await refresh(new Map(calls.map((each) => [Number(each.record.id), each])));
      return calls.map(({ record }) =>
        existing.has(Number(record.id)) ? null : new GoneError("record", "the note was deleted"),
      );
    },
  };
}

function rowOf(write: CallOnCard, authorId: number | undefined): Row {
  const { model, id } = splitCardId(write.contact.id);
  return {
    id: `call_${write.call.id}`,
    message_id: messageIdOf(write),
    model,
    res_id: String(id),
    message_type: "comment",
    // An internal note: no follower is told, and no customer sees it in the portal.
    "subtype_id/id": "mail.mt_note",
    is_internal: "1",
    "author_id/.id": String(authorId ?? ""),
    date: odooTime(write.call.startedAt),
    body: bodyOf(write),
  };
}

function messageIdOf({ call }: CallWrite): string {
  return `<call-${call.id}@ringhook>`;
}

function bodyOf({ call: { recordingUrl }, title, text }: CallWrite): string {
  const recording = recordingUrl ? [linkTo(recordingUrl)] : [];
  return stamped([asHtml(title), ...recording, asHtml(text)].join("<br>"));
}

function linkTo(url: string): string {
  const html = asHtml(url.replace(/\p{Cc}/gu, ""));
  return /^https?:\/\//i.test(url) ? `<a href="${html}" target="_blank">${html}</a>` : html;
}
