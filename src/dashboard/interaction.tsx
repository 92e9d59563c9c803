import type { ReactElement } from "react";
import type { InteractionDetail } from "../api/views/schemas.ts";
import { figure, score, short } from "./format.ts";
import { toQuery, usePageAddress, useTitle } from "./location.ts";
import { Badge, Card, Loaded, Outside, Time } from "./parts/layout.tsx";
import { AgentLink } from "./parts/links.tsx";
import { Table } from "./parts/table.tsx";
import { useLive } from "./server.ts";

export function InteractionPage(): ReactElement {
  const { query } = usePageAddress();
  const agent = query.get("agent") ?? "";
  const id = query.get("id") ?? "";
  useTitle(`Interaction ${id}`);
  const live = useLive<InteractionDetail>(
    `/agents/${encodeURIComponent(agent)}/interactions/${encodeURIComponent(id)}`,
  );
  return (
    <>
      <h1>Interaction {id}</h1>
      <Loaded live={live}>
        {(interaction) => (
          <>
            <Facts agent={agent} interaction={interaction} />
            <Scores interaction={interaction} />
            {interaction.errors.length > 0 && <Errors interaction={interaction} />}
          </>
        )}
      </Loaded>
    </>
  );
}

function Facts({ agent, interaction }: { agent: string; interaction: InteractionDetail }): ReactElement {
  const { id, variant, rolloutId, at, failed, subject, model, category, issues, metrics } = interaction;
  const hasTranscript = interaction.isOperator && interaction.hasTranscript;
  const measured = metrics.map(({ name, value }) => `${name} ${value === null ? "lost" : figure(value)}`);
  const facts = {
    Subject: interaction.isErased ? "Erased, with its error messages, reasoning and transcript" : subject,
    Model: model,
    Category: category,
    Issues: issues.join(", "),
    Metrics: measured.join(" · "),
  };
  return (
    <section className="card">
      <p>
        {failed && <Badge tone="bad">Failed</Badge>} {interaction.shadow ? "Answered unseen by" : "Served by"}{" "}
        <AgentLink name={agent} /> {short(variant ?? "")} <Time at={at} />.{" "}
        {rolloutId && <a href={`#/rollouts/${rolloutId}`}>Its rollout</a>}{" "}
        {hasTranscript && <a href={`#/transcript${toQuery({ agent, id })}`}>Its transcript</a>}
      </p>
      <dl>
        {Object.entries(facts)
          .filter(([, value]) => value)
          .flatMap(([label, value]) => [
            <dt key={label}>{label}</dt>,
            <dd key={`${label} value`}>{value}</dd>,
          ])}
      </dl>
    </section>
  );
}

function Scores({ interaction: { scores, isOperator } }: { interaction: InteractionDetail }): ReactElement {
  const withoutReasoning = isOperator ? "None was given, or it is no longer kept." : "For operators only.";
  return (
    <Card title="Scores">
      <Table
        label="Scores"
        rows={scores}
        keyOf={({ judge }) => judge}
        empty="No judge has scored it. Only a sample of replies is judged."
        columns={[
          { title: "Judge", cell: ({ judge }) => judge },
          { title: "Score", kind: "number", cell: (one) => score(one.score) },
          {
            title: "Reasoning",
            kind: "prose",
            cell: ({ reasoning, url }) => (
              <>
                {reasoning || <span className="muted">{withoutReasoning}</span>}{" "}
                {url && <Outside url={url}>Trace</Outside>}
              </>
            ),
          },
        ]}
      />
    </Card>
  );
}

function Errors({ interaction: { errors } }: { interaction: InteractionDetail }): ReactElement {
  return (
    <Card title="Errors">
      {errors.map(({ cluster, type, message, stack }) => (
        <pre key={cluster + message}>{[`${type}: ${message}`, stack].filter(Boolean).join("\n")}</pre>
      ))}
    </Card>
  );
}
