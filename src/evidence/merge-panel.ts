import type { JudgeScore } from "../gate/count-scores.ts";
import type { Scale } from "../policy/policy.ts";
import { type Quality, toNumber } from "../policy/scale.ts";
import type { Interaction, Merge } from "./interaction.ts";

/** All that the built-in panel said of one interaction. A score without a weight is kept out of windows. */
export interface PanelRecord {
  interactionId: string;
  /** False when it was judged beyond its arm's rate, which would skew the arm. */
  inSample: boolean;
  scores: (Omit<JudgeScore, "score"> & { quality: Quality })[];
  /** Why a judge cannot be asked at all. */
  fault: string | null;
}

export function mergePanel(known: Interaction, { inSample, scores }: PanelRecord, scale: Scale): Merge {
  if (known.panel) return { kind: "duplicate" };
  const added = scores
    .filter(({ judge }) => !known.scores.some((one) => one.judge === judge))
    .map(({ quality, ...rest }) => ({
      ...rest,
      score: toNumber(quality, scale),
      ...(!(inSample && rest.weight) && { isExtra: true }),
    }));
  const panel = { judges: scores.length, inSample };
  return { kind: "accepted", interaction: { ...known, panel, scores: [...known.scores, ...added] } };
}
