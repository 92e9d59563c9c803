import type { ReactElement } from "react";
import type { FindingView, TriageView } from "../../api/views/triage.ts";
import type { Page } from "../../store/page.ts";
import { count, short } from "../format.ts";
import { toQuery, usePageAddress, useTitle } from "../location.ts";
import { Filter } from "../parts/filter.tsx";
import { Badge, Card, Loaded, Outside, Problem, Time, type Tone } from "../parts/layout.tsx";
import { Pager, Table } from "../parts/table.tsx";
import { useLive } from "../server.ts";

const STATES: Record<FindingView["state"], [label: string, tone: Tone]> = {
  open: ["Open", "bad"],
  "in-review": ["In review", "busy"],
  tracked: ["Tracked", "plain"],
  closed: ["Closed", "good"],
  "left-alone": ["Left alone", "plain"],
};

function describeState({
  state,
  standsOut,
  resolution,
  unsentMove,
  whyNotFiled,
  isOverLimit,
}: FindingView): [label: string, tone: Tone] {
  if (whyNotFiled) return ["Not filed", "warn"];
  if (isOverLimit) return ["Over the day's limit", "warn"];
  if (unsentMove) return [unsentMove === "close" ? "Verified, not closed" : "Returned, not reopened", "warn"];
  if (resolution === "verified") return ["Verified fixed", "good"];
  if (resolution === "closed-by-hand") return ["Closed by hand", "plain"];
  if (resolution === "reopened")
    return state === "open" ? ["Returned", "bad"] : ["Returned, in review", "busy"];
  if (resolution === "reopened-by-hand" && state === "open") return ["Reopened by hand", "warn"];
  return state === "tracked" && standsOut ? ["Stands out", "warn"] : STATES[state];
}

export function StateBadge({ finding }: { finding: FindingView }): ReactElement {
  const [label, tone] = describeState(finding);
  return <Badge tone={tone}>{label}</Badge>;
}

function Schedule({
  view: { nextRunAt, lastRun, threshold, ticketsADay },
}: {
  view: TriageView;
}): ReactElement {
  return (
    <>
      {nextRunAt ? (
        <p className="muted">
          {lastRun && (
            <>
              Triage last ran <Time at={lastRun.at} />.{" "}
            </>
          )}
          It runs next <Time at={nextRunAt} />. A finding that stands out gets a ticket from an urgency of{" "}
          {threshold}, up to {ticketsADay} a day.
        </p>
      ) : (
        <p className="notice warn">
          Triage is off. <code>scoregate triage --dry-run</code> shows what it would do, and{" "}
          <code>triage.enabled</code> in the config switches it on.
        </p>
      )}
      {lastRun?.problems.map((problem) => (
        <Problem key={problem}>{problem}</Problem>
      ))}
    </>
  );
}

export function Findings(): ReactElement {
  useTitle("Findings");
  const { query } = usePageAddress();
  const chosen = { agent: query.get("agent"), state: query.get("state"), cursor: query.get("cursor") };
  const live = useLive<Page<FindingView>>(`/findings${toQuery({ ...chosen, limit: 50 })}`);
  const triage = useLive<TriageView>("/triage").data;
  return (
    <>
      <h1>Findings{chosen.agent && ` of ${chosen.agent}`}</h1>
      {triage && <Schedule view={triage} />}
      <Card
        title="Most urgent first, and closed ones last"
        aside={<Filter label="State" name="state" options={Object.keys(STATES)} />}
      >
        <Loaded live={live}>
          {({ items, next }) => (
            <>
              <FindingsTable findings={items} />
              <Pager next={next} />
            </>
          )}
        </Loaded>
      </Card>
    </>
  );
}

export function FindingsTable({ findings }: { findings: FindingView[] }): ReactElement {
  return (
    <Table
      label="Findings"
      rows={findings}
      keyOf={({ id }) => id}
      empty="None. Each run of triage lists the errors and the poor replies that it finds, and each rollback that has a ticket."
      columns={[
        {
          title: "Finding",
          kind: "prose",
          cell: ({ id, title }) => <a href={`#/findings/${id}`}>{short(title)}</a>,
        },
        { title: "State", cell: (finding) => <StateBadge finding={finding} /> },
        { title: "Urgency", kind: "number", cell: ({ urgency }) => urgency },
        { title: "Replies", kind: "number", cell: ({ replies }) => count(replies) },
        { title: "Last seen", cell: ({ lastSeenAt }) => <Time at={lastSeenAt} /> },
        {
          title: "Ticket",
          cell: ({ ticket }) => <Outside url={ticket?.url}>{ticket?.identifier}</Outside>,
        },
      ]}
    />
  );
}
