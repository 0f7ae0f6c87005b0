import { z } from "zod";
import type { HttpReply } from "../../../http/client.js";
import {
  type CrmError,
  GoneError,
  NeedsPersonError,
  OutcomeUnknownError,
  RefusedError,
  TryLaterError,
} from "../../errors.js";
import { errorOfReply } from "../../reply.js";

/** The first version with the JSON API. */
const FIRST_VERSION = 19;

export const GRANT_RIGHTS =
  'in Settings → Users, give the key\'s user the right "Sales: User: All Documents"';

const REMEDIES: Readonly<Record<number, string>> = {
  401: "set crm.token to a new API key: this one is wrong, has expired, or its user is archived",
  403: GRANT_RIGHTS,
  404: "install the CRM app in this database",
};

/** Python's own errors come as 500, but the same request would only raise them again. */
const BAD_REQUEST = /^builtins\.(?:Value|Key|Type|Attribute)Error$/;
/** `load` catches PostgreSQL's errors and passes on only their words. These are no row's fault. */
const TEMPORARY =
  /could not (?:serialize|obtain|extend|write)|deadlock detected|canceling statement|read-only transaction|Unknown database error/;

const jsonRpc = z.object({ jsonrpc: z.string() });

/** What Odoo says with any status but 200. */
export const exception = z.object({ name: z.string(), message: z.string() });

/** What `load` says of a row, with the status 200. */
export const loadMessage = z.object({
  type: z.string(),
  message: z.string(),
  field: z.string().optional().catch(undefined),
});

export function errorOfException(
  reply: HttpReply,
  { name, message }: z.output<typeof exception>,
): CrmError {
  const error = errorOfReply(reply, { words: message, remedy: REMEDIES[reply.status] });
  // A record was deleted, or locked, while the request ran.
  if (/^odoo\.exceptions\.(?:Missing|Lock)Error$/.test(name))
    return new TryLaterError(error.message);
  if (!BAD_REQUEST.test(name)) return error;
  // A missing field would fail every change alike, so they are held instead.
  if (!message.startsWith("Invalid field")) return new RefusedError(error.message);
  return new NeedsPersonError(error.message, {
    remedy: `this database lacks a field of Odoo ${FIRST_VERSION}: check its version and its modules`,
  });
}

export function errorOfLoad(messages: readonly z.output<typeof loadMessage>[]): CrmError {
  const errors = messages.filter(({ type }) => type === "error");
  const words = [...new Set(errors.map(({ message }) => message.trim()))].join("; ");
  if (TEMPORARY.test(words)) return new TryLaterError(words);
  if (errors.some(({ field }) => field === "user_id")) return new GoneError("user", words);
  return new RefusedError(words);
}

/** Whether a reply may come from an Odoo that has no such URL. Old ones say so in JSON-RPC. */
export function isUnknownUrl({ status, json }: HttpReply): boolean {
  return status === 400 || status === 404 || jsonRpc.safeParse(json).success;
}

/** Why the API's URL is unknown to a server that gives this major `version`, if it gives one. */
export function errorOfUnknownUrl(
  reply: HttpReply,
  version: number | undefined,
  database: string | undefined,
): CrmError {
  if (version && version < FIRST_VERSION) {
    return new NeedsPersonError(`this is Odoo ${version}, which has no JSON API`, {
      remedy: `upgrade to Odoo ${FIRST_VERSION} or later`,
    });
  }
  // Odoo's page for a request with no database names the header that chooses one.
  if (!reply.text.includes("X-Odoo-Database")) {
    return new NeedsPersonError(errorOfReply(reply).message, {
      remedy: "set crm.url to Odoo's address, and let /json/2/ through any proxy in front of it",
    });
  }
  const message = database
    ? `Odoo cannot open the database "${database}"`
    : "Odoo has several databases, or can open none";
  return new NeedsPersonError(message, {
    remedy: "set crm.database to the database's name, and check that Odoo's PostgreSQL is up",
  });
}

/** For a step that follows a write: whatever befalls it, delivery must not think the write undone. */
export async function afterWrite(step: Promise<unknown>): Promise<void> {
  await step.catch((cause: Error) => {
    throw new OutcomeUnknownError(cause.message, { cause });
  });
}
