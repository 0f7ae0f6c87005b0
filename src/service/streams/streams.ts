import { isDeepStrictEqual } from "node:util";
import type { Store } from "../../store/store.js";
import type { Intake } from "../intake/intake.js";
import { type Log, logSparingly } from "../log.js";
import { hasStream, type Source, type StreamSource } from "../sources.js";
import { takeDuty } from "../take-duty.js";
import { EventQueue } from "./event-queue.js";
import { Handover } from "./handover.js";
import { StreamRecorder } from "./stream-recorder.js";
import { readStreamState } from "./stream-state.js";

export interface StreamParts {
  readonly store: Store;
  readonly log: Log;
  /** Names this process among the replicas. */
  readonly holder: string;
}

/** Takes a stream's events and gaps. A reload replaces it. */
interface Receiver {
  readonly intake: Intake;
  onGap(source: string): void;
}

interface RunningStream {
  update(source: StreamSource, receiver: Receiver): void;
  stop(): Promise<void>;
}

/** The connections to the PBXs that post no webhooks, each on one replica at a time. */
export class Streams {
  readonly #parts: StreamParts;
  readonly #running = new Map<string, RunningStream>();
  #stopping: Promise<unknown> = Promise.resolve();

  constructor(parts: StreamParts) {
    this.#parts = parts;
  }

  /** From now on these are the sources. It waits for none of them. */
  follow(sources: readonly Source[], receiver: Receiver): void {
    const wanted = sources.filter(hasStream);
    this.#stopOthers(wanted);
    for (const source of wanted) {
      const running = this.#running.get(source.name);
      if (running) running.update(source, receiver);
      else this.#running.set(source.name, startStream(source, receiver, this.#parts));
    }
  }

  async stop(): Promise<void> {
    this.#stopOthers([]);
    await this.#stopping;
  }

  #stopOthers(kept: readonly Source[]): void {
    for (const [name, running] of this.#running) {
      if (kept.some((source) => source.name === name)) continue;
      this.#running.delete(name);
      this.#stopping = Promise.all([this.#stopping, running.stop()]);
    }
  }
}

function startStream(source: StreamSource, receiver: Receiver, parts: StreamParts): RunningStream {
  const { store, holder } = parts;
  const { name } = source;
  const log = parts.log.child({ source: name });
  let latest = { source, receiver };
  let handover: Handover | undefined;
  // The queue outlives the duty: what this replica has heard, no other has.
  const queue = new EventQueue(
    (event) => latest.receiver.intake.accept(latest.source, event),
    logSparingly(log, "the PBX's events are held until the store takes them"),
  );
  const onError = logSparingly(log, "the connection's duty was interrupted");
  const options = { store, holder, onError, runsWithoutStore: true };

  const stopDuty = takeDuty(`stream ${name}`, options, async ({ signal }) => {
    const state = await readStreamState(store, name);
    const onGap = (): void => latest.receiver.onGap(name);
    const recorder = new StreamRecorder(state, { source: name, store, queue, log, onGap });
    const ended = new AbortController();
    const saving = recorder.keepSaving(ended.signal);
    try {
      handover = new Handover(recorder, signal);
      await handover.run(latest.source.pbx.stream);
    } finally {
      handover = undefined;
      ended.abort();
      await saving;
    }
  });

  return {
    update(source, receiver): void {
      const isChanged = !isDeepStrictEqual(source.settings, latest.source.settings);
      latest = { source, receiver };
      log.level = parts.log.level;
      // A login that was refused, or that lacked a right, may have been put right in the PBX.
      if (isChanged || handover?.hasProblem) handover?.switchTo(source.pbx.stream);
    },
    async stop(): Promise<void> {
      await stopDuty();
      const lost = await queue.close();
      if (lost > 0) log.error({ lost }, "the store is away, so events that were held are lost");
    },
  };
}
