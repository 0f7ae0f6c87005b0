import { CRM } from "../../../store/outbox/destination-names.js";
import { isoTime } from "../../../time.js";
import { idCursor, limit, pageReply, text, yesOrNo } from "../queries.js";
import { type AdminContext, HttpError, type Route, route } from "../route.js";
import { FailedChange, list, Retried } from "../schemas.js";

const destination = text.describe("Another than the CRM, such as forward.warehouse").default(CRM);

export function crmRoutes({ store }: AdminContext): Route[] {
  async function known(name: string): Promise<string> {
    if (name === CRM || (await store.readDestinations()).some((one) => one.name === name))
      return name;
    throw new HttpError(404, "no such destination");
  }

  return [
    route("GET", "/api/crm/failed", {
      summary: "Changes that the CRM refused, or that are parked, newest first",
      query: { destination, limit, cursor: idCursor },
      response: list(FailedChange),
      handle: async ({ query: { destination, limit, cursor } }) =>
        pageReply(
          await store.listFailedChanges(await known(destination), { limit, after: cursor }),
          ({ key, kind, item: { id, client }, state, attempts, triedAt, error }) => ({
            key,
            kind,
            id,
            client,
            state,
            attempts,
            tried_at: isoTime(triedAt),
            error,
          }),
        ),
    }),

    route("POST", "/api/crm/retry", {
      summary: "Queue failed and parked changes again",
      query: {
        destination,
        key: text.describe("This change alone").optional(),
        force: yesOrNo.describe("The parked ones are not in the CRM: write them"),
      },
      response: Retried,
      handle: async ({ query: { destination, key, force } }) => ({
        retried: await store.retryChanges(await known(destination), { key, force }),
      }),
    }),
  ];
}
