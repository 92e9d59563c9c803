import { categoryOf, issuesOf, meanScore } from "../../core/decide/gate/count-scores.ts";
import { describeLeftOut } from "../../core/decide/gate/pairs.ts";
import type { Totals } from "../../core/decide/gate/totals.ts";
import type { WindowNumbers } from "../../core/decide/rollout/decision.ts";
import type { Freeze } from "../../core/decide/rollout/freeze.ts";
import type { Rollout } from "../../core/decide/rollout/rollout.ts";
import type { VariantChange } from "../../core/decide/rollout/variant-changes.ts";
import { UNCOUNTED, type Uncounted, type UncountedReason } from "../../core/decide/rollout/window-state.ts";
import { byArm } from "../../core/decide/split/split.ts";
import type { Interaction } from "../../core/measure/evidence/interaction.ts";
import { toIso } from "../../core/time/duration.ts";
import type { JobHandler } from "../../engine/jobs/outcome.ts";
import type { StoredDecision } from "../../store/decisions.ts";
import type { Job } from "../../store/jobs.ts";
import type { Transcript } from "../../store/transcripts.ts";
import type {
  ChangesView,
  DecisionView,
  FreezeView,
  InteractionDetail,
  InteractionView,
  JobView,
  NumbersView,
  PairsView,
  UncountedView,
} from "./schemas.ts";

export function viewUncounted(uncounted: Uncounted): UncountedView {
  return (Object.entries(uncounted) as [UncountedReason, number][])
    .filter(([, records]) => records > 0)
    .map(([reason, records]) => ({ reason, records, message: UNCOUNTED[reason] }));
}

export function viewNumbers({ step, baseline, canary, test }: WindowNumbers): NumbersView {
  return { step, baseline, canary, drop: test?.drop ?? null, se: test?.se ?? null, p: test?.p ?? null };
}

export function viewPairs({ pairs, arms }: Totals): PairsView | null {
  if (!pairs) return null;
  const { lone, mismatched, repeated, seen } = pairs;
  const { reported: whole, judged } = arms.canary;
  const halves = lone.baseline + lone.canary;
  return { whole, judged, halves, mismatched, repeated, seen, leftOut: describeLeftOut(pairs) };
}

/** Internally the promotion is one step past the last. The API shows it as the last. */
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
    shadow: interaction.isShadow ?? false,
    errors: errors.map(({ cluster, message, stack }) => ({
      cluster: cluster.id,
      type: cluster.type,
      message,
      stack,
    })),
  };
}

/** A judge's words can quote users, so only operators get them. */
export function viewInteractionDetail(
  interaction: Interaction,
  { isOperator, transcript }: { isOperator: boolean; transcript: Transcript | null },
): InteractionDetail {
  const { variant, place, scores, metrics = [] } = interaction;
  const view = viewInteraction(interaction);
  // The panel's reasoning is kept with the transcript, and expires with it.
  const withReasoning = scores.map((score) => {
    const verdict = transcript?.result?.verdicts.find(({ judge }) => judge === score.judge);
    return { ...score, reasoning: score.reasoning ?? verdict?.reasoning };
  });
  return {
    ...view,
    variant,
    rolloutId: place?.rolloutId ?? null,
    isErased: interaction.isErased ?? false,
    hasTranscript: transcript !== null,
    isOperator,
    scores: isOperator ? withReasoning : view.scores,
    metrics,
  };
}

export function viewChanges(changes: VariantChange[], isOperator: boolean): ChangesView {
  const asText = (value: unknown): string =>
    typeof value === "string" ? value : (JSON.stringify(value, null, 2) ?? "");
  return {
    changes: changes.map((change) => ({
      path: change.path,
      values: isOperator || change.isPublic ? byArm((arm) => asText(change[arm])) : null,
    })),
  };
}

export function viewJob(job: Job, handlers: JobHandler[]): JobView {
  const { id, kind, agent, rolloutId, state, attempts, running } = job;
  const handler = handlers.find((one) => one.kind === kind);
  const isOrphan = state === "pending" && !handler;
  return {
    id,
    kind,
    summary: handler?.describe(job) ?? kind,
    agent,
    rolloutId,
    state: running ? "running" : state,
    attempts,
    createdAt: toIso(job.createdAt),
    nextAttemptAt: state === "pending" && !running && !isOrphan ? toIso(job.dueAt) : null,
    error: isOrphan ? `the config no longer has ${kind}` : job.lastError,
  };
}

export function viewFreeze({ by, note, since, until }: Freeze): FreezeView {
  return { by, note, since: toIso(since), until: until === null ? null : toIso(until) };
}
