import { displayNumber } from "../../phone/spellings.js";
import type { Config } from "../config/schema.js";
import { LANGUAGES } from "../texts/language.js";
import { translateFields } from "../texts/translate.js";

/** A request that names a `language` is a person's. Its reply is worded and spelled for them. */
export function forReader(reply: unknown, query: unknown, { country }: Config): unknown {
  const language = LANGUAGES.find((one) => one === (query as { language?: unknown }).language);
  if (!language) return reply;

  function withDisplayNumbers(data: unknown): unknown {
    if (Array.isArray(data)) return data.map(withDisplayNumbers);
    if (typeof data !== "object" || data === null) return data;
    const fields = Object.entries(data).flatMap(([name, value]) => [
      [name, withDisplayNumbers(value)],
      ...((name === "client" || name === "line") && typeof value === "string"
        ? [[`${name}_display`, displayNumber(value, country)]]
        : []),
    ]);
    return Object.fromEntries(fields);
  }
  return withDisplayNumbers(translateFields(reply, language));
}
