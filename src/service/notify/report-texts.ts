import { NO_FIGURES } from "../../store/db/counters.js";
import { FIGURES } from "../../store/db/tables.js";
import type { ReportRow } from "../../store/reports/report.js";
import { reportItem } from "../admin/report.js";
import type { Message } from "../alerts/channels.js";
import type { Config } from "../config/schema.js";
import { spanText } from "../health/span-text.js";
import { joinLines, listWithin, nameText, timeText } from "./compose.js";

const EN = {
  title: "📊 Calls of the week",
  empty: "There were no calls.",
  answered: "answered",
  missed: "missed",
  outbound: "outbound",
  talk: "talk time",
  calls: "Calls",
  tasks: "Call-backs",
  recovered: "reached",
  owed: "still owed",
  inTime: "in time",
  toTry: "Time to the first attempt, on average",
  toReach: "Time to reaching them, on average",
  lines: "By line",
  agents: "By agent",
};

const RU: typeof EN = {
  title: "📊 Звонки за неделю",
  empty: "Звонков не было.",
  answered: "отвечено",
  missed: "пропущено",
  outbound: "исходящих",
  talk: "разговоры",
  calls: "Звонки",
  tasks: "Обратные звонки",
  recovered: "связались",
  owed: "ждут звонка",
  inTime: "в срок",
  toTry: "До первой попытки, в среднем",
  toReach: "До разговора, в среднем",
  lines: "По линиям",
  agents: "По сотрудникам",
};

const WORDS = { en: EN, ru: RU };

export interface Report {
  readonly from: number;
  readonly to: number;
  /** They add up to the whole. */
  readonly lines: readonly ReportRow[];
  readonly agents: readonly ReportRow[];
}

export function reportMessage({ from, to, lines, agents }: Report, config: Config): Message {
  const { language, timezone } = config;
  const words = WORDS[language];
  const title = `${words.title}: ${[from, to].map((at) => timeText(at, language, timezone)).join(" – ")}`;
  if (lines.length === 0) return joinLines([title, words.empty]);

  const sums = { ...NO_FIGURES, name: null };
  for (const row of lines) for (const figure of FIGURES) sums[figure] += row[figure];
  const all = reportItem(sums, { by: "line" });
  const span = (seconds: number): string =>
    seconds > 0 ? spanText(seconds * 1000, language) : "0";
  const counts = (row: ReportRow, ...names: (keyof ReportRow & keyof typeof EN)[]): string =>
    names.map((name) => `${words[name]} ${row[name]}`).join(", ");
  const section = (heading: string, rows: readonly ReportRow[]): string[] =>
    rows.map(
      (row, index) =>
        `${index === 0 ? `\n${heading}\n` : ""}${nameText(row.name ?? "—")}: ${counts(row, "answered", "missed", "outbound", "recovered", "owed")}`,
    );
  const { in_time_share: share, seconds_to_first_attempt: toTry, seconds_to_reach: toReach } = all;
  return joinLines([
    title,
    `${words.calls}: ${counts(sums, "answered", "missed", "outbound")}, ${words.talk} ${span(all.talk_seconds)}`,
    share !== null &&
      `${words.tasks}: ${all.tasks}, ${counts(sums, "recovered", "owed")}, ${words.inTime} ${Math.round(share * 100)}%`,
    toTry !== null && `${words.toTry}: ${span(toTry)}`,
    toReach !== null && `${words.toReach}: ${span(toReach)}`,
    ...listWithin([...section(words.lines, lines), ...section(words.agents, agents)], language),
  ]);
}
