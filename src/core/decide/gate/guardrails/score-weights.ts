import type { Policy } from "../../policy/policy.ts";
import { ARMS, type Arm, type ByArm, byArm } from "../../split/split.ts";
import { type ArmEstimate, areComparable, estimateArms, sumGroups } from "../arm-estimate.ts";
import { pooledVariance } from "../difference.ts";
import { information, toFigure } from "../figure.ts";
import type { MixCorrection } from "../judge-mix.ts";
import type { SubjectTotals, Totals } from "../totals.ts";
import type { SeriesEstimate } from "./estimate.ts";
import { seriesKey } from "./series-key.ts";

// The rule counts a subject by its replies, up to a cap. That hides users who leave after one bad reply, and what
// busy ones pay. So the scores are also read with each subject once, and with each reply once.

export const PER_SUBJECT = seriesKey("score", "perSubject");
export const PER_REPLY = seriesKey("score", "perReply");

/** Where replies are not reported, the arms' subjects must have about as many scores each, within this factor. */
const TOLERATED_FACTOR = 1.5;

/**
 * Adds a subject, as it is now, to its arm's average by subject or, with a sign of -1, takes it out.
 * A sample of replies misses brief subjects most often, so each counts by the share of its replies that were judged.
 */
export function countPerSubject(totals: Totals, subject: SubjectTotals, arm: Arm, sign: 1 | -1): void {
  const scores = subject.scores[arm];
  if (scores <= 0) return;
  const w = scores / Math.max(scores, subject.interactions[arm]);
  const y = subject.sum[arm] / scores;
  const sums = totals.perSubject[arm];
  sums.subjects += sign;
  sums.w += sign * w;
  sums.wy += sign * w * y;
  sums.ww += sign * w * w;
  sums.wwy += sign * w * w * y;
  sums.wwyy += sign * w * w * y * y;
}

/** A window's estimates of those two that the policy has a guardrail on. */
export function estimateScoreWeights(
  totals: Totals,
  correction: MixCorrection | null,
  { guardrails }: Policy,
): Map<string, SeriesEstimate | null> {
  const estimates = new Map<string, SeriesEstimate | null>();
  if (!guardrails) return estimates;
  if (guardrails.perSubject) {
    const arms = estimateArms(totals, (arm) => totals.perSubject[arm], correction);
    estimates.set(PER_SUBJECT, canAllowForSampling(totals) ? toEstimate(arms) : null);
  }
  if (guardrails.perReply) {
    const arms = estimateArms(
      totals,
      (arm) => sumGroups(totals, arm, ({ scores }) => scores[arm]),
      correction,
    );
    estimates.set(PER_REPLY, toEstimate(arms));
  }
  return estimates;
}

/** Scores that stand alone do not tell how many replies their subject had. Such arms compare only if sampled alike. */
function canAllowForSampling({ arms, perSubject }: Totals): boolean {
  if (ARMS.every((arm) => arms[arm].reportedAndJudged >= arms[arm].judged / 2)) return true;
  const scoresEach = ARMS.map((arm) => arms[arm].judged / perSubject[arm].subjects);
  return Math.max(...scoresEach) <= TOLERATED_FACTOR * Math.min(...scoresEach);
}

function toEstimate(arms: ByArm<ArmEstimate>): SeriesEstimate | null {
  if (!areComparable(arms)) return null;
  const effectiveSubjects = byArm((arm) => arms[arm].effectiveSubjects);
  const variances = byArm((arm) => arms[arm].variance);
  const weight = information(effectiveSubjects);
  const figure = toFigure(
    weight,
    byArm((arm) => arms[arm].mean),
    variances,
  );
  return {
    subjects: byArm((arm) => arms[arm].subjects),
    effectiveSubjects,
    plain: figure,
    capped: figure,
    varianceIfAlike: weight ** 2 * pooledVariance({ variances, subjects: effectiveSubjects }),
    levels: [],
  };
}
