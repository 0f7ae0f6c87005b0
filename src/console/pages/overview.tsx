import type { VNode } from "preact";
import type * as api from "../../service/admin/schemas.js";
import { useApi } from "../api.js";
import { number } from "../format.js";
import { href, type Place } from "../location.js";
import { Ago, Badge, Card, Facts, Heading, LoadState } from "../parts/basics.js";
import { t } from "../texts/index.js";
import { Trends } from "./trends.js";

/** The list in Deliveries that tells more of a problem. */
const DETAILS: Partial<Record<string, string>> = {
  signatures: "refused",
  refused: "refused",
  no_source: "refused",
  events_failed: "failed",
};

export function Overview({ query }: Pick<Place, "query">): VNode {
  const loaded = useApi<api.Overview>("overview");
  const { data, error } = loaded;
  if (!data) return <LoadState loaded={loaded} />;
  const { status, sources, callbacks } = data;
  const isStale = error !== undefined;
  const isEmpty = status.totals.events === 0;
  // Overdue tasks have their tile, and a new installation has its first steps.
  const problems = data.problems.filter(
    ({ code }) => code !== "overdue" && !(isEmpty && code === "no_webhook"),
  );
  return (
    <>
      <Heading title={t.pages.overview}>
        {!isEmpty && !error && problems.length === 0 && <Badge tone="good">{t.allWell}</Badge>}
      </Heading>
      <LoadState loaded={loaded} />
      {problems.map(({ code, source, destination, text }) => {
        const kind = DETAILS[code] ?? (code.endsWith("_failed") && destination);
        return (
          <p key={`${code} ${source} ${destination}`} class="notice bad">
            {source && <b>{source}: </b>}
            {text} {kind && <a href={href("deliveries", { kind })}>{t.details}</a>}
          </p>
        );
      })}
      {isEmpty ? (
        <FirstSteps sources={sources} />
      ) : (
        <Trends days={query.days} callbacks={callbacks} />
      )}
      <div class="columns">
        {sources.map((source) => (
          <SourceCard key={source.name} source={source} />
        ))}
        <CrmCard {...data} isStale={isStale} />
        {data.destinations
          .filter(({ name }) => name !== "crm")
          .map((one) => (
            <DestinationCard key={one.name} title={one.name} destination={one} isStale={isStale} />
          ))}
        {data.stray_refusals && (
          <Card title={t.strayRequests}>
            <Refusals {...data.stray_refusals} />
          </Card>
        )}
      </div>
    </>
  );
}

function FirstSteps({ sources }: Pick<api.Overview, "sources">): VNode {
  const urls = sources.flatMap((source) => source.webhook_url ?? []);
  return (
    <Card title={t.noEventsYet}>
      <ol class="steps">
        {urls.length > 0 && (
          <li>
            {t.stepUrl}
            {urls.map((url) => (
              <pre key={url}>{url}</pre>
            ))}
            {urls.some((url) => url.startsWith("http:")) && <p class="muted">{t.publicUrlHint}</p>}
          </li>
        )}
        <li>
          {t.stepCall}
          <pre>npx ringhook simulate</pre>
        </li>
        <li>{t.stepWatch}</li>
      </ol>
    </Card>
  );
}

function SourceCard({ source }: { source: api.Source }): VNode {
  const { name, events, refusals, history } = source;
  const { last_event_at: lastEventAt, keys_last_used_at: keys } = source;
  const counts = (["skipped", "unknown", "failed"] as const).filter(
    (verdict) => events[verdict] > 0,
  );
  return (
    <Card title={`${t.source}: ${name}`} aside={<Badge>{source.provider}</Badge>}>
      <Facts
        facts={[
          [t.lastEvent, lastEventAt ? <Ago at={lastEventAt} /> : t.never],
          [
            t.period(1),
            <span class="row">
              {t.verdicts.accepted} {number(events.accepted)}
              {counts.map((kind) => (
                <a key={kind} href={href("deliveries", { kind })}>
                  {t.verdicts[kind]} {number(events[kind])}
                </a>
              ))}
              <a href={href("calls", { source: name })}>{t.pages.calls}</a>
            </span>,
          ],
          [t.kinds.refused, refusals ? <Refusals {...refusals} /> : t.none],
          ...keys.map((at, index): [string, VNode | string | false] => [
            t.keyUsed(index + 1),
            keys.length > 1 && (at ? <Ago at={at} /> : t.never),
          ]),
          [t.historyChecked, history && <History {...history} />],
        ]}
      />
      {source.webhook_url && <code class="muted">{source.webhook_url}</code>}
    </Card>
  );
}

function Refusals({ count, latest }: NonNullable<api.Source["refusals"]>): VNode {
  return (
    <div class="stack">
      <a href={href("deliveries", { kind: "refused" })}>
        {t.refusedCount(count)} <Ago at={latest.at} />
      </a>
      <span class="muted">{latest.explanation}</span>
    </div>
  );
}

function History({ checked_at: at, error, recovered }: NonNullable<api.Source["history"]>): VNode {
  return (
    <div class="stack">
      <span>
        <Ago at={at} />
        {recovered > 0 && `, ${t.callsRecovered(recovered)}`}
      </span>
      {error && <span class="muted">{error.message}</span>}
    </div>
  );
}

function CrmCard({ crm, isStale }: api.Overview & { isStale: boolean }): VNode {
  if (!crm) {
    return (
      <Card title="CRM" aside={<Badge>{t.notConnected}</Badge>}>
        <p class="muted">{t.noCrm}</p>
      </Card>
    );
  }
  const title = crm.type ? `CRM: ${crm.type}` : "CRM";
  return <DestinationCard title={title} destination={crm} isStale={isStale} />;
}

function DestinationCard({
  title,
  destination: { name, state, since, waiting, failed, oldest_waiting_at: oldest, dry_run },
  isStale,
}: {
  title: string;
  destination: api.Destination;
  isStale: boolean;
}): VNode {
  const tone = ({ ok: "good", retrying: "warn", held: "bad" } as const)[state];
  return (
    <Card title={title} aside={!isStale && <Badge tone={tone}>{t.crmStates[state]}</Badge>}>
      <Facts
        facts={[
          [t.plan.dryRun, dry_run && t.plan.nothingIsWritten],
          [t.since, state !== "ok" && <Ago at={since} />],
          [t.changesWaiting, number(waiting)],
          [t.oldestQueued, oldest && <Ago at={oldest} />],
          [
            name === "crm" ? t.kinds.crm : t.failedChanges,
            failed > 0 ? <a href={href("deliveries", { kind: name })}>{number(failed)}</a> : t.none,
          ],
        ]}
      />
    </Card>
  );
}
