import { sum } from "simple-statistics";
import { categoryOf, meanScore } from "../../decide/gate/count-scores.ts";
import type { Scale } from "../../decide/policy/policy.ts";
import { directionOf, fromFraction, toFraction } from "../../decide/policy/scale.ts";
import type { Interaction } from "../evidence/interaction.ts";

/** How far back an agent's figures go. */
export const HEALTH_DAYS = 30;

/** The categories and the models with the most judged replies get a line on the chart, and a metric. */
export const NAMES_CHARTED = 8;
/** So many of the others are listed too, the worst first: a small category can be where an agent fails. */
const OTHER_NAMES_LISTED = 50;

/** An agent's replies of one arm, model and category. Each of the three is empty when there is none. */
export interface ReplyCount {
  arm: string;
  model: string;
  category: string;
  replies: number;
  failed: number;
  judged: number;
  /** The sum of the scores, each from 0 for the worst to 1 for the best, so that it outlasts a change of scale. */
  quality: number;
}

export interface Health {
  replies: number;
  failed: number;
  judged: number;
  /** The average score, corrected for sampling. */
  score: number | null;
}

export interface NamedScore {
  name: string;
  judged: number;
  score: number;
}

export interface HealthByName extends Health {
  categories: NamedScore[];
  models: NamedScore[];
}

/** What one interaction adds. A score that has found no interaction adds nothing, and nor does a reply that no user saw. */
export function replyCountOf(interaction: Interaction, scale: Scale): ReplyCount | null {
  const { variant, place, model, scores, failed } = interaction;
  if (variant === null || interaction.isShadow) return null;
  const score = meanScore(scores);
  return {
    arm: place?.arm ?? "",
    model: model ?? "",
    category: categoryOf(scores) ?? "",
    replies: 1,
    failed: Number(failed),
    judged: Number(score !== null),
    quality: score === null ? 0 : toFraction(score, scale),
  };
}

/** Arms and models are judged at different rates, so each judged reply stands for its share of its arm and model. */
export function healthOf(counts: ReplyCount[], scale: Scale): HealthByName {
  const weighted = [...groupBy(counts, ({ arm, model }) => `${arm} ${model}`).values()].flatMap((group) => {
    const judgeable = total(group, "replies") - total(group, "failed");
    const weight = Math.max(1, judgeable / total(group, "judged"));
    return group.filter(({ judged }) => judged > 0).map((count) => ({ ...count, weight }));
  });
  const scoreOf = (group: typeof weighted): number => {
    const quality = sum(group.map((count) => count.weight * count.quality));
    return fromFraction(quality / sum(group.map((count) => count.weight * count.judged)), scale);
  };
  const scoresBy = (field: "category" | "model"): NamedScore[] => {
    const mostJudgedFirst = [...groupBy(weighted, (count) => count[field])]
      .filter(([name]) => name !== "")
      .map(([name, group]) => ({ name, judged: total(group, "judged"), score: scoreOf(group) }))
      .sort((left, right) => right.judged - left.judged || (left.name < right.name ? -1 : 1));
    const othersWorstFirst = mostJudgedFirst
      .slice(NAMES_CHARTED)
      .sort((left, right) => directionOf(scale) * (left.score - right.score));
    return [...mostJudgedFirst.slice(0, NAMES_CHARTED), ...othersWorstFirst.slice(0, OTHER_NAMES_LISTED)];
  };
  return {
    replies: total(counts, "replies"),
    failed: total(counts, "failed"),
    judged: total(counts, "judged"),
    score: weighted.length > 0 ? scoreOf(weighted) : null,
    categories: scoresBy("category"),
    models: scoresBy("model"),
  };
}

function total(counts: ReplyCount[], field: "replies" | "failed" | "judged"): number {
  return sum(counts.map((count) => count[field]));
}

export function groupBy<Item, Key>(items: Item[], keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    const group = groups.get(keyOf(item)) ?? [];
    group.push(item);
    groups.set(keyOf(item), group);
  }
  return groups;
}
