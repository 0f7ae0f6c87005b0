import { randomInt, randomUUID } from "node:crypto";
import { setTimeout } from "node:timers/promises";
import type { CallItem, TaskItem } from "../../calls/call.js";
import { type HttpReply, type OutboundRequest, sendRequest } from "../../http/client.js";
import type { SampleCall } from "../../providers/common/provider.js";
import { localUrl } from "../../service/config/address.js";
import { loadConfig } from "../../service/config/load.js";
import type { Config } from "../../service/config/schema.js";
import { storeOptionsOf } from "../../service/config/store-options.js";
import { Inbox } from "../../service/intake/inbox.js";
import { Intake } from "../../service/intake/intake.js";
import {
  hasStream,
  privatePath,
  type StreamSource,
  takesWebhooks,
  type WebhookSource,
} from "../../service/sources.js";
import { simulationHeader } from "../../service/webhooks/simulation.js";
import type { Status } from "../../store/reports/status.js";
import { chooseSources } from "../choose-sources.js";
import { type CommonOptions, print, printJson, printTable } from "../command.js";
import { withJournal } from "../open-journal.js";

interface Options extends CommonOptions {
  readonly source?: string;
  readonly toCrm?: boolean;
}

type Sample = SampleCall & { readonly story: string };

interface Sent {
  readonly story: string;
  readonly status: number;
  readonly body: string;
}

export async function run(options: Options): Promise<void> {
  const config = loadConfig(options.config);
  const [source] = chooseSources(config, options.source);

  const samples = sampleCalls(Date.now());
  const toCrm = options.toCrm === true;
  const replies: Sent[] = [];
  for (const sample of samples) {
    if (takesWebhooks(source)) replies.push(...(await send(sample, source, config, toCrm)));
    if (hasStream(source)) replies.push(...(await enter(sample, source, config, toCrm)));
  }
  if (!options.json)
    printTable(replies.map(({ story, status, body }) => [story, `${status} ${body}`]));
  const refused = replies.find(({ status }) => status >= 300);
  if (refused)
    throw new Error(`the service answered ${refused.status}: does it run on this configuration?`);

  const settleMs = storeOptionsOf(config).rules.settleMsBySource.get(source.name) ?? 0;
  if (!options.json) print(`\nWaiting ${settleMs / 1000} s for the calls to settle…`);
  await setTimeout(settleMs);
  const { calls, tasks } = await readResults(samples, config);
  // A task that is closed before it is delivered would never show in the CRM.
  if (options.toCrm) await waitUntil(config, (waiting) => waiting.crm === 0);
  const closed = await closeSimulatedTasks(config);
  if (options.json) return printJson({ replies, calls, tasks, closed });
  print("\nCalls:");
  printTable(calls.map((c) => [c.client, c.direction, c.outcome, `${c.duration} s`, c.started_at]));
  print("\nTasks:");
  printTable(tasks.map((t) => [t.client, t.status, `${t.missed_calls} missed`, `due ${t.due_at}`]));
  print(
    "\nNobody needs a call, so the open task is now closed. The calls stay, marked as simulated.",
  );
  if (!options.toCrm) print("They reach no outside CRM without --to-crm.");
}

/** The numbers 555-0100 to 555-0199 are set aside for fiction, and ring nobody. */
function sampleCalls(now: number): Sample[] {
  const first = randomInt(10, 98);
  const area = ["202", "212", "213", "305", "312", "415", "617", "702"][randomInt(8)];
  const sample = (
    story: string,
    client: number,
    ago: number,
    rest: Partial<SampleCall>,
  ): Sample => ({
    story,
    id: `sim-${randomUUID()}`,
    direction: "inbound",
    client: `+1${area}55501${first + client}`,
    line: "+12025550100",
    agent: "101",
    startedAt: now - ago * 1000,
    endedAt: now - (ago - 10 - (rest.duration ?? 0)) * 1000,
    duration: 0,
    ...rest,
  });
  return [
    sample("an answered call", 0, 300, { duration: 42 }),
    sample("a missed call", 1, 200, {}),
    sample("the same client, missed again", 1, 140, {}),
    sample("another client, missed", 2, 100, {}),
    sample("we ring that one back", 2, 60, { direction: "outbound", duration: 35 }),
  ];
}

async function send(
  sample: Sample,
  source: WebhookSource,
  config: Config,
  toCrm: boolean,
): Promise<Sent[]> {
  const sent: Sent[] = [];
  for (const { suffix = "", headers, body } of source.pbx.simulate(sample)) {
    const { status, text } = await askService({
      url: localUrl(config.listen) + privatePath(source) + suffix,
      headers: { ...headers, ...simulationHeader(body, config.admin.token, toCrm) },
      body,
    });
    sent.push({ story: sample.story, status, body: text });
  }
  return sent;
}

/** A PBX that posts no webhooks has no URL to post to, so its events go straight to the intake. */
async function enter(
  sample: Sample,
  source: StreamSource,
  config: Config,
  toCrm: boolean,
): Promise<Sent[]> {
  // Nothing is stored unless a service is there to make calls of it.
  await askApi(config, "/api/status");
  const marks = { simulated: true, journalOnly: !toCrm || undefined };
  return withJournal(config, (store) => {
    const intake = new Intake(config, new Inbox(store));
    const sent = source.pbx.simulate(sample).map(async (event) => {
      const body = await intake.accept(source, { ...event, ...marks });
      return { story: sample.story, status: 200, body };
    });
    return Promise.all(sent);
  });
}

async function readResults(
  samples: Sample[],
  config: Config,
): Promise<{ calls: CallItem[]; tasks: TaskItem[] }> {
  const clients = [...new Set(samples.map(({ client }) => encodeURIComponent(client)))];
  const from = Math.min(...samples.map(({ startedAt }) => startedAt)) - 1000;
  const list = async <Item>(path: string): Promise<Item[]> => {
    const pages = clients.map((client) =>
      askApi<{ items: Item[] }>(config, `${path}client=${client}`),
    );
    return (await Promise.all(pages)).flatMap(({ items }) => items.reverse());
  };
  await waitUntil(config, (waiting) => waiting.events + waiting.calls === 0);
  return { calls: await list(`/api/calls?from=${from}&`), tasks: await list("/api/tasks?") };
}

/** Gives a busy service up to 15 seconds to finish. */
async function waitUntil(
  config: Config,
  isDone: (waiting: Status["waiting"]) => boolean,
): Promise<void> {
  for (let tries = 0; tries < 75; tries++) {
    await setTimeout(200);
    if (isDone((await askApi<Status>(config, "/api/status")).waiting)) return;
  }
}

/** Closes every open simulated task, also those that an interrupted run left. Gives their ids. */
async function closeSimulatedTasks(config: Config): Promise<string[]> {
  const { items } = await askApi<{ items: TaskItem[] }>(
    config,
    "/api/tasks?status=open&limit=1000",
  );
  const ids = items.filter(({ simulated }) => simulated).map(({ id }) => id);
  for (const id of ids) await askApi(config, `/api/tasks/${id}/close`, "POST");
  return ids;
}

/** Its error says what to do when the service is not there. */
function askService(request: OutboundRequest): Promise<HttpReply> {
  return sendRequest(request, { timeoutMs: 10_000 }).catch((cause: unknown) => {
    const { origin } = new URL(request.url);
    throw new Error(`nothing answers at ${origin}: start it with "ringhook serve"`, { cause });
  });
}

async function askApi<Result>(
  { admin }: Config,
  path: string,
  method: "GET" | "POST" = "GET",
): Promise<Result> {
  // A header holds bytes, so the token goes as UTF-8.
  const headers = { authorization: `Bearer ${Buffer.from(admin.token).toString("latin1")}` };
  const { status, text, json } = await askService({
    url: localUrl(admin.listen) + path,
    method,
    headers,
  });
  if (status === 401) throw new Error("the running service has another admin.token: reload it");
  if (status >= 300) throw new Error(`the admin API answered ${status}: ${text}`);
  return json as Result;
}
