import { z } from "zod";
import { Pace } from "../../../http/pace.js";
import { isoTime } from "../../../time.js";
import type { ConnectorContext } from "../../connector.js";
import {
  type CrmError,
  MethodBlockedError,
  OutcomeUnknownError,
  TryLaterError,
} from "../../errors.js";
import type { HttpClient } from "../../http-client.js";
import { inChunks, valueOrThrow } from "../../results.js";
import { App } from "./app.js";
import { errorOf, errorOfFault, fault } from "./errors.js";
import { type Bitrix24Settings, webhookOf } from "./settings.js";
import { MAX_COMMANDS, methodTime, TimeLimits } from "./time-limits.js";

/** The portal cuts a request off after this long. */
export const REQUEST_LIMIT_MS = 60_000;
const PAGE_SIZE = 50;

export const id = z.union([z.string().min(1), z.int()]).transform(String);

/** PHP writes an empty map as `[]`. */
export function phpMap<Shape extends z.ZodType>(shape: Shape): z.ZodType<z.output<Shape>> {
  return z.preprocess((value) => (Array.isArray(value) && value.length === 0 ? {} : value), shape);
}

const byCommand = <Value>(value: z.ZodType<Value>): z.ZodType<Record<string, Value>> =>
  phpMap(z.record(z.string(), value)).default({});

const batchReply = z.object({
  result: z.object({
    result: phpMap(z.record(z.string(), z.unknown())),
    result_error: byCommand(fault),
    result_total: byCommand(z.coerce.number()),
    result_time: byCommand(methodTime).catch({}),
  }),
});

type Batch = z.output<typeof batchReply>["result"];
export type Params = Readonly<Record<string, unknown>>;

interface Answer<Value> {
  readonly value: Value | CrmError;
  /** Of a list: the items on all its pages. */
  readonly total?: number;
}

/** The classic REST API. Every request is a batch, as the rate limit counts one only once. */
export class Portal {
  readonly origin: string;
  readonly timeLimits = new TimeLimits();
  readonly #access: App | NonNullable<ReturnType<typeof webhookOf>>;
  readonly #http: HttpClient;
  #ownUser: string | undefined;

  constructor(settings: Bitrix24Settings, context: ConnectorContext) {
    const webhook = settings.client_id ? undefined : webhookOf(settings.url);
    this.origin = new URL(settings.url).origin;
    this.#access = webhook ?? new App(settings, context.tokens, context.http());
    this.#ownUser = webhook?.userId;
    // The portal's bucket is 50 deep and drains 2 a second.
    const pace = new Pace(45, 500, "bucket");
    this.#http = context.http({ pace, timeoutMs: REQUEST_LIMIT_MS + 5000 });
  }

  /** The user whose webhook this is, or who authorized the app. */
  async ownUser(): Promise<string> {
    this.#ownUser ??= valueOrThrow(await this.one("user.current", {}, z.object({ ID: id }))).ID;
    return this.#ownUser;
  }

  async one<Value>(
    method: string,
    params: Params,
    value: z.ZodType<Value>,
  ): Promise<Value | CrmError> {
    return (await this.each(method, [params], value))[0] as Value | CrmError;
  }

  /** Runs a method with each set of parameters, 50 to a request. Writes must fit in one. */
  async each<Value>(
    method: string,
    params: readonly Params[],
    value: z.ZodType<Value>,
  ): Promise<(Value | CrmError)[]> {
    const answers = await inChunks(params, MAX_COMMANDS, (some) => this.#run(method, some, value));
    return answers.map(({ value }) => value);
  }

  /** For each set of parameters, the items of all its pages. */
  async lists<Item>(
    method: string,
    params: readonly Params[],
    page: z.ZodType<Item[]>,
  ): Promise<Item[][]> {
    const lists = params.map((params) => ({ params, items: [] as Item[] }));
    const unread = lists.map((list) => ({ ...list, start: 0 }));
    while (unread.length > 0) {
      const pages = unread.splice(0, MAX_COMMANDS);
      const asked = pages.map(({ params, start }) => ({ ...params, start }));
      const answers = await this.#run(method, asked, page);
      for (const [index, { params, items, start }] of pages.entries()) {
        const { value, total = 0 } = answers[index] as Answer<Item[]>;
        items.push(...valueOrThrow(value));
        // The first page tells of all the others, which can then share a request.
        for (let next = PAGE_SIZE; start === 0 && next < total; next += PAGE_SIZE)
          unread.push({ params, items, start: next });
      }
    }
    return lists.map(({ items }) => items);
  }

  async #run<Value>(
    method: string,
    params: readonly Params[],
    schema: z.ZodType<Value>,
  ): Promise<Answer<Value>[]> {
    const cmd = Object.fromEntries(
      params.map((each, index) => [`c${index}`, `${method}?${new URLSearchParams(flatten(each))}`]),
    );
    const batch = await this.timeLimits.run(method, params.length, () => this.#send(cmd));
    this.timeLimits.noteTimes(method, Object.values(batch.result_time));
    return Object.keys(cmd).map((key) => {
      const failure = batch.result_error[key];
      if (failure) {
        const value = errorOfFault(failure);
        this.timeLimits.noteError(method, value);
        return { value };
      }
      const { data, error } = schema.safeParse(batch.result[key]);
      if (!error && key in batch.result) return { value: data, total: batch.result_total[key] };
      const message = `${method} gave a reply that cannot be read`;
      return { value: new OutcomeUnknownError(message, { cause: error }) };
    });
  }

  #send(cmd: Params): Promise<Batch> {
    const post = async (base: string, secret: string, auth?: string): Promise<Batch> => {
      const reply = await this.#http({ url: `${base}/batch`, body: { halt: 0, cmd, auth } });
      const { data } = batchReply.safeParse(reply.json);
      if (!data) throw errorOf(reply, secret);
      return data.result;
    };
    const access = this.#access;
    return access instanceof App
      ? access.withToken((token) => post(`${this.origin}/rest`, token, token))
      : post(access.url, access.code);
  }
}

/** To the second, with an offset in digits: the portal reads no other form. */
export function portalTime(ms: number): string {
  return `${isoTime(ms).slice(0, 19)}+00:00`;
}

/** As PHP reads a query: `{a: {b: [1]}}` is `a[b][0]=1`. Null and undefined are left out. */
function flatten(value: unknown, name = ""): [string, string][] {
  if (value === null || value === undefined) return [];
  if (typeof value !== "object") return [[name, String(value)]];
  return Object.entries(value).flatMap(([key, inner]) =>
    flatten(inner, name ? `${name}[${key}]` : key),
  );
}

/**
 * The items of a type whose field `by` holds one of `ids`, in one request. Those that the user may
 * not read are left out, with no error; and so are all, if the portal refuses the list:
 * https://github.com/bitrix-tools/b24-rest-docs/blob/main/api-reference/crm/universal/crm-item-list.md
 */
export async function listItems<Item extends z.ZodObject>(
  portal: Portal,
  query: { entityTypeId: number; by: string; ids: readonly string[]; filter?: Params },
  item: Item,
): Promise<z.output<Item>[]> {
  const { entityTypeId, by, ids, filter } = query;
  const params = Array.from({ length: Math.ceil(ids.length / PAGE_SIZE) }, (_, page) => ({
    entityTypeId,
    filter: { ...filter, [`@${by}`]: ids.slice(page * PAGE_SIZE, (page + 1) * PAGE_SIZE) },
    select: Object.keys(item.shape),
    order: { id: "ASC" },
  }));
  const page = z.object({ items: z.array(item) }).transform(({ items }) => items);
  try {
    return (await portal.lists("crm.item.list", params, page)).flat();
  } catch (error) {
    if (error instanceof TryLaterError && !(error instanceof MethodBlockedError)) throw error;
    return [];
  }
}
