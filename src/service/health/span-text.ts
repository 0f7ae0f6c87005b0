import { Duration } from "luxon";
import type { Language } from "../texts/language.js";

/** In its two largest units, such as "2 hr, 5 min". */
export function spanText(ms: number, locale: Language = "en"): string {
  const whole = Duration.fromMillis(Math.max(ms, 1000)).shiftTo("day", "hour", "minute", "second");
  const units = Object.entries(whole.mapUnits(Math.floor).toObject()).filter(([, n]) => n > 0);
  const largest = Duration.fromObject(Object.fromEntries(units.slice(0, 2)), { locale });
  return largest.toHuman({ unitDisplay: "short", listStyle: "narrow" });
}
