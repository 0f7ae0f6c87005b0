import type { CallEvent } from "../../chain/call-event.js";
import { isExtension } from "../../phone/address.js";
import type { Period } from "../common/history.js";
import type { UnfinishedCall } from "../common/stream.js";
import { Bridges } from "./bridges.js";
import {
  type ChannelChange,
  endpointOf,
  type LiveChannel,
  type NewChannel,
} from "./channel-change.js";
import type { Endpoints } from "./endpoints.js";
import { type Channel, TrackedCall } from "./tracked-call.js";

/** Far more than an Asterisk carries. Only lost hang-ups get here, and then the oldest are closed. */
export const MAX_CHANNELS = 20_000;

const END_UNHEARD = "its end was not heard, so it may have been answered or have lasted longer";
const PART_UNHEARD = "a part of it was not heard, so its talk may be missing or estimated";

export interface TrackerOptions {
  readonly endpoints: Endpoints;
  /** Where the PBX's `monitor` folder is served, with no slash at the end. */
  readonly recordingsUrl?: string;
  onEvent(event: CallEvent): void;
}

/**
 * The one rule that turns Asterisk's channels into calls. It reads no clock and does no I/O.
 *
 * 1. The client's channel is the call's first trunk: inbound if it began the call, else outbound.
 * 2. The client talks while a phone or another trunk can be reached through bridges and pipes. So
 *    the answer of a menu, a queue or a voicemail is nobody's.
 * 3. The call ends when the client's channel hangs up. With no talk, it was missed.
 */
export class CallTracker {
  readonly #options: TrackerOptions;
  readonly #channels = new Map<string, Channel>();
  /** By Linkedid. */
  readonly #calls = new Map<string, TrackedCall>();
  readonly #bridges = new Bridges<Channel>();

  constructor(options: TrackerOptions) {
    this.#options = options;
  }

  has(channelId: string): boolean {
    return this.#channels.has(channelId);
  }

  /** Oldest first. */
  channelIds(): string[] {
    return [...this.#channels.keys()];
  }

  apply(change: ChannelChange, at: number): void {
    const channel = this.#channels.get(change.id);
    if (!channel) {
      if (change.type === "created") this.#create(change, at);
      return;
    }
    switch (change.type) {
      case "dialled":
        this.#dial(channel, change.number, change.line);
        break;
      case "answered":
        // Click-to-call rings the employee first. What it dials after their answer is the client.
        if (channel.isOriginated) channel.call.dialled = undefined;
        break;
      case "entered":
        this.#move(channel, change.bridge, at);
        break;
      case "left":
        if (this.#bridges.bridgeOf(channel) === change.bridge) this.#move(channel, undefined, at);
        break;
      case "recorded":
        channel.recordingUrl = this.#linkTo(change.file);
        this.#updateTalks(this.#bridges.connectedTo(channel), at);
        break;
      case "voicemail":
        channel.call.isVoicemail = true;
        break;
      case "hung_up":
        this.#hangUp(channel, at);
    }
  }

  /** Closes channels whose hang-up was not heard. `at` is when they were last known to live. */
  lose(channelIds: Iterable<string>, at: number): void {
    for (const id of channelIds) {
      const channel = this.#channels.get(id);
      if (!channel) continue;
      dropIfInternal(channel.call);
      channel.call.flag(END_UNHEARD);
      this.#hangUp(channel, at);
    }
  }

  /** Takes up the calls that an earlier run began to tell. */
  resume(unfinished: readonly UnfinishedCall[]): void {
    for (const stored of unfinished) {
      if (this.#calls.has(stored.callId)) continue;
      const call = this.#addCall(stored.callId, stored.lastEventAt);
      for (const channel of call.resume(stored)) if (!this.has(channel.id)) this.#add(channel);
      this.#endIfEmpty(call, stored.lastEventAt);
    }
  }

  /**
   * Catches up after a time of not hearing Asterisk: `gone` have ended in it, and `listed` live at
   * its end. A talk is taken to have lasted until the gap if its client has gone, else through it.
   */
  catchUp(
    gone: readonly string[],
    listed: readonly LiveChannel[],
    { since, until: at }: Period,
  ): void {
    const goneIds = new Set(gone);
    for (const id of gone) {
      const { subject } = this.#channels.get(id)?.call ?? {};
      if (!subject || goneIds.has(subject.id)) this.lose([id], since);
      else {
        dropIfInternal(subject.call);
        subject.call.flag(PART_UNHEARD);
        this.apply({ type: "hung_up", id }, at);
      }
    }
    // Someone may have answered and left again. History may overrule only a miss that is flagged.
    for (const call of this.#calls.values()) if (!call.hasTalked) call.flag(PART_UNHEARD);

    const isFirst = (live: LiveChannel): number => Number(live.id === live.linkedId);
    const unknown = listed
      .filter(({ id }) => !this.has(id))
      .sort((one, other) => isFirst(other) - isFirst(one) || one.createdAt - other.createdAt);
    for (const live of unknown) {
      const call = this.#calls.get(live.linkedId);
      // A transfer gives a client's channel the Linkedid of the older call.
      if (call?.hasTalked) dropIfInternal(call);
      // Without its first channel, a call's id and direction would be guesses. History has them.
      if (!call && isFirst(live)) this.#addCall(live.id, live.createdAt).flag(PART_UNHEARD);
      this.#create(live, live.createdAt);
      // Only what an employee dialled tells a colleague's mobile from a client.
      const created = this.#calls.get(live.id);
      if (created && !live.isDialled && !live.exten) dropIfInternal(created);
      if (live.isAnswered) this.apply({ type: "answered", id: live.id }, at);
    }
    // A channel may have been born before the gap and dialled in it. One with no number is yet to be.
    for (const { id, isDialled, callerNumber: number, connectedNumber: line } of listed) {
      if (isDialled && number) this.apply({ type: "dialled", id, number, line }, at);
    }
    for (const { id, recording: file } of listed) {
      if (file) this.apply({ type: "recorded", id, file }, at);
    }
    for (const { id, bridge } of listed) {
      const channel = this.#channels.get(id);
      if (channel) this.#move(channel, bridge, at);
    }
    // Others talk apart from the caller: the list was made in the middle of a transfer.
    for (const { id, bridge } of listed) {
      const channel = this.#channels.get(id);
      const caller = channel?.call.subject;
      if (bridge && caller && !this.#bridges.connectedTo(caller).has(channel))
        dropIfInternal(caller.call);
    }
  }

  #addCall(id: string, startedAt: number): TrackedCall {
    const call = new TrackedCall(id, startedAt, this.#options.onEvent);
    this.#calls.set(id, call);
    return call;
  }

  #add(channel: Channel): void {
    this.#channels.set(channel.id, channel);
    channel.call.channels.add(channel);
  }

  #create(created: NewChannel, at: number): void {
    if (this.#channels.size >= MAX_CHANNELS) {
      this.lose(this.channelIds().slice(0, MAX_CHANNELS / 10), at);
    }
    const { id, linkedId, name, exten, callerNumber, isDialled } = created;
    const isFirst = id === linkedId;
    let call = this.#calls.get(linkedId);
    if (!call) {
      call = this.#addCall(linkedId, at);
      // Of a call whose beginning is unknown, a leg to an employee's mobile would look outbound.
      call.isOver = true;
    }
    if (isFirst) {
      call.isOver = false;
      call.dialled = exten;
    }

    const endpointName = endpointOf(name);
    const endpoint = endpointName
      ? this.#options.endpoints.place(endpointName, created)
      : undefined;
    const party = endpoint?.role === "phone" ? endpoint.name : undefined;
    const isOriginated = isFirst && isDialled;
    const channel: Channel = { id, name, createdAt: at, endpoint, call, party, isOriginated };
    this.#add(channel);
    if (!endpoint) return;
    call.addDevice(channel);
    if (endpoint.role === "trunk" && !isDialled) {
      call.begin(channel, "inbound", { from: callerNumber, to: exten });
    }
    call.emitAgent();
  }

  #dial(channel: Channel, stated: string | undefined, line: string | undefined): void {
    const { call } = channel;
    if (channel.endpoint?.role !== "trunk" || channel.party !== undefined) return;
    const needsClient = !call.isOver && (call.direction === "internal" || !call.subject);
    channel.party = stated ?? (needsClient ? call.dialled : undefined);
    if (needsClient && (call.hasTalked || !isForwarded(call.dialled, channel.party))) {
      const from = isExtension(line ?? "") ? undefined : line;
      call.begin(channel, "outbound", { from, to: channel.party });
    }
    call.emitAgent();
  }

  #move(channel: Channel, bridge: string | undefined, at: number): void {
    if (this.#bridges.bridgeOf(channel) === bridge) return;
    const before = this.#bridges.connectedTo(channel);
    this.#bridges.leave(channel);
    if (bridge !== undefined) this.#bridges.enter(channel, bridge);
    this.#updateTalks(new Set([...before, ...this.#bridges.connectedTo(channel)]), at);
  }

  /** Looks again at who can hear each subject among these channels. */
  #updateTalks(channels: ReadonlySet<Channel>, at: number): void {
    for (const subject of channels) {
      const { call } = subject;
      if (call.subject !== subject || call.isOver) continue;
      const connected = [...this.#bridges.connectedTo(subject)];
      const agents = connected.filter((other) => isAgentFor(subject, other));
      if (call.direction !== "internal") {
        for (const agent of agents) this.#mergeCall(agent.call, call);
      }
      call.setAgents(agents, at);
      const recorder = connected.find((other) => other.recordingUrl);
      if (recorder && agents.length > 0) call.setRecorder(recorder, at);
    }
  }

  /**
   * An attended transfer, a pickup and the fetching of a parked client each begin as an internal
   * call. When that call meets the client, its channels become the client's call's.
   */
  #mergeCall(part: TrackedCall, whole: TrackedCall): void {
    if (part.direction !== "internal") return;
    part.isOver = true;
    for (const channel of part.channels) {
      channel.call = whole;
      whole.channels.add(channel);
    }
    for (const linkedId of part.linkedIds) {
      whole.linkedIds.push(linkedId);
      this.#calls.set(linkedId, whole);
    }
  }

  #hangUp(channel: Channel, at: number): void {
    this.#move(channel, undefined, at);
    const { call } = channel;
    this.#channels.delete(channel.id);
    call.channels.delete(channel);
    call.endTalk(channel.id, at);
    if (channel === call.subject && call.direction !== "internal") {
      // When one trunk fails, the dialplan may try the client on the next.
      if (call.direction === "outbound" && !call.hasTalked) call.subject = undefined;
      else call.end(at);
    }
    this.#endIfEmpty(call, at);
  }

  #endIfEmpty(call: TrackedCall, at: number): void {
    if (call.channels.size > 0) return;
    call.end(at);
    for (const linkedId of call.linkedIds) this.#calls.delete(linkedId);
  }

  /** A file's path is absolute, or else relative to the `monitor` folder. */
  #linkTo(file: string): string | undefined {
    const { recordingsUrl } = this.#options;
    const path = file.replace(/^\/(?:.*\/monitor\/|.*\/)?/, "").split("/");
    return recordingsUrl && `${recordingsUrl}/${path.map(encodeURIComponent).join("/")}`;
  }
}

/** An internal call may have joined a client's call during a gap, so it is left to back-fill. */
function dropIfInternal(call: TrackedCall): void {
  if (call.direction === "internal") call.isOver = true;
}

/** Whether an extension was dialled, and rings an outside number: a colleague's mobile. */
function isForwarded(dialled = "", number = ""): boolean {
  if (!isExtension(dialled) || isExtension(number)) return false;
  // Five digits may be a town's own number, to which the dialplan adds the area code.
  return dialled.length < 5 || !number.endsWith(dialled);
}

/** Another call's client is no agent, unless we rang them to take this inbound call. */
function isAgentFor(subject: Channel, other: Channel): boolean {
  if (other === subject || !other.endpoint) return false;
  const { direction, subject: client } = other.call;
  if (other !== client || direction === "internal") return true;
  return direction === "outbound" && subject.call.direction === "inbound";
}
