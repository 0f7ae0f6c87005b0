import { type Options as CsvOptions, parse as parseCsv } from "csv-parse/sync";
import { z } from "zod";
import { MalformedError } from "../../chain/dialect.js";
import { FieldReader } from "../../chain/fields.js";
import { isObject, type JsonObject, parseWithExactNumbers } from "../../chain/json.js";
import type { HttpReply } from "../../http/client.js";
import { isoTime } from "../../time.js";
import { HistoryError, type Listing, type PastCall } from "./history.js";

/** The rows of a listing. The dialects read their fields, as they do a webhook's. */
export const rows = z.array(z.custom<JsonObject>(isObject));

/** Browsers are redirected to it, so only http and https are allowed. */
export const webLink = z.url({ protocol: /^https?$/ });

/** A reply's JSON, with every number as text: ids outgrow a double. */
export function readJson<Value>({ text }: HttpReply, schema: z.ZodType<Value>): Value {
  let json: unknown;
  try {
    json = parseWithExactNumbers(text);
  } catch (cause) {
    throw unreadable("its reply is cut off, or is no JSON", cause);
  }
  return readValue(json, schema);
}

/** The lines of a CSV reply, which has these columns and perhaps more after them. */
export function readCsv<Column extends string>(
  text: string,
  columns: readonly Column[],
  format: Pick<CsvOptions, "delimiter" | "quote"> = {},
): Record<Column, string>[] {
  try {
    return parseCsv<Record<string, string>>(text, {
      columns: [...columns],
      record_delimiter: ["\r\n", "\n"],
      relax_column_count_more: true,
      relax_quotes: true,
      skip_empty_lines: true,
      trim: true,
      ...format,
    });
  } catch {
    // Without the cause, which quotes the line and its numbers.
    throw unreadable("a line of its CSV is cut off");
  }
}

export function readValue<Value>(value: unknown, schema: z.ZodType<Value>): Value {
  const { success, data, error } = schema.safeParse(value);
  if (success) return data;
  throw unreadable(
    `its reply lacks the documented ${error.issues[0]?.path[0]?.toString() ?? "form"}`,
    error,
  );
}

export function unreadable(why: string, cause?: unknown): HistoryError {
  return new HistoryError("unreadable", `the history cannot be read: ${why}`, { cause });
}

/** Asks for one page after another. `ask` gives a page's rows, and what names the next, if any. */
export async function allPages(
  first: string,
  ask: (page: string) => Promise<[rows: JsonObject[], next: string | null | undefined]>,
): Promise<JsonObject[]> {
  const pages = new Map<string, JsonObject[]>();
  for (let page: string | undefined = first; page !== undefined; ) {
    if (pages.has(page)) throw unreadable("its pages go round in a circle");
    const [found, next] = await ask(page);
    pages.set(page, found);
    page = next || undefined;
  }
  return [...pages.values()].flat();
}

/** Puts a link from a reply on the configured `host`, so that the keys are sent to no other. */
export function onHost(host: string, link: string): string {
  return `${host}/${link.replace(/^(?:https?:\/\/[^/]*)?\/?/i, "")}`;
}

export type Legs<Row> = readonly [Row, ...Row[]];

/**
 * Joins the rows that have one id into a call. A call that cannot be read is counted and holds up
 * no other, unless none can be read: then the format is not the one we know.
 */
export function listingOf<Row>(
  found: readonly Row[],
  idOf: (row: Row) => unknown,
  callOf: (legs: Legs<Row>) => Omit<PastCall, "callId">,
): Listing {
  const byId = new Map<string, [Row, ...Row[]]>();
  let withoutId = 0;
  for (const row of found) {
    const id = new FieldReader().text("id", idOf(row));
    if (id === undefined) withoutId++;
    else if (!byId.get(id)?.push(row)) byId.set(id, [row]);
  }
  const calls: PastCall[] = [];
  for (const [callId, legs] of byId) {
    try {
      const call = { callId, ...callOf(legs) };
      if (Number.isFinite(call.startedAt)) calls.push(call);
    } catch (error) {
      if (!(error instanceof MalformedError)) throw error;
    }
  }
  if (calls.length === 0 && found.length > 0) throw unreadable("no call has an id and a time");
  return { calls, unreadable: withoutId + byId.size - calls.length };
}

/** Unix milliseconds from ISO 8601 or a Unix time; NaN if it is neither. */
export function timeOf(value: unknown, zone?: string): number {
  return new FieldReader().time("time", value, zone) ?? Number.NaN;
}

/** `2027-01-15T08:00:00Z`. */
export function isoSecond(time: number): string {
  return `${isoTime(time).slice(0, -5)}Z`;
}

/** Whether other credentials might have got an answer. */
export function isRefusal(error: unknown): boolean {
  return error instanceof HistoryError && (error.code === "denied" || error.code === "refused");
}
