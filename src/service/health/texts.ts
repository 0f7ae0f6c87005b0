import type { Incident } from "../../store/alerts/incidents.js";
import type { Language } from "../texts/language.js";
import { translateFields } from "../texts/translate.js";
import type { Problem, ProblemCode } from "./problems.js";
import { spanText } from "./span-text.js";
import { EN } from "./texts-en.js";
import { RU } from "./texts-ru.js";

export const HEALTH_TEXTS = { en: EN, ru: RU };

/** What is wrong, and what to do. A PBX's or a CRM's own words are quoted untranslated. */
export function problemText<Code extends ProblemCode>(
  { code, values }: Problem<Code>,
  language: Language = "en",
): [found: string, remedy: string] {
  return HEALTH_TEXTS[language].problems[code](translateFields(values, language));
}

export function endedText(
  { kind, destination }: Incident,
  lastedMs: number,
  language: Language,
): string {
  const ended = HEALTH_TEXTS[language].ended(destination ?? "")[kind];
  return `${ended} ${lastedText(lastedMs, language)}`;
}

export function lastedText(ms: number, language: Language): string {
  return `${HEALTH_TEXTS[language].lasted} ${spanText(ms, language)}.`;
}
