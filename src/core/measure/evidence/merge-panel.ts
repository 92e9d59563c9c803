import type { JudgeScore } from "../../decide/gate/count-scores.ts";
import type { Scale } from "../../decide/policy/policy.ts";
import { type Quality, toNumber } from "../../decide/policy/scale.ts";
import type { Interaction, MergeResult } from "./interaction.ts";

/** The built-in panel's result for one interaction. A retry can replace a result that has no scores. */
export interface PanelRecord {
  interactionId: string;
  /** False when it was judged beyond its arm's rate, which would skew the arm. */
  inSample: boolean;
  scores: (Omit<JudgeScore, "score"> & { quality: Quality })[];
}

export function mergePanel(known: Interaction, { inSample, scores }: PanelRecord, scale: Scale): MergeResult {
  if (known.panel && (known.panel.judges > 0 || scores.length === 0)) return { kind: "duplicate" };
  const added = scores
    .filter(({ judge }) => !known.scores.some((one) => one.judge === judge))
    .map(({ quality, ...rest }) => ({
      ...rest,
      score: toNumber(quality, scale),
      ...(!inSample && { isExtra: true }),
    }));
  const panel = { judges: scores.length, inSample };
  return { kind: "accepted", interaction: { ...known, panel, scores: [...known.scores, ...added] } };
}
