import { type CountryCode, parsePhoneNumberFromString } from "libphonenumber-js/min";
import { LRUCache } from "lru-cache";

export type Country = CountryCode;

/** Anything shorter is an extension or a service code, whatever a numbering plan allows. */
const MIN_DIGITS = 7;

/** E.164 with no room for a trunk prefix after the country code: parsing would change nothing. */
const PLAIN_E164 = /^\+(?:[17]\d{10}|(?!5[24]|37[05]|99[23])[2-689]\d[1-9]{2}\d{5,9})$/;
const ADDRESS = /^(?:[^<]*<)?(?:sips?:|tel:)?([^@;>]*)/i;
const DIALLED = /^\(?[+＋]?[\d\p{Pd}\s()./−]+(?:(?:x|ext\.?|доб\.?|#)\s*\d+)?$/iu;
const HIDDEN = /^(?:anonymous|unknown|restricted|private|unavailable|withheld|hidden|)$/i;

const recent = new LRUCache<string, string>({ max: 10_000 });

/** The part of `"Sales" <sip:+7916…@host>`, or of a `tel:` address, that names the party. */
function userPart(text: string): string {
  return (ADDRESS.exec(text.replace(/\p{Cf}/gu, "").trim())?.[1] ?? "")
    .replace(/^%2B/i, "+")
    .trim();
}

/** The digits of what could be a phone number, with its plus; nothing for an extension or a name. */
function dialled(text: string): string | undefined {
  const user = userPart(text);
  if (!DIALLED.test(user)) return undefined;
  const digits = user.split(/[\p{L}#]/u, 1)[0]?.replace(/\D/g, "") ?? "";
  if (digits.length < MIN_DIGITS) return undefined;
  return /[+＋]/.test(user) ? `+${digits}` : digits;
}

/** Whether a PBX means "no caller id" by this. */
export function isHidden(text: string): boolean {
  return !PLAIN_E164.test(text) && HIDDEN.test(userPart(text));
}

/** Whether this is a phone number that cannot be read without knowing the country. */
export function isNational(text: string): boolean {
  return !PLAIN_E164.test(text) && dialled(text)?.startsWith("+") === false;
}

/**
 * A phone number in E.164, however it is spelled. What is no phone number (an extension, a SIP
 * name) comes back as it is, and so does a national number when there is no `country`.
 *
 * @example normalizeNumber("8 (916) 123-45-67", "RU") // "+79161234567"
 */
export function normalizeNumber(text: string, country?: Country): string {
  if (PLAIN_E164.test(text)) return text;
  // Each of a call's events repeats its numbers, and parsing one costs more than storing the event.
  const key = `${country} ${text}`;
  let number = recent.get(key);
  if (number === undefined) {
    number = parseNumber(text, country);
    recent.set(key, number);
  }
  return number;
}

function parseNumber(text: string, country: Country | undefined): string {
  const digits = dialled(text);
  if (digits === undefined) return text;
  if (digits.startsWith("+")) return parsePhoneNumberFromString(digits)?.number ?? digits;
  if (country === undefined) return text;

  const national = parsePhoneNumberFromString(digits, country);
  if (national?.isValid()) return national.number;
  // Many PBXs drop the plus of a foreign number.
  const foreign = parsePhoneNumberFromString(`+${digits.replace(/^00/, "")}`);
  if (foreign?.country && foreign.isValid()) return foreign.number;
  return national?.isPossible() ? national.number : text;
}
