import { setTimeout as sleep } from "node:timers/promises";
import type { CallFacts } from "../../calls/facts.js";
import { answeredLegs } from "../../calls/legs.js";
import type { CallEvent } from "../../chain/call-event.js";
import type {
  Endpoint,
  StreamError,
  StreamListener,
  UnfinishedCall,
} from "../../providers/common/stream.js";
import type { Store } from "../../store/store.js";
import { isoTime } from "../../time.js";
import type { Log } from "../log.js";
import type { EventQueue } from "./event-queue.js";
import { type StreamState, withGap, writeStreamState } from "./stream-state.js";

const SAVE_MS = 500;
const MAX_ENDPOINTS = 500;

interface RecorderParts {
  readonly source: string;
  readonly store: Pick<Store, "writeSetting" | "listCalls" | "findCallFacts">;
  readonly queue: EventQueue;
  readonly log: Pick<Log, "info" | "warn" | "error">;
  /** Calls may have been missed, and the PBX can be reached again. */
  onGap(): void;
}

/** More than a PBX carries at once. Any older ones come up once these are closed. */
const MAX_UNFINISHED_CALLS = 5000;

/** Queues a stream's events for the store, and keeps its state there. */
export class StreamRecorder implements StreamListener {
  readonly #parts: RecorderParts;
  #state: StreamState;
  #loggedCode: string | undefined;
  #saved: string | undefined;
  /** Since when the queue has been dropping events. */
  #fullSince: number | undefined;

  constructor(state: StreamState, parts: RecorderParts) {
    this.#state = state;
    this.#parts = parts;
  }

  get state(): StreamState {
    return this.#state;
  }

  onEvent(event: CallEvent): void {
    const { queue, log } = this.#parts;
    if (queue.add(event)) {
      this.#fullSince = undefined;
      return;
    }
    if (this.#fullSince === undefined) log.error("the store is away for too long: events are lost");
    this.#fullSince ??= Date.now();
    this.#change({
      gaps: withGap(this.#state.gaps, { since: this.#fullSince, until: Date.now() }),
    });
  }

  onConnected(at: number): void {
    const { heardUntil, gaps } = this.#state;
    this.#change({ heardUntil: at });
    this.#parts.log.info(
      { unheardSince: heardUntil && isoTime(heardUntil) },
      "connected to the PBX",
    );
    if (heardUntil === null) return;
    this.#change({ gaps: withGap(gaps, { since: Math.min(heardUntil, at), until: at }) });
    this.#parts.onGap();
  }

  onHeard(at: number): void {
    this.#change({ heardUntil: at });
  }

  onProblem(error: StreamError | null): void {
    const problem = error && { code: error.code, message: error.message, remedy: error.remedy };
    if (problem && problem.code !== this.#loggedCode) {
      this.#parts.log.warn({ code: problem.code, remedy: problem.remedy }, problem.message);
    }
    this.#loggedCode = problem?.code;
    this.#change({ problem });
  }

  onEndpoint(endpoint: Endpoint): void {
    const others = this.#state.endpoints.filter(({ name }) => name !== endpoint.name);
    this.#change({ endpoints: [...others, endpoint].slice(-MAX_ENDPOINTS) });
  }

  listUnfinishedCalls(): Promise<readonly UnfinishedCall[]> {
    return listUnfinishedCalls(this.#parts.store, this.#parts.source);
  }

  /** Saves the state whenever it has changed, until the signal aborts and once more. */
  async keepSaving(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      await this.#save();
      await sleep(SAVE_MS, undefined, { signal }).catch(() => {});
    }
    await this.#save();
  }

  async #save(): Promise<void> {
    const { source, store, queue } = this.#parts;
    const { heardUntil } = this.#state;
    // Events that are only in memory would be lost with this process.
    const state = {
      ...this.#state,
      heardUntil: heardUntil && Math.min(heardUntil, queue.heldSince ?? Infinity),
    };
    const text = JSON.stringify(state);
    if (text === this.#saved) return;
    // A failure is not logged here: renewing the lease fails for the same reason, and logs it.
    this.#saved = await writeStreamState(store, source, state).then(
      () => text,
      () => undefined,
    );
  }

  #change(change: Partial<StreamState>): void {
    this.#state = { ...this.#state, ...change };
  }
}

/** The source's real calls that are in progress, as far as the journal knows. */
export async function listUnfinishedCalls(
  store: Pick<Store, "listCalls" | "findCallFacts">,
  source: string,
): Promise<UnfinishedCall[]> {
  const { items } = await store.listCalls({
    source,
    outcomes: ["in_progress"],
    limit: MAX_UNFINISHED_CALLS,
  });
  const calls = items.flatMap(({ callId, direction, simulated }) =>
    callId === null || simulated ? [] : { callId, direction },
  );
  if (calls.length === 0) return [];
  const facts = await store.findCallFacts(
    source,
    calls.map(({ callId }) => callId),
  );
  return calls.map((call) => {
    const { legs, lastReceivedAt } = facts.get(call.callId) as CallFacts;
    return {
      ...call,
      lastEventAt: lastReceivedAt,
      isAnswered: answeredLegs(legs).length > 0,
      openLegs: legs.filter((leg) => leg.name !== "" && !leg.hungUp).map(({ name }) => name),
    };
  });
}
