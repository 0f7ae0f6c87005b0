// Telegram refuses a message of over 4,096 characters, so every part of one has a bound.

import { DateTime } from "luxon";
import { type Message, plainText } from "../alerts/channels.js";
import type { Language } from "../texts/language.js";

const MAX_NAME_LENGTH = 100;
const MAX_URL_LENGTH = 1000;
const MAX_LIST_LENGTH = 3500;

const EN = {
  timeFormat: "LLL d, HH:mm",
  more: (count: number): string => `…and ${count} more: see the console`,
};

const RU: typeof EN = {
  timeFormat: "dd.MM HH:mm",
  more: (count) => `…и ещё ${count}: смотрите в консоли`,
};

const WORDS = { en: EN, ru: RU };

/** Leaves out the lines that are empty. */
export function joinLines(lines: readonly (Message | false | null)[]): Message {
  const present = lines.filter((line): line is Message => !!line && line.length > 0);
  return present.flatMap((line, index) => [index > 0 ? ["\n"] : [], line].flat());
}

/** A caller chooses their own SIP name, and must not add lines to a message with it. */
export function nameText(name: string): string {
  return [...name.replace(/[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu, " ")]
    .slice(0, MAX_NAME_LENGTH)
    .join("");
}

export function timeText(at: number, language: Language, zone?: string): string {
  const time = DateTime.fromMillis(at, { zone: zone ?? "UTC", locale: language });
  return time.toFormat(WORDS[language].timeFormat) + (zone ? "" : " UTC");
}

export function linkTo(url: string | null | undefined): Exclude<Message, string> {
  return url && url.length <= MAX_URL_LENGTH && /^https?:\/\/\S+$/i.test(url)
    ? [{ text: url, url }]
    : [];
}

/** As many of the rows as fit in a message, and then how many do not. */
export function listWithin(rows: readonly Message[], language: Language): Message[] {
  let length = 0;
  const fitting = rows.filter((row) => {
    length += plainText(row).length + 1;
    return length <= MAX_LIST_LENGTH;
  });
  const more = rows.length - fitting.length;
  return more > 0 ? [...fitting, WORDS[language].more(more)] : fitting;
}
