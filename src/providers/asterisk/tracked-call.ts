import type { CallEvent, Direction } from "../../chain/call-event.js";
import type { Endpoint, UnfinishedCall } from "../common/stream.js";

/** The stored events name channels as their legs, which is how a call is taken up after a restart. */
const CLIENT_LEG = "client ";

export interface Channel {
  readonly id: string;
  readonly name: string;
  readonly createdAt: number;
  /** None for Asterisk's inner channels. */
  readonly endpoint?: Endpoint;
  /** Asterisk rang it to begin the call, as for click-to-call. */
  readonly isOriginated?: boolean;
  call: TrackedCall;
  /** Who is at its far end: a phone's endpoint name, or the number behind a trunk. */
  party?: string;
  recordingUrl?: string;
}

interface Talk {
  readonly agent: string | undefined;
  readonly since: number;
  /** When it last lost the client. It may come back, as after a transfer that was called off. */
  leftAt: number | undefined;
}

type Details = Omit<CallEvent, "id" | "type" | "callId" | "occurredAt">;

/**
 * One call's state, and the events that tell of it. A call with a client is told as it happens. An
 * internal one is told at its end, because it may yet prove to be a step in a client's transfer.
 */
export class TrackedCall {
  readonly id: string;
  readonly startedAt: number;
  readonly channels = new Set<Channel>();
  /** The Linkedids under which its new channels are born. */
  readonly linkedIds: string[];
  direction: Direction = "internal";
  /** The client's channel; in an internal call, the caller's. */
  subject: Channel | undefined;
  /** What was dialled to begin it. */
  dialled: string | undefined;
  isOver = false;
  hasTalked = false;
  isVoicemail = false;
  readonly #onEvent: (event: CallEvent) => void;
  /** Its first two phones or trunks. */
  readonly #devices: Channel[] = [];
  /** By the id of the employee's channel. */
  readonly #talks = new Map<string, Talk>();
  #parties: Pick<CallEvent, "from" | "to"> = {};
  #flags: string[] | undefined;
  #lastEventAt = 0;
  #hasRung = false;
  #recorder: Channel | undefined;

  constructor(id: string, startedAt: number, onEvent: (event: CallEvent) => void) {
    this.id = id;
    this.linkedIds = [id];
    this.startedAt = startedAt;
    this.#onEvent = onEvent;
  }

  /** Takes up where the journal stands, and gives the channels that should still be alive. */
  resume({ direction, lastEventAt, isAnswered, openLegs }: UnfinishedCall): Channel[] {
    this.direction = direction;
    this.hasTalked = isAnswered;
    this.#lastEventAt = lastEventAt;
    const channelOf = (id: string, role: Endpoint["role"]): Channel => {
      const endpoint = { name: "", role, isGuess: false };
      return { id, name: "", createdAt: 0, call: this, endpoint };
    };
    const clientLeg = openLegs.findLast((leg) => leg.startsWith(CLIENT_LEG));
    this.subject = channelOf(clientLeg?.slice(CLIENT_LEG.length) ?? this.id, "trunk");
    const agents = openLegs.filter((leg) => !leg.startsWith(CLIENT_LEG));
    for (const id of agents) {
      this.#talks.set(id, { agent: undefined, since: lastEventAt, leftAt: undefined });
    }
    return [this.subject, ...agents.map((id) => channelOf(id, "phone"))];
  }

  addDevice(channel: Channel): void {
    if (this.#devices.length < 2) this.#devices.push(channel);
    if (this.direction === "internal") this.subject ??= channel;
  }

  /** Makes it a call with the client on this channel. */
  begin(client: Channel, direction: Direction, parties: Pick<CallEvent, "from" | "to">): void {
    this.subject = client;
    this.direction = direction;
    this.hasTalked = false;
    this.#talks.clear();
    this.#recorder = undefined;
    this.#parties = parties;
    const { name, isGuess } = client.endpoint ?? {};
    this.#emit("call_started", `started:${client.id}`, this.startedAt, {
      direction,
      ...parties,
      leg: CLIENT_LEG + client.id,
      flags: isGuess
        ? [`"${name}" was guessed to be a trunk: list it in "trunks" or "phones"`]
        : undefined,
    });
  }

  /** Tells of the first employee who was rung, or who rang the client, once that is known. */
  emitAgent(): void {
    const agent = this.#firstAgent();
    if (this.#hasRung || this.direction === "internal" || !this.subject || !agent?.party) return;
    this.#hasRung = true;
    const leg = CLIENT_LEG + this.subject.id;
    this.#emit("call_started", "agent", agent.createdAt, { leg, agent: agent.party });
  }

  /** `agents` are the employees who can hear the subject from `at` on. */
  setAgents(agents: readonly Channel[], at: number): void {
    const ids = new Set(agents.map(({ id }) => id));
    for (const [id, talk] of this.#talks) {
      talk.leftAt = ids.has(id) ? undefined : (talk.leftAt ?? at);
    }
    for (const { id, party: agent } of agents) {
      if (this.#talks.has(id)) continue;
      this.#talks.set(id, { agent, since: at, leftAt: undefined });
      this.hasTalked = true;
      if (this.direction === "internal") continue;
      this.#emit("call_answered", `answered:${id}`, at, { leg: id, agent });
    }
  }

  /** The subject's own file has the whole talk. Of the others the first counts, as it has the start. */
  setRecorder(channel: Channel, at: number): void {
    if (this.#recorder && (channel === this.#recorder || channel !== this.subject)) return;
    // Of two links, the one with the later time stands.
    const linkedAt = this.#recorder ? at + 1 : at;
    this.#recorder = channel;
    if (this.direction === "internal") return;
    const { id, recordingUrl } = channel;
    this.#emit("call_recorded", `recorded:${id}`, linkedAt, { recordingUrl });
  }

  /** An employee's channel has hung up. */
  endTalk(id: string, at: number): void {
    const talk = this.#talks.get(id);
    if (!talk || this.direction === "internal") return;
    this.#talks.delete(id);
    const endedAt = Math.max(talk.since, talk.leftAt ?? at);
    this.#emit("call_ended", `left:${id}`, endedAt, { leg: id, ends: "leg", answered: true });
  }

  /** Something of it was not heard. The operator reads the flag on its last event. */
  flag(text: string): void {
    if (!this.#flags?.includes(text)) this.#flags = [...(this.#flags ?? []), text];
  }

  end(at: number): void {
    if (this.isOver) return;
    this.isOver = true;
    const details = this.direction === "internal" ? this.#internalDetails(at) : this.#parties;
    if (!details) return;
    for (const id of this.#talks.keys()) this.endTalk(id, at);
    this.#emit(
      this.hasTalked ? "call_ended" : "call_missed",
      "ended",
      Math.max(at, this.#lastEventAt),
      {
        direction: this.direction,
        ...details,
        ends: "call",
        answered: this.hasTalked || undefined,
        voicemail: (this.isVoicemail && !this.hasTalked) || undefined,
        flags: this.#flags,
      },
    );
  }

  /** None for what is no call between two people, such as a feature code or a look at voicemail. */
  #internalDetails(at: number): Details | undefined {
    const isFeatureCode = /^[*#]/.test(this.dialled ?? "");
    if (this.#devices.length < 2 && (isFeatureCode || !this.hasTalked)) return undefined;
    const talks = [...this.#talks.values()];
    const callee = this.#firstAgent()?.party;
    const talkedUntil = Math.max(...talks.map(({ leftAt }) => leftAt ?? at));
    return {
      from: this.subject?.party,
      to: this.dialled ?? callee,
      agent: talks.at(-1)?.agent ?? callee,
      startedAt: this.startedAt,
      duration: talks[0] && Math.max(0, Math.round((talkedUntil - talks[0].since) / 1000)),
      recordingUrl: this.#recorder?.recordingUrl,
    };
  }

  #firstAgent(): Channel | undefined {
    return this.#devices.find((device) => device !== this.subject);
  }

  /** The id says what happened to which channel, so whoever hears it again gives the same id. */
  #emit(type: CallEvent["type"], what: string, occurredAt: number, details: Details): void {
    this.#lastEventAt = Math.max(this.#lastEventAt, occurredAt);
    this.#onEvent({ id: `${this.id}:${what}`, type, callId: this.id, occurredAt, ...details });
  }
}
