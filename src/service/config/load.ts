import { existsSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { parse as parseEnv } from "dotenv";
import { parseDocument } from "yaml";
import { isObject } from "../../chain/json.js";
import { ConfigError } from "./error.js";
import { keyName, parseConfig } from "./parse.js";
import type { Config } from "./schema.js";

type Environment = Readonly<Record<string, string | undefined>>;

/** `${NAME}` wears these private-use brackets while YAML is parsed, so that `[${A}, ${B}]` works. */
const PLACEHOLDER = /\uE000(\w+)\uE001/g;

const QUOTE_IT =
  "check the indentation, and put quotes around a value with signs such as * ! @ : in it";
const MERGE_IT = "the same key stands further up: put all its settings in one place";
const MAX_DEPTH = 16;

/** Reads a configuration file, and the `.env` beside it. Throws {@link ConfigError}. */
export function loadConfig(file: string): Config {
  const directory = dirname(resolve(file));
  if (!existsSync(file)) {
    throw new ConfigError(
      `${file} does not exist: run "ringhook init", or name another with --config`,
    );
  }
  const envFile = join(directory, ".env");
  const environment = {
    ...(existsSync(envFile) ? parseEnv(readText(envFile)) : {}),
    ...process.env,
  };
  try {
    return parseConfig(substitute(readYaml(readText(file)), environment, []), directory);
  } catch (cause) {
    if (!(cause instanceof ConfigError)) throw cause;
    throw new ConfigError(`${file} cannot be used:\n${cause.message.replace(/^/gm, "  ")}`, {
      cause,
    });
  }
}

function readText(file: string): string {
  const text = new TextDecoder().decode(readFileSync(file));
  if (text.includes("\0")) throw new ConfigError(`${file} is not UTF-8 text: save it as UTF-8`);
  return text;
}

/** Every scalar stays text, so `+70000000000`, `0101` and a secret like `1e10` keep their spelling. */
function readYaml(text: string): unknown {
  const masked = text.replace(/\r\n?/g, "\n").replace(/\$\{(\w+)\}/g, "\uE000$1\uE001");
  const document = parseDocument(masked, {
    schema: "failsafe",
    customTags: ["null"],
    merge: true,
    logLevel: "error",
  });
  // The parser's messages quote the file, and with it perhaps a secret.
  const [fault] = [...document.errors, ...document.warnings];
  if (fault) {
    const cause = fault.code.toLowerCase().replaceAll("_", " ");
    const remedy = fault.code === "DUPLICATE_KEY" ? MERGE_IT : QUOTE_IT;
    throw new ConfigError(`line ${fault.linePos?.[0].line}: not valid YAML (${cause}); ${remedy}`);
  }
  try {
    return document.toJS() ?? {};
  } catch {
    throw new ConfigError(
      `a value that begins with * or follows << is taken for a YAML alias: ${QUOTE_IT}`,
    );
  }
}

/** Fills in variables after parsing, so that no value can change the shape. Drops empty keys. */
function substitute(value: unknown, environment: Environment, path: PropertyKey[]): unknown {
  if (path.length > MAX_DEPTH)
    throw new ConfigError(`${keyName(path.slice(0, 2))}: nested too deeply`);
  if (Array.isArray(value))
    return value.map((item, index) => substitute(item, environment, [...path, index]));
  if (isObject(value)) {
    const entries = Object.entries(value).filter(([, item]) => item !== null);
    return Object.fromEntries(
      entries.map(([key, item]) => [key, substitute(item, environment, [...path, key])]),
    );
  }
  if (typeof value !== "string") return value;
  return value.replace(PLACEHOLDER, (_, name: string) => {
    const text = environment[name];
    if (text !== undefined) return text;
    throw new ConfigError(
      `${keyName(path)}: ${name} is not set; add it to .env, or to the environment`,
    );
  });
}
