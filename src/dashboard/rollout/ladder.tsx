import type { ReactElement } from "react";
import type { DecisionView, RolloutDetail } from "../../api/views/schemas.ts";
import { score, stepLabel } from "../format.ts";
import { usePageAddress } from "../location.ts";
import type { Tone } from "../parts/layout.tsx";
import { describePhase } from "../parts/phase.tsx";

function resultOf(
  rollout: RolloutDetail,
  decisions: DecisionView[],
  step: number,
): [label: string, tone: Tone, drop?: number | null] {
  const { phase, window } = rollout;
  if (rollout.endedAt && !rollout.hadTraffic && !window) return ["Not reached", "plain"];
  if (rollout.skippedSteps.includes(step)) return ["Skipped", "plain"];
  const passed = decisions.findLast(({ kind, numbers }) => kind === "advanced" && numbers?.step === step);
  // A step can pass, and still be the one that is aborted while the next is being applied.
  const failedLate = phase === "aborted" && rollout.reason.code !== "manual";
  if (step < (window?.step ?? 0) || (passed && !failedLate)) return ["Passed", "good", passed?.numbers?.drop];
  const drop = window?.step === step ? window.drop : undefined;
  if (decisions.some(({ kind }) => kind === "promoted")) {
    return decisions.some(({ kind, reason }) => kind === "promoted" && reason.code === "passed")
      ? ["Promoted", "good"]
      : ["Skipped", "plain", drop];
  }
  if (step === rollout.step && phase !== "queued") return [...describePhase(rollout), drop];
  return [rollout.endedAt ? "Not reached" : "To come", "plain"];
}

export function Ladder({
  rollout,
  decisions,
  shown,
}: {
  rollout: RolloutDetail;
  decisions: DecisionView[];
  shown?: number;
}): ReactElement {
  const address = usePageAddress();
  const steps = rollout.policy.steps.map((name, index) => ({ name, step: index + 1 }));
  const hasWindow = (step: number): boolean =>
    rollout.skippedSteps.includes(step)
      ? decisions.some((decision) => decision.kind === "applied" && decision.step === step)
      : step <= (rollout.window?.step ?? 0);
  return (
    <ol className="ladder" aria-label="Steps">
      {steps.map(({ name, step }) => {
        const [label, tone, drop] = resultOf(rollout, decisions, step);
        const content = (
          <>
            <strong>{stepLabel(name)}</strong>
            <span>{label}</span>
            {typeof drop === "number" && (
              <span className="muted">
                {drop < 0 ? "gain" : "drop"} {score(Math.abs(drop))}
              </span>
            )}
          </>
        );
        return (
          <li key={step} className={tone}>
            {hasWindow(step) ? (
              <a href={address.with({ step })} aria-current={step === shown ? "step" : undefined}>
                {content}
              </a>
            ) : (
              <div>{content}</div>
            )}
          </li>
        );
      })}
    </ol>
  );
}
