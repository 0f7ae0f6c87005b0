import { z } from "zod";
import { type Country, normalizeNumber } from "../../../phone/number.js";
import { spellingsOf } from "../../../phone/spellings.js";
import type { Contact, KnownContact, Methods, Results } from "../../connector.js";
import { CrmError, MethodBlockedError, RefusedError, TryLaterError } from "../../errors.js";
import { mapValues, resultsOf, valueOrThrow } from "../../results.js";
import { hasCode } from "./errors.js";
import { id, listItems, type Params, type Portal, phpMap } from "./portal.js";
import type { Bitrix24Settings } from "./settings.js";

export const ADD_CONTACT = "crm.item.add";

/** In order of preference. A card's id here is its prefix and number, as tasks write it: `C_7`. */
const KINDS = [
  { type: "CONTACT", typeId: 3, prefix: "C_" },
  { type: "COMPANY", typeId: 4, prefix: "CO_" },
  { type: "LEAD", typeId: 1, prefix: "L_" },
] as const;
const [CONTACT, COMPANY, LEAD] = KINDS;
/** With this many leads found, the portal does not go on to contacts and companies. */
const SEARCH_LIMIT = 20;
/** The groups of a lead's stages that end it: converted, and junk. */
const CLOSED_STAGES = ["S", "F"];

type Matches = z.output<typeof matches>;
type Entity = (typeof KINDS)[number] & { readonly id: string };

const matches = phpMap(
  z.object({ CONTACT: z.array(id), COMPANY: z.array(id), LEAD: z.array(id) }).partial(),
);
const entities = z.array(
  z.object({ CRM_ENTITY_TYPE: z.string(), CRM_ENTITY_ID: id, ASSIGNED_BY_ID: id.nullish() }),
);
const owned = z.object({ id, assignedById: id.nullish() });
const item = z.object({
  item: owned.extend({ stageSemanticId: z.string().nullish() }),
});

export function entityOf(contact: Contact): Entity {
  const kind = KINDS.find(({ prefix }) => contact.id.startsWith(prefix)) ?? CONTACT;
  return { ...kind, id: contact.id.slice(kind.prefix.length) };
}

export function contactUrl(portal: Portal, contact: Contact): string {
  const { type, id } = entityOf(contact);
  return `${portal.origin}/crm/${type.toLowerCase()}/details/${id}/`;
}

function isLead({ id }: Contact): boolean {
  return id.startsWith(LEAD.prefix);
}

function newKindOf({ new_client }: Bitrix24Settings): (typeof KINDS)[number] {
  return new_client === "lead" ? LEAD : CONTACT;
}

export async function listFields(portal: Portal, settings: Bitrix24Settings): Promise<string[]> {
  const params = { entityTypeId: newKindOf(settings).typeId };
  const reply = z.object({ fields: z.record(z.string(), z.unknown()) });
  return Object.keys(valueOrThrow(await portal.one("crm.item.fields", params, reply)).fields);
}

export function contactMethods(
  portal: Portal,
  settings: Bitrix24Settings,
  country: Country | undefined,
): Methods<"Contacts"> {
  /** The reply shows no phones, so no spelling is sent that means another number at home. */
  function searchFor(number: string): Params {
    const spellings = spellingsOf(number).filter(
      (digits) =>
        !country || `+${digits}` === number || normalizeNumber(digits, country) === number,
    );
    return { type: "PHONE", values: [...new Set([number, ...spellings])] };
  }

  /** For each number that has any: its oldest contact, else company, else lead that is still open. */
  async function findByNumber(numbers: readonly string[]): Promise<KnownContact[]> {
    function search(some: readonly string[], entity_type?: string): Results<Matches> {
      const params = some.map((number) => ({ ...searchFor(number), entity_type }));
      return portal.each("crm.duplicate.findbycomm", params, matches);
    }
    const found = await resultsOf(numbers, search);
    const withManyLeads = numbers.filter(
      (number) => (valueOrThrow(found.get(number))?.LEAD?.length ?? 0) >= SEARCH_LIMIT,
    );
    const contacts = await resultsOf(withManyLeads, (some) => search(some, CONTACT.type));
    const companies = await resultsOf(withManyLeads, (some) => search(some, COMPANY.type));
    const candidates = numbers.flatMap((number) => {
      const replies = [found, contacts, companies].map((each) => valueOrThrow(each.get(number)));
      const ids: Matches = Object.assign({}, ...replies);
      const kind = KINDS.find(({ type }) => ids[type]?.length) ?? LEAD;
      const oldestFirst = (ids[kind.type] ?? []).toSorted(
        (one, other) => Number(one) - Number(other),
      );
      return oldestFirst.map((id) => ({ id: kind.prefix + id, number }));
    });
    const leads = await resultsOf(candidates.filter(isLead), readById);
    const open = candidates.filter((candidate) => valueOrThrow(leads.get(candidate)) !== null);
    return numbers.flatMap((number) => open.find((contact) => contact.number === number) ?? []);
  }

  /** Asks telephony, which names at most one card of each kind for a number, with its owner. */
  async function readByNumber(contacts: readonly KnownContact[]): Results<Contact | undefined> {
    const params = contacts.map(({ number }) => ({ PHONE_NUMBER: number }));
    const named = await portal
      .each("telephony.externalCall.searchCrmEntities", params, entities)
      .catch((error: unknown) => {
        if (error instanceof MethodBlockedError) return [];
        throw error;
      });
    return contacts.map((known, index) => {
      const list = named[index];
      if (!Array.isArray(list)) return undefined;
      const entity = entityOf(known);
      const contact = list.find(({ CRM_ENTITY_TYPE }) => CRM_ENTITY_TYPE === CONTACT.type);
      // A lead gives way to the contact that it has become.
      if (entity.type === LEAD.type && contact)
        return { id: CONTACT.prefix + contact.CRM_ENTITY_ID, ownerId: contact.ASSIGNED_BY_ID };
      const same = list.find(
        ({ CRM_ENTITY_TYPE, CRM_ENTITY_ID }) =>
          CRM_ENTITY_TYPE === entity.type && CRM_ENTITY_ID === entity.id,
      );
      return same && { id: known.id, ownerId: same.ASSIGNED_BY_ID };
    });
  }

  async function readById(contacts: readonly KnownContact[]): Results<Contact | null | undefined> {
    const params = contacts.map(entityOf).map(({ typeId, id }) => ({ entityTypeId: typeId, id }));
    const items = await portal.each("crm.item.get", params, item);
    return contacts.map(({ id }, index) => {
      const result = items[index] as z.output<typeof item> | CrmError;
      if (!(result instanceof CrmError)) {
        const { assignedById, stageSemanticId } = result.item;
        return CLOSED_STAGES.includes(stageSemanticId ?? "") ? null : { id, ownerId: assignedById };
      }
      if (result instanceof TryLaterError) return result;
      return hasCode(result, "NOT_FOUND") ? null : undefined;
    });
  }

  /** The contacts and companies that a list shows, which takes 50 of them to a command. */
  async function readListed(contacts: readonly KnownContact[]): Promise<Map<string, Contact>> {
    const listed = new Map<string, Contact>();
    for (const { typeId, prefix } of [CONTACT, COMPANY]) {
      const ids = contacts.map(entityOf).flatMap((card) => (card.typeId === typeId ? card.id : []));
      const found = await listItems(portal, { entityTypeId: typeId, by: "id", ids }, owned);
      for (const { id, assignedById } of found)
        listed.set(prefix + id, { id: prefix + id, ownerId: assignedById });
    }
    return listed;
  }

  /** Null for a card that is deleted or closed, and undefined for one that the portal will not show. */
  async function read(contacts: readonly KnownContact[]): Results<Contact | null | undefined> {
    const listed = await readListed(contacts);
    const unlisted = contacts.filter(({ id }) => !listed.has(id));
    const named = await resultsOf(unlisted, readByNumber);
    // Telephony does not tell a lead's stage.
    const unsure = unlisted.filter((entity) => {
      const contact = named.get(entity);
      return !contact || contact instanceof CrmError || isLead(contact);
    });
    const others = await resultsOf(unsure, readById);
    return contacts.map((entity) =>
      others.get(entity) === undefined
        ? (listed.get(entity.id) ?? named.get(entity))
        : others.get(entity),
    );
  }

  return {
    async readContacts(contacts) {
      const results = await read(contacts);
      const hidden = contacts.filter((_, index) => results[index] === undefined);
      const found = await findByNumber(hidden.map(({ number }) => number));
      return contacts.map(({ number }, index) =>
        results[index] === undefined
          ? (found.find((entity) => entity.number === number) ?? null)
          : results[index],
      );
    },

    async findContacts(numbers) {
      const contacts = await findByNumber(numbers);
      const results = await read(contacts);
      return contacts.map(({ id, number }, index) => ({
        id,
        ...valueOrThrow(results[index]),
        phones: [number],
      }));
    },

    async createContacts(contacts) {
      const kind = newKindOf(settings);
      const params = contacts.map(({ number, name, userId, fields }) => ({
        entityTypeId: kind.typeId,
        fields: {
          name,
          title: kind === LEAD ? name : undefined,
          assignedById: userId,
          sourceId: "CALL",
          originatorId: "ringhook",
          originId: number,
          ...fields,
          fm: [{ typeId: "PHONE", valueType: "WORK", value: number }, fields?.fm ?? []].flat(),
        },
      }));
      // A user who may not add cards can still log calls and add tasks.
      const added = (await portal.each(ADD_CONTACT, params, item)).map((result) =>
        hasCode(result, "ACCESS_DENIED") ? new RefusedError(result.message) : result,
      );
      return mapValues<z.output<typeof item>, Contact>(added, ({ item }, index) => ({
        id: kind.prefix + item.id,
        ownerId: contacts[index]?.userId,
      }));
    },
  };
}
