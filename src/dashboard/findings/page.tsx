import type { ReactElement } from "react";
import type { FindingView } from "../../api/views/triage.ts";
import { count, short } from "../format.ts";
import { useTitle } from "../location.ts";
import { Attempts } from "../parts/attempts.tsx";
import { Guarded } from "../parts/guarded.tsx";
import { Bar, Card, Loaded, Outside, Time } from "../parts/layout.tsx";
import { AgentLink, InteractionLink } from "../parts/links.tsx";
import { Table } from "../parts/table.tsx";
import { useLive } from "../server.ts";
import { StateBadge } from "./list.tsx";

export function FindingPage({ id }: { id: string }): ReactElement {
  const live = useLive<FindingView>(`/findings/${id}`);
  return <Loaded live={live}>{(finding) => <Finding finding={finding} />}</Loaded>;
}

function Finding({ finding }: { finding: FindingView }): ReactElement {
  const { title, urgency, parts, trend, events } = finding;
  useTitle(short(title));
  const peak = Math.max(1, ...trend.map(({ replies }) => replies));
  return (
    <Guarded>
      <Summary finding={finding} />
      {(events.length > 0 || finding.rolloutId) && <Attempts of={finding.id} />}
      <Card title={`Urgency ${urgency} of 100`}>
        <Table
          label="Dimensions"
          rows={parts}
          keyOf={({ dimension }) => dimension}
          empty="It did not occur in the 24 hours before the last run."
          columns={[
            { title: "Dimension", cell: ({ name }) => name },
            {
              title: "Value",
              cell: ({ value }) =>
                value === null ? (
                  <span className="muted">unknown</span>
                ) : (
                  <Bar share={value}>{value.toFixed(2)}</Bar>
                ),
            },
            { title: "Weight", kind: "number", cell: ({ weight }) => weight },
            { title: "From", kind: "prose", cell: ({ detail }) => detail },
          ]}
        />
      </Card>
      <Card title="History">
        <Table
          label="History"
          rows={events.toReversed()}
          keyOf={({ at, kind }) => `${at} ${kind}`}
          empty="It has no ticket, and is kept for its trend."
          columns={[
            { title: "When", cell: ({ at }) => <Time at={at} /> },
            {
              title: "Event",
              cell: ({ kind }) => (kind === "opened" && finding.whyNotFiled ? "chosen for a ticket" : kind),
            },
            { title: "Why", kind: "prose", cell: ({ message }) => short(message) },
          ]}
        />
      </Card>
      {trend.length > 0 && (
        <Card title="Trend">
          <Table
            label="Trend"
            rows={trend.toReversed()}
            keyOf={({ date }) => date}
            empty=""
            columns={[
              { title: "Run", cell: ({ date }) => date },
              {
                title: "Replies in 24 hours",
                kind: "prose",
                cell: ({ replies }) => <Bar share={replies / peak}>{count(replies)}</Bar>,
              },
            ]}
          />
        </Card>
      )}
    </Guarded>
  );
}

function Summary({ finding }: { finding: FindingView }): ReactElement {
  const {
    agent,
    title,
    ticket,
    rolloutId,
    beganAt,
    seen,
    replies,
    subjects,
    error,
    examples,
    rollouts,
    waitingFor,
  } = finding;
  return (
    <section className="card">
      <p>
        <StateBadge finding={finding} /> <AgentLink name={agent} />{" "}
        {ticket && (
          <>
            · <Outside url={ticket.url}>{ticket.identifier}</Outside>
          </>
        )}
      </p>
      <h1>{short(title)}</h1>
      {waitingFor && <p className="notice warn">{waitingFor}</p>}
      {finding.whyNotFiled && (
        <p className="notice warn">
          Its ticket is not in Linear: {finding.whyNotFiled}. See <a href="#/deliveries">Deliveries</a>.
        </p>
      )}
      {finding.isOverLimit && (
        <p className="notice warn">
          It is urgent enough for a ticket, but more urgent findings took all of the day's. It can get one in
          the next run.
        </p>
      )}
      <dl>
        {finding.subjectsServed !== undefined && (
          <>
            <dt>Its canary served</dt>
            <dd>{count(finding.subjectsServed)} subjects</dd>
          </>
        )}
        <dt>{rolloutId ? "The fault showed in" : "In 24 hours"}</dt>
        <dd>
          {count(seen)} replies to {count(subjects)} subjects
          {replies !== seen && `, or about ${count(replies)} replies once sampling is corrected for`}.{" "}
          {rolloutId && <a href={`#/rollouts/${rolloutId}`}>The rollout and its cohort</a>}
        </dd>
        <dt>Began</dt>
        <dd>{beganAt ? <Time at={beganAt} /> : "It is at its usual rate."}</dd>
        {error?.template && (
          <>
            <dt>Masked error</dt>
            <dd>
              <code>{error.template}</code>
            </dd>
          </>
        )}
        {rollouts.length > 0 && (
          <>
            <dt>Rollouts then</dt>
            <dd className="buttons">
              {rollouts.map(({ id, variant, phase }) => (
                <a key={id} href={`#/rollouts/${id}`}>
                  {short(variant)} ({phase})
                </a>
              ))}
            </dd>
          </>
        )}
        <dt>Examples</dt>
        {examples.length === 0 && <dd className="muted">They have expired, or were erased.</dd>}
        {examples.map((id) => (
          <dd key={id}>
            <InteractionLink agent={agent} id={id} />
          </dd>
        ))}
      </dl>
    </section>
  );
}
