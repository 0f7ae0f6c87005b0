import { DateTime } from "luxon";
import { CRM } from "../../../store/outbox/destination-names.js";
import type { RefusalSummary } from "../../../store/webhooks/requests.js";
import { isoTime } from "../../../time.js";
import { localUrl } from "../../config/address.js";
import { timezone, wholeNumber } from "../../config/values.js";
import { readHealth } from "../../health/problems.js";
import { problemText } from "../../health/texts.js";
import { takesWebhooks } from "../../sources.js";
import type { Language } from "../../texts/language.js";
import { refusalItem, timeOrNull } from "../items.js";
import { language } from "../queries.js";
import { type AdminContext, type Route, route } from "../route.js";
import { Overview, type Source, Status, Trends } from "../schemas.js";

export function overviewRoutes(context: AdminContext): Route[] {
  const { config, store } = context;
  return [
    route("GET", "/api/status", {
      summary: "What is waiting; with all at 0, all is done",
      response: Status,
      handle: () => store.readStatus(),
    }),

    route("GET", "/api/overview", {
      summary: "What is wrong now, and the state of each source and of the CRM",
      query: { language: language(config) },
      response: Overview,
      handle: ({ query }) => readOverview(context, query.language),
    }),

    route("GET", "/api/trends", {
      summary: "Calls and call-backs by day, or by hour for one day",
      roles: ["viewer"],
      query: {
        days: wholeNumber(92).default(7).describe("Up to and including today; 7 by default"),
        timezone: timezone.default(config.timezone ?? "UTC").describe("Where days begin"),
      },
      response: Trends,
      async handle({ query: { days, timezone } }) {
        const [step, steps] = days === 1 ? (["hour", 24] as const) : (["day", days] as const);
        const now = DateTime.now().setZone(timezone);
        const edges = Array.from({ length: steps + 1 }, (_, index) =>
          now
            .plus({ [step]: index + 1 - steps })
            .startOf(step)
            .toMillis(),
        );
        const spans = await store.readTrends(edges);
        return { step, periods: spans.map((span) => ({ ...span, from: isoTime(span.from) })) };
      },
    }),
  ];
}

async function readOverview(
  { config, store, sources }: AdminContext,
  language: Language,
): Promise<Overview> {
  const health = await readHealth(store, config);
  const destinations = health.destinations.map((one) => ({
    name: one.name,
    waiting: one.waiting,
    failed: one.failed,
    state: one.state,
    since: isoTime(one.since),
    cause: one.cause,
    remedy: one.remedy,
    dry_run: one.isDryRun,
    oldest_waiting_at: timeOrNull(one.oldestWaitingAt),
  }));
  const crm = destinations.find(({ name }) => name === CRM);
  const baseUrl = config.public_url ?? localUrl(config.listen);
  const urls = new Map(
    sources
      .filter(takesWebhooks)
      .map(({ name, path, pbx }) => [name, baseUrl + path + (pbx.urlToken ? "/<url_token>" : "")]),
  );
  const refusalsItem = (summary: RefusalSummary | null): Source["refusals"] =>
    summary && { count: summary.count, latest: refusalItem(summary.latest, language) };
  return {
    status: health.status,
    callbacks: { open: health.tasks.open, overdue: health.tasks.overdue },
    problems: health.problems.map((problem) => {
      const { values: _, ...item } = problem;
      return { ...item, text: problemText(problem, language).join(" ") };
    }),
    incidents: health.incidents.map(({ beganAt, ...rest }) => ({
      ...rest,
      began_at: isoTime(beganAt),
    })),
    crm: crm ? { ...crm, type: config.crm?.type ?? null } : null,
    destinations,
    sources: health.sources.map(({ name, history, ...source }) => ({
      name,
      provider: source.provider,
      webhook_url: urls.get(name) ?? null,
      last_event_at: timeOrNull(source.lastEventAt),
      events: source.events,
      refusals: refusalsItem(source.refusals),
      keys_last_used_at: source.keysLastUsedAt.map(timeOrNull),
      history: history && {
        checked_at: isoTime(history.checkedAt),
        error: history.error,
        recovered: history.recovered,
      },
    })),
    stray_refusals: refusalsItem(health.strayRefusals),
  };
}
