import type { ReactElement } from "react";
import type { AuditEntryView } from "../api/routes/audit.ts";
import type { Page } from "../store/page.ts";
import { short } from "./format.ts";
import { toQuery, usePageAddress, useTitle } from "./location.ts";
import { Filter, Search } from "./parts/filter.tsx";
import { Badge, Card, Loaded, type Tone } from "./parts/layout.tsx";
import { InteractionLink } from "./parts/links.tsx";
import { Pager, Table } from "./parts/table.tsx";
import { SLOW_REFRESH_MS, useLive } from "./server.ts";

const TONES: Record<AuditEntryView["action"], Tone> = {
  start: "busy",
  pause: "busy",
  resume: "busy",
  approve: "busy",
  abort: "busy",
  retry: "busy",
  promote: "warn",
  keep: "warn",
  revert: "busy",
  freeze: "warn",
  unfreeze: "warn",
  remove: "warn",
  erase: "warn",
  export: "plain",
  "read-transcript": "plain",
  "keep-cases": "plain",
  "read-cases": "plain",
  autofix: "plain",
  grade: "plain",
  "retry-job": "plain",
  "dismiss-job": "warn",
  "run-triage": "plain",
  "sign-in": "plain",
  reload: "plain",
  refused: "bad",
};

function Detail({ detail, note, agent, rolloutId, interactionId }: AuditEntryView): ReactElement {
  return (
    <>
      {short(detail)} {note && <q>{note}</q>}{" "}
      {rolloutId && <a href={`#/rollouts/${rolloutId}`}>The rollout</a>}
      {agent && interactionId && <InteractionLink agent={agent} id={interactionId} />}
    </>
  );
}

/** When a date begins where the reader is, or the day so many after it. Null until the date is whole. */
function startOfDay(date: string | null, daysLater = 0): string | null {
  if (!date || !/^[12]\d{3}-\d\d-\d\d$/.test(date)) return null;
  const time = new Date(`${date}T00:00`);
  time.setDate(time.getDate() + daysLater);
  return time.toJSON();
}

export function Audit(): ReactElement {
  useTitle("Audit");
  const address = usePageAddress();
  const { query } = address;
  const chosen = {
    agent: query.get("agent"),
    actor: query.get("actor"),
    action: query.get("action"),
    rolloutId: query.get("rolloutId"),
    search: query.get("search"),
    from: startOfDay(query.get("from")),
    to: startOfDay(query.get("to"), 1),
  };
  const live = useLive<Page<AuditEntryView>>(
    `/audit${toQuery({ ...chosen, cursor: query.get("cursor"), limit: 50 })}`,
    SLOW_REFRESH_MS,
  );
  const narrowTo = (name: string, value: string | null): ReactElement | string =>
    value ? <a href={address.with({ [name]: value, cursor: "" })}>{value}</a> : "–";
  const narrowing = [chosen.actor, chosen.rolloutId ? `one rollout of ${chosen.agent}` : chosen.agent]
    .filter(Boolean)
    .join(" on ");
  const filters = (
    <div className="buttons">
      {narrowing && (
        <a href={address.with({ agent: "", actor: "", rolloutId: "", cursor: "" })}>
          Show all, not only {narrowing}
        </a>
      )}
      <Search label="Search" name="search" />
      <Search label="From" name="from" type="date" />
      <Search label="To" name="to" type="date" />
      <Filter label="Action" name="action" options={Object.keys(TONES)} />
    </div>
  );
  return (
    <>
      <h1>Audit</h1>
      <Card title="Who did what, newest first" aside={filters}>
        <Loaded live={live}>
          {({ items, next }) => (
            <>
              <Table
                label="Audit"
                rows={items}
                keyOf={({ id }) => id}
                empty={
                  next
                    ? "None of the entries that were read matches. The next page looks further back."
                    : "No entry matches. One is made when someone starts or acts on a rollout, exports a cohort, reads a transcript, erases, or is refused."
                }
                columns={[
                  {
                    title: "When",
                    cell: ({ at }) => <time dateTime={at}>{new Date(at).toLocaleString()}</time>,
                  },
                  { title: "Who", cell: ({ actor }) => narrowTo("actor", actor) },
                  { title: "Action", cell: ({ action }) => <Badge tone={TONES[action]}>{action}</Badge> },
                  { title: "Agent", cell: ({ agent }) => narrowTo("agent", agent) },
                  { title: "Detail", kind: "prose", cell: Detail },
                ]}
              />
              <Pager next={next} />
            </>
          )}
        </Loaded>
      </Card>
    </>
  );
}
