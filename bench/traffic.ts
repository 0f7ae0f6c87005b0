import { randomInt, randomUUID } from "node:crypto";
import { sign } from "../src/index.js";
import { SECRET } from "../test/support/service.js";
import { wire } from "./load.js";

const REPEAT_SHARE = 0.05;
/** Calls begin this far apart, from 40 days ago on. */
const STEP_MS = 2000;

const SPELLINGS: readonly ((digits: string) => string)[] = [
  (digits) => `+7${digits}`,
  (digits) => `+7${digits}`,
  (digits) => `7${digits}`,
  (digits) => digits.replace(/(...)(...)(..)(..)/, "8 ($1) $2-$3-$4"),
];

/** What a receiver must hold after some traffic. */
export interface Truth {
  readonly events: number;
  readonly calls: number;
}

export interface Traffic extends Truth {
  readonly requests: Buffer[];
}

/**
 * A stream of calls in the generic protocol: random ids, 5% repeats, 30% missed, and numbers in
 * several spellings. It keeps its own account of who is owed a call.
 */
export class Callers {
  /** The clients whose latest call was missed. */
  readonly owed = new Set<string>();
  readonly #clients: number;
  readonly #missed: number;
  /** How many calls are under way at once, so that a call's events arrive apart. */
  readonly #overlap: number;
  #clock = Date.now() - 40 * 86_400_000;

  constructor({ clients = 20_000, missed = 0.3, overlap = 200 } = {}) {
    this.#clients = clients;
    this.#missed = missed;
    this.#overlap = overlap;
  }

  /** The same callers, for a copy of their journal. */
  copy(): Callers {
    const copy = new Callers({
      clients: this.#clients,
      missed: this.#missed,
      overlap: this.#overlap,
    });
    copy.#clock = this.#clock;
    for (const client of this.owed) copy.owed.add(client);
    return copy;
  }

  next(calls: number): Traffic {
    const requests: Buffer[] = [];
    const ends: object[] = [];
    const post = (event: object): void => {
      const body = JSON.stringify(event);
      const headers = { "content-type": "application/json", "x-signature": sign(body, SECRET) };
      requests.push(wire("/webhooks/pbx", headers, body));
      if (Math.random() < REPEAT_SHARE) {
        requests.push(requests[Math.max(0, requests.length - randomInt(1, 500))] as Buffer);
      }
    };
    for (let count = 0; count < calls; count++) {
      const [start, end] = this.call();
      post(start);
      if (ends.push(end) < this.#overlap) continue;
      post(ends.splice(randomInt(ends.length), 1)[0] as object);
    }
    ends.forEach(post);
    return { requests, events: calls * 2, calls };
  }

  /** The two events of one more call. */
  call(): [object, object] {
    const digits = `916${String((randomInt(this.#clients) * 7919) % 1e7).padStart(7, "0")}`;
    const duration = Math.random() < this.#missed ? 0 : randomInt(5, 300);
    this.owed[duration === 0 ? "add" : "delete"](digits);
    this.#clock += STEP_MS;
    const shared = {
      call_id: randomUUID(),
      from: SPELLINGS[randomInt(SPELLINGS.length)]?.(digits),
      to: "+74950000002",
      agent: String(randomInt(100, 130)),
    };
    const at = (seconds: number): string => new Date(this.#clock + seconds * 1000).toISOString();
    const type = duration === 0 ? "call_missed" : "call_ended";
    return [
      { id: randomUUID(), type: "call_started", ...shared, occurred_at: at(0) },
      { id: randomUUID(), type, ...shared, occurred_at: at(10 + duration), duration },
    ];
  }
}

/** The same events under a type that no call uses: what storing alone costs. */
export class NoCallers extends Callers {
  override next(calls: number): Traffic {
    return { ...super.next(calls), calls: 0 };
  }

  override call(): [object, object] {
    const [start, end] = super.call();
    this.owed.clear();
    return [
      { ...start, type: "call_parked" },
      { ...end, type: "call_parked" },
    ];
  }
}
