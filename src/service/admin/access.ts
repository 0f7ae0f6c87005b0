import { setTimeout } from "node:timers/promises";
import type { FastifyRequest } from "fastify";
import { safeEqual, sign } from "../../chain/signature.js";
import { DAY_MS, isoTime } from "../../time.js";
import type { Config } from "../config/schema.js";
import { HttpError } from "./route.js";
import type { Role, Session } from "./schemas.js";

const SESSION_MS = 7 * DAY_MS;
const ROLES: readonly Role[] = ["admin", "sales", "viewer"];

/** Tells who is asking, by a token or by the key of a session that was opened with one. */
export class Access {
  readonly #tokens: Readonly<Record<Role, string | undefined>>;
  readonly #secret: string;
  readonly #throttle = new GuessThrottle();

  /** `secret` is random and shared by replicas. It keeps a stolen key from testing token guesses. */
  constructor({ token, sales_token, viewer_token }: Config["admin"], secret: string) {
    this.#tokens = { admin: token, sales: sales_token, viewer: viewer_token };
    this.#secret = secret;
  }

  async roleOf({ headers, socket }: FastifyRequest, needsToken = false): Promise<Role | undefined> {
    const bearer = /^Bearer +(.+)$/i.exec(headers.authorization ?? "")?.[1];
    if (bearer === undefined) return undefined;
    // A key cannot be guessed, so those who are signed in never wait behind a guesser.
    const role = this.#roleOfKey(bearer);
    if (role) return needsToken ? undefined : role;
    return this.#throttle.pace(socket, () => this.#roleOfToken(bearer));
  }

  openSession(role: Role): Session {
    const expiresAt = Date.now() + SESSION_MS;
    return { role, key: this.#key(role, expiresAt), expires_at: isoTime(expiresAt) };
  }

  #roleOfToken(bearer: string): Role | undefined {
    // Node reads a header's bytes as Latin-1, and a token that is not ASCII is sent as UTF-8.
    const given = Buffer.from(bearer, "latin1").toString();
    return ROLES.find((role) => this.#tokens[role] && safeEqual(given, this.#tokens[role]));
  }

  #roleOfKey(key: string): Role | undefined {
    const expiresAt = Number.parseInt(key, 10);
    if (!(expiresAt > Date.now())) return undefined;
    return ROLES.find((role) => this.#tokens[role] && safeEqual(key, this.#key(role, expiresAt)));
  }

  #key(role: Role, expiresAt: number): string {
    return `${expiresAt}.${sign(`session ${role} ${expiresAt} ${this.#tokens[role]}`, this.#secret)}`;
  }
}

const FREE_GUESSES = 10;
const SPACING_MS = 250;
const MAX_WAIT_MS = 3000;

/**
 * Slows the guessing of tokens. After a few wrong ones every check waits its turn, a right token
 * too: were it answered at once, a guesser need not wait for refusals. The wait has a limit, so
 * nobody is locked out. All share one queue, since a guesser can change address.
 */
export class GuessThrottle {
  /** When the queue will be empty. */
  #clearAt = 0;
  /** A connection's last turn, so that sending guesses ahead of the replies gains nothing. */
  readonly #turns = new WeakMap<object, number>();

  /** Runs `check` when its turn comes. It gives nothing for a wrong guess. */
  async pace<Result>(
    connection: object,
    check: () => Result | undefined,
  ): Promise<Result | undefined> {
    const now = performance.now();
    const queuedMs = Math.max(this.#clearAt - now, 0);
    const wait = queuedMs - FREE_GUESSES * SPACING_MS;
    const addedMs = Math.min(SPACING_MS, MAX_WAIT_MS - wait);
    this.#clearAt = now + queuedMs + addedMs;
    if (wait > 0) {
      const turn = Math.max(now + wait, (this.#turns.get(connection) ?? 0) + SPACING_MS);
      // Only the connection that ran ahead is refused, so this locks out nobody else.
      if (turn > now + 2 * MAX_WAIT_MS) throw new HttpError(429, "wait for each reply");
      this.#turns.set(connection, turn);
      await setTimeout(turn - now, undefined, { ref: false });
    }
    const result = check();
    if (result !== undefined) this.#clearAt -= addedMs;
    return result;
  }
}
