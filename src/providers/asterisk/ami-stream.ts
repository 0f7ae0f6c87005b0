import { setTimeout as sleep } from "node:timers/promises";
import { backoff } from "../../http/retry.js";
import { MINUTE_MS } from "../../time.js";
import { anySecret, type WithSecret } from "../common/any-secret.js";
import {
  type Stream,
  StreamError,
  type StreamListener,
  type StreamStart,
} from "../common/stream.js";
import { AmiConnection, type AmiServer } from "./ami-connection.js";
import type { Frame } from "./ami-frames.js";
import { AmiSession, listChannels } from "./ami-session.js";
import { CallTracker } from "./call-tracker.js";
import { Endpoints, type NamedEndpoints } from "./endpoints.js";

const FIRST_RETRY_MS = 250;
const MAX_RETRY_MS = 3000;
/** FreePBX and MikoPBX run fail2ban, which would shut this machine out for a few quick tries. */
const REFUSED_RETRY_MS = 10 * MINUTE_MS;

export interface AmiSettings extends NamedEndpoints {
  readonly server: AmiServer;
  readonly username: string;
  readonly secrets: readonly string[];
  readonly recordingsUrl?: string;
}

/** Asterisk's calls, heard over AMI. */
export class AmiStream implements Stream {
  readonly address: string;
  readonly #settings: AmiSettings;
  readonly #withSecret: WithSecret;

  constructor(settings: AmiSettings) {
    const { host, port, isTls } = settings.server;
    this.address = `${isTls ? "tls" : "tcp"}://${host.includes(":") ? `[${host}]` : host}:${port}`;
    this.#settings = settings;
    this.#withSecret = anySecret(settings.secrets, isLoginRefused);
  }

  async run(start: StreamStart, listener: StreamListener, signal: AbortSignal): Promise<void> {
    const { recordingsUrl } = this.#settings;
    const tracker = new CallTracker({
      endpoints: new Endpoints(this.#settings, start.endpoints, (one) => listener.onEndpoint(one)),
      recordingsUrl,
      onEvent: (event) => listener.onEvent(event),
    });
    let heardUntil = start.heardUntil ?? 0;
    let failures = 0;
    while (!signal.aborted) {
      const triedAt = performance.now();
      const session = new AmiSession(tracker, listener, heardUntil, recordingsUrl !== undefined);
      try {
        await this.#withConnection(
          (connection) => session.follow(connection),
          (frame, at) => session.receive(frame, at),
          signal,
        );
      } catch (error) {
        if (signal.aborted) return;
        if (!(error instanceof StreamError)) throw error;
        listener.onProblem(error);
        heardUntil = session.heardUntil;
        if (performance.now() - triedAt > MAX_RETRY_MS) failures = 0;
        const waitMs = isLoginRefused(error)
          ? REFUSED_RETRY_MS
          : backoff(FIRST_RETRY_MS, failures++, MAX_RETRY_MS);
        await sleep(waitMs, undefined, { signal }).catch(() => {});
      }
    }
  }

  probe(): Promise<string> {
    return this.#withConnection(async (connection) => {
      const channels = await listChannels(connection);
      if (channels instanceof StreamError) throw channels;
      const { frame } = await connection.send({ Action: "CoreSettings" });
      return `Asterisk ${frame.get("asteriskversion")} takes the login; channels in use: ${channels.length}`;
    });
  }

  /** Asterisk hangs up on a wrong secret, so each try needs a new connection. */
  async #withConnection<Result>(
    work: (connection: AmiConnection) => Promise<Result>,
    onEvent: (frame: Frame, at: number) => void = () => {},
    signal?: AbortSignal,
  ): Promise<Result> {
    const { server, username } = this.#settings;
    let connection: AmiConnection | undefined;
    const close = (): void => connection?.close();
    async function logIn(secret: string): Promise<AmiConnection> {
      close();
      signal?.throwIfAborted();
      connection = new AmiConnection(server, onEvent);
      await connection.logIn(username, secret);
      return connection;
    }
    signal?.addEventListener("abort", close);
    try {
      return await work(await this.#withSecret(logIn));
    } finally {
      signal?.removeEventListener("abort", close);
      close();
    }
  }
}

function isLoginRefused(error: unknown): boolean {
  return error instanceof StreamError && error.code === "login_refused";
}
