import type { ReactElement } from "react";
import type { AgentView, DecisionView, RolloutDetail } from "../../api/views/schemas.ts";
import type { Page } from "../../store/page.ts";
import { short } from "../format.ts";
import { toQuery, usePageAddress, useTitle } from "../location.ts";
import { Attempts } from "../parts/attempts.tsx";
import { Deliveries } from "../parts/deliveries.tsx";
import { Guarded } from "../parts/guarded.tsx";
import { Badge, Card, Empty, Loaded, Outside, Time } from "../parts/layout.tsx";
import { Table } from "../parts/table.tsx";
import { useLive } from "../server.ts";
import { useOperates } from "../session.ts";
import { Changes } from "./changes.tsx";
import { Cohort } from "./cohort.tsx";
import { Evidence } from "./evidence.tsx";
import { Ladder } from "./ladder.tsx";
import { VerdictCard } from "./verdict.tsx";

export function RolloutPage({ id }: { id: string }): ReactElement {
  const live = useLive<RolloutDetail>(`/rollouts/${id}`);
  return <Loaded live={live}>{(rollout) => <Rollout rollout={rollout} />}</Loaded>;
}

function Rollout({ rollout }: { rollout: RolloutDetail }): ReactElement {
  const { id, agent, canary, window } = rollout;
  useTitle(`${agent}: ${short(canary.id)} ${rollout.phase}`);
  const agentNow = useLive<AgentView>(`/agents/${agent}`);
  const decisions = useLive<Page<DecisionView>>(`/rollouts/${id}/decisions?limit=1000`);
  const step = Number(usePageAddress().query.get("step")) || window?.step;
  const auditLink = useOperates()(agent) && (
    <a href={`#/audit${toQuery({ agent, rolloutId: id })}`}>Its audit log</a>
  );
  return (
    <Guarded>
      <VerdictCard rollout={rollout} agent={agentNow.data} />
      <Ladder rollout={rollout} decisions={decisions.data?.items ?? []} shown={step} />
      {step ? (
        <Evidence rollout={rollout} step={step} />
      ) : (
        <Empty>No step has had traffic. Scores and errors show here once one does.</Empty>
      )}
      <Changes id={id} />
      {rollout.ticket && <Attempts of={id} />}
      <Ticket rollout={rollout} />
      <Card title="Decisions" aside={auditLink}>
        <Loaded live={decisions}>
          {({ items }) => (
            <Table
              label="Decisions"
              rows={items.toReversed()}
              keyOf={(decision) => decision.id}
              empty="None yet."
              columns={[
                { title: "When", cell: ({ at }) => <Time at={at} /> },
                { title: "Decision", cell: ({ kind }) => kind },
                { title: "By", cell: ({ actor }) => actor },
                {
                  title: "Why",
                  kind: "prose",
                  cell: ({ reason, note }) => (
                    <>
                      {short(reason.message)} {note && <q>{note}</q>}
                    </>
                  ),
                },
              ]}
            />
          )}
        </Loaded>
      </Card>
      {window && <Cohort id={id} agent={agent} />}
    </Guarded>
  );
}

function Ticket({ rollout: { ticket, deliveries } }: { rollout: RolloutDetail }): ReactElement {
  return (
    <Card title={ticket ? "Ticket and deliveries" : "Deliveries"}>
      {ticket && (
        <>
          <p>
            {ticket.url ? (
              <Outside url={ticket.url}>{ticket.identifier}</Outside>
            ) : (
              <Badge tone="plain">Not in Linear</Badge>
            )}{" "}
            {short(ticket.title)}
          </p>
          <details>
            <summary>The ticket's text</summary>
            <pre>{ticket.body}</pre>
          </details>
        </>
      )}
      <Deliveries
        jobs={deliveries}
        empty="Nothing has been sent for this rollout. Its alerts and its ticket show here when the config has chat or linear."
      />
    </Card>
  );
}
