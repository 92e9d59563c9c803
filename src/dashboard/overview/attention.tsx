import type { ReactElement, ReactNode } from "react";
import type { AttentionView } from "../../api/views/attention.ts";
import { count, short } from "../format.ts";
import { usePageAddress } from "../location.ts";
import { Deliveries, SendAll } from "../parts/deliveries.tsx";
import { Card, Loaded, Time } from "../parts/layout.tsx";
import { PhaseBadge } from "../parts/phase.tsx";
import { useLive } from "../server.ts";

const MOST_SHOWN = 1000;

type AttentionRollout = AttentionView["rollouts"]["items"][number];

export function Attention(): ReactElement {
  const showsAll = usePageAddress().query.has("attention");
  const live = useLive<AttentionView>(showsAll ? `/attention?limit=${MOST_SHOWN}` : "/attention", 3000);
  return (
    <Loaded live={live}>
      {(view) => (
        <>
          <NeedsPerson view={view} />
          <FrozenAgents names={view.frozenAgents} />
        </>
      )}
    </Loaded>
  );
}

function NeedsPerson({ view: { rollouts, failed, retrying } }: { view: AttentionView }): ReactNode {
  const address = usePageAddress();
  if (rollouts.total + failed.total + retrying.total === 0) return null;
  const more = rollouts.total - rollouts.items.length;
  const waiting = rollouts.items.filter(({ cause }) => cause !== "rolled-back");
  const rolledBack = rollouts.items.filter(({ cause }) => cause === "rolled-back");
  const rest = more > 0 && (
    <p className="muted">
      And {count(more)} more.{" "}
      {!address.query.has("attention") && <a href={address.with({ attention: "all" })}>Show them</a>}
    </p>
  );
  return (
    <Card title="Needs a person">
      <Rollouts rollouts={waiting} />
      {rolledBack.length === 0 && rest}
      <SomeDeliveries deliveries={failed} state="failed" title="Failed deliveries" />
      <SomeDeliveries deliveries={retrying} state="pending" title="Deliveries that are being retried" />
      {rolledBack.length > 0 && (
        <>
          <h3>Rolled back in the last day</h3>
          <Rollouts rollouts={rolledBack} />
          {rest}
        </>
      )}
    </Card>
  );
}

function Rollouts({ rollouts }: { rollouts: AttentionRollout[] }): ReactNode {
  return rollouts.map((rollout) => (
    <p key={rollout.id}>
      <PhaseBadge rollout={rollout} /> <a href={`#/rollouts/${rollout.id}`}>{rollout.agent}</a>{" "}
      {rollout.warning && <strong>{short(rollout.warning)}</strong>} {short(rollout.reason.message)}{" "}
      {rollout.phase === "aborted" && rollout.endedAt && (
        <span className="muted">
          <Time at={rollout.endedAt} />
        </span>
      )}
    </p>
  ));
}

function FrozenAgents({ names }: { names: string[] }): ReactNode {
  if (names.length === 0) return null;
  return (
    <p className="notice warn buttons">
      Frozen:
      {names.map((name) => (
        <a key={name} href={`#/agents/${name}`}>
          {name}
        </a>
      ))}
    </p>
  );
}

function SomeDeliveries({
  deliveries: { total, items },
  state,
  title,
}: {
  deliveries: AttentionView["failed"];
  state: string;
  title: string;
}): ReactNode {
  if (total === 0) return null;
  return (
    <>
      <div className="card-head">
        <h3>
          {title}: {count(total)}
        </h3>
        <div className="buttons">
          {total > items.length && <a href={`#/deliveries?state=${state}`}>Show all {count(total)}</a>}
          <SendAll jobs={items} />
        </div>
      </div>
      <Deliveries label={title} jobs={items} empty="" />
    </>
  );
}
