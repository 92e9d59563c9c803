import type { ReactElement, ReactNode } from "react";
import type { HealthView } from "../../api/views/health.ts";
import type { AgentView } from "../../api/views/schemas.ts";
import type { FindingView } from "../../api/views/triage.ts";
import type { Page } from "../../store/page.ts";
import { FindingsTable } from "../findings/list.tsx";
import { short, whereItIs } from "../format.ts";
import { usePageAddress, useTitle } from "../location.ts";
import { LiveRollout } from "../overview/agents.tsx";
import { History } from "../overview/history.tsx";
import { ActionButtons, Confirmations } from "../parts/confirm.tsx";
import { FreezeNotice } from "../parts/freeze.tsx";
import { Guarded } from "../parts/guarded.tsx";
import { Interactions } from "../parts/interactions.tsx";
import { Card, Empty, Loaded, Problem } from "../parts/layout.tsx";
import { RolloutLink } from "../parts/links.tsx";
import { SLOW_REFRESH_MS, useLive } from "../server.ts";
import { useOperates } from "../session.ts";
import { actionsForAgent } from "./consequences.ts";
import { DEFAULT_SPAN, Scores } from "./scores.tsx";

export function AgentPage({ id: name }: { id: string }): ReactElement {
  useTitle(name);
  const span = usePageAddress().query.get("span") ?? DEFAULT_SPAN;
  const agent = useLive<AgentView>(`/agents/${name}`);
  const health = useLive<HealthView>(
    `/agents/${name}/health?span=${encodeURIComponent(span)}`,
    SLOW_REFRESH_MS,
  );
  // An agent can report replies before its first rollout.
  const hasOnlyReplies = agent.error?.status === 404 && health.data !== undefined;
  return (
    <>
      <h1>{name}</h1>
      {hasOnlyReplies ? (
        <Empty>It has had no rollout, so it has no baseline or policy yet.</Empty>
      ) : (
        <Loaded live={agent}>{(view) => <Standing agent={view} />}</Loaded>
      )}
      {(agent.data || hasOnlyReplies) && (
        <Guarded>
          <Loaded live={health}>{(view) => <Scores health={view} span={span} />}</Loaded>
          <History agent={name} />
          <AgentFindings name={name} />
          {health.data && (
            <Card title="The worst replies of the last 24 hours">
              <Interactions
                label="Worst replies"
                agent={name}
                interactions={health.data.worst}
                empty="None. A reply shows here once it has a score or an error."
              />
            </Card>
          )}
        </Guarded>
      )}
    </>
  );
}

function Standing({ agent }: { agent: AgentView }): ReactElement {
  const { name, baseline, previousBaseline, live, queued, policy, freeze } = agent;
  const actions = useOperates()(name) ? actionsForAgent(agent) : [];
  return (
    <Card title="Baseline and policy">
      {freeze?.isOwn && <FreezeNotice who={name} freeze={freeze} />}
      {agent.problem && <Problem>{agent.problem}</Problem>}
      <dl>
        <dt>Traffic</dt>
        <dd>It is {agent.driver}.</dd>
        <dt>Baseline</dt>
        <dd>
          <strong>{short(baseline.id)}</strong>{" "}
          {previousBaseline && <span className="muted">after {short(previousBaseline.id)}</span>}
        </dd>
        <dt>Live rollout</dt>
        <dd>
          {live ? (
            <>
              <LiveRollout {...agent} /> {whereItIs(live)}
            </>
          ) : (
            "None"
          )}
        </dd>
        {queued && (
          <>
            <dt>Queued</dt>
            <dd>
              <RolloutLink rollout={queued} />
            </dd>
          </>
        )}
        <Policy policy={policy} />
      </dl>
      <Confirmations offered={actions}>
        <ActionButtons actions={actions} />
      </Confirmations>
    </Card>
  );
}

function Policy({ policy }: Pick<AgentView, "policy">): ReactNode {
  if (!policy) return null;
  const { steps, approveBefore, gate, scale } = policy;
  return (
    <>
      <dt>Steps</dt>
      <dd>
        {steps.join(" → ")}%
        {approveBefore.length > 0 && `, with approval before ${approveBefore.join("% and ")}%`}
      </dd>
      <dt>Aborts at</dt>
      <dd>
        A drop of {Number(gate.maxDrop.toPrecision(6))} on a scale of {scale.min} to {scale.max}, with p &lt;{" "}
        {gate.alpha} and {gate.minInteractions} judged in each arm
      </dd>
      <dd>
        <details>
          <summary>The whole policy</summary>
          <pre>{JSON.stringify(policy, null, 2)}</pre>
        </details>
      </dd>
    </>
  );
}

function AgentFindings({ name }: { name: string }): ReactElement {
  const live = useLive<Page<FindingView>>(`/findings?agent=${name}&limit=10`, SLOW_REFRESH_MS);
  return (
    <Card title="Findings" aside={live.data?.next && <a href={`#/findings?agent=${name}`}>Show all</a>}>
      <Loaded live={live}>{({ items }) => <FindingsTable findings={items} />}</Loaded>
    </Card>
  );
}
