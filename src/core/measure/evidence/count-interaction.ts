import { countErrors, endOfWaitForBaseline, endOfWaitForReply } from "../../decide/gate/count-errors.ts";
import { countFigures } from "../../decide/gate/count-figures.ts";
import { countReply, SPLIT_GRACE } from "../../decide/gate/count-replies.ts";
import type { JudgeScore } from "../../decide/gate/count-scores.ts";
import { emptyTotals, type SubjectTotals, type Totals } from "../../decide/gate/totals.ts";
import { type Rollout, windowOf } from "../../decide/rollout/rollout.ts";
import { armAt, isSampled } from "../../decide/split/split.ts";
import type { Interaction, Place } from "./interaction.ts";

export type Placed = Interaction & { place: Place };

/** Adds all that is known of an interaction to its window's totals or, with a sign of -1, takes it out. */
export function countInteraction(
  totals: Totals,
  subject: SubjectTotals,
  interaction: Placed,
  rollout: Rollout,
  sign: 1 | -1,
): void {
  const countedAs = {
    subjectName: interaction.subject ?? interaction.id,
    scores: inSample(interaction.scores),
  };
  // An interaction that is its own subject has no stored totals, so they are worked out again.
  if (interaction.subject === null && sign === -1)
    countKnownFacts(emptyTotals(), subject, interaction, countedAs, rollout, 1);
  countKnownFacts(totals, subject, interaction, countedAs, rollout, sign);
}

/** Whose it counts as, and which of its scores count. For a half, both depend on the other half. */
export interface CountedAs {
  subjectName: string;
  scores: JudgeScore[];
}

export function countKnownFacts(
  totals: Totals,
  subject: SubjectTotals,
  interaction: Placed,
  { subjectName, scores }: CountedAs,
  rollout: Rollout,
  sign: 1 | -1,
): void {
  const { id, place, reported, failed } = interaction;
  const { arm } = place;
  // A crash is counted as an error, and its latency and cost say nothing of a reply.
  const metrics = failed ? [] : (interaction.metrics ?? []);
  const reaches = !followsEarlierWeight(interaction, rollout);
  countFigures(totals, subject, { arm, reported, reaches, scores, metrics, subjectName }, rollout, sign);
  if (reported) {
    const rate = windowOf(rollout, place.step).sampling[arm];
    const isJudged = inSample(interaction.scores).length > 0;
    countReply(totals, { arm, failed, isJudged, isSampled: isSampled(id, rate) }, sign);
  }
  const failure = {
    arm,
    subjectName,
    failed,
    clusters: interaction.errors.map(({ cluster }) => cluster),
    awaitedUntil: awaitedUntil(interaction, rollout),
  };
  countErrors(totals, subject, failure, sign);
  countLosses(totals, interaction, sign);
}

function awaitedUntil({ reported, subject, heardAt, place }: Placed, { pods }: Rollout): number | undefined {
  if (!reported && subject === null) return endOfWaitForReply(heardAt);
  return pods && place.arm === "canary" ? endOfWaitForBaseline(heardAt) : undefined;
}

export function inSample(scores: JudgeScore[]): JudgeScore[] {
  return scores.filter(({ isExtra }) => !isExtra);
}

/** Whether the step has just moved its subject to the other arm, and this reply was already under way. */
function followsEarlierWeight({ subject, servedAt, place }: Placed, { id, windows }: Rollout): boolean {
  const open = windows.at(-1);
  if (subject === null || !open || servedAt >= open.openedAt + SPLIT_GRACE) return false;
  return (
    place.arm !== armAt(id, open.weight, subject) && place.arm === armAt(id, open.previousWeight, subject)
  );
}

/** Records that were refused, and transcripts that the panel gave no verdict on. */
function countLosses({ arms, panel }: Totals, interaction: Placed, sign: 1 | -1): void {
  const { arm } = interaction.place;
  const armTotals = arms[arm];
  armTotals.refused += sign * interaction.refused.length;
  for (const { judge, score } of interaction.aboveScale ?? []) {
    if (!interaction.refused.includes(judge)) continue;
    armTotals.aboveScale.count += sign;
    armTotals.aboveScale.sum += sign * score;
  }
  if (!interaction.panel?.inSample) return;
  panel.asked[arm] += sign;
  if (interaction.panel.judges === 0) panel.unanswered[arm] += sign;
}
