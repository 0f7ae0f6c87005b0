import { parsePhoneNumberFromString } from "libphonenumber-js/min";
import { type Country, isNational, normalizeNumber } from "./number.js";

/** Past this many numbers, looking for each one's ending costs more than parsing. */
const MAX_ENDINGS = 100;

/** Numbers, and prefixes such as `+7800*`, that match in any spelling. */
export class NumberList {
  readonly #numbers = new Set<string>();
  readonly #prefixes: string[] = [];
  /** The last digits of each number, which every spelling of it shares. */
  readonly #endings: string[] = [];
  readonly #country: Country | undefined;
  /** A spelling that `country` cannot place is read by the plans of the listed numbers. */
  readonly #callingCodes = new Set<string>();

  constructor(entries: Iterable<string>, country?: Country) {
    this.#country = country;
    for (const entry of entries) {
      if (entry.trimEnd().endsWith("*")) {
        this.#prefixes.push(entry.replace(/[\s()*.-]/g, ""));
        continue;
      }
      const number = normalizeNumber(entry.trim(), country);
      this.#numbers.add(number.toLowerCase());
      this.#endings.push(digitsOf(number).slice(-5));
      if (isNational(number)) this.#addNational(number);
      const callingCode = parsePhoneNumberFromString(number)?.countryCallingCode;
      if (callingCode) this.#callingCodes.add(callingCode);
    }
  }

  /** Behind the middleware a party is whatever the sender's JSON holds, a number too. */
  has(party: unknown): boolean {
    const text = typeof party === "string" || typeof party === "number" ? String(party) : "";
    if (!text || this.#isRuledOut(text)) return false;
    const number = normalizeNumber(text, this.#country);
    if (this.#numbers.has(number.toLowerCase())) return true;
    if (this.#prefixes.some((prefix) => number.startsWith(prefix))) return true;
    return isNational(text) && this.#hasNational(digitsOf(text));
  }

  /** Rules out most numbers without parsing them. */
  #isRuledOut(text: string): boolean {
    if (this.#prefixes.length > 0 || this.#endings.length > MAX_ENDINGS) return false;
    const digits = text.replace(/\D/g, "");
    return !this.#endings.some((ending) => digits.includes(ending));
  }

  #addNational(number: string): void {
    this.#numbers.add(digitsOf(number)).add(`+${digitsOf(number)}`);
  }

  #hasNational(digits: string): boolean {
    if (this.#numbers.has(digits) || this.#numbers.has(`+${digits}`)) return true;
    return [...this.#callingCodes].some((defaultCallingCode) =>
      this.#numbers.has(parsePhoneNumberFromString(digits, { defaultCallingCode })?.number ?? ""),
    );
  }
}

function digitsOf(number: string): string {
  return number.replace(/[@;].*|\D/g, "");
}
