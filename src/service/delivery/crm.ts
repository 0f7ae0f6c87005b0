import type { Connector, Fields } from "../../crm/connector.js";
import type { CrmType } from "../../crm/crm-type.js";
import type { SenderOptions } from "../../crm/delivery/sender.js";
import { ASSIGNEES, DIRECTIONS } from "../../crm/delivery/write-rules.js";
import { NeedsPersonError } from "../../crm/errors.js";
import type { ConnectorFactory, OpenConnector } from "../../crm/open-connector.js";
import { CRM_TYPES } from "../../crm/registry.js";
import { TokenStore } from "../../crm/token-store.js";
import { NumberList } from "../../phone/number-list.js";
import type { Duty } from "../../store/db/leases.js";
import { CRM } from "../../store/outbox/destination-names.js";
import type { Store } from "../../store/store.js";
import { type CrmConfig, CUSTOM } from "../config/crm.js";
import { ConfigError } from "../config/error.js";
import type { Config } from "../config/schema.js";
import { checkConnector, hashIdentity, type Output, secretsOf } from "../output.js";

const RECORD_METHODS = [
  "findContacts",
  "readContacts",
  "createContacts",
  "findCalls",
  "createCalls",
  "updateCalls",
  "findTasks",
  "readTasks",
  "createTasks",
  "updateTasks",
] as const;

/** `given` takes the place of the connector that `crm.type` names. */
export async function crmOutput(
  config: Config,
  store: Store,
  given?: Connector | ConnectorFactory,
): Promise<Output> {
  const tokens = new TokenStore(store, CRM);
  const trial = await open(config, tokens, given);
  await trial.close();
  return {
    destination: {
      name: CRM,
      identity: identityOf(given ? undefined : config.crm, trial.connector),
      isDryRun: config.crm?.dry_run,
    },
    secrets: secretsOf(config.crm),
    async deliver(options: SenderOptions): Promise<void> {
      const { deliver } = await import("../../crm/delivery/deliver.js");
      await deliver(await open(config, tokens, given, options.duty), {
        ...options,
        country: config.country,
        rules: {
          ignored: new NumberList(config.tasks.ignore, config.country),
          createFor: config.crm?.create_for ?? DIRECTIONS,
          fieldsOf: (line) =>
            withoutBlanks({ ...config.crm?.fields, ...config.lines[line ?? ""]?.crm_fields }),
        },
        write: config.crm?.write,
        assign: config.crm?.assign ?? ASSIGNEES,
        locale: { language: config.language, timezone: config.timezone ?? "UTC" },
        users: config.crm?.users,
        defaultUser: config.crm?.default_user,
      });
    },
  };
}

/** Tries the configured CRM without writing to it. Says what it found, or throws. */
export async function checkCrm(config: Config, store: Store): Promise<string> {
  if (config.crm?.type === CUSTOM)
    return "its connector is in your own program, and was not checked";
  const opened = await open(config, new TokenStore(store, CRM));
  return checkConnector(opened, secretsOf(config.crm), () => checkFields(config, opened.connector));
}

/** Throws if the configuration names a field that a new contact lacks. */
async function checkFields({ crm, lines }: Config, connector: Connector): Promise<string> {
  const named = [
    ...Object.keys(crm?.fields ?? {}).map((name) => ({ name, section: "crm.fields" })),
    ...Object.entries(lines).flatMap(([line, { crm_fields }]) =>
      Object.keys(crm_fields).map((name) => ({ name, section: `lines.${line}.crm_fields` })),
    ),
  ];
  if ("save" in connector || named.length === 0) return "";
  const known = await connector.listFields?.();
  if (!known) return "; it may not list the fields, so they were not checked";
  const unknown = named.filter(({ name }) => !known.includes(name));
  if (unknown.length === 0) return "; a new card has every field that is set";
  const keys = unknown.map(({ name, section }) => {
    const bare = (text: string): string => text.replaceAll("_", "").toLowerCase();
    const alike = known.find((field) => bare(field) === bare(name));
    return `${section}.${name}${alike ? ` (${alike}?)` : ""}`;
  });
  throw new NeedsPersonError(`a new card has no field ${keys.join(", ")}`, {
    remedy: "write the field's name as the CRM's API has it, or add the field in the CRM",
  });
}

/** A field that is left empty is not sent. */
function withoutBlanks(fields: Fields): Fields {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => (value ?? "") !== ""));
}

async function open(
  { crm: settings, country, language, timezone = "UTC" }: Config,
  tokens: TokenStore,
  given?: Connector | ConnectorFactory,
  duty?: Duty,
): Promise<OpenConnector> {
  const { openConnector } = await import("../../crm/open-connector.js");
  const factory: ConnectorFactory = (context) => {
    if (given) return typeof given === "function" ? given(context) : given;
    return typeOf(settings as CrmConfig).open(settings as CrmConfig, context);
  };
  return openConnector(factory, { country, language, timezone, tokens }, duty);
}

function typeOf({ type }: CrmConfig): CrmType {
  const known = CRM_TYPES[type];
  if (known) return known;
  const types = Object.keys(CRM_TYPES).join(", ");
  throw new ConfigError(`crm.type: use one of: ${types}; or give createGateway a connector`);
}

/** Of a URL, the origin alone: the rest may be a secret, which can change while the CRM stays. */
function identityOf(settings: CrmConfig | undefined, connector: Connector): string {
  if (settings) {
    const origin = settings.url && new URL(settings.url).origin;
    const account = typeOf(settings).account?.(settings);
    return hashIdentity(settings.type, origin, account);
  }
  if ("save" in connector) return "upserts from code";
  const missing = RECORD_METHODS.filter((method) => typeof connector[method] !== "function");
  if (connector.quietMs !== undefined && missing.length === 0) return "records from code";
  throw new ConfigError(
    `crm: a connector needs save(change), or else ${["quietMs", ...missing].join(", ")}`,
  );
}
