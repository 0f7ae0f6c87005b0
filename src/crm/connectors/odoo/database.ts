import { z } from "zod";
import type { HttpReply } from "../../../http/client.js";
import { isoTime } from "../../../time.js";
import type { ConnectorContext } from "../../connector.js";
import { type CrmError, NeedsPersonError, RefusedError } from "../../errors.js";
import type { HttpClient } from "../../http-client.js";
import { errorOfReply } from "../../reply.js";
import {
  errorOfException,
  errorOfLoad,
  errorOfUnknownUrl,
  exception,
  GRANT_RIGHTS,
  isUnknownUrl,
  loadMessage,
} from "./errors.js";
import type { OdooSettings } from "./settings.js";

/** Times go in UTC, errors come in English, and searches see archived records too. */
const CONTEXT = { tz: "UTC", lang: "en_US", active_test: false };
/** With these, `load` leaves alone a record whose external id exists. It would overwrite it. */
const CREATE_ONLY = { mode: "update", noupdate: true, module: "ringhook" };
/** The key's user follows no card, and a new card sends no mail. A new activity does. */
const QUIET = { mail_create_nosubscribe: true, mail_auto_subscribe_no_notify: true };

/** Odoo gives `false` for any empty field. */
export const text = z.union([z.string(), z.literal(false).transform(() => "")]);
/** A many2one field: the id of the record that it names. */
export const reference = z.union([z.int(), z.literal(false).transform(() => null)]);

const loaded = z.object({
  ids: z.union([z.array(z.int()), z.literal(false)]),
  messages: z.array(loadMessage),
});
const versionInfo = z.object({ result: z.object({ server_version: z.string() }) });

/** A search's conditions, in prefix notation. Those that follow one another must all hold. */
export type Domain = readonly (
  | "!"
  | "&"
  | "|"
  | readonly [field: string, operator: string, value: unknown]
)[];

/** Values as `load` takes them. `field/id` holds an external id, and `field/.id` a database id. */
export type Row = Readonly<Record<string, string>>;

/** One Odoo database, through `POST /json/2/<model>/<method>`. Each request is one transaction. */
export class Database {
  readonly url: string;
  readonly #name: string | undefined;
  readonly #http: HttpClient;
  #userId: number | undefined;

  constructor({ url, token, database }: OdooSettings, context: ConnectorContext) {
    this.url = url;
    this.#name = database;
    this.#http = context.http({
      headers: {
        authorization: `Bearer ${token}`,
        ...(database && { "x-odoo-database": database }),
      },
    });
  }

  /** The records that match, oldest first, with the fields that `record` names. */
  search<Fields extends z.ZodObject>(
    model: string,
    domain: Domain,
    record: Fields,
  ): Promise<z.output<Fields>[]> {
    const fields = Object.keys(record.shape);
    // Without `load`, a many2one field comes as a bare id.
    const args = { domain, fields, order: "id", load: null };
    return this.#call(model, "search_read", args, z.array(record));
  }

  /** Those of the records that still exist, by id. */
  async read<Fields extends z.ZodObject & z.ZodType<{ id: number }>>(
    model: string,
    ids: readonly number[],
    record: Fields,
  ): Promise<Map<number, z.output<Fields>>> {
    const found = ids.length > 0 ? await this.search(model, [["id", "in", ids]], record) : [];
    return new Map(found.map((each) => [each.id, each]));
  }

  /** The id of the newest record, or 0. */
  async lastId(model: string): Promise<number> {
    const args = { domain: [], order: "id desc", limit: 1 };
    return (await this.#call(model, "search", args, z.array(z.int())))[0] ?? 0;
  }

  /**
   * Creates the rows whose external `id` is new, and gives the database id of every row. It is
   * harmless to repeat, however late.
   */
  create(model: string, rows: readonly Row[]): Promise<number[]> {
    return this.#loadAll(model, rows, { ...CREATE_ONLY, ...QUIET });
  }

  /**
   * Sets the given fields of the record that each row's `.id` names, so nothing deleted comes back.
   * Odoo would run a `write` again after it had lost a race with a newer one; a `load` just fails.
   */
  async update(model: string, rows: readonly Row[]): Promise<void> {
    await this.#loadAll(model, rows);
  }

  /** The type of each of a model's fields, such as `many2one`. */
  async fieldTypes(model: string): Promise<Map<string, string>> {
    const reply = z.record(z.string(), z.object({ type: z.string() }));
    const fields = await this.#call(model, "fields_get", { attributes: ["type"] }, reply);
    return new Map(Object.entries(fields).map(([name, { type }]) => [name, type]));
  }

  /** The user whom the key belongs to. */
  async userId(): Promise<number> {
    const context = z.object({ uid: z.int() });
    this.#userId ??= (await this.#call("res.users", "context_get", {}, context)).uid;
    return this.#userId;
  }

  /** With a lesser right, colleagues' leads are hidden without an error, and would be doubled. */
  async checkRights(): Promise<void> {
    const args = {
      ids: [await this.userId()],
      group_ext_id: "sales_team.group_sale_salesman_all_leads",
    };
    if (await this.#call("res.users", "has_group", args, z.boolean())) return;
    throw new NeedsPersonError("the key's user may not work on all leads", {
      remedy: GRANT_RIGHTS,
    });
  }

  /** One `load` takes rows that have the same fields. */
  async #loadAll(model: string, rows: readonly Row[], context?: object): Promise<number[]> {
    const shapeOf = (row: Row): string => Object.keys(row).join();
    const ids = new Map<Row | undefined, number>();
    for (const shape of new Set(rows.map(shapeOf))) {
      const alike = rows.filter((row) => shapeOf(row) === shape);
      for (const [index, id] of (await this.#load(model, alike, context)).entries())
        ids.set(alike[index], id);
    }
    return rows.map((row) => ids.get(row) as number);
  }

  async #load(model: string, rows: readonly Row[], context: object = {}): Promise<number[]> {
    if (!rows[0]) return [];
    const fields = Object.keys(rows[0]);
    const args = { fields, data: rows.map((row) => fields.map((field) => row[field])), context };
    let reply = await this.#call(model, "load", args, loaded);
    // PostgreSQL may report a lost race in any language, so a row is refused only if it fails twice.
    if (!reply.ids && rows.length === 1) reply = await this.#call(model, "load", args, loaded);
    if (reply.ids) return reply.ids;
    const error = errorOfLoad(reply.messages);
    // `load` reports a missing right as it does a bad value.
    if (error instanceof RefusedError) await this.checkRights();
    throw error;
  }

  async #call<Result>(
    model: string,
    method: string,
    args: { readonly context?: object; readonly [name: string]: unknown },
    result: z.ZodType<Result>,
  ): Promise<Result> {
    const reply = await this.#http({
      url: `${this.url}/json/2/${model}/${method}`,
      body: { ...args, context: { ...CONTEXT, ...args.context } },
    });
    const parsed = result.safeParse(reply.json);
    if (reply.status === 200 && parsed.success) return parsed.data;
    throw await this.#errorOf(reply);
  }

  async #errorOf(reply: HttpReply): Promise<CrmError> {
    const { data: raised } = exception.safeParse(reply.json);
    if (raised) return errorOfException(reply, raised);
    if (!isUnknownUrl(reply)) return errorOfReply(reply);
    return errorOfUnknownUrl(reply, await this.#readVersion(), this.#name);
  }

  /** Every version of Odoo answers this, with or without a database. */
  async #readVersion(): Promise<number | undefined> {
    const url = `${this.url}/web/webclient/version_info`;
    const { data } = versionInfo.safeParse((await this.#http({ url, body: {} })).json);
    return data && Number(/\d+/.exec(data.result.server_version)?.[0]);
  }
}

export function anyOf(conditions: Domain): Domain {
  return [...conditions.slice(1).map(() => "|" as const), ...conditions];
}

/** `2027-01-15 08:00:00`, in UTC. */
export function odooTime(time: number): string {
  return isoTime(time).slice(0, 19).replace("T", " ");
}
