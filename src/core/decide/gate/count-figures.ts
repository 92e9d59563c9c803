import type { Policy } from "../policy/policy.ts";
import { countReach } from "./count-replies.ts";
import { countScores } from "./count-scores.ts";
import { countSeries, type Measured } from "./guardrails/count-series.ts";
import { noteIfLarge } from "./guardrails/large-subjects.ts";
import { countPerSubject } from "./guardrails/score-weights.ts";
import type { SubjectTotals, Totals } from "./totals.ts";

/** One interaction, with the scores and the metrics that it has so far. */
export interface CountedFigures extends Measured {
  subjectName: string;
  reported: boolean;
  /** Whether it shows that its arm serves its subject in this step. */
  reaches: boolean;
}

/** Adds an interaction's figures to the totals and to its subject's, in place. With a sign of -1, takes them out. */
export function countFigures(
  totals: Totals,
  subject: SubjectTotals,
  figures: CountedFigures,
  { id: salt, policy }: { id: string; policy: Policy },
  sign: 1 | -1 = 1,
): void {
  const { arm, reported, scores } = figures;
  const { guardrails, scale } = policy;
  const { perSubject, largeSubjects } = guardrails || {};
  if (perSubject) countPerSubject(totals, subject, arm, -1);
  countScores(totals, subject, { arm, reported, scores, scale }, sign);
  if (figures.reaches) countReach(totals, subject, arm, sign);
  if (perSubject) countPerSubject(totals, subject, arm, 1);

  countSeries(totals, subject, figures, policy, sign);
  // An interaction is only ever taken out to be added again as it now is.
  const isNewScore = sign === 1 && scores.length > 0;
  if (isNewScore && largeSubjects) noteIfLarge(totals, subject, salt, figures.subjectName);
}
