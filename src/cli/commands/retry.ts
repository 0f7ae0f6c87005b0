import { CRM_TYPES } from "../../crm/registry.js";
import { loadConfig } from "../../service/config/load.js";
import { CRM, kindOf } from "../../store/outbox/destination-names.js";
import { type CommonOptions, print, printJson } from "../command.js";
import { withJournal } from "../open-journal.js";
import { confirm } from "../prompt.js";
import { readSince } from "../since.js";

interface Options extends CommonOptions {
  readonly to?: string;
  readonly since?: string;
  readonly force?: boolean;
  readonly dryRun?: boolean;
}

/** Only queues: the service sends, now or when it next runs. */
export async function run(options: Options): Promise<void> {
  const config = loadConfig(options.config);
  const since = options.since === undefined ? undefined : readSince(options.since, config.timezone);
  const { crm } = config;
  const { dryRun, force } = options;
  const queued = await withJournal(config, async (store) => {
    // A connector that is given in code is not in the configuration, so the journal is asked too.
    const destinations = await store.readDestinations();
    const connected = destinations.map(({ name }) => name);
    const forwards = Object.keys(config.forward).map((key) => `forward.${key}`);
    const names = choose([...new Set([...(crm ? [CRM] : []), ...forwards, ...connected])], options);
    const startsAutomation =
      crm && names.includes(CRM) && CRM_TYPES[crm.type]?.startsAutomation?.(crm);
    const isGoingLive =
      !crm?.dry_run && destinations.some(({ name, isDryRun }) => isDryRun && names.includes(name));
    // Whatever is queued before then would count as a change of the dry run.
    if (since !== undefined && isGoingLive && !dryRun)
      throw new Error("the CRM is still in its dry run: start or reload the service first");
    if (since !== undefined && startsAutomation) {
      console.error(
        `Old calls start ${crm.type}'s automation as new ones do, and ringhook cannot turn that off. Pause any rule that writes to callers, such as "Sorry we missed you".`,
      );
      const isAgreed = await confirm("Send them?", options.yes || dryRun || crm.dry_run);
      if (!isAgreed) throw new Error("nothing was queued");
    }

    const sums = { retried: 0, calls: 0, tasks: 0 };
    for (const name of names) {
      sums.retried += dryRun
        ? (destinations.find((one) => one.name === name)?.failed ?? 0)
        : await store.retryChanges(name, { force });
      // A chat has been told of every task that is still open.
      if (since === undefined || kindOf(name) === "notify") continue;
      const { calls, tasks } = await store.queueSince(name, since, { isTrial: dryRun });
      sums.calls += calls;
      sums.tasks += tasks;
    }
    return sums;
  });

  if (options.json) return printJson(queued);
  const { retried, calls, tasks } = queued;
  if (dryRun) {
    const lacking = since === undefined ? "" : `, calls ${calls}, tasks ${tasks}`;
    return print(`Would be queued: failed changes ${retried}${lacking}. Nothing was changed.`);
  }
  print(retried > 0 ? `Failed changes queued again: ${retried}.` : "No change has failed.");
  if (since !== undefined) print(`Queued, as they were lacking: calls ${calls}, tasks ${tasks}.`);
  if (retried + calls + tasks > 0)
    print(
      `The service ${crm?.dry_run ? "examines them for the CRM, in its dry run" : "sends them"}; follow it with "ringhook status".`,
    );
}

/** `--to` takes a whole name, such as forward.warehouse, or else just its last part. */
function choose(names: string[], { to, config }: Options): string[] {
  if (names.length === 0)
    throw new Error(`there is no CRM to send to, and no forward: set one in ${config}`);
  if (to === undefined) return names;
  const chosen = [to, `forward.${to}`, `notify.${to}`].find((name) => names.includes(name));
  if (!chosen) throw new Error(`--to: use one of: ${names.join(", ")}`);
  return [chosen];
}
