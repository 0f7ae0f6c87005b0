// Finds the English sentences in the source that a person may come to read in the console or an alert.
import { readdirSync, readFileSync } from "node:fs";
import { parseAst } from "vite";

/**
 * Where words need no entry in `russian.ts`. A pattern is tried on a sentence's trail: its file, and
 * the names of all that it stands in, as in `crm/vendor-keys.ts bearerToken refine`.
 */
const ELSEWHERE = {
  "the terminal and the log, which are in English": [
    /^(cli|frameworks|store|testing)\b/,
    / (log\.\w+|logSparingly|LOG_ENTRIES|TypeError|RangeError|StoreError)\b/,
    /^(crm|service\/(delivery|output))\b.* (check\w*|describeExpiry|questions|\w+Question)\b/,
    /^crm\/delivery\/(deliver.ts .* Error|sender.ts TAKEN_OVER)$|^service\/.* Error$/,
    /^providers\/.* (secretName|probe|managerUser)\b/,
  ],
  "answers to a PBX, a proxy or a link": [/ (body|reply\.send|withVerdict|headers)$/],
  "the description of the API and of metrics": [
    / (doc|describe|describeApi .*|describeRoute .*|summary)$/,
    /^service\/(admin\/schemas|health\/metrics)/,
  ],
  "texts with their Russian beside them": [
    /^(console|service\/texts|service\/health\/text-parts|service\/health\/texts-en)/,
    / (en|EN|ru|RU)\b/,
  ],
  "beginnings of sentences, which are translated whole": [/ (failForContact|talkTime seconds)$/],
  "a vendor's words, SQL and keys": [
    / (includes|startsWith|toFormat|order|label|isDialled|noticeOf|disposition)$/,
    /cel-history.ts listCalls .*\b(sql|select|older|page)$/,
    / (Round|failed|identityOf|mark sign)$/,
  ],
};

export const sourceFiles = () =>
  readdirSync("src", { recursive: true, encoding: "utf8" }).filter((file) => file.endsWith(".ts"));

/** Each with 7 in the place of a value. */
export function sentencesIn(file: string, source = readFileSync(`src/${file}`, "utf8")) {
  const found: { text: string; trail: string }[] = [];
  function visit(node, trail: string) {
    if (typeof node !== "object" || node === null) return;
    const text = node.quasis?.map(({ value }) => value.cooked).join("7") ?? node.value;
    if (
      node.type &&
      typeof text === "string" &&
      /^(?!<\w)[^а-я]*[a-z] [a-z]{2}[^а-я]*$/i.test(text)
    )
      found.push({ text, trail });
    const name = nameOf(node.id ?? node.key ?? node.callee);
    for (const child of Object.values(node))
      visit(child, name && child !== node.callee ? `${trail} ${name}` : trail);
  }
  visit(parseAst(source, { lang: "ts" }), file);
  const patterns = Object.values(ELSEWHERE).flat();
  return found.filter(({ trail }) => !patterns.some((pattern) => pattern.test(trail)));
}

/** Only the methods of a log and of a reply keep their object's name. */
function nameOf(node) {
  if (node?.type !== "MemberExpression") return node?.name;
  const owner = nameOf(node.object.callee ?? node.object)?.match(/^(log|reply)\b/)?.[0];
  return [owner, node.property.name].filter(Boolean).join(".");
}
