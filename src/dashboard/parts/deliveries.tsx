import type { ReactElement, ReactNode } from "react";
import type { JobView } from "../../api/views/schemas.ts";
import { short } from "../format.ts";
import { useSender } from "../server.ts";
import { useOperates } from "../session.ts";
import { Badge, Problem, Time, type Tone } from "./layout.tsx";
import { Table } from "./table.tsx";

const STATES: Record<JobView["state"], [label: string, tone: Tone]> = {
  done: ["Sent", "good"],
  running: ["Sending", "busy"],
  pending: ["Waiting", "warn"],
  failed: ["Failed", "bad"],
  dismissed: ["Dismissed", "plain"],
};

function StateBadge({ state, error }: JobView): ReactElement {
  const [label, tone] = STATES[state];
  return <Badge tone={tone}>{state === "pending" && error ? "Retrying" : label}</Badge>;
}

function Summary({ summary, rolloutId, agent }: JobView): ReactElement {
  const text = short(agent && !summary.startsWith(agent) ? `${agent}: ${summary}` : summary);
  if (rolloutId) return <a href={`#/rollouts/${rolloutId}`}>{text}</a>;
  return agent ? <a href={`#/agents/${agent}`}>{text}</a> : <span>{text}</span>;
}

/** Sends all that has failed or is waiting, of the agents that the person operates. */
export function SendAll({ jobs }: { jobs: JobView[] }): ReactNode {
  const { busy, error, send } = useSender();
  const operates = useOperates();
  if (!jobs.some(({ agent }) => operates(agent || null))) return null;
  return (
    <>
      <button type="button" disabled={busy} onClick={() => send("POST", "/jobs/retry")}>
        Send all now
      </button>
      {error && <Problem>{error}</Problem>}
    </>
  );
}

export function Deliveries({
  jobs,
  empty,
  label = "Deliveries",
}: {
  jobs: JobView[];
  empty: string;
  label?: string;
}): ReactElement {
  const operates = useOperates();
  const { busy, error, send } = useSender();
  const button = ({ id }: JobView, label: string, action: string): ReactElement => (
    <button type="button" disabled={busy} onClick={() => send("POST", `/jobs/${id}/${action}`)}>
      {label}
    </button>
  );
  const actions = (job: JobView): ReactNode => {
    if (job.state === "done" || job.state === "running" || !operates(job.agent || null)) return null;
    return (
      <div className="buttons">
        {button(job, job.state === "pending" ? "Send now" : "Send again", "retry")}
        {job.state !== "dismissed" && job.error && button(job, "Dismiss", "dismiss")}
      </div>
    );
  };
  const detail = (job: JobView): ReactElement => (
    <>
      {job.error}{" "}
      {job.error && job.nextAttemptAt && (
        <>
          · again <Time at={job.nextAttemptAt} />
        </>
      )}
      {actions(job)}
    </>
  );
  return (
    <>
      {error && <Problem>{error}</Problem>}
      <Table
        label={label}
        rows={jobs}
        keyOf={({ id }) => id}
        empty={empty}
        columns={[
          { title: "To", cell: ({ kind }) => kind },
          { title: "What", kind: "prose", cell: Summary },
          { title: "State", cell: StateBadge },
          { title: "Made", cell: ({ createdAt }) => <Time at={createdAt} /> },
          { title: "Detail", kind: "prose", cell: detail },
        ]}
      />
    </>
  );
}
