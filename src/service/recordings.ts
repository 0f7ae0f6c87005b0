import type { FastifyInstance, FastifyReply } from "fastify";
import { safeEqual, sign } from "../chain/signature.js";
import type { HttpStream } from "../http/client.js";
import { HistoryError } from "../providers/common/history.js";
import type { Store } from "../store/store.js";
import { createPbxApi } from "./backfill/pbx-api.js";
import { type Log, logSparingly } from "./log.js";
import { readSalt } from "./salt.js";
import type { Source } from "./sources.js";

const RECORDINGS_PATH = "/recordings";

/** The longest wait for the PBX's rate limit. It is short, because a person has clicked the link. */
const PATIENCE_MS = 5000;
const RELAYED_HEADERS = ["content-length", "content-range", "accept-ranges"];
const HEADERS = {
  "cache-control": "no-store",
  "referrer-policy": "no-referrer",
  "x-content-type-options": "nosniff",
  "x-robots-tag": "noindex",
};

/**
 * Makes the last part of our links: the vendor's id for a recording, and a seal that cannot be
 * guessed. `salt` is the database's own, so the links outlive every configured secret.
 */
function tokenOf(salt: string, source: string, recordingId: string): string {
  const seal = sign(`${source}\n${recordingId}`, `recordings ${salt}`);
  return `${Buffer.from(recordingId).toString("base64url")}/${seal.slice(0, 32)}`;
}

/** Nothing, unless the token is one of ours for this source. */
function recordingIdOf(salt: string, source: string, token: string): string | undefined {
  const recordingId = Buffer.from(token.split("/", 1)[0] ?? "", "base64url").toString();
  return safeEqual(token, tokenOf(salt, source, recordingId)) ? recordingId : undefined;
}

/**
 * Gives `linkRecording` to each source whose recordings we can fetch afresh. That takes API keys
 * and `public_url`: a link that plays nowhere, or on this machine alone, is worse than none.
 */
export async function withRecordingLinks(
  sources: readonly Source[],
  store: Pick<Store, "readSetting">,
): Promise<Source[]> {
  const salt = await readSalt(store);
  return sources.map((source) => {
    const { name, publicUrl } = source;
    if (!publicUrl || !source.pbx.history?.recording) return source;
    const linkRecording = (recordingId: string): string =>
      `${publicUrl}${RECORDINGS_PATH}/${name}/${tokenOf(salt, name, recordingId)}`;
    return { ...source, linkRecording };
  });
}

/** Serves our lasting links: each click fetches the recording from the PBX afresh. */
export async function addRecordingRoutes(
  app: FastifyInstance,
  sources: readonly Source[],
  store: Pick<Store, "readSetting" | "takeTurn" | "pauseTurns">,
  log: Log,
): Promise<void> {
  const salt = await readSalt(store);
  const onError = logSparingly(log, "a recording could not be fetched");

  for (const source of sources) {
    const recording = source.pbx.history?.recording;
    if (!recording) continue;
    const api = createPbxApi({ source: source.name, store, patienceMs: PATIENCE_MS });
    const path = `${RECORDINGS_PATH}/${source.name}/*`;
    app.get<{ Params: { "*": string } }>(path, async ({ params, headers }, reply) => {
      reply.headers(HEADERS);
      const id = recordingIdOf(salt, source.name, params["*"]);
      if (id === undefined) return reply.code(404).send("no such recording");
      try {
        const audio = await recording(id, api, headers.range);
        return typeof audio === "string" ? reply.redirect(audio) : relay(audio, reply);
      } catch (error) {
        if (error instanceof HistoryError && error.code === "not_found") {
          return reply.code(404).send("the PBX does not have this recording, or not yet");
        }
        onError(error);
        return reply.code(503).send("the PBX did not give the recording: try again in a minute");
      }
    });
  }
}

function relay({ status, headers, body }: HttpStream, reply: FastifyReply): FastifyReply {
  for (const name of RELAYED_HEADERS) if (headers[name]) reply.header(name, headers[name]);
  // Whatever the PBX sends, it is never a page on our origin.
  const type = String(headers["content-type"]);
  return reply
    .code(status)
    .type(type.startsWith("audio/") ? type : "audio/mpeg")
    .send(body);
}
