import { MINUTE_MS } from "../../time.js";
import type { Contact } from "../connector.js";
import { type CrmError, OutcomeUnknownError } from "../errors.js";
import { chooseContact } from "./choose-contact.js";
import { type Job, unfinished } from "./job.js";
import type { Round } from "./round.js";
import { plain } from "./texts.js";

/** Covers the time that a request can take, and the CRM's clock being behind ours. */
const CREATED_MARGIN_MS = 10 * MINUTE_MS;

interface Client {
  readonly number: string;
  readonly jobs: readonly Job[];
  readonly cachedId: string | null;
  readonly doubtSince: number | null;
}

/** Gives each job its client's contact: the cached one, one found by its number, or a new one. */
export async function resolveContacts(round: Round, jobs: readonly Job[]): Promise<void> {
  const clients = await clientsOf(round, jobs);

  const unresolved = (): Client[] =>
    clients.filter(({ jobs }) => unfinished(jobs).some(({ contact }) => !contact));

  await readCached(
    round,
    unresolved().filter(({ cachedId }) => cachedId !== null),
  );
  await search(
    round,
    unresolved().filter(({ doubtSince }) => doubtSince === null),
  );
  await search(
    round,
    unresolved().filter(({ doubtSince }) => doubtSince !== null),
  );
  if (round.isHalted) return;
  for (const { jobs, doubtSince } of unresolved()) {
    for (const job of jobs) round.waitOut(job, "contact", doubtSince);
  }
  await create(
    round,
    unresolved().filter(({ jobs }) => jobs.some(needsContact)),
  );
}

async function clientsOf(round: Round, jobs: readonly Job[]): Promise<Client[]> {
  const byNumber = new Map<string, Job[]>();
  for (const job of jobs) {
    const { client } = job.item;
    if (client !== null) byNumber.set(client, [...(byNumber.get(client) ?? []), job]);
  }
  const rows = await round.context.shift.store.readCrmContacts([...byNumber.keys()]);
  const cache = new Map(rows.map((row) => [row.client, row]));
  return [...byNumber].map(([number, jobs]) => ({
    number,
    jobs,
    cachedId: cache.get(number)?.contact_id ?? null,
    doubtSince: cache.get(number)?.doubt_since ?? null,
  }));
}

/** Neither a task that is done nor a late correction brings a deleted contact back. */
function needsContact(job: Job): boolean {
  if (job.kind === "task") return job.item.status === "open";
  return !job.link.record || job.link.contact?.client !== job.item.client;
}

/** A cached contact may have been deleted, merged or given to another owner. */
function readCached(round: Round, clients: readonly Client[]): Promise<void> {
  return round.step({
    method: "readContacts",
    items: clients,
    run: (batch) =>
      round.context.connector.readContacts(
        batch.map(({ cachedId, number }) => ({ id: cachedId as string, number })),
      ),
    onValue: (client, contact) => assign(round, client, contact),
    onError: (client, error) => fail(round, client, error),
  });
}

function search(round: Round, clients: readonly Client[]): Promise<void> {
  const { connector, country } = round.context;
  return round.step({
    method: "findContacts",
    items: clients,
    async run(batch: Client[]): Promise<(Contact | null)[]> {
      const doubts = batch.flatMap(({ doubtSince }) => doubtSince ?? []);
      const since = doubts.length > 0 ? Math.min(...doubts) - CREATED_MARGIN_MS : undefined;
      const found = await connector.findContacts(
        batch.map(({ number }) => number),
        since,
      );
      // A search that lags may still show the cached contact, which is gone.
      return batch.map(
        ({ number, cachedId }) =>
          chooseContact(
            number,
            found.filter(({ id }) => id !== cachedId),
            country,
          ) ?? null,
      );
    },
    onValue: (client, contact) => assign(round, client, contact),
    onError: (client, error) => fail(round, client, error),
  });
}

function create(round: Round, clients: readonly Client[]): Promise<void> {
  const { connector, users } = round.context;
  return round.step({
    method: "createContacts",
    items: clients,
    before({ number, jobs }: Client): void {
      round.setContact(number, null, Date.now());
      const userId = users.employee(jobs[0]?.item.agent ?? null);
      for (const job of jobs) job.userId = userId;
    },
    run: (batch) =>
      connector.createContacts(
        batch.map(({ number, jobs }) => ({
          number,
          name: plain(number),
          userId: jobs[0]?.userId ?? null,
        })),
      ),
    onValue(client: Client, contact: Contact): void {
      assign(round, client, contact);
      for (const job of client.jobs) job.isContactNew = true;
    },
    onError(client: Client, error: CrmError): void {
      const isUnknown = error instanceof OutcomeUnknownError;
      round.setContact(client.number, null, isUnknown ? Date.now() : null);
      fail(round, client, error);
    },
  });
}

function assign(round: Round, { number, jobs, cachedId }: Client, contact: Contact | null): void {
  if (!contact) return;
  if (contact.id !== cachedId) round.setContact(number, contact.id);
  for (const job of jobs) job.contact = contact;
}

function fail(round: Round, { jobs }: Client, error: CrmError): void {
  for (const job of jobs) round.fail(job, error);
}
