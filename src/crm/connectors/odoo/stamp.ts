// Odoo keeps no history of a note or an activity. So the HTML that we write carries a stamp, with
// a hash of its text and of each field beside it. Whatever no longer fits its hash, a person wrote.
import { hash } from "node:crypto";
import type { Row } from "./database.js";

/** Odoo's sanitizer keeps a class. */
const STAMP = /class="ringhook-([\da-f-]+)"/;
/** What the sanitizer and the editor may respell without a person's doing. */
const MARKUP = /<\/?(?:p|br|a|span|div)\b[^<>]*>|&#?\w+;|[\s"']/g;

/** `html` in a paragraph whose class holds the hashes of its text and of `fields`. */
export function stamped(html: string, fields: Row = {}): string {
  const hashes = [html.replace(MARKUP, ""), ...Object.values(fields)].map(hashOf);
  return `<p class="ringhook-${hashes.join("-")}">${html}</p>`;
}

/**
 * Those of the `wanted` values that are out of date and still ours to set. The field `body` holds
 * the stamp, and the others are in the stamp's order. An edited body cannot be stamped anew, so it
 * freezes them all.
 */
export function changesOf<Field extends string>(
  current: Readonly<Record<Field, string>>,
  wanted: Readonly<Record<Field, string>>,
  body: Field,
): Row {
  const [ofBody, ...ofOthers] = hashesIn(current[body]);
  if (ofBody !== hashOf(current[body].replace(MARKUP, ""))) return {};
  const others = (Object.keys(wanted) as Field[]).filter((field) => field !== body);
  const changed = others.filter(
    (field, index) =>
      ofOthers[index] === hashOf(current[field]) && current[field] !== wanted[field],
  );
  if (hashesIn(current[body]).join() !== hashesIn(wanted[body]).join()) changed.push(body);
  return Object.fromEntries(changed.map((field) => [field, wanted[field]]));
}

function hashesIn(html: string): string[] {
  return STAMP.exec(html)?.[1]?.split("-") ?? [];
}

function hashOf(text: string): string {
  return hash("sha256", text).slice(0, 8);
}
