import type { HistoryErrorCode } from "../../providers/common/history.js";
import type { Provider } from "../../providers/common/provider.js";
import { StreamError } from "../../providers/common/stream.js";
import { PROVIDERS } from "../../providers/registry.js";
import { probeHistory } from "../../service/backfill/probe-history.js";
import type { Config } from "../../service/config/schema.js";
import { checkCrm } from "../../service/delivery/crm.js";
import { hasStream, type Source, type StreamSource } from "../../service/sources.js";
import type { StreamState } from "../../service/streams/stream-state.js";
import type { Store } from "../../store/store.js";
import { type Finding, fail, failure, ok, warn } from "./finding.js";

export async function checkCrmAccess(config: Config, store: Store): Promise<Finding[]> {
  if (!config.crm) return [ok("none is configured: calls and tasks stay in the journal")];
  const access = await accessOf("crm", checkCrm(config, store));
  const remedy = 'see what it would write with "ringhook explain", then remove crm.dry_run';
  const dryRun = warn("this is a dry run: nothing is written to the CRM", remedy);
  return config.crm.dry_run ? [access, dryRun] : [access];
}

/** What the check of the destination under `section` has found. */
export function accessOf(section: string, check: Promise<string>): Promise<Finding> {
  const remedy = `check ${section}.url, and that this machine can reach it`;
  return check.then(ok, (error: unknown) => failure(error, remedy));
}

export async function checkHistoryAccess(source: Source, store: Store): Promise<Finding[]> {
  const { historyKeys } = PROVIDERS[source.settings.provider] as Provider;
  const keys = (historyKeys ?? ["api_key"]).join(", ");
  const probe = await probeHistory(source, store);
  if (!probe) {
    const found = "calls whose events were lost cannot be back-filled";
    return historyKeys ? [warn(found, `set the source's ${keys}`)] : [];
  }
  if ("calls" in probe) {
    const findings = [ok(`its history API answers; calls in the last 10 minutes: ${probe.calls}`)];
    if (source.pbx.history?.recording && !source.publicUrl)
      findings.push(
        warn("its recordings need a sign-in at the PBX, or get no link", 'set "public_url"'),
      );
    return findings;
  }

  const { code, message } = probe.error;
  const remedies: Partial<Record<HistoryErrorCode, string>> = {
    denied: `check ${keys}, and their right to read the call history`,
    rate_limited: "try again in a minute",
  };
  const remedy =
    remedies[code] ??
    `check ${hasStream(source) ? keys : "api_url"}, and that this machine can reach it`;
  return [(code === "rate_limited" ? warn : fail)(`history API: ${message}`, remedy)];
}

/** Logs in to the PBX, and tells which trunks and phones the service has seen there. */
export async function checkStreamAccess(
  { pbx: { stream } }: StreamSource,
  endpoints: StreamState["endpoints"],
): Promise<Finding[]> {
  const login = await stream.probe().then(
    (answer) => ok(`${stream.address}: ${answer}`),
    (error: unknown) => {
      if (error instanceof StreamError)
        return fail(`${stream.address}: ${error.message}`, error.remedy);
      throw error;
    },
  );
  if (login.level === "fail") return [login];
  if (endpoints.length === 0) {
    return [login, ok("the service has heard no call yet: make one, and run this again")];
  }
  const seen = (role: string): string => {
    const names = endpoints.filter((one) => one.role === role).map(({ name }) => name);
    return `${role}s seen: ${names.sort().join(", ") || "none"}`;
  };
  return [login, ok(seen("trunk")), ok(seen("phone"))];
}
