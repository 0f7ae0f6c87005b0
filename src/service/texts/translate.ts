// Flags, causes and remedies are stored as English sentences, and a user's own dialect or connector
// gives them so too. As in gettext, the sentence is the key by which a reader's language is found.

import type { Language } from "./language.js";
import { RUSSIAN } from "./russian.js";

const PLACEHOLDER = /\{(\w+)(…?)\}/g;

/** The fields that hold such sentences. Any other may hold a caller's name, which must stay. */
const SENTENCE_FIELDS = new Set([
  "flags",
  "error",
  "errors",
  "cause",
  "remedy",
  "message",
  "fault",
]);

const TEMPLATES = Object.entries(RUSSIAN).map(([english, russian]) => {
  const pattern = english
    .replace(/[.*+?^$()|[\]\\]/g, "\\$&")
    .replace(PLACEHOLDER, (_, name, isClause) => `(?<${name}>${isClause ? ".+?" : "\\S+"})`);
  return { pattern: new RegExp(`^${pattern}$`, "s"), english, russian };
});

/** Ringhook's own sentences in the reader's language. Others' words stay as they are. */
export function translate(text: string, language: Language): string {
  return language === "ru" ? text.split(". ").map(inRussian).join(". ") : text;
}

function inRussian(text: string): string {
  const template = TEMPLATES.find(({ pattern }) => pattern.test(text));
  if (!template) return text;
  const values = template.pattern.exec(text)?.groups ?? {};
  return template.russian.replace(PLACEHOLDER, (_, name) => {
    const value = values[name] ?? "";
    return template.english.includes(`{${name}…}`) ? inRussian(value) : value;
  });
}

/** A copy of plain data, with its flags, causes and remedies translated. */
export function translateFields<Data>(data: Data, language: Language, isSentence = false): Data {
  if (language === "en" || data === null) return data;
  if (typeof data === "string") return isSentence ? (translate(data, language) as Data) : data;
  if (Array.isArray(data))
    return data.map((one) => translateFields(one, language, isSentence)) as Data;
  if (typeof data !== "object") return data;
  const fields = Object.entries(data).map(([name, value]) => [
    name,
    translateFields(value, language, SENTENCE_FIELDS.has(name)),
  ]);
  return Object.fromEntries(fields);
}
