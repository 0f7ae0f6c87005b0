import { isoTime } from "../../../time.js";
import type { CallWrite, CrmRecord, Methods, Results } from "../../connector.js";
import { CannotTellError, TryLaterError } from "../../errors.js";
import { asHtml } from "../../html.js";
import { resultsOf } from "../../results.js";
import type { Account, CrmObject, Properties } from "./account.js";

const MARKER = "hs_call_external_id";
const CONNECTED = "f240bbac-87c9-4f6e-bf70-924b57d47db7";
const NO_ANSWER = "73a0d17f-1163-4015-bdd5-ec830791da20";
/** From this many calls on one contact, reading them all for each new one costs too much. */
const MAX_CALLS_READ = 300;

export function callMethods(account: Account): Methods<"Calls"> {
  function recordsOf(
    calls: readonly CallWrite[],
    found: Iterable<CrmObject>,
  ): (CrmRecord | null)[] {
    const records = new Map(
      [...found].map(({ id, url, properties }) => [properties[MARKER], { id, url }]),
    );
    return calls.map(({ marker }) => records.get(marker) ?? null);
  }

  async function search(calls: readonly CallWrite[]): Results<CrmRecord | null> {
    const markers = calls.map(({ marker }) => marker);
    try {
      return recordsOf(calls, await account.search("calls", [MARKER], markers, [MARKER]));
    } catch (cause) {
      if (cause instanceof TryLaterError) throw cause;
      // HubSpot does not promise that this property can be searched.
      return calls.map(() => new CannotTellError((cause as Error).message, { cause }));
    }
  }

  return {
    // The search lags, so it is only for calls that neither their key nor their contact leads to.
    async findCalls(calls) {
      const contactIds = calls.flatMap(({ contact }) => contact?.id ?? []);
      const linked = await account.linked("calls", contactIds, MAX_CALLS_READ);
      const ids = [...linked.values()].filter(({ length }) => length < MAX_CALLS_READ).flat();
      const markers = calls.map(({ marker }) => marker);
      const keyed = await account.readByKey("calls", markers, [MARKER]);
      const onCards = await account.read("calls", ids, [MARKER]);
      const records = recordsOf(calls, [...keyed.values(), ...onCards.values()]);
      const unfound = calls.filter(
        ({ contact }, index) =>
          !records[index] && (!contact || (linked.get(contact.id)?.length ?? 0) >= MAX_CALLS_READ),
      );
      const searched = await resultsOf(unfound, search);
      return calls.map((write, index) => records[index] ?? searched.get(write) ?? null);
    },

    createCalls(calls) {
      const objects = calls.map((write) => ({
        properties: propertiesOf(write),
        contactId: write.contact?.id,
        dealId: write.dealId,
      }));
      return account.create("calls", objects, (properties) => properties[MARKER]);
    },

    linkCalls: (links) => account.associate("calls", links),

    updateCalls: (calls) =>
      account.update(
        "calls",
        calls.map((write) => ({ id: write.record.id, properties: propertiesOf(write) })),
      ),
  };
}

function propertiesOf({ call, title, text, marker, userId }: CallWrite): Properties {
  const { client, line, recordingUrl } = call;
  const isOutbound = call.direction === "outbound";
  const isAnswered = call.outcome === "answered";
  // HubSpot refuses a recording that is not on HTTPS, and the call with it.
  const isPlayable = recordingUrl?.startsWith("https://");
  // The link is in the notes too, as HubSpot has announced the end of its property:
  // https://developers.hubspot.com/changelog/new-recording-transcripts-api-replaces-hs_call_recording_url-for-call-engagements
  const body = recordingUrl ? `${recordingUrl}\n${text}` : text;
  return {
    [MARKER]: marker,
    hs_timestamp: isoTime(call.startedAt),
    hs_call_title: title,
    hs_call_body: asHtml(body),
    hs_call_direction: isOutbound ? "OUTBOUND" : "INBOUND",
    hs_call_from_number: isOutbound ? line : client,
    hs_call_to_number: isOutbound ? client : line,
    hs_call_duration: String(call.duration * 1000),
    hs_call_status: isAnswered ? "COMPLETED" : "NO_ANSWER",
    hs_call_disposition: isAnswered ? CONNECTED : NO_ANSWER,
    hs_call_recording_url: isPlayable ? recordingUrl : null,
    hubspot_owner_id: userId,
  };
}
