/** How the built-in panel samples an agent's replies outside a rollout. */
export interface Judging {
  /** The model that has served most of the agent's recent replies. */
  dominantModel: string | null;
  dominant: number;
  other: number;
  /** Every reply is judged for now, in a rollout or not. */
  all: boolean;
}

/** The share of replies like this one that the panel judges. `armRate` is null outside a rollout. */
export function judgeRate(
  judging: Judging,
  armRate: number | null,
  model: string | null | undefined,
): number {
  if (judging.all) return 1;
  const isOther = model && judging.dominantModel && model !== judging.dominantModel;
  return armRate ?? (isOther ? judging.other : judging.dominant);
}
