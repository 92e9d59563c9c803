import { toMs } from "../../time/duration.ts";
import { downtimeSince, type ServerTime } from "../../time/outage.ts";
import { findUnacceptedSetbacks } from "../gate/checks/crashes.ts";
import type { GateReading, Verdict } from "../gate/decide.ts";
import { withDropOf } from "../gate/earlier-steps.ts";
import { explain } from "../gate/explain.ts";
import { describeToleratedChanges } from "../gate/guardrails/describe-guardrail.ts";
import { ACCEPTED_GROWTH } from "../gate/guardrails/harm.ts";
import { describePods } from "../gate/pods.ts";
import type { Reason, ReasonCode } from "../gate/reason.ts";
import { testedSteps } from "../policy/ladder.ts";
import { type Change, type DecisionContext, inPhase, recordDecision } from "./change.ts";
import { findDrift } from "./drift.ts";
import { describeStep, type Rollout } from "./rollout.ts";
import { awaitApproval, endRollout, enterStep, needsApproval, onStepApplied } from "./steps.ts";

/** What a target knows of the desired split. */
export type TargetReport =
  | { kind: "applied" }
  /** `reached` is an earlier revision that has been applied. */
  | { kind: "pending"; note: string | null; reached?: number };

/** Does what the gate's reading of the live rollout's window calls for. */
export function reactToGate(
  change: Change,
  rollout: Rollout,
  reading: GateReading,
  context: DecisionContext,
): Change {
  const { verdict } = reading;
  const { canary, policy } = rollout;
  const { code, message } = explain(reading, policy, context.now);
  if (verdict.kind === "abort")
    return endRollout(change, rollout, context, { phase: "aborted", code: verdict.code, why: message });
  if (rollout.phase !== "testing") return change;

  if (verdict.kind === "pause") {
    const tripped = verdict.guardrails.map(({ key, sizes }) => ({ key, sizes }));
    const why = `${message} Approving accepts that for this rollout, up to ${ACCEPTED_GROWTH} times as much.`;
    return askPerson(change, { ...rollout, tripped }, why, context);
  }
  if (verdict.kind === "advance") return advance(change, rollout, reading, { code, message }, context);

  const trouble = troubleIn(verdict, code);
  if (trouble && !rollout.announced.includes(code)) {
    const reason: Reason = {
      code,
      message: `${canary.id} is ${trouble} ${describeStep(rollout)}. ${message}`,
    };
    return recordDecision(
      change,
      { ...rollout, reason, announced: [...rollout.announced, code] },
      context,
      trouble,
    );
  }
  if (!trouble && rollout.announced.includes(rollout.reason.code)) {
    const reason: Reason = {
      code: "cleared",
      message: `${canary.id} is no longer held up ${describeStep(rollout)}.`,
    };
    return recordDecision(change, { ...rollout, reason }, context, "cleared");
  }
  return change;
}

function advance(
  change: Change,
  tested: Rollout,
  { window, comparison, guardrails }: GateReading,
  { code, message }: Reason,
  context: DecisionContext,
): Change {
  const rollout = { ...tested, drop: withDropOf(window.earlier.drop, comparison) };
  const { canary, policy } = rollout;
  const step = rollout.step + 1;
  if (needsApproval(rollout, step)) return awaitApproval(change, rollout, step, context);
  const asked = findUnacceptedSetbacks(rollout.pods);
  if (rollout.pods && asked) {
    const why = `Its pods have failed more than once. ${describePods(rollout.pods)} Approving accepts that much.`;
    return askPerson(change, { ...rollout, pods: { ...rollout.pods, asked } }, why, context);
  }
  const isLast = step > testedSteps(policy).length;
  const drift = isLast && findDrift(change.agent.promotions, rollout, context.now);
  if (drift) {
    const why = `${drift} Approving accepts that, and starts the count again.`;
    return askPerson(change, { ...rollout, drift: "asked" }, why, context);
  }
  const passed = isLast && !rollout.skippedSteps ? "Every step passed, the last" : `${canary.id} passed`;
  const changes = isLast ? describeToleratedChanges(guardrails) : "";
  const reason: Reason = { code, message: `${passed} ${describeStep(rollout)}. ${message}${changes}` };
  return enterStep(change, rollout, context, { step, kind: "advanced", reason });
}

function askPerson(change: Change, rollout: Rollout, why: string, context: DecisionContext): Change {
  const reason: Reason = {
    code: "awaiting-approval",
    message: `${rollout.canary.id} paused ${describeStep(rollout)}. ${why}`,
  };
  return recordDecision(
    change,
    inPhase(rollout, "paused", reason, context.now),
    context,
    "awaiting-approval",
  );
}

function troubleIn(verdict: Verdict, code: ReasonCode): "held" | "stalled" | null {
  if (verdict.kind === "hold") return "held";
  return code === "stalled" ? "stalled" : null;
}

/** Does what the target's report on the desired split calls for. */
export function reactToTarget(change: Change, report: TargetReport, context: DecisionContext): Change {
  const { agent, live } = change;
  if (agent.appliedRevision === agent.desired.revision) return change;

  if (report.kind === "applied") {
    const applied = {
      ...agent,
      served: agent.desired,
      appliedRevision: agent.desired.revision,
      targetNote: null,
    };
    const next = { ...change, agent: applied };
    return live?.phase === "starting" ? onStepApplied(next, live, context) : next;
  }
  const targetNote = report.note ?? agent.targetNote;
  if (live?.phase === "starting" && context.now >= readyBy(live, context)) {
    const why = `Its step was not ready within ${live.policy.step.readyWithin}. ${targetNote ?? ""}`.trim();
    return endRollout(change, live, context, { phase: "aborted", code: "not-ready", why });
  }
  const appliedRevision = Math.max(agent.appliedRevision, report.reached ?? 0);
  const hasChanged = targetNote !== agent.targetNote || appliedRevision !== agent.appliedRevision;
  return hasChanged ? { ...change, agent: { ...agent, targetNote, appliedRevision } } : change;
}

/** The deadline for the target to apply a step. Downtime does not count. */
export function readyBy({ since, policy, isTargetWaiting }: Rollout, { outages }: ServerTime): number {
  if (isTargetWaiting) return Infinity;
  return since + downtimeSince(outages, since) + toMs(policy.step.readyWithin);
}
