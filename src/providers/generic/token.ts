// For a PBX that cannot sign: the secret itself comes with each request.

import { unescape as decode } from "node:querystring";
import { bodyText, type JsonObject } from "../../chain/json.js";
import { type SignatureScheme, safeEqual } from "../../chain/signature.js";
import type { RawRequest, Reply } from "../../chain/webhook.js";
import { queryText, redactForm } from "../common/request.js";
import { bodyValues, formValues } from "./paths.js";

export const MIN_TOKEN_LENGTH = 16;
const AUTHORIZATION = /^(?:bearer +(.+)|basic +(.+))/i;

/** What a request offers as its token: as Bearer, as Basic's password, in `header` or in the query. */
export function tokensOf({ headers, url }: RawRequest, header: string | undefined): string[] {
  const tokens: string[] = [];
  const authorization = AUTHORIZATION.exec(headers.authorization ?? "");
  if (authorization?.[1]) tokens.push(authorization[1]);
  if (authorization?.[2]) {
    tokens.push(Buffer.from(authorization[2], "base64").toString().replace(/^.*?:/, ""));
  }
  const inHeader = header && headers[header.toLowerCase()];
  if (inHeader) tokens.push(inHeader);
  // A token has no spaces, so a plus here is a plus.
  const inQuery = /[?&]token=([^&]+)/.exec(url)?.[1];
  if (inQuery) tokens.push(decode(inQuery));
  return tokens;
}

export function tokenSignature(header: string | undefined): SignatureScheme {
  return (secret) => (webhook) =>
    tokensOf(webhook, header).some((token) => safeEqual(token, secret));
}

/** Some HTTP clients send Basic's password only once they are asked for it. */
export function askForPassword(reply: Reply): Reply {
  if (reply.status !== 401) return reply;
  return { ...reply, headers: { "www-authenticate": 'Basic realm="ringhook"' } };
}

/** Gives a request with the secrets taken out, wherever the PBX repeats them and however escaped. */
export function tokenRemover(
  secrets: readonly string[],
  header: string | undefined,
): (request: RawRequest) => RawRequest {
  const pattern = new RegExp(secrets.map(spellingsOf).join("|"), "gi");
  function remove(request: RawRequest): RawRequest {
    // The time that a search takes would tell a stranger how much of a guess was right.
    const tokens = tokensOf(request, header);
    if (!tokens.some((token) => secrets.some((secret) => safeEqual(token, secret)))) return request;
    const { buffer, byteOffset, length } = request.rawBody;
    const body = Buffer.from(buffer, byteOffset, length).toString("latin1");
    const clean = body.replace(pattern, "removed");
    return {
      ...request,
      url: request.url.replace(pattern, "removed"),
      rawBody: clean === body ? request.rawBody : Buffer.from(clean, "latin1"),
    };
  }
  // A request is read and then redacted in one go, so the latest will do. A WeakMap costs more.
  let latest: { given: RawRequest; clean: RawRequest } | undefined;
  return (request) => {
    if (latest?.given.rawBody !== request.rawBody || latest.given.headers !== request.headers) {
      latest = { given: request, clean: remove(request) };
    }
    return latest.clean;
  };
}

/** With a token the query is trusted too. Where both have a name, the body's value counts. */
export function requestValues(request: RawRequest): JsonObject {
  const query = queryText(request);
  if (!query) return bodyValues(request);
  const { token: _, ...values } = formValues(query);
  return { ...values, ...bodyValues(request) };
}

/** The query, if it has more than the token, and on the next line the body. */
export function requestText(request: RawRequest): string {
  const query = queryText(request).replace(/^token=[^&]*$/, "");
  const body = bodyText(request.rawBody);
  return query ? [redactForm(query), body].filter(Boolean).join("\n") : body;
}

function spellingsOf(secret: string): string {
  return secret.replace(/[^a-z\d]/gi, (char) => {
    const hex = char.charCodeAt(0).toString(16);
    return String.raw`(?:\\?\x${hex}|%(?:25)?${hex}|\\u00${hex})`;
  });
}
