import { stringify } from "csv-stringify/sync";
import type { ReportRequest, ReportRow } from "../../store/reports/report.js";
import { isoTime } from "../../time.js";
import type { Language } from "../texts/language.js";
import { NONE } from "./queries.js";
import type { ReportItem } from "./schemas.js";

const ANY_TASK = "closed_by=open,reached,unreachable,person";

/** The list that holds exactly the calls or the tasks behind each figure. */
const LISTS = {
  answered: "calls?direction=inbound&outcome=answered",
  missed: "calls?direction=inbound&outcome=missed,unknown",
  outbound: "calls?direction=outbound&outcome=answered,unanswered,unknown",
  talk_seconds: "calls?direction=inbound,outbound&outcome=answered",
  tasks: `tasks?${ANY_TASK}`,
  recovered: "tasks?closed_by=reached",
  owed: "tasks?closed_by=open",
  unreachable: "tasks?closed_by=unreachable",
  dismissed: "tasks?closed_by=person",
  tried: `tasks?${ANY_TASK}&tried=true`,
  in_time: `tasks?${ANY_TASK}&in_time=true`,
  in_time_share: `tasks?${ANY_TASK}&in_time=true`,
  seconds_to_first_attempt: `tasks?${ANY_TASK}&tried=true`,
  seconds_to_reach: "tasks?closed_by=reached",
} satisfies Record<Exclude<keyof ReportItem, "name" | "links">, string>;

type Figure = keyof typeof LISTS;

const EN: Record<Figure | ReportRequest["by"], string> = {
  agent: "Agent",
  line: "Line",
  answered: "Answered",
  missed: "Missed",
  outbound: "Outbound",
  talk_seconds: "Talk, s",
  tasks: "Tasks",
  recovered: "Recovered",
  owed: "Owed",
  unreachable: "Unreachable",
  dismissed: "Closed by hand",
  tried: "Tried",
  in_time: "In time",
  in_time_share: "In time, %",
  seconds_to_first_attempt: "To first try, s",
  seconds_to_reach: "To reach, s",
};

const RU: typeof EN = {
  agent: "Сотрудник",
  line: "Линия",
  answered: "Отвечено",
  missed: "Пропущено",
  outbound: "Исходящие",
  talk_seconds: "Разговоры, с",
  tasks: "Задачи",
  recovered: "Связались",
  owed: "Ждут звонка",
  unreachable: "Не дозвонились",
  dismissed: "Закрыты вручную",
  tried: "Перезванивали",
  in_time: "В срок",
  in_time_share: "В срок, %",
  seconds_to_first_attempt: "До первой попытки, с",
  seconds_to_reach: "До разговора, с",
};

const HEADINGS = { en: EN, ru: RU };

export function reportItem(row: ReportRow, { by, from, to }: ReportRequest): ReportItem {
  const { ms_to_try: msToTry, ms_to_reach: msToReach, internal: _, ...counts } = row;
  const tasks = row.owed + row.recovered + row.unreachable + row.dismissed;
  const meanSeconds = (ms: number, count: number): number | null =>
    count > 0 ? Math.round(ms / count / 1000) : null;
  const filter = new URLSearchParams({ [by]: row.name ?? NONE });
  if (from !== undefined) filter.set("from", isoTime(from));
  if (to !== undefined) filter.set("to", isoTime(to));
  const links = Object.entries(LISTS).map(([figure, list]) => [figure, `/api/${list}&${filter}`]);
  return {
    ...counts,
    tasks,
    in_time_share: tasks > 0 ? row.in_time / tasks : null,
    seconds_to_first_attempt: meanSeconds(msToTry, row.tried),
    seconds_to_reach: meanSeconds(msToReach, row.recovered),
    links: Object.fromEntries(links),
  };
}

/** With its headings. Every figure is a whole number, which no locale can take for a date. */
export function reportTable(
  items: readonly ReportItem[],
  by: ReportRequest["by"],
  language: Language,
): (string | number | null)[][] {
  const figures = Object.keys(LISTS) as Figure[];
  const rows = items.map(({ in_time_share: share, ...item }) => {
    const cells = { ...item, in_time_share: share && Math.round(share * 100) };
    return [item.name, ...figures.map((figure) => cells[figure])];
  });
  return [[by, ...figures].map((column) => HEADINGS[language][column]), ...rows];
}

/** Excel reads UTF-8 only after a byte order mark, and in Russia it splits at semicolons. */
export function reportCsv(...[items, by, language]: Parameters<typeof reportTable>): string {
  return stringify(reportTable(items, by, language), {
    bom: true,
    delimiter: language === "ru" ? ";" : ",",
    record_delimiter: "windows",
    quoted_string: true,
    escape_formulas: true,
    cast: { string: keptAsText },
  });
}

/** Excel would round a long id, drop its leading zeros, or make a date of `1-2`. */
function keptAsText(text: string): string {
  const looksNumeric = /^\d[\d\s.,:/e+-]*$/i.test(text);
  return looksNumeric && !/^[1-9]\d{0,10}$/.test(text) ? `'${text}` : text;
}
