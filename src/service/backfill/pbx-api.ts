import { setTimeout } from "node:timers/promises";
import { isSuccess } from "../../chain/webhook.js";
import { type HttpReply, type HttpStream, readReply, streamRequest } from "../../http/client.js";
import { Pace } from "../../http/pace.js";
import { backoff, retryAfterOf } from "../../http/retry.js";
import {
  type ApiRequest,
  HistoryError,
  type PbxApi,
  type RateLimit,
} from "../../providers/common/history.js";
import type { Store } from "../../store/store.js";
import { DAY_MS, isoTime, MINUTE_MS } from "../../time.js";

/** Requests that leave evenly may arrive bunched, so a limit's window is taken to be longer. */
const NETWORK_MARGIN_MS = 250;
const MAX_FAULTS = 3;
const FIRST_BACKOFF_MS = 1000;
const MAX_BACKOFF_MS = 60_000;
const MAX_PAUSE_MS = DAY_MS;

export type Sleep = (ms: number, signal?: AbortSignal) => Promise<unknown>;

export const sleep: Sleep = (ms, signal) => setTimeout(ms, undefined, { signal });

interface PbxApiOptions {
  /** The source's name: all processes on one database share its limits. */
  readonly source: string;
  readonly store: Pick<Store, "takeTurn" | "pauseTurns">;
  /** How long one request may wait for its turn, in all. Default: 15 minutes. */
  readonly patienceMs?: number;
  readonly signal?: AbortSignal;
  readonly sleep?: Sleep;
  onWait?(ms: number): void;
}

export function createPbxApi(options: PbxApiOptions): PbxApi {
  const { source, store, signal, patienceMs = 15 * MINUTE_MS } = options;
  const pause = async (ms: number): Promise<void> =>
    void (await (options.sleep ?? sleep)(ms, signal));

  /** The limit as all processes share it. It throws rather than wait past `deadline`. */
  function sharedPace(name: string, limit: RateLimit, deadline: number): Pace {
    return new Pace(limit.requests, limit.perMs + NETWORK_MARGIN_MS, {
      take: (requests, perMs) => store.takeTurn(name, requests, perMs),
      async wait(ms) {
        if (Date.now() + ms > deadline) {
          const message = `the API's rate limit allows no request before ${isoTime(Date.now() + ms)}`;
          throw new HistoryError("rate_limited", message);
        }
        options.onWait?.(ms);
        await pause(ms);
      },
    });
  }

  /** Tries until `read` has the reply: after a 429 until the deadline, after a fault a few times. */
  async function ask<Reply>(
    { url, headers, form, limit, expect }: ApiRequest,
    read: (stream: HttpStream) => Promise<Reply | HistoryError>,
  ): Promise<Reply> {
    const name = `${source} ${limit.name}`;
    const deadline = Date.now() + patienceMs;
    const pace = sharedPace(name, limit, deadline);
    const request = { url, headers, body: form && new URLSearchParams(form) };
    for (let tries = 0, faults = 0; ; tries++) {
      let askedMs: number | undefined;
      const readOrFail = async (stream: HttpStream): Promise<Reply | HistoryError> => {
        if (isSuccess(stream) || expect?.includes(stream.status)) return read(stream);
        askedMs = pauseAskedIn(await readReply(stream), limit);
        return errorOfStatus(stream.status, url);
      };
      const result = await pace.run(() =>
        streamRequest(request, readOrFail, { signal }).catch((cause: Error) => {
          signal?.throwIfAborted();
          return new HistoryError("unavailable", cause.message, { cause });
        }),
      );
      if (!(result instanceof HistoryError)) return result;
      const mayRetry = result.code === "unavailable" && ++faults < MAX_FAULTS;
      if (!mayRetry && result.code !== "rate_limited") throw result;
      const wait = askedMs ?? backoff(FIRST_BACKOFF_MS, tries, MAX_BACKOFF_MS);
      await store.pauseTurns(name, Math.ceil(Math.min(wait, MAX_PAUSE_MS)));
      if (mayRetry && Date.now() + wait > deadline) throw result;
    }
  }

  return {
    send: (request) =>
      ask<HttpReply>(request, async (stream) => {
        const reply = await readReply(stream);
        return request.limit.isExceeded?.(reply) ? errorOfStatus(429, request.url) : reply;
      }),
    open: (request) => ask<HttpStream>(request, async (stream) => stream),
    pause,
  };
}

function pauseAskedIn(reply: HttpReply, { resetHeader }: RateLimit): number | undefined {
  const reset = reply.status === 429 && resetHeader ? reply.headers[resetHeader] : undefined;
  const untilReset = Number(reset) * 1000 - Date.now();
  return retryAfterOf(reply) ?? (untilReset > 0 ? untilReset : undefined);
}

/** Without the vendor's words, which may repeat a key or a number. */
function errorOfStatus(status: number, url: string): HistoryError {
  const answer = `${new URL(url).host} answered HTTP ${status}`;
  if (status === 429) return new HistoryError("rate_limited", answer);
  if (status === 408 || status >= 500) return new HistoryError("unavailable", answer);
  if (status === 401 || status === 403) {
    return new HistoryError("denied", `${answer}: check the source's API keys and their rights`);
  }
  const code = status === 404 || status === 410 ? "not_found" : "refused";
  return new HistoryError(code, `${answer}: check the source's api_url and API keys`);
}
