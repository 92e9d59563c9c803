import { meanScore } from "../../decide/gate/count-scores.ts";
import type { FirstGroupTotals, WindowState } from "../../decide/rollout/window-state.ts";
import type { Interaction } from "./interaction.ts";

const MAX_CLUSTERS = 20;

/** Adds a reply to one of the audience's `first` subjects in place or, with a sign of -1, takes it out. */
export function countInFirstGroup(windowState: WindowState, interaction: Interaction, sign: 1 | -1): void {
  windowState.first ??= { replies: 0, failed: 0, judged: 0, sum: 0, errors: [] };
  const { first } = windowState;
  const score = meanScore(interaction.scores);
  first.replies += sign;
  if (interaction.failed) first.failed += sign;
  if (score !== null) {
    first.judged += sign;
    first.sum += sign * score;
  }
  const clusters = new Map(interaction.errors.map(({ cluster }) => [cluster.id, cluster.type]));
  for (const [id, type] of clusters) countCluster(first, id, type, sign);
}

function countCluster({ errors }: FirstGroupTotals, id: string, type: string, sign: 1 | -1): void {
  const known = errors.find((cluster) => cluster.id === id);
  if (known) known.replies += sign;
  else if (errors.length < MAX_CLUSTERS) errors.push({ id, type, replies: 1 });
}
