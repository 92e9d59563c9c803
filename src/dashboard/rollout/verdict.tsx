import type { ReactElement } from "react";
import type { AgentView, RolloutDetail } from "../../api/views/schemas.ts";
import type { AbortCode } from "../../core/decide/gate/abort-codes.ts";
import { count, duration, short, whereItIs } from "../format.ts";
import { FreezeNotice } from "../parts/freeze.tsx";
import { Outside, Problem, Time } from "../parts/layout.tsx";
import { AgentLink } from "../parts/links.tsx";
import { describePhase, PhaseBadge } from "../parts/phase.tsx";
import { Actions } from "./actions.tsx";

const WHY_ABORTED: Record<AbortCode, string> = {
  "score-drop": "because its answers scored worse",
  "error-surge": "because its errors surged",
  guardrail: "because it tripped a guardrail",
  crashes: "because its containers kept crashing",
  watch: "because it got much worse after its promotion",
  inconclusive: "for lack of evidence",
  "not-ready": "because it was not ready to serve",
  manual: "by hand",
};

const WAITING_FOR: Record<NonNullable<RolloutDetail["waitingFor"]>["what"], string> = {
  turn: "The live rollout to end",
  target: "The step to be applied",
  scores: "More scores",
  time: "Time to pass",
  hold: "The hold to clear",
  approval: "A person to approve",
  resume: "A person to resume it",
  unfreeze: "The freeze to end",
};

function whatHappened(rollout: RolloutDetail, agent: AgentView | undefined): string {
  const { phase, reason, pairs } = rollout;
  const why = WHY_ABORTED[reason.code as AbortCode];
  if (phase === "aborted" && pairs && !rollout.hadTraffic) return `was stopped in shadow ${why}`;
  if (phase === "aborted" && !rollout.hadTraffic && !rollout.warning)
    return reason.code === "not-ready"
      ? "never became ready, and had no traffic"
      : "was withdrawn before it had traffic";
  if (phase === "aborted") return `was rolled back ${why}`;
  if (phase === "promoted" && agent && agent.baseline.id !== rollout.canary.id)
    return "was promoted, and has since been replaced";
  if (reason.code === "kept") return "was kept, although it got much worse after its promotion";
  if (reason.code === "watch") return "was promoted, and has got much worse since";
  if (phase === "promoted" && reason.code === "gate-skipped") return "was promoted by hand";
  if (phase === "promoted")
    return `passed ${rollout.skippedSteps.length > 0 ? "its last" : "every"} step and was promoted`;
  if (phase === "superseded") return "was replaced before it finished";
  if (phase === "queued") return "is waiting for its turn";
  if (phase === "starting") return `is getting ready for its ${rollout.window ? "next" : "first"} step`;
  const [label, tone] = describePhase(rollout);
  return `is ${tone === "busy" ? "being tested" : label.toLowerCase()} ${whereItIs(rollout)}`;
}

/** Where the users are now, which after a rollout has ended depends on what came next. */
function whereUsersAre({ canary, warning }: RolloutDetail, { baseline, live }: AgentView): string {
  if (warning) return warning;
  if (live?.canary.id === canary.id && live.weight > 0) {
    return `${live.weight}% of traffic is on ${canary.id}, and the rest on ${baseline.id}.`;
  }
  const other = live && live.weight > 0 ? `, apart from ${live.weight}% on the canary ${live.canary.id}` : "";
  const safe = baseline.id === canary.id ? "" : `No user is on ${canary.id}. `;
  return `${safe}All traffic is on ${baseline.id}${other}.`;
}

export function VerdictCard({
  rollout,
  agent,
}: {
  rollout: RolloutDetail;
  agent: AgentView | undefined;
}): ReactElement {
  const { canary, baseline, reason, waitingFor, source, warning, ticket } = rollout;
  return (
    <section className={`card verdict ${describePhase(rollout)[1]}`} aria-label="Verdict" tabIndex={-1}>
      <p className="muted">
        <PhaseBadge rollout={rollout} /> <AgentLink name={rollout.agent} /> · against {short(baseline.id)} ·{" "}
        {rollout.endedAt ? "ended" : "created"} <Time at={rollout.endedAt ?? rollout.createdAt} />
      </p>
      <h1 aria-live="polite">
        {short(canary.id)} {whatHappened(rollout, agent)}.
      </h1>
      {agent && <p className={warning ? "notice bad" : "users"}>{short(whereUsersAre(rollout, agent))}</p>}
      <p>{short(reason.message)}</p>
      {agent?.problem && <Problem>{agent.problem}</Problem>}
      {agent?.freeze?.isOwn && <FreezeNotice who={agent.name} freeze={agent.freeze} />}
      <dl>
        {waitingFor && (
          <>
            <dt>Waiting for</dt>
            <dd>
              {WAITING_FOR[waitingFor.what]}
              {waitingFor.seconds ? `, about ${duration(waitingFor.seconds)}` : ""}
              {waitingFor.seconds && waitingFor.noScoresSince ? " once they come again" : ""}.{" "}
              {waitingFor.noScoresSince && (
                <strong>
                  They are not coming now: the last was <Time at={waitingFor.noScoresSince} />.
                </strong>
              )}{" "}
              {waitingFor.deadline && (
                <span className="muted">
                  The deadline is <Time at={waitingFor.deadline} />.
                </span>
              )}
            </dd>
          </>
        )}
        {rollout.pairs && (
          <>
            <dt>Pairs</dt>
            <dd>
              {count(rollout.pairs.whole)} whole, {count(rollout.pairs.judged)} of them judged.{" "}
              {rollout.pairs.leftOut.length > 0 && `Left out: ${rollout.pairs.leftOut.join("; ")}.`}
            </dd>
          </>
        )}
        {rollout.retriedAs && (
          <>
            <dt>Retried</dt>
            <dd>
              <a href={`#/rollouts/${rollout.retriedAs}`}>The newest rollout of {short(canary.id)}</a>
            </dd>
          </>
        )}
        {rollout.watchedUntil && (
          <>
            <dt>Watched</dt>
            <dd>
              For a large fall. That ends <Time at={rollout.watchedUntil} />.
            </dd>
          </>
        )}
        {rollout.watchNote && (
          <>
            <dt>Not watched</dt>
            <dd>{rollout.watchNote}</dd>
          </>
        )}
        {source && (
          <>
            <dt>Source</dt>
            <dd>
              <Outside url={source.url}>{source.title ?? source.url}</Outside>{" "}
              {source.commit && <code>{short(source.commit)}</code>} {source.author && `by ${source.author}`}
            </dd>
          </>
        )}
        {ticket?.url && (
          <>
            <dt>Ticket</dt>
            <dd>
              <Outside url={ticket.url}>{ticket.identifier}</Outside>
            </dd>
          </>
        )}
        {rollout.uncounted.length > 0 && <dt>Not counted</dt>}
        {rollout.uncounted.map(({ reason: key, records, message }) => (
          <dd key={key}>
            {count(records)} records: {message}.
          </dd>
        ))}
      </dl>
      {agent && <Actions rollout={rollout} agent={agent} />}
    </section>
  );
}
