// A webhook's message leaves before the CRM has the task, and cannot be edited later. So it links
// here, and we pass the reader on to the card.

import type { FastifyInstance } from "fastify";
import { safeEqual, sign } from "../../chain/signature.js";
import type { Store } from "../../store/store.js";
import type { Config } from "../config/schema.js";
import { readSalt } from "../salt.js";

const HEADERS = { "cache-control": "no-store", "x-robots-tag": "noindex" };
const RETRY_SECONDS = 3;

const EN = {
  notYet: "The CRM does not have this call-back yet. This page goes on to the card once it does.",
  none: "This call-back has no card in the CRM.",
};

const RU: typeof EN = {
  notYet: "В CRM этой задачи пока нет. Как только она появится, откроется карточка клиента.",
  none: "У этой задачи нет карточки в CRM.",
};

const WORDS = { en: EN, ru: RU };

/** Sealed with the database's `salt`: whoever knows a call can work out its task's id. */
export function cardPath(salt: string, taskId: string): string {
  const seal = sign(taskId, `cards ${salt}`);
  return `/cards/${taskId}/${seal.slice(0, 16)}`;
}

export async function addCardRoute(
  app: FastifyInstance,
  { language }: Config,
  store: Pick<Store, "readSetting" | "readCrmLinks">,
): Promise<void> {
  const salt = await readSalt(store);
  const { notYet, none } = WORDS[language];
  app.get<{ Params: { id: string; seal: string } }>("/cards/:id/:seal", async (request, reply) => {
    const { id, seal } = request.params;
    reply.headers(HEADERS);
    if (!safeEqual(`/cards/${id}/${seal}`, cardPath(salt, id))) return reply.code(404).send(none);
    // The store's own error may quote a query, so while it is away the reader is asked to wait.
    const links = await store.readCrmLinks([id]).catch(() => undefined);
    const link = links?.get(id) ?? { isPending: true };
    if (link.url && URL.canParse(link.url)) return reply.redirect(new URL(link.url).href);
    if (!link.isPending) return reply.code(404).send(none);
    return reply.code(503).header("refresh", RETRY_SECONDS).send(notYet);
  });
}
