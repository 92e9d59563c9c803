import type { ReactElement } from "react";
import type { InteractionView } from "../../api/views/schemas.ts";
import { score } from "../format.ts";
import { Badge, Time } from "./layout.tsx";
import { InteractionLink } from "./links.tsx";
import { Table } from "./table.tsx";

interface InteractionsProps {
  label: string;
  agent: string;
  interactions: InteractionView[];
  empty: string;
}

function faultsOf({ issues, errors }: InteractionView): string {
  return [...issues, ...errors.map(({ type, message }) => `${type}: ${message.slice(0, 200)}`)].join(", ");
}

export function Interactions({ label, agent, interactions, empty }: InteractionsProps): ReactElement {
  return (
    <Table
      label={label}
      rows={interactions}
      keyOf={({ id }) => id}
      empty={empty}
      columns={[
        { title: "Interaction", cell: ({ id }) => <InteractionLink agent={agent} id={id} /> },
        {
          title: "Score",
          kind: "number",
          cell: (one) => (one.failed ? <Badge tone="bad">Failed</Badge> : score(one.score)),
        },
        { title: "Subject", cell: ({ subject }) => subject ?? "–" },
        {
          title: "Served",
          cell: ({ at, shadow }) => (
            <>
              <Time at={at} /> {shadow && <Badge tone="plain">Unseen</Badge>}
            </>
          ),
        },
        { title: "Category", cell: ({ category }) => category ?? "–" },
        { title: "Issues and errors", kind: "prose", cell: faultsOf },
      ]}
    />
  );
}
