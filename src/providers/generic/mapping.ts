// A source's `fields` and `types`: from a PBX's own names to the generic protocol, and back.

import { hash } from "node:crypto";
import { CALL_EVENT_TYPES, type CallEvent } from "../../chain/call-event.js";
import { MalformedError } from "../../chain/dialect.js";
import { FieldReader } from "../../chain/fields.js";
import { genericEvent } from "../../chain/generic-dialect.js";
import type { JsonObject } from "../../chain/json.js";
import { pathReader, pathsIn, writePath } from "./paths.js";
import { FIELDS, type Field, PROTOCOL_FIELDS, type Settings } from "./settings.js";

type Fields = Partial<Record<Field, unknown>>;

const OWN_NAMES = Object.fromEntries(PROTOCOL_FIELDS.map((field) => [field, field]));
const OWN_TYPES = new Set<string>(CALL_EVENT_TYPES);
const MAX_LISTED_PATHS = 40;

export class Mapping {
  readonly #paths: Partial<Record<Field, string>>;
  readonly #readers: readonly { field: Field; read: (values: JsonObject) => unknown }[];
  readonly #types: ReadonlyMap<string, string>;
  /** Without `fields` the names are the protocol's, in which all but two may be left out. */
  readonly #hasFields: boolean;
  /** An answer shows as a duration or as an event, so a `call_ended` alone is no sign of one. */
  readonly #provesAnswers: boolean;
  readonly #timezone: string;

  constructor({ fields = OWN_NAMES, types = {} }: Settings, timezone: string) {
    // All events of a call share its id, so by that alone they would be repeats of the first.
    const id = fields.id === fields.call_id ? undefined : fields.id;
    this.#paths = { ...fields, id, type: fields.type ?? "type" };
    this.#readers = FIELDS.flatMap((field) => {
      const path = this.#paths[field];
      return path ? { field, read: pathReader(path) } : [];
    });
    this.#types = new Map(Object.entries(types).map(([name, type]) => [plainType(name), type]));
    this.#hasFields = fields !== OWN_NAMES;
    this.#provesAnswers =
      Object.values(types).includes("call_answered") ||
      (this.#hasFields && Boolean(fields.duration ?? fields.duration_ms));
    this.#timezone = timezone;
  }

  /** Our name for one of the PBX's types. Without one, it keeps its own. */
  typeOf(name: string): string {
    const plain = plainType(name);
    const listed = this.#types.get(plain) ?? (OWN_TYPES.has(plain) ? plain : this.#types.get("*"));
    return listed ?? name;
  }

  /** The event in a request's values. `sentId` is an id that came beside them. */
  read(values: JsonObject, sentId?: string): CallEvent {
    const fields: Fields = {};
    for (const { field, read } of this.#readers) fields[field] = asText(read(values));
    const type = this.typeOf(this.#required("type", fields, values));
    if (this.#paths.id) this.#required("id", fields, values);
    // What is about no call, such as a heartbeat, has no call's id.
    else if (OWN_TYPES.has(type)) this.#required("call_id", fields, values);
    fields.id ??= sentId ?? hash("sha256", JSON.stringify(fields), "base64url");
    fields.type = type;
    if (this.#paths.client ?? this.#paths.line) {
      const { client, line } = fields;
      [fields.from, fields.to] = isOutbound(fields) ? [line, client] : [client, line];
    }
    if (this.#paths.duration_ms) fields.duration = inSeconds(fields.duration_ms);
    return this.#withFlags(genericEvent(fields, "", this.#timezone), fields, values);
  }

  /** What the PBX would send for an event of the generic protocol. */
  write(event: JsonObject): JsonObject {
    const [client, line] = isOutbound(event) ? [event.to, event.from] : [event.from, event.to];
    const type = [...this.#types].find(([name, own]) => own === event.type && name !== "*")?.[0];
    const fields: Fields = { ...event, client, line, type: type ?? event.type };
    if (typeof event.duration === "number") fields.duration_ms = event.duration * 1000;
    const values = {};
    for (const { field } of this.#readers) {
      if (fields[field] !== undefined) writePath(values, this.#paths[field] ?? "", fields[field]);
    }
    return values;
  }

  #required(field: Field, fields: Fields, values: JsonObject): string {
    const value = fields[field];
    if (typeof value === "string" && value.trim()) return value;
    throw new MalformedError(this.#describeLack(field, values));
  }

  /** Flags a missing value that decides about a task, and takes no bare hang-up for an answer. */
  #withFlags(event: CallEvent, fields: Fields, values: JsonObject): CallEvent {
    if (!OWN_TYPES.has(event.type) || event.type === "call_recorded") return event;
    const isBareEnd = event.type === "call_ended" && fields.duration === undefined;
    const party = event.direction === "outbound" ? "to" : "from";
    const wanted: Field[] = this.#hasFields ? ["call_id", "direction", "client", party] : [];
    if (this.#hasFields && isBareEnd) wanted.push("duration", "duration_ms");
    const lacking = wanted.filter((field) => this.#paths[field] && fields[field] === undefined);
    const isInDoubt = isBareEnd && this.#provesAnswers;
    if (lacking.length === 0 && !isInDoubt) return event;

    const flags = [
      ...(event.flags ?? []),
      ...lacking.map((field) => this.#describeLack(field, values)),
    ];
    return {
      ...event,
      answered: isInDoubt ? false : event.answered,
      flags: flags.length > 0 ? flags : undefined,
    };
  }

  #describeLack(field: Field, values: JsonObject): string {
    const paths: string[] = [];
    for (const path of pathsIn(values)) {
      // This is logged, and a name that is long or has many digits may be a value in disguise.
      const shown = path.replace(/[^.]{41,}|\d{5,}|\p{C}/gu, "…").slice(0, 100);
      if (paths.push(paths.length < MAX_LISTED_PATHS ? shown : "…") > MAX_LISTED_PATHS) break;
    }
    return `there is no ${field} at "${this.#paths[field]}": the request has ${paths.join(", ") || "nothing"}`;
  }
}

function plainType(name: string): string {
  return name.trim().toLowerCase();
}

/** So JSON and a form give one event, and a type may be a code or `true`. */
function asText(value: unknown): unknown {
  return typeof value === "number" || typeof value === "boolean" ? String(value) : value;
}

/** What is no number stays as it is, to be flagged. */
function inSeconds(milliseconds: unknown): unknown {
  return Number(milliseconds) > 0 ? Number(milliseconds) / 1000 : milliseconds;
}

function isOutbound({ direction }: Fields): boolean {
  return new FieldReader().direction("direction", direction) === "outbound";
}
