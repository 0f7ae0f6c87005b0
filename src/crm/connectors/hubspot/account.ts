import { z } from "zod";
import { Pace } from "../../../http/pace.js";
import type { ConnectorContext, CrmRecord, RecordLink, Results } from "../../connector.js";
import { ENTITY_TYPES, type EntityType, entityId, entityOf, idsOfType } from "../../entities.js";
import { type CrmError, OutcomeUnknownError } from "../../errors.js";
import type { HttpClient, HttpRequest } from "../../http-client.js";
import { unlessRefused } from "../../reply.js";
import { inChunks, inGroups } from "../../results.js";
import { errorOf, errorOfFault, type Fault, fault } from "./errors.js";
import type { HubSpotSettings } from "./settings.js";

/** HubSpot supports each version for 18 months. */
const VERSION = "2026-09";
const OBJECTS = `/crm/objects/${VERSION}`;
/** HubSpot's ids for the association of a call or a task with a card or a deal. */
const ASSOCIATIONS = {
  calls: { contacts: 194, companies: 182, deals: 206 },
  tasks: { contacts: 204, companies: 192, deals: 216 },
};
/** A property of ringhook's own, whose values HubSpot keeps unique. */
const UNIQUE_KEY = "ringhook_id";
/** It is put in the same group as these. */
const KEY_NEIGHBOURS = { contacts: "phone", calls: "hs_call_title" };
export const BATCH_SIZE = 100;
/** A search may be 3,000 characters long. This much of it is for the values. */
const SEARCH_CHARS = 2500;

const id = z.union([z.string(), z.int()]).transform(String);
const paging = z.object({ next: z.object({ after: id }).nullish() }).nullish();
const crmObject = z.object({
  id,
  url: z.string().startsWith("https://").optional().catch(undefined),
  archived: z.boolean().optional(),
  objectWriteTraceId: z.string().nullish(),
  properties: z.record(z.string(), z.string().nullish().catch(null)).default({}),
});
const property = z.object({ groupName: z.string(), hasUniqueValue: z.boolean().optional() });
const owner = z.object({ id, email: z.string().nullish(), archived: z.boolean().optional() });
const link = z.object({
  from: z.object({ id }),
  to: z.array(z.object({ toObjectId: id })),
  paging,
});

export type CrmObject = z.output<typeof crmObject>;
export type Properties = Readonly<Record<string, string | null | undefined>>;
type RecordType = keyof typeof ASSOCIATIONS;
type KeyedType = keyof typeof KEY_NEIGHBOURS;
type ObjectType = EntityType | RecordType | "deals";

export interface NewObject {
  readonly properties: Properties;
  readonly contactId?: string;
  readonly dealId?: string;
}

interface Page<Item> {
  readonly results: Item[];
  readonly errors: Fault[];
  readonly paging?: z.output<typeof paging>;
}

/** The conventions of the CRM API: searches, batches, and the partial failure of a batch. */
export class Account {
  readonly #url: string;
  readonly #http: HttpClient;
  readonly #searchPace = new Pace(4, 1000);
  /** Whether each type has the unique key. `absent` becomes one of the others at the first write. */
  readonly #keys = new Map<KeyedType, "present" | "absent" | "refused">();

  constructor({ url, token }: HubSpotSettings, context: ConnectorContext) {
    this.#url = url;
    this.#http = context.http({
      headers: { authorization: `Bearer ${token}` },
      // The lowest plan allows 100 in 10 s. A shorter span makes for shorter pauses.
      pace: new Pace(18, 2000),
    });
  }

  async portalId(): Promise<string | undefined> {
    const reply = await this.#http({ url: `${this.#url}/account-info/${VERSION}/details` });
    const { data } = z.object({ portalId: id }).safeParse(reply.json);
    if (data || [403, 404].includes(reply.status)) return data?.portalId;
    throw errorOf(reply);
  }

  owners(): Promise<z.output<typeof owner>[]> {
    return allPages((after) => {
      const query = new URLSearchParams({ limit: "100", ...(after && { after }) });
      return this.#request(`/crm/owners/${VERSION}?${query}`, owner);
    });
  }

  async propertyNames(type: KeyedType): Promise<string[]> {
    const path = `/crm/properties/${VERSION}/${type}`;
    const { results } = await this.#request(path, z.object({ name: z.string() }));
    return results.map(({ name }) => name);
  }

  /** The objects that have one of `values` in any of the properties `within`. It lags writes. */
  async search(
    type: ObjectType,
    within: readonly string[],
    values: readonly string[],
    properties: readonly string[],
  ): Promise<CrmObject[]> {
    const longest = Math.max(...values.map((value) => JSON.stringify(value).length + 1));
    const size = Math.min(Math.ceil(SEARCH_CHARS / within.length / longest), BATCH_SIZE);
    return inChunks(values, size, (some) => {
      const filterGroups = within.map((propertyName) => ({
        filters: [{ propertyName, operator: "IN", values: some }],
      }));
      return this.searchAll(type, filterGroups, properties);
    });
  }

  searchAll(
    type: ObjectType,
    filterGroups: readonly object[],
    properties: readonly string[],
  ): Promise<CrmObject[]> {
    return allPages((after) => this.searchPage(type, { filterGroups, properties, after }));
  }

  searchPage(type: ObjectType, query: object): Promise<Page<CrmObject>> {
    return this.#request(`${OBJECTS}/${type}/search`, crmObject, {
      body: { ...query, limit: 200 },
      pace: this.#searchPace,
    });
  }

  /** Those that exist, by id, or by their value of `idProperty`. */
  async read(
    type: ObjectType,
    ids: readonly string[],
    properties: readonly string[],
    idProperty?: string,
  ): Promise<Map<string, CrmObject>> {
    const found = await inChunks([...new Set(ids)], BATCH_SIZE, async (some) => {
      const inputs = some.map((id) => ({ id }));
      const body = { inputs, idProperty, properties, propertiesWithHistory: [] };
      return (await this.#readBatch(`${OBJECTS}/${type}/batch/read`, crmObject, body)).results;
    });
    const keyOf = (object: CrmObject): string =>
      idProperty ? String(object.properties[idProperty]) : object.id;
    return new Map(found.filter(({ archived }) => !archived).map((one) => [keyOf(one), one]));
  }

  /** The objects that `create` gave these keys, by key. Unlike the search, this does not lag. */
  async readByKey(
    type: KeyedType,
    keys: readonly string[],
    properties: readonly string[],
  ): Promise<Map<string, CrmObject>> {
    if ((await this.#keyState(type)) !== "present") return new Map();
    // Somebody may have deleted the property since.
    const found = await this.read(type, keys, [...properties, UNIQUE_KEY], UNIQUE_KEY).catch(
      unlessRefused,
    );
    if (!found) this.#keys.delete(type);
    return found ?? new Map();
  }

  /** The ids of each card's calls, tasks or deals. It stops reading a card's once it has `enough`. */
  async linked(
    type: RecordType | "deals",
    contactIds: readonly string[],
    enough = Number.POSITIVE_INFINITY,
  ): Promise<Map<string, string[]>> {
    const linked = new Map<string, string[]>();
    for (const entityType of ENTITY_TYPES) {
      const path = `/crm/associations/${VERSION}/${entityType}/${type}/batch/read`;
      let inputs = [...new Set(idsOfType(entityType, contactIds))].map((id) => ({ id }));
      while (inputs.length > 0) {
        const { results } = await this.#readBatch(path, link, { inputs });
        inputs = results.flatMap(({ from, to, paging }) => {
          const contactId = entityId(entityType, from.id);
          const ids = [...(linked.get(contactId) ?? []), ...to.map(({ toObjectId }) => toObjectId)];
          linked.set(contactId, ids);
          return paging?.next && ids.length < enough
            ? { id: from.id, after: paging.next.after }
            : [];
        });
      }
    }
    return linked;
  }

  associate(type: RecordType, links: readonly RecordLink[]): Results<null> {
    const typeOf = ({ contact }: RecordLink): EntityType => entityOf(contact.id).type;
    return inGroups(links, typeOf, async (entityType, some) => {
      const inputs = some.map(({ record, contact }) => ({
        from: { id: record.id },
        ...linkTo(entityOf(contact.id), type),
      }));
      const path = `/crm/associations/${VERSION}/${type}/${entityType}/batch/create`;
      const { results, errors } = await this.#request(path, z.object({ fromObjectId: id }), {
        body: { inputs },
      });
      const done = new Set(results.map(({ fromObjectId }) => fromObjectId));
      return some.map(({ record }) => (done.has(record.id) ? null : failureOf(record.id, errors)));
    });
  }

  /**
   * `keyOf` gives the unique key, and tells the results apart if they lack their trace ids. It is no
   * `batch/upsert`, which takes no associations and would overwrite what people have changed.
   */
  async create(
    type: KeyedType | RecordType,
    objects: readonly NewObject[],
    keyOf: (properties: Properties) => string | null | undefined,
  ): Results<CrmRecord> {
    // The key is a safeguard, so trouble in making it holds up no write.
    const hasKey = type !== "tasks" && (await this.#addKey(type).catch(() => false));
    const inputs = objects.map(({ properties, contactId, dealId }, index) => ({
      objectWriteTraceId: `input-${index}`,
      properties: withoutBlanks({ ...properties, [UNIQUE_KEY]: hasKey ? keyOf(properties) : null }),
      associations:
        type === "contacts" || !contactId
          ? []
          : [
              linkTo(entityOf(contactId), type),
              ...(dealId ? [linkTo({ type: "deals", id: dealId }, type)] : []),
            ],
    }));
    const { results, errors } = await this.#request(`${OBJECTS}/${type}/batch/create`, crmObject, {
      body: { inputs },
    });
    const created = inputs.map(({ objectWriteTraceId, properties }) =>
      results.find((result) =>
        result.objectWriteTraceId
          ? result.objectWriteTraceId === objectWriteTraceId
          : keyOf(result.properties) === keyOf(properties),
      ),
    );
    const isAccountedFor = results.every((result) => created.includes(result));
    return inputs.map(({ objectWriteTraceId }, index) => {
      const object = created[index];
      if (object) return { id: object.id, url: object.url };
      return failureOf(objectWriteTraceId, isAccountedFor ? errors : []);
    });
  }

  async update(
    type: ObjectType,
    changes: readonly { readonly id: string; readonly properties: Properties }[],
  ): Results<null> {
    // The API refuses a batch that names an id twice.
    const inputs = new Map(
      changes.map(({ id, properties }) => [id, { id, properties: withoutBlanks(properties) }]),
    );
    const { results, errors } = await this.#request(`${OBJECTS}/${type}/batch/update`, crmObject, {
      body: { inputs: [...inputs.values()] },
    });
    const updated = new Set(results.map(({ id }) => id));
    return changes.map(({ id }) => (updated.has(id) ? null : failureOf(id, errors)));
  }

  async #keyState(type: KeyedType): Promise<"present" | "absent" | "refused"> {
    const known = this.#keys.get(type);
    if (known) return known;
    const state = (await this.#property(`${type}/${UNIQUE_KEY}`))?.hasUniqueValue
      ? "present"
      : "absent";
    this.#keys.set(type, state);
    return state;
  }

  /** Creates the unique property, if the key's scopes and the account allow it. */
  async #addKey(type: KeyedType): Promise<boolean> {
    if ((await this.#keyState(type)) === "absent") {
      const { groupName } = (await this.#property(`${type}/${KEY_NEIGHBOURS[type]}`)) ?? {};
      const body = {
        name: UNIQUE_KEY,
        label: "ringhook id",
        type: "string",
        fieldType: "text",
        hasUniqueValue: true,
        groupName,
      };
      const added = groupName ? await this.#property(type, body) : undefined;
      this.#keys.set(type, added?.hasUniqueValue ? "present" : "refused");
    }
    return this.#keys.get(type) === "present";
  }

  /** Reads or creates a property. Undefined if HubSpot refuses for good. */
  async #property(path: string, body?: object): Promise<z.output<typeof property> | undefined> {
    const reply = await this.#http({ url: `${this.#url}/crm/properties/${VERSION}/${path}`, body });
    const { data } = property.safeParse(reply.json);
    if (data || [400, 403, 404, 409].includes(reply.status)) return data;
    throw errorOf(reply);
  }

  /** An object that is missing is no failure. Any other error would pass for one, so it is thrown. */
  async #readBatch<Item>(path: string, item: z.ZodType<Item>, body: object): Promise<Page<Item>> {
    const page = await this.#request(path, item, { body });
    const failure = page.errors.find(
      ({ category, subCategory }) =>
        category !== "OBJECT_NOT_FOUND" && !subCategory.endsWith("NO_ASSOCIATIONS_FOUND"),
    );
    if (failure) throw new OutcomeUnknownError(failure.message || failure.category);
    return page;
  }

  async #request<Item>(
    path: string,
    item: z.ZodType<Item>,
    request: Omit<HttpRequest, "url"> = {},
  ): Promise<Page<Item>> {
    const reply = await this.#http({ ...request, url: this.#url + path });
    const { data } = z
      .object({ results: z.array(item), errors: z.array(fault).default([]), paging })
      .safeParse(reply.json);
    if (reply.status >= 300 || !data) throw errorOf(reply);
    return data;
  }
}

async function allPages<Item>(read: (after?: string) => Promise<Page<Item>>): Promise<Item[]> {
  const items: Item[] = [];
  let after: string | undefined;
  do {
    const page = await read(after);
    items.push(...page.results);
    after = page.paging?.next?.after;
  } while (after);
  return items;
}

function withoutBlanks(properties: Properties): Properties {
  return Object.fromEntries(Object.entries(properties).filter(([, value]) => value));
}

function linkTo(
  { type, id }: { type: EntityType | "deals"; id: string },
  recordType: RecordType,
): object {
  const associationTypeId = ASSOCIATIONS[recordType][type];
  return { to: { id }, types: [{ associationCategory: "HUBSPOT_DEFINED", associationTypeId }] };
}

/** Why the input with this id or trace id has no result. An error may name no input at all. */
function failureOf(id: string, errors: readonly Fault[]): CrmError {
  const named = ({ context }: Fault): string[] =>
    [context.objectWriteTraceId, context.ids, context.id].flatMap((ids) => ids ?? []);
  const cause =
    errors.find((error) => named(error).includes(id)) ??
    errors.find((error) => named(error).length === 0);
  return cause ? errorOfFault(cause) : new OutcomeUnknownError("the reply omits this item");
}
