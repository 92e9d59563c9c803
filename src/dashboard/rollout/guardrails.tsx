import type { ReactElement, ReactNode } from "react";
import type { GuardrailView } from "../../api/views/guardrails.ts";
import { count, figure, percent } from "../format.ts";
import { Badge, Card, type Tone } from "../parts/layout.tsx";
import { Table } from "../parts/table.tsx";

const STATES: Record<GuardrailView["state"], [label: string, tone: Tone]> = {
  tripped: ["Tripped", "bad"],
  accepted: ["Accepted", "warn"],
  confirming: ["Confirming", "warn"],
  collecting: ["Collecting", "busy"],
  within: ["Within", "good"],
  "no-data": ["No data", "plain"],
  unguarded: ["Unguarded", "plain"],
};

function State({ state, required, lost }: GuardrailView): ReactElement {
  const [label, tone] = STATES[state];
  return (
    <>
      <Badge tone={state === "no-data" && required ? "warn" : tone}>{label}</Badge>
      {lost > 0 && <span className="worse"> {count(lost)} values lost</span>}
    </>
  );
}

function meanOf({ kind }: GuardrailView, mean: number | null): string {
  return kind === "issue" && mean !== null ? percent(mean) : figure(mean);
}

export function Guardrails({ guardrails }: { guardrails: GuardrailView[] }): ReactNode {
  if (guardrails.length === 0) return null;
  return (
    <Card title="Guardrails" aside={<span className="muted">Over the steps so far</span>}>
      <Table
        label="Guardrails"
        rows={guardrails}
        keyOf={({ key }) => key}
        empty=""
        columns={[
          {
            title: "Figure",
            kind: "prose",
            cell: ({ label, detail }) => (
              <>
                {label}
                {detail && <div className="muted">{detail}</div>}
              </>
            ),
          },
          { title: "State", cell: State },
          { title: "Baseline", kind: "number", cell: (one) => meanOf(one, one.baseline.mean) },
          { title: "Canary", kind: "number", cell: (one) => meanOf(one, one.canary.mean) },
          {
            title: "Limit",
            kind: "prose",
            cell: ({ limit, action }) => (limit ? `${limit}, then ${action}` : "–"),
          },
        ]}
      />
    </Card>
  );
}
