import type { Interaction } from "../evidence/interaction.ts";
import { UNCOUNTED, type Uncounted, type UncountedReason } from "../evidence/ledger.ts";
import { categoryOf, issuesOf, meanScore } from "../gate/count-scores.ts";
import type { Job } from "../jobs/queue.ts";
import type { Numbers } from "../rollout/decision.ts";
import type { Rollout } from "../rollout/rollout.ts";
import type { StoredDecision } from "../store/decisions.ts";
import { toIso } from "../time/duration.ts";
import type { DecisionView, InteractionView, JobView, NumbersView, UncountedView } from "./responses.ts";

export function viewUncounted(uncounted: Uncounted): UncountedView {
  return (Object.entries(uncounted) as [UncountedReason, number][])
    .filter(([, records]) => records > 0)
    .map(([reason, records]) => ({ reason, records, message: UNCOUNTED[reason] }));
}

export function viewNumbers({ step, baseline, canary, test }: Numbers): NumbersView {
  return { step, baseline, canary, drop: test?.drop ?? null, se: test?.se ?? null, p: test?.p ?? null };
}

/** Inside, the promotion is one step past the last. */
export function viewStep(step: number, { policy }: Rollout): number {
  return Math.min(step, policy.steps.length);
}

export function viewDecision(decision: StoredDecision, rollout: Rollout): DecisionView {
  const { at, step, numbers } = decision;
  return {
    ...decision,
    at: toIso(at),
    step: viewStep(step, rollout),
    numbers: numbers && viewNumbers(numbers),
  };
}

export function viewInteraction(interaction: Interaction): InteractionView {
  const { id, subject, servedAt, place, model, scores, failed, errors } = interaction;
  return {
    id,
    subject,
    at: toIso(servedAt),
    step: place?.step ?? null,
    model,
    score: meanScore(scores),
    scores: scores.map(({ judge, score, confidence }) => ({ judge, score, confidence })),
    panelJudges: interaction.panel?.judges ?? null,
    category: categoryOf(scores),
    issues: issuesOf(scores),
    failed,
    errors: errors.map(({ cluster, message, stack }) => ({
      cluster: cluster.id,
      type: cluster.type,
      message,
      stack,
    })),
  };
}

export function viewJob(job: Job, jobKinds: string[]): JobView {
  const { id, kind, agent, rolloutId, state, attempts, running } = job;
  const isOrphan = state === "pending" && !jobKinds.includes(kind);
  return {
    id,
    kind,
    agent,
    rolloutId,
    state: running ? "running" : state,
    attempts,
    createdAt: toIso(job.createdAt),
    nextAttemptAt: state === "pending" && !running && !isOrphan ? toIso(job.dueAt) : null,
    error: isOrphan ? `the config no longer has ${kind}` : job.lastError,
  };
}
