import { setTimeout as sleep } from "node:timers/promises";
import { StreamError, type StreamListener, type UnfinishedCall } from "../common/stream.js";
import type { AmiConnection } from "./ami-connection.js";
import { type Frame, isSendable } from "./ami-frames.js";
import type { CallTracker } from "./call-tracker.js";
import {
  type ChannelChange,
  HOLDING_BRIDGE,
  idOf,
  type LiveChannel,
  numberOf,
} from "./channel-change.js";

/** Asterisk sends no keep-alive, so only a request shows that a connection is dead. */
const PING_MS = 2000;
const PINGS_PER_SWEEP = 5;
/** The store may be away, and calls must not wait for it. A later sweep asks again. */
const JOURNAL_WAIT_MS = 3000;

/** What one logged-in connection does: it catches up, and then feeds the tracker until it ends. */
export class AmiSession {
  /** Up to here the tracker has had every event. */
  heardUntil: number;
  readonly #tracker: CallTracker;
  readonly #listener: StreamListener;
  readonly #wantsRecordings: boolean;
  #connection: AmiConnection | undefined;
  /** The changes that arrive while it catches up. */
  #early: [ChannelChange, number][] | undefined = [];
  #hasHeardChannels = false;
  /** The channels on which the tracker and Asterisk differed at the last sweep, and when that was. */
  #mismatched = new Set<string>();
  #sweptAt = 0;

  constructor(
    tracker: CallTracker,
    listener: StreamListener,
    heardUntil: number,
    wantsRecordings: boolean,
  ) {
    this.#tracker = tracker;
    this.#listener = listener;
    this.heardUntil = heardUntil;
    this.#wantsRecordings = wantsRecordings;
  }

  receive(frame: Frame, at: number): void {
    const change = changeOf(frame);
    if (change) {
      this.#hasHeardChannels = true;
      this.#apply(change, at);
    } else if (this.#wantsRecordings && frame.get("event") === "MixMonitorStart") {
      void this.#askForRecording(frame);
    }
  }

  /** Ends only by throwing why the connection ended. */
  async follow(connection: AmiConnection): Promise<never> {
    this.#connection = connection;
    this.#listener.onConnected(Date.now());
    const mayList = await this.#catchUp(connection).finally(() => this.#applyEarly());
    try {
      for (let pings = 1; ; pings++) {
        this.#markHeard(connection);
        await sleep(PING_MS, undefined, { signal: connection.ended }).catch(() => {});
        await connection.send({ Action: "Ping" });
        const isDue = pings % PINGS_PER_SWEEP === 0 || !this.#hasHeardChannels;
        if (mayList && isDue) await this.#sweep(connection);
      }
    } finally {
      this.#markHeard(connection);
    }
  }

  #markHeard({ heardAt }: AmiConnection): void {
    this.heardUntil = heardAt;
    this.#listener.onHeard(heardAt);
  }

  #apply(change: ChannelChange, at: number): void {
    if (this.#early) this.#early.push([change, at]);
    else this.#tracker.apply(change, at);
  }

  #applyEarly(): void {
    const early = this.#early ?? [];
    this.#early = undefined;
    for (const [change, at] of early) this.#tracker.apply(change, at);
  }

  /** Closes what ended while we were away, and takes up what began or went on. False if it may not. */
  async #catchUp(connection: AmiConnection): Promise<boolean> {
    const listedAt = Date.now();
    const [listed, unfinished] = await Promise.all([listChannels(connection), this.#unfinished()]);
    this.#tracker.resume(unfinished);
    this.#listener.onProblem(listed instanceof StreamError ? listed : null);
    const gap = { since: this.heardUntil, until: listedAt };
    if (listed instanceof StreamError) {
      this.#tracker.catchUp([], [], gap);
      return false;
    }

    const channels = await Promise.all(listed.map((live) => this.#complete(live)));
    // The events since the login know these channels better than the list does.
    const early = (type: ChannelChange["type"]): string[] =>
      (this.#early ?? []).flatMap(([change]) => (change.type === type ? change.id : []));
    const born = new Set(early("created"));
    const alive = new Set([...channels.map(({ id }) => id), ...early("hung_up")]);
    const gone = this.#tracker.channelIds().filter((id) => !alive.has(id));
    const older = channels.filter(({ id }) => !born.has(id));
    this.#tracker.catchUp(gone, older, gap);
    return true;
  }

  /**
   * Closes channels whose hang-up was lost. The list can run ahead of the events, so a difference
   * counts only when it is seen twice.
   */
  async #sweep(connection: AmiConnection): Promise<void> {
    const [listed, unfinished] = await Promise.all([listChannels(connection), this.#unfinished()]);
    if (listed instanceof StreamError) return this.#listener.onProblem(listed);
    this.#tracker.resume(unfinished);
    const alive = new Set(listed.map(({ id }) => id));
    const gone = this.#tracker.channelIds().filter((id) => !alive.has(id));
    const unheard = [...alive].filter((id) => !this.#tracker.has(id));
    const wasMismatched = (id: string): boolean => this.#mismatched.has(id);
    this.#tracker.lose(gone.filter(wasMismatched), this.#sweptAt);
    const lacksCallEvents = !this.#hasHeardChannels && unheard.some(wasMismatched);
    this.#mismatched = new Set([...gone, ...unheard]);
    this.#sweptAt = Date.now();

    // No action tells a user's `read` rights. Channels that come with no event give them away.
    if (this.#hasHeardChannels) this.#listener.onProblem(null);
    else if (lacksCallEvents)
      this.#listener.onProblem(missingRight("read", "call", "sends no call events"));
  }

  #unfinished(): Promise<readonly UnfinishedCall[]> {
    return Promise.race([
      this.#listener.listUnfinishedCalls().catch(() => []),
      sleep(JOURNAL_WAIT_MS, [], { ref: false }),
    ]);
  }

  /** Adds what the list lacks: the number that was dialled, and the recording. */
  async #complete(live: LiveChannel): Promise<LiveChannel> {
    const isKnown = this.#tracker.has(live.id);
    const [dialled, recording] = await Promise.all([
      live.isDialled || isKnown ? undefined : this.#readVariable(live.name, "CALLERID(dnid)"),
      this.#wantsRecordings ? this.#readVariable(live.name, "MIXMONITOR_FILENAME") : undefined,
    ]);
    return { ...live, exten: numberOf(dialled), recording };
  }

  /** The event names no file. */
  async #askForRecording(frame: Frame): Promise<void> {
    const id = idOf(frame.get("uniqueid"));
    const file = await this.#readVariable(frame.get("channel") ?? "", "MIXMONITOR_FILENAME");
    if (id && file) this.#apply({ type: "recorded", id, file }, Date.now());
  }

  /** Nothing if the channel or the connection is gone by now. */
  async #readVariable(channel: string, variable: string): Promise<string | undefined> {
    if (!channel || !isSendable(channel)) return undefined;
    const reply = await this.#connection
      ?.send({ Action: "Getvar", Channel: channel, Variable: variable })
      .catch(() => undefined);
    return reply?.frame.get("value") || undefined;
  }
}

/** Asterisk's live channels, or why it will not list them. */
export async function listChannels(
  connection: AmiConnection,
): Promise<LiveChannel[] | StreamError> {
  const { isSuccess, items } = await connection.send({ Action: "CoreShowChannels" });
  if (!isSuccess) return missingRight("write", "reporting", "will not list its channels");
  return items.flatMap((item) => liveChannelOf(item, connection.heardAt) ?? []);
}

function missingRight(setting: string, right: string, symptom: string): StreamError {
  return new StreamError(
    "right_missing",
    `Asterisk ${symptom}: the AMI user lacks ${setting}=${right}`,
    `add "${right}" to the user's "${setting}" line in manager_custom.conf, reload the manager, and reload ringhook`,
  );
}

/** The number in `5550143@trunk`, `trunk/5550143` or `trunk/sip:5550143@host`. */
const DIALLED_NUMBER = /^(\+?\d+)@|\/(?:sips?:)?(\+?\d+)(?:@|$)/;

/** What an AMI event says of a channel, if it matters. */
export function changeOf(frame: Frame): ChannelChange | undefined {
  const event = frame.get("event");
  const id = idOf(frame.get(event === "DialBegin" ? "destuniqueid" : "uniqueid"));
  if (!id) return undefined;
  switch (event) {
    case "Newchannel": {
      const linkedId = idOf(frame.get("linkedid"));
      const name = idOf(frame.get("channel"));
      if (!linkedId || !name) return undefined;
      const exten = numberOf(frame.get("exten"));
      const callerNumber = numberOf(frame.get("calleridnum"));
      const context = frame.get("context");
      // Asterisk's own legs are born `Down`. So is every leg of chan_sip, but a caller's has numbers.
      const isDown = frame.get("channelstatedesc") === "Down";
      const mayBeCaller = !/^(?:PJSIP|Local)\//.test(name) && (exten ?? callerNumber) !== undefined;
      const isDialled = id !== linkedId || (isDown && !mayBeCaller);
      return { type: "created", id, linkedId, name, context, exten, callerNumber, isDialled };
    }
    case "DialBegin": {
      const match = DIALLED_NUMBER.exec(frame.get("dialstring") ?? "");
      const number = numberOf(match?.[1] ?? match?.[2] ?? frame.get("destcalleridnum"));
      return { type: "dialled", id, number, line: numberOf(frame.get("destconnectedlinenum")) };
    }
    case "Newstate":
      return frame.get("channelstatedesc") === "Up" ? { type: "answered", id } : undefined;
    case "BridgeEnter":
    case "BridgeLeave": {
      const bridge = frame.get("bridgeuniqueid");
      const type = event === "BridgeEnter" ? "entered" : "left";
      if (type === "entered" && frame.get("bridgetechnology") === HOLDING_BRIDGE) return undefined;
      return bridge ? { type, id, bridge } : undefined;
    }
    case "MessageWaiting":
      return { type: "voicemail", id };
    case "Hangup":
      return { type: "hung_up", id };
    default:
      return undefined;
  }
}

/** An item of `CoreShowChannels`, listed at `at`. Its context and extension have moved on. */
export function liveChannelOf(frame: Frame, at: number): LiveChannel | undefined {
  const id = idOf(frame.get("uniqueid"));
  const linkedId = idOf(frame.get("linkedid"));
  const name = idOf(frame.get("channel"));
  if (!id || !linkedId || !name) return undefined;
  const age = (frame.get("duration") ?? "")
    .split(":")
    .reduce((seconds, part) => seconds * 60 + (Number(part) || 0), 0);
  return {
    id,
    linkedId,
    name,
    context: undefined,
    exten: undefined,
    callerNumber: numberOf(frame.get("calleridnum")),
    connectedNumber: numberOf(frame.get("connectedlinenum")),
    isDialled: id !== linkedId || frame.get("applicationdata") === "(Outgoing Line)",
    isAnswered: frame.get("channelstatedesc") === "Up",
    createdAt: at - age * 1000,
    bridge: frame.get("bridgeid") || undefined,
  };
}
