import { z } from "zod";
import { PROVIDERS } from "../../providers/registry.js";
import { INCIDENT_KINDS } from "../../store/alerts/incidents.js";
import { LANGUAGES } from "../texts/language.js";
import { address, ipRange } from "./address.js";
import { holiday, workingHours } from "./calendar.js";
import { crm } from "./crm.js";
import { checkLines, lines } from "./lines.js";
import { channelKeys, checkChatLines, outputKeys } from "./outputs.js";
import { sources } from "./sources.js";
import {
  baseUrl,
  country,
  duration,
  listOf,
  numbersOrPrefixes,
  oneOf,
  phoneNumbers,
  secret,
  timezone,
  wholeNumber,
} from "./values.js";

const period = duration.refine((ms) => ms > 0, "give it some time, such as 30d");

export const configSchema = z
  .strictObject({
    listen: address.prefault("127.0.0.1:8080"),
    public_url: baseUrl.optional(),
    admin: z
      .strictObject({
        listen: address.prefault("127.0.0.1:8081"),
        token: secret,
        sales_token: secret.optional(),
        viewer_token: secret.optional(),
      })
      .refine(
        ({ token, sales_token, viewer_token: own }) => !own || ![token, sales_token].includes(own),
        { path: ["viewer_token"], error: "give viewers a token of their own" },
      )
      .refine(({ token, sales_token }) => token !== sales_token, {
        path: ["sales_token"],
        error: "give sales a token of its own",
      })
      .prefault({ token: "" }),
    database: z
      .string()
      .trim()
      .min(1, "name a file, or a postgres:// URL")
      .default("data/ringhook.db"),
    country: country.optional(),
    timezone: timezone.optional(),
    language: oneOf(LANGUAGES).default("en"),
    log_level: oneOf(["debug", "info", "warn", "error", "silent"]).default("info"),
    test_numbers: phoneNumbers.default([]),
    sources,
    lines: lines.default({}),
    calls: z
      .strictObject({
        settle: duration.optional(),
        timeout: duration.refine((ms) => ms > 0, "give calls some time, such as 4h").prefault("4h"),
      })
      .prefault({}),
    tasks: z
      .strictObject({
        due_in: duration.prefault("15m"),
        min_talk: duration.prefault("30s"),
        retry_in: duration.prefault("1h"),
        give_up_after: wholeNumber(1000).optional(),
        working_hours: workingHours.optional(),
        holidays: listOf(holiday).default([]),
        ignore: numbersOrPrefixes.default([]),
      })
      .prefault({}),
    trusted_proxies: listOf(ipRange).default([]),
    crm: crm.optional(),
    ...outputKeys,
    retention: period.optional(),
    keep_bodies: period.prefault("30d"),
    alerts: z
      .strictObject({
        ...channelKeys,
        crm_behind: period.prefault("10m"),
        silence: period.optional(),
        heartbeat: z.record(z.string(), period).default({}),
        mute: listOf(oneOf(INCIDENT_KINDS)).default([]),
      })
      .prefault({}),
  })
  .superRefine((config, context) => {
    checkLines(config, context);
    checkChatLines(config, context);
    for (const name of Object.keys(config.alerts.heartbeat)) {
      if (name in config.sources) continue;
      const message = "no source has this name";
      context.addIssue({ code: "custom", path: ["alerts", "heartbeat", name], message });
    }
    for (const [name, source] of Object.entries(config.sources)) {
      for (const key of PROVIDERS[source.provider]?.needs ?? []) {
        if (source[key] ?? config[key]) continue;
        const message = `set it: the source "${name}" (${source.provider}) cannot work without it`;
        context.addIssue({ code: "custom", path: [key], message });
      }
    }
  });

/** The configuration as it is written: the keys of `ringhook.yaml`. */
export type Settings = z.input<typeof configSchema>;

/** The configuration, checked and with its defaults. Durations are in milliseconds. */
export type Config = z.output<typeof configSchema>;
