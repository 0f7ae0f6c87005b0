import { randomBytes } from "node:crypto";
import type { z } from "zod";
import { vendorUrl } from "../../crm/crm-type.js";
import { CRM_TYPES } from "../../crm/registry.js";
import type { Provider } from "../../providers/common/provider.js";
import { PROVIDERS } from "../../providers/registry.js";
import { channelKeys } from "../../service/config/outputs.js";
import { baseUrl, country, oneOf, parsed, secret, timezone } from "../../service/config/values.js";
import { LANGUAGES } from "../../service/texts/language.js";
import { type CommonOptions, readOption } from "../command.js";
import type { Ask } from "../prompt.js";
import { type Keys, Questions } from "./questions.js";
import { HOURS_EXAMPLE, hoursLine } from "./working-hours.js";

const DEFAULT_TEST_NUMBER = "+70000000000";

const TELEGRAM_QUESTIONS = [
  { key: "token", text: "The bot's token, from @BotFather", variable: "TELEGRAM_TOKEN" },
  { key: "chat_id", text: "The chat's id, such as -1001234567890" },
];
const WEBHOOK_QUESTION = { key: "webhook", text: "Its URL", variable: "CHAT_WEBHOOK_URL" };

/** Answers given on the command line. */
export interface InitOptions extends CommonOptions {
  readonly provider?: string;
  readonly publicUrl?: string;
  readonly timezone?: string;
}

interface Messages {
  /** The `telegram` or the `webhook` key of a section that sends messages. */
  readonly chat: Readonly<Record<string, string | Keys>>;
  /** It hears of missed calls as well as of trouble. */
  readonly withMisses: boolean;
}

export interface Answers {
  readonly provider: string;
  /** The source's keys beside `provider` and `secrets`. */
  readonly sourceKeys: Keys;
  readonly publicUrl?: string;
  readonly country?: string;
  readonly timezone?: string;
  readonly testNumbers: readonly string[];
  readonly crm?: Keys;
  readonly language: string;
  readonly workingHours?: Keys;
  readonly messages?: Messages;
  /** For `.env`, by variable. */
  readonly secrets: Readonly<Record<string, string>>;
}

const numbers = parsed("write phone numbers with commas between them", (text) =>
  /^[^*]*\d[^*]*$/.test(text) ? text.split(/\s*[,;]\s*/).filter(Boolean) : undefined,
);

export async function interview(ask: Ask, options: InitOptions): Promise<Answers> {
  const questions = new Questions(ask, !options.yes);
  questions.keepSecret("RINGHOOK_ADMIN_TOKEN", freshSecret());

  /** From the option if it was given. With no `fallback`, there must be an answer. */
  const askOption = async (
    [flag, given]: [string, string | undefined],
    text: string,
    schema: z.ZodType<string, string>,
    fallback: string | undefined,
  ): Promise<string | undefined> => {
    if (given !== undefined) return readOption(flag, schema, given);
    const answer = await questions.ask({ text, schema }, fallback);
    if (answer === undefined && fallback === undefined) throw new Error(`this PBX needs ${flag}`);
    return answer;
  };

  const names = Object.keys(PROVIDERS);
  const name =
    (await askOption(
      ["--provider", options.provider],
      `PBX (${names.join(", ")})`,
      oneOf(names),
      "generic",
    )) ?? "generic";
  const provider = PROVIDERS[name] as Provider;
  const { needs = [] } = provider;
  const sourceKeys = await askForSource(questions, provider);
  const publicUrl =
    // A PBX that we connect to needs no address of ours.
    provider.isStream && options.publicUrl === undefined
      ? undefined
      : await askOption(
          ["--public-url", options.publicUrl],
          "Public URL of this service",
          baseUrl,
          needs.includes("public_url") ? undefined : "none yet",
        );
  const countryCode = await questions.ask(
    { text: "Country of national numbers, such as RU or US", schema: country },
    "none",
  );
  const zone = await askOption(
    ["--timezone", options.timezone],
    "Time zone of the PBX, such as Europe/Moscow",
    timezone,
    needs.includes("timezone") ? undefined : "UTC",
  );
  return {
    provider: name,
    sourceKeys,
    publicUrl,
    country: countryCode,
    timezone: zone,
    testNumbers: (await questions.ask(
      { text: "Test numbers", schema: numbers },
      DEFAULT_TEST_NUMBER,
    )) ?? [DEFAULT_TEST_NUMBER],
    crm: await askForCrm(questions),
    language: await questions.choose(
      "Language of tasks and messages",
      LANGUAGES,
      countryCode === "RU" ? "ru" : "en",
    ),
    workingHours: await questions.ask(
      { text: `Working hours in ${zone ?? "UTC"}, such as ${HOURS_EXAMPLE}`, schema: hoursLine },
      "always",
    ),
    messages: await askForMessages(questions),
    secrets: questions.secrets,
  };
}

async function askForSource(questions: Questions, provider: Provider): Promise<Keys> {
  const { secretName, takesOurSecret, keys, historyKeys = [] } = provider;
  const generate = takesOurSecret ? freshSecret : undefined;
  await questions.askKey(
    { key: "secrets", text: `Its ${secretName}`, variable: "PBX_SECRET", generate },
    secret,
  );

  const answers: Keys = { ...provider.initialKeys };
  for (const [index, key] of historyKeys.entries()) {
    const schema = (keys[key] ?? vendorUrl) as z.ZodType;
    // The first key decides whether there is to be a back-fill, unless the webhooks need it too.
    const optional = index === 0 && schema.safeParse(undefined).success;
    const text = optional ? `Its ${key}, to recover calls whose events are lost` : `Its ${key}`;
    // A `history` is a URL with a password.
    const variable = /(?:_key|_token|_secret|history)$/.test(key)
      ? `PBX_${key.toUpperCase()}`
      : undefined;
    Object.assign(answers, await questions.askKey({ key, text, variable, optional }, schema));
    if (answers[key] === undefined) break;
  }
  if ("url_token" in keys) answers.url_token = questions.keepSecret("PBX_URL_TOKEN", freshSecret());
  return answers;
}

async function askForCrm(questions: Questions): Promise<Keys | undefined> {
  const type = await questions.choose("CRM", ["none", ...Object.keys(CRM_TYPES)], "none");
  const crm = CRM_TYPES[type];
  return crm && { type, ...(await questions.askKeys(crm.questions, crm.keys)) };
}

async function askForMessages(questions: Questions): Promise<Messages | undefined> {
  const where = "Where to send messages: Telegram, or a webhook such as Slack's";
  const kind = await questions.choose(where, ["none", "telegram", "webhook"], "none");
  if (kind === "none") return undefined;
  const { telegram, webhook } = channelKeys;
  const chat =
    kind === "telegram"
      ? { telegram: await questions.askKeys(TELEGRAM_QUESTIONS, telegram.unwrap().shape) }
      : await questions.askKey(WEBHOOK_QUESTION, webhook);
  const text = "It gets alerts. Tell it of each missed call too, with the caller's number";
  return { chat, withMisses: (await questions.choose(text, ["yes", "no"], "yes")) === "yes" };
}

function freshSecret(): string {
  return randomBytes(24).toString("hex");
}
