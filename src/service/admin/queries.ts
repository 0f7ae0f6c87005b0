import { DateTime } from "luxon";
import { z } from "zod";
import { FieldReader } from "../../chain/fields.js";
import { digitsOf } from "../../phone/address.js";
import { normalizeNumber } from "../../phone/number.js";
import type { Page, Position } from "../../store/db/page.js";
import type { ClientFilter, Filter } from "../../store/reports/filters.js";
import type { Config } from "../config/schema.js";
import { oneOf, parsed, wholeNumber } from "../config/values.js";
import { LANGUAGES, type Language } from "../texts/language.js";

/** As an agent or a line, it stands for none. */
export const NONE = "-";

const MIN_ENDING = 4;
/** As many as most national numbers have. */
const NATIONAL_DIGITS = 10;

/** One keyword or more, with commas between. */
export function keywords<const Word extends string>(
  words: readonly Word[],
): z.ZodOptional<z.ZodType<Word[], string>> {
  return parsed(`use one of: ${words.join(", ")}`, (text) => {
    const found = text.split(",").map((part) => oneOf(words).safeParse(part).data);
    return found.every((word) => word !== undefined) ? found : undefined;
  })
    .describe(`One or more of ${words.join(", ")}, with commas between`)
    .optional();
}

export function keyword<const Word extends string>(
  words: readonly Word[],
): z.ZodOptional<z.ZodType<Word, string>> {
  return oneOf(words).meta({ enum: words }).optional();
}

export const text = parsed("write plain text of up to 256 characters", (text) =>
  new FieldReader().text("", text),
);

/** In a query, an unescaped plus arrives as a space. */
const numberText = z.preprocess(
  (value) => (typeof value === "string" ? value.replace(/^ (?=\d)/, "+") : value),
  text,
);

export const yesOrNo = keyword(["true", "false"])
  .unwrap()
  .transform((word) => word === "true")
  .optional();

export const limit = wholeNumber(1000).default(100).describe("Items in a page; 100 by default");

export const seqCursor = cursor(/^\d{1,15}$/, Number);
export const idCursor = cursor(/^-?\w+$/, (key) => key.replace("-", "#"));

function cursor<Key>(
  shape: RegExp,
  readKey: (text: string) => Key,
): z.ZodOptional<z.ZodType<Position<Key>>> {
  return parsed("pass the `next` of the page before", (text) => {
    const [, time, key = ""] = /^(\d{1,15})_(.*)$/.exec(text) ?? [];
    return shape.test(key) ? { time: Number(time), key: readKey(key) } : undefined;
  })
    .describe("The `next` of the page before")
    .optional();
}

/** A page as the API spells it. */
export function pageReply<Stored, Item>(
  { items, next }: Page<Stored, string | number>,
  itemOf: (stored: Stored) => Item,
): { items: Item[]; next: string | null } {
  // An outbox key may begin with "#", which would end a URL that the cursor is pasted into.
  const cursor = next && `${next.time}_${next.key}`.replace("#", "-");
  return { items: items.map(itemOf), next: cursor };
}

export function time({ timezone = "UTC" }: Config): z.ZodOptional<z.ZodType<number>> {
  return parsed("write a date or time in ISO 8601, such as 2027-01-15T09:00:00Z", (text) => {
    // In a query, an unescaped plus arrives as a space.
    const iso = text.replace(/(?<=:\d\d(?:\.\d+)?) (?=\d\d:?\d\d$)/, "+").replace(" ", "T");
    const date = DateTime.fromISO(iso, { zone: timezone });
    return date.isValid && /^\d{4}-/.test(iso)
      ? date.toMillis()
      : new FieldReader().time("", text, timezone);
  })
    .describe("ISO 8601 or Unix time; with no offset, in the configured time zone")
    .optional();
}

function client({ country }: Config): z.ZodOptional<z.ZodType<ClientFilter>> {
  return numberText
    .transform((given) => {
      const number = normalizeNumber(given, country);
      const digits = /^[\d\s\p{Pd}().]+$/u.test(given) ? digitsOf(given) : "";
      const isWhole = number.startsWith("+") && digits.length >= NATIONAL_DIGITS;
      if (isWhole || digits.length < MIN_ENDING) return { number };
      // A trunk prefix is no part of the stored number.
      const hasPrefix = digits.length >= NATIONAL_DIGITS;
      return {
        number,
        ending: hasPrefix ? digits.slice(-NATIONAL_DIGITS).replace(/^0/, "") : digits,
      };
    })
    .describe("A phone number in any spelling, or its last four or more digits")
    .optional();
}

/** The parameters that the lists of calls and of tasks share. */
export function filters(config: Config): {
  [Name in keyof Filter]-?: z.ZodOptional<z.ZodType<Exclude<Filter[Name], undefined>>>;
} {
  const orNone = (value: string): string | null => (value === NONE ? null : value);
  return {
    client: client(config),
    agent: numberText.transform(orNone).describe("`-` finds those with none").optional(),
    line: numberText.transform(orNone).describe("A name or a number; `-` for none").optional(),
    from: time(config),
    to: time(config),
  };
}

export function language(config: Config): z.ZodDefault<z.ZodType<Language>> {
  return keyword(LANGUAGES).unwrap().default(config.language).describe("Of causes and remedies");
}
