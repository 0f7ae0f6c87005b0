import { DateTime } from "luxon";
import { FieldReader } from "../chain/fields.js";
import { duration } from "../service/config/values.js";
import { isoTime } from "../time.js";

const DATE =
  /^(?:(?<iso>\d{4}([-/.])\d\d?\2\d\d?)|(?<dotted>\d\d?\.\d\d?\.\d{4}))(?:[T ,]+(?<clock>\d.*))?$/i;

export function readSince(given: string, zone?: string): number {
  const time = readTime("--since", given, zone);
  if (time > Date.now()) throw new Error(`--since: ${isoTime(time)} is in the future`);
  return time;
}

/** In Unix milliseconds: a time ago, a day, or a date and time in `zone`. */
export function readTime(option: string, given: string, zone = "UTC"): number {
  const time = timeOf(given.trim().toLowerCase(), zone);
  if (time === undefined) {
    const doubt = /^\d\d?\/\d\d?\//.test(given)
      ? "the day and the month could be either way round; "
      : "";
    throw new Error(
      `${option}: ${doubt}write a time ago such as 36h or 7d, or a date such as 2027-01-15 or "2027-01-15 09:00"`,
    );
  }
  return time;
}

function timeOf(text: string, zone: string): number | undefined {
  const days = ["today", "yesterday"].indexOf(text);
  if (days >= 0) return DateTime.now().setZone(zone).minus({ days }).startOf("day").toMillis();
  const ago = duration.safeParse(text.replace(/^-|\s*ago$/g, "")).data;
  if (ago !== undefined) return Date.now() - ago;

  const date = DATE.exec(text);
  if (!date) return new FieldReader().time("", text, zone);
  const { iso = "", dotted = "", clock = "00:00" } = date.groups ?? {};
  const [year, month, day] = iso ? iso.split(/\D/) : dotted.split(".").reverse();
  const spelled = `${year}-${month?.padStart(2, "0")}-${day?.padStart(2, "0")}T${clock.replace(/^\d:/, "0$&").replaceAll(" ", "")}`;
  return new FieldReader().time("", spelled, zone);
}
