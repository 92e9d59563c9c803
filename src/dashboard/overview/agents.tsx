import type { ReactElement, ReactNode } from "react";
import type { AgentView } from "../../api/views/schemas.ts";
import type { Page } from "../../store/page.ts";
import { actionsForAgent } from "../agent/consequences.ts";
import { short } from "../format.ts";
import { toQuery, usePageAddress } from "../location.ts";
import { ActionButtons, type Confirmation, Confirmations } from "../parts/confirm.tsx";
import { Search } from "../parts/filter.tsx";
import { Badge, Bar, Card, Loaded } from "../parts/layout.tsx";
import { AgentLink, RolloutLink } from "../parts/links.tsx";
import { PhaseBadge } from "../parts/phase.tsx";
import { type Column, Pager, Table } from "../parts/table.tsx";
import { useLive } from "../server.ts";
import { useIsOperator, useOperates } from "../session.ts";

const CURSOR = "agents";

function Name({ name, freeze }: AgentView): ReactElement {
  return (
    <>
      <AgentLink name={name} /> {freeze?.isOwn && <Badge tone="plain">Frozen</Badge>}
    </>
  );
}

export function LiveRollout({ live }: AgentView): ReactNode {
  return live ? (
    <>
      <RolloutLink rollout={live} /> <PhaseBadge rollout={live} />
    </>
  ) : (
    "–"
  );
}

function Traffic({ live }: AgentView): ReactElement {
  const weight = live?.weight ?? 0;
  return <Bar share={weight / 100}>{live?.pairs ? "Shadow" : `${weight}%`}</Bar>;
}

export function Agents(): ReactElement {
  const { query } = usePageAddress();
  const search = query.get("search");
  const live = useLive<Page<AgentView>>(
    `/agents${toQuery({ search, cursor: query.get(CURSOR), limit: 20 })}`,
  );
  const operates = useOperates();
  const actionsOf = (agent: AgentView): Confirmation[] =>
    operates(agent.name) ? actionsForAgent(agent) : [];
  const actionColumns: Column<AgentView>[] = useIsOperator()
    ? [{ title: "Actions", cell: (agent) => <ActionButtons actions={actionsOf(agent)} /> }]
    : [];
  const noneYet = (
    <>
      No agents yet. The first rollout creates one: <code>scoregate start AGENT VARIANT --baseline ID</code>
    </>
  );
  return (
    <Card title="Agents" aside={<Search label="Search" name="search" cursor={CURSOR} />}>
      <Loaded live={live}>
        {({ items, next }) => (
          <Confirmations offered={items.flatMap(actionsOf)}>
            <Table
              label="Agents"
              rows={items}
              keyOf={({ name }) => name}
              empty={search ? `No agent has "${search}" in its name.` : noneYet}
              columns={[
                { title: "Agent", cell: Name },
                { title: "Baseline", cell: ({ baseline }) => short(baseline.id) },
                { title: "Live rollout", cell: LiveRollout },
                { title: "On the canary", cell: Traffic },
                { title: "Queued", cell: ({ queued }) => (queued ? <RolloutLink rollout={queued} /> : "–") },
                ...actionColumns,
              ]}
            />
            <Pager next={next} name={CURSOR} />
          </Confirmations>
        )}
      </Loaded>
    </Card>
  );
}
