import type { Refusal, RefusalCause } from "../../store/webhooks/requests.js";
import type { Language } from "../texts/language.js";
import { translate } from "../texts/translate.js";

const EN: Record<RefusalCause, (detail: string | null) => string> = {
  no_source: () => "the URL names no source: it must be /webhooks/<source>",
  address: () => "the sender is not in allow_ips; if it is your proxy, add it to trusted_proxies",
  method: (method) =>
    `the request is a ${method}: have the PBX send by POST, or check the source's provider`,
  compressed: (encoding) =>
    `the body is compressed with ${encoding}: turn compression off at the sender`,
  too_large: () => "the body is over 1 MiB",
  malformed: (why) => `the request cannot be read (${why}): check the source's provider`,
  signature: () => "the signature is wrong (there were too many to examine each)",
  signature_missing: (words) => `${words}`,
  signature_header: (name) =>
    `the key is right, but the signature came in ${name}: check the source's header`,
  signature_other_source: (name) =>
    `it is signed with a key of the source "${name}": correct the URL or the key at the PBX`,
  signature_encoding: (how) => `the key is right, but the signature is made another way (${how})`,
  signature_url: (origin) =>
    `the key is right, but the PBX signed another URL: set public_url to ${origin ?? "the one that it calls"}`,
  signature_url_token: () =>
    "the URL does not end in the source's url_token: correct it at the PBX",
  signature_stale: (words) => `the signed time is stale: ${words}`,
  signature_key: (field) =>
    field
      ? `its ${field} is not the source's api_key: compare them, or it is a forgery`
      : "the signature fits no key: compare the PBX's key with secrets, or it is a forgery",
};

const RU: typeof EN = {
  no_source: () => "в адресе нет известного источника: нужен /webhooks/<источник>",
  address: () => "отправителя нет в allow_ips; если это ваш прокси, добавьте его в trusted_proxies",
  method: (method) =>
    `запрос пришёл методом ${method}: настройте в АТС метод POST или проверьте provider источника`,
  compressed: (encoding) => `тело запроса сжато (${encoding}): отключите сжатие у отправителя`,
  too_large: () => "тело запроса больше 1 МиБ",
  malformed: (why) => `запрос не удалось прочитать (${why}): проверьте provider источника`,
  signature: () => "подпись неверна (отказов слишком много, чтобы разбирать каждый)",
  signature_missing: (words) => `${words}`,
  signature_header: (name) => `ключ верен, но подпись пришла в ${name}: проверьте header источника`,
  signature_other_source: (name) =>
    `запрос подписан ключом источника «${name}»: исправьте адрес или ключ в АТС`,
  signature_encoding: (how) => `ключ верен, но подпись составлена иначе (${how})`,
  signature_url: (origin) =>
    `ключ верен, но АТС подписала другой адрес: укажите в public_url ${origin ?? "тот, на который она шлёт"}`,
  signature_url_token: () => "адрес не оканчивается на url_token источника: исправьте его в АТС",
  signature_stale: (words) => `подписанное время устарело: ${words}`,
  signature_key: (field) =>
    field
      ? `${field} запроса не совпадает с api_key источника: сверьте их, либо это подделка`
      : "подпись не подходит ни к одному ключу: сверьте ключ АТС с secrets, либо это подделка",
};

const TEXTS = { en: EN, ru: RU };

/** The likely cause and its remedy. For the operator alone: it would guide a forger. */
export function refusalText(
  { cause, detail }: Pick<Refusal, "cause" | "detail">,
  language: Language = "en",
): string {
  return TEXTS[language][cause](detail && translate(detail, language));
}
