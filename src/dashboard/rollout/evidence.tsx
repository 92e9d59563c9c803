import type { ReactElement, ReactNode } from "react";
import type { EvidenceView } from "../../api/views/evidence.ts";
import type { RolloutDetail } from "../../api/views/schemas.ts";
import { change, count, percent, score } from "../format.ts";
import { usePageAddress } from "../location.ts";
import { Badge, Card, Empty, Loaded } from "../parts/layout.tsx";
import { Table } from "../parts/table.tsx";
import { useLive } from "../server.ts";
import { Distributions, DropChart } from "./charts.tsx";
import { FirstGroup } from "./first-group.tsx";
import { Guardrails } from "./guardrails.tsx";
import { WorstPairs } from "./pairs.tsx";

type BreakdownRow = EvidenceView["judges"][number];

export function Evidence({
  rollout: { id, agent, policy, reason, tripped },
  step,
}: {
  rollout: RolloutDetail;
  step: number;
}): ReactElement {
  const live = useLive<EvidenceView>(`/rollouts/${id}/steps/${step}`);
  const { maxDrop } = policy.gate;
  const name = policy.steps[step - 1];
  // What decided comes first.
  const errorsDecided = reason.code === "error-surge";
  const guardrailDecided = reason.code === "guardrail" || tripped.length > 0;
  return (
    <Loaded live={live}>
      {(evidence) => (
        <>
          {errorsDecided && <Clusters evidence={evidence} />}
          {guardrailDecided && <Guardrails guardrails={evidence.guardrails} />}
          {evidence.judges.length === 0 ? (
            <Empty>
              This step has no scores. Charts show here once a judge has scored replies of both arms.
            </Empty>
          ) : (
            <div className="pair">
              <Card title={`The drop over time, ${name === "shadow" ? "in shadow" : `at ${name}%`}`}>
                <DropChart timeline={evidence.timeline} maxDrop={maxDrop} />
              </Card>
              <Card title="Score distributions">
                <Distributions evidence={evidence} />
              </Card>
              <Breakdown
                title="By category"
                parts={evidence.categories}
                policy={policy}
                empty="No score has named a category."
              />
              <Breakdown title="By judge" parts={evidence.judges} policy={policy} empty="No scores yet." />
            </div>
          )}
          {name === "shadow" && <WorstPairs id={id} agent={agent} />}
          {policy.audience?.first && name !== "shadow" && <FirstGroup first={evidence.first} />}
          {!guardrailDecided && <Guardrails guardrails={evidence.guardrails} />}
          <Issues evidence={evidence} />
          {!errorsDecided && <Clusters evidence={evidence} />}
        </>
      )}
    </Loaded>
  );
}

function Breakdown({
  title,
  parts,
  policy,
  empty,
}: {
  title: string;
  parts: BreakdownRow[];
  policy: RolloutDetail["policy"];
  empty: string;
}): ReactElement {
  const changeOf = ({ baseline, canary }: BreakdownRow): number | null =>
    baseline.mean === null || canary.mean === null ? null : canary.mean - baseline.mean;
  const gainOf = (part: BreakdownRow): number =>
    (policy.scale.better === "lower" ? -1 : 1) * (changeOf(part) ?? 0);
  const average = ({ mean, interactions }: BreakdownRow["canary"]): ReactElement => (
    <>
      {score(mean)} <span className="muted">({count(interactions)})</span>
    </>
  );
  return (
    <Card title={title}>
      <Table
        label={title}
        rows={parts.toSorted((left, right) => gainOf(left) - gainOf(right))}
        keyOf={({ name }) => name}
        empty={empty}
        columns={[
          { title: "Name", cell: ({ name }) => name },
          {
            title: "Change",
            kind: "number",
            cell: (part) => (
              <span className={gainOf(part) <= -policy.gate.maxDrop ? "worse" : ""}>
                {change(changeOf(part))}
              </span>
            ),
          },
          { title: "Baseline", kind: "number", cell: ({ baseline }) => average(baseline) },
          { title: "Canary", kind: "number", cell: ({ canary }) => average(canary) },
        ]}
      />
    </Card>
  );
}

function Issues({ evidence }: { evidence: EvidenceView }): ReactNode {
  if (evidence.issues.length === 0) return null;
  return (
    <Card title="Issues that judges named">
      <Table
        label="Issues"
        rows={evidence.issues.toSorted((left, right) => right.canary.interactions - left.canary.interactions)}
        keyOf={({ name }) => name}
        empty=""
        columns={[
          { title: "Issue", cell: ({ name }) => name },
          {
            title: "Share of the baseline",
            kind: "number",
            cell: ({ baseline }) => percent(baseline.interactions, evidence.baseline.interactions),
          },
          {
            title: "Share of the canary",
            kind: "number",
            cell: ({ canary }) => percent(canary.interactions, evidence.canary.interactions),
          },
        ]}
      />
    </Card>
  );
}

function Clusters({ evidence: { clusters, replies } }: { evidence: EvidenceView }): ReactElement {
  const address = usePageAddress();
  const showCohort = (): void => document.getElementById("cohort")?.scrollIntoView();
  const name = ({ id, type, isNew, subjects }: EvidenceView["clusters"][number]): ReactElement => (
    <>
      {subjects.canary > 0 && /^[\w-]+$/.test(id) ? (
        <a href={address.with({ cluster: id, cursor: "" })} onClick={showCohort}>
          {type}
        </a>
      ) : (
        type
      )}{" "}
      {isNew && subjects.canary > 0 && <Badge tone="warn">New</Badge>}
    </>
  );
  const totals = (
    <span className="muted">
      Subjects hit, over {count(replies.baseline)} baseline and {count(replies.canary)} canary replies
    </span>
  );
  return (
    <Card title="Error clusters" aside={clusters.length > 0 && totals}>
      <Table
        label="Error clusters"
        rows={clusters}
        keyOf={({ id }) => id}
        empty="No errors in this step."
        columns={[
          { title: "Error", cell: name },
          { title: "Baseline", kind: "number", cell: ({ subjects }) => count(subjects.baseline) },
          { title: "Canary", kind: "number", cell: ({ subjects }) => count(subjects.canary) },
          {
            title: "Masked message",
            kind: "prose",
            cell: ({ template }) => template && <code>{template}</code>,
          },
        ]}
      />
    </Card>
  );
}
