import { z } from "zod";
import { HIDDEN_NUMBER } from "../../../phone/address.js";
import type { CallUpdate, CallWrite, CrmRecord, Methods, Results } from "../../connector.js";
import {
  asCrmError,
  CannotTellError,
  CrmError,
  GoneError,
  IncompleteError,
  NeedsPersonError,
  RefusedError,
  TryLaterError,
} from "../../errors.js";
import { mapValues, resultsOf, valueOrThrow } from "../../results.js";
import { contactUrl, entityOf } from "./contacts.js";
import { DEAL } from "./deals.js";
import { hasCode } from "./errors.js";
import { id, type Params, type Portal, portalTime } from "./portal.js";

export const REGISTER = "telephony.externalCall.register";
export const FINISH = "telephony.externalCall.finish";
export const ATTACH = "telephony.externalCall.attachRecord";
const BIND = "crm.activity.binding.add";
const STATISTICS = "voximplant.statistic.get";

/** A call's activity has this and the call's id as its `ORIGIN_ID`. */
const ORIGIN_PREFIX = "VI_";

/**
 * The call is on the deal already, or one of the two is deleted, or the user may not edit the deal:
 * https://github.com/bitrix-tools/b24-rest-docs/blob/main/api-reference/crm/timeline/activities/binding/crm-activity-binding-add.md
 */
const NOT_TO_BE_BOUND = [
  "ACTIVITY_IS_ALREADY_BOUND",
  "NOT_FOUND",
  "OWNER_NOT_FOUND",
  "ACCESS_DENIED",
];

const registered = z.object({ CALL_ID: z.string().min(1) });
const logged = registered.extend({ CRM_ACTIVITY_ID: id.nullish().catch(null) });
const finished = logged.extend({
  ERRORS: z.object({ ACTIVITY_CREATION: z.unknown().optional() }).catch({}),
});
const statistics = z.array(logged.extend({ EXTERNAL_CALL_ID: z.string().nullish() }));
const activities = z.array(z.object({ ORIGIN_ID: z.string().nullish(), RESPONSIBLE_ID: id }));

export function callMethods(portal: Portal): Methods<"Calls"> {
  /** The record's id is `CALL_ID#CRM_ACTIVITY_ID` if its activity is to be completed, or bound. */
  function recordOf(
    { CALL_ID, CRM_ACTIVITY_ID }: z.output<typeof logged>,
    { call, contact, dealId }: CallWrite,
  ): CrmRecord {
    const needsActivity = (isMissed(call) || dealId) && Number(CRM_ACTIVITY_ID) > 0;
    return {
      id: needsActivity ? `${CALL_ID}#${CRM_ACTIVITY_ID}` : CALL_ID,
      url: contact ? contactUrl(portal, contact) : `${portal.origin}/telephony/detail.php`,
    };
  }

  /** A call needs a user, even if nobody was rung. */
  async function withUsers(
    calls: readonly CallWrite[],
    paramsOf: (write: CallWrite) => Params,
  ): Promise<Params[]> {
    const params: Params[] = [];
    for (const write of calls) {
      const USER_ID = write.userId ?? (await portal.ownUser());
      params.push({ ...paramsOf(write), USER_ID, ADD_TO_CHAT: 0 });
    }
    return params;
  }

  /** Runs a method that adds to logged calls. Its failure must not hold up anything else. */
  function amend(
    calls: readonly CallUpdate[],
    method: string,
    paramsOf: (write: CallUpdate) => Params,
    trouble: string,
    harmlessCodes: readonly string[] = [],
  ): Promise<Map<CallUpdate, CrmError | null>> {
    return resultsOf(calls, async () => {
      const results = await portal
        .each(method, calls.map(paramsOf), z.unknown())
        .catch((error: unknown) => calls.map(() => asCrmError(error)));
      return results.map((result) => {
        if (!(result instanceof CrmError) || harmlessCodes.some((code) => hasCode(result, code)))
          return null;
        if (result instanceof GoneError || (result instanceof TryLaterError && result.retryAfterMs))
          return result;
        const message = `the call is logged, but ${trouble}: ${result.message}`;
        return new IncompleteError(message, { cause: result });
      });
    });
  }

  return {
    async findCalls(calls) {
      const params = calls.map(({ marker }) => ({ FILTER: { EXTERNAL_CALL_ID: marker } }));
      const results = await portal.each(STATISTICS, params, statistics);
      const found = calls.map((write, index) => {
        const rows = results[index] as z.output<typeof statistics> | CrmError;
        if (hasCode(rows, "ACCESS_DENIED"))
          return new CannotTellError("ringhook's user may not view call statistics", {
            cause: rows,
          });
        if (rows instanceof CrmError) return rows;
        const row = rows.find(({ EXTERNAL_CALL_ID }) => EXTERNAL_CALL_ID === write.marker);
        return row ? recordOf(row, write) : null;
      });
      // The statistics leave out, with no error, the calls that this user may not see.
      const unseen = calls.filter(
        ({ ticket }, index) => ticket && (!found[index] || found[index] instanceof CannotTellError),
      );
      const probed = await resultsOf(unseen, async () => {
        const tickets = unseen.map(({ ticket }) => ticket as string);
        return mapValues(await areFinished(portal, tickets), (isFinished, index) => {
          const write = unseen[index] as CallWrite;
          return isFinished ? recordOf({ CALL_ID: write.ticket as string }, write) : null;
        });
      });
      return calls.map(
        (write, index) => (probed.has(write) ? probed.get(write) : found[index]) ?? null,
      );
    },

    // A registration that is never finished leaves no trace in the CRM.
    async prepareCalls(calls) {
      const results = await portal.each(REGISTER, await withUsers(calls, registration), registered);
      return mapValues(results, ({ CALL_ID }) => CALL_ID);
    },

    async createCalls(calls) {
      const params = await withUsers(calls, ({ call, ticket }) => ({
        CALL_ID: ticket,
        DURATION: call.duration,
        STATUS_CODE: call.outcome === "answered" ? "200" : "304",
      }));
      return mapValues(await portal.each(FINISH, params, finished), ({ ERRORS, ...row }, index) => {
        const write = calls[index] as CallWrite;
        if (ERRORS.ACTIVITY_CREATION && write.contact) {
          const words = JSON.stringify(ERRORS.ACTIVITY_CREATION);
          return new RefusedError(`the call is in the statistics, but not on the card: ${words}`);
        }
        const record = recordOf(row, write);
        return {
          ...record,
          incomplete: write.call.recordingUrl !== null || record.id !== row.CALL_ID,
        };
      });
    },

    // Of a finished call, only the recording can be changed.
    async updateCalls(calls) {
      const withActivity = calls.filter((write) => idsOf(write).activityId);
      // The portal leaves a missed call as a to-do, which would stand beside the call-back task.
      const missed = withActivity.filter(({ call, dealId }) => isMissed(call) || !dealId);
      const stillOpen = "the portal's own to-do for it is still open";
      const completed = await amend(missed, "crm.activity.update", completion, stillOpen);
      const onDeals = withActivity.filter(({ dealId }) => dealId);
      const bound = await amend(onDeals, BIND, binding, "it is not on its deal", NOT_TO_BE_BOUND);
      const recorded = calls.filter(({ call }) => call.recordingUrl);
      const attached = await amend(
        recorded,
        ATTACH,
        attachment,
        "its recording could not be fetched",
      );
      return calls.map(
        (write) => attached.get(write) ?? completed.get(write) ?? bound.get(write) ?? null,
      );
    },
  };
}

/** Throws if the statistics hide calls from ringhook's user, which a restore would then double. */
export async function checkStatistics(portal: Portal): Promise<void> {
  valueOrThrow(
    await portal.one(STATISTICS, { FILTER: { EXTERNAL_CALL_ID: "ringhook" } }, z.unknown()),
  );
  const query = {
    filter: { PROVIDER_ID: "VOXIMPLANT_CALL" },
    order: { ID: "DESC" },
    select: ["ORIGIN_ID", "RESPONSIBLE_ID"],
  };
  const latest = await portal.one("crm.activity.list", query, activities);
  if (latest instanceof CrmError) return;
  // One call of each employee is enough.
  const origins = new Map(
    latest.flatMap(({ ORIGIN_ID, RESPONSIBLE_ID }) =>
      ORIGIN_ID?.startsWith(ORIGIN_PREFIX) ? [[RESPONSIBLE_ID, ORIGIN_ID]] : [],
    ),
  );
  const ids = [...origins.values()].map((origin) => origin.slice(ORIGIN_PREFIX.length));
  const params = ids.map((CALL_ID) => ({ FILTER: { CALL_ID } }));
  const rows = await portal.each(STATISTICS, params, statistics);
  const absent = ids.filter((_, index) => valueOrThrow(rows[index])?.length === 0);
  if (!(await areFinished(portal, absent)).includes(true)) return;
  const remedy = "in the access rights of Telephony, let that user view the statistics of any call";
  const message = "the call statistics hide other employees' calls from ringhook's user";
  throw new NeedsPersonError(message, { remedy });
}

/**
 * Given no file, `attachRecord` changes nothing and needs no right, but fails for a call that is not
 * finished: https://github.com/bitrix-tools/b24-rest-docs/blob/main/api-reference/telephony/telephony-external-call-attach-record.md
 */
async function areFinished(portal: Portal, ids: readonly string[]): Results<boolean> {
  const params = ids.map((CALL_ID) => ({ CALL_ID, FILENAME: "call.mp3" }));
  return (await portal.each(ATTACH, params, z.unknown())).map((result) => {
    if (result instanceof GoneError) return false;
    return result instanceof CrmError ? result : true;
  });
}

function idsOf({ record }: CallUpdate): { callId?: string; activityId?: string } {
  const [callId, activityId] = record.id.split("#");
  return { callId, activityId };
}

function isMissed({ direction, outcome }: CallWrite["call"]): boolean {
  return direction === "inbound" && outcome !== "answered";
}

function completion(write: CallUpdate): Params {
  return { id: idsOf(write).activityId, fields: { COMPLETED: "Y" } };
}

function binding(write: CallUpdate): Params {
  return { activityId: idsOf(write).activityId, entityTypeId: DEAL.typeId, entityId: write.dealId };
}

function attachment(write: CallUpdate): Params {
  const { id, recordingUrl } = write.call;
  const extension = /\.wav(?:$|[?#])/i.test(recordingUrl ?? "") ? "wav" : "mp3";
  return { CALL_ID: idsOf(write).callId, RECORD_URL: recordingUrl, FILENAME: `${id}.${extension}` };
}

function registration({ call, contact, marker }: CallWrite): Params {
  const entity = contact && entityOf(contact);
  return {
    EXTERNAL_CALL_ID: marker,
    // The portal registers no call without digits for a number.
    PHONE_NUMBER: /\d/.test(call.client ?? "") ? call.client : HIDDEN_NUMBER,
    LINE_NUMBER: call.line,
    TYPE: call.direction === "outbound" ? 1 : 2,
    CALL_START_DATE: portalTime(call.startedAt),
    CRM_ENTITY_TYPE: entity?.type,
    CRM_ENTITY_ID: entity?.id,
    CRM_CREATE: 0,
    SHOW: 0,
  };
}
