import { ANY_ERROR, FAILED } from "../../decide/gate/clusters.ts";
import { categoryOf, issuesOf, meanScore } from "../../decide/gate/count-scores.ts";
import { OVERFLOW } from "../../decide/gate/totals.ts";
import type { Scale } from "../../decide/policy/policy.ts";
import { directionOf, toNumber } from "../../decide/policy/scale.ts";
import type { Interaction } from "../../measure/evidence/interaction.ts";

/**
 * Names a kind of fault: one error cluster, or one issue in one category. Its parts are joined by newlines.
 * The key of a ticket's fault names several clusters once its errors are clustered differently.
 */
export type FindingKey = string;

/** Catch-all keys, each of which covers many others. They describe rollbacks, and are not findings by themselves. */
export const ANY_POOR: FindingKey = "poor";
const CATCH_ALL_KEYS: FindingKey[] = [ANY_POOR, ANY_ERROR, FAILED];

const NO_CATEGORY = "uncategorized";
const NO_ISSUE = "no named issue";

export function categoryName({ scores }: Interaction): string {
  return categoryOf(scores) ?? NO_CATEGORY;
}

export function poorKey(category: string, issue: string): FindingKey {
  return [ANY_POOR, category, issue].join("\n");
}

function clusterKey(cluster: string): FindingKey {
  return `error\n${cluster}`;
}

export function keyOfClusters(clusters: string[]): FindingKey {
  return clusterKey(clusters.join("\n"));
}

/** The clusters of errors that a key names. Failed replies that name no error are in none. */
export function clustersIn(findingKey: FindingKey): string[] {
  const [kind, ...clusters] = findingKey.split("\n");
  return kind === "error" ? clusters.filter((cluster) => cluster !== FAILED) : [];
}

/** The keys that a key's replies are tallied under. */
export function talliedKeys(findingKey: FindingKey): FindingKey[] {
  const clusters = clustersIn(findingKey);
  return clusters.length > 0 ? clusters.map(clusterKey) : [findingKey];
}

/** The finding key of the cluster that the gate named in an error surge. */
export function surgeKey(cluster: string): FindingKey {
  if (cluster === OVERFLOW) return ANY_ERROR;
  return CATCH_ALL_KEYS.includes(cluster) ? cluster : clusterKey(cluster);
}

export function findingKeysOf(interaction: Interaction, scale: Scale): Set<FindingKey> {
  const { scores, errors, failed } = interaction;
  const findingKeys = errors.map(({ cluster }) => clusterKey(cluster.id));
  if (failed) findingKeys.push(FAILED);
  if (failed && errors.length === 0) findingKeys.push(clusterKey(FAILED));
  if (findingKeys.length > 0) findingKeys.push(ANY_ERROR);
  const score = meanScore(scores);
  // The margin keeps a weighted mean of verdicts that are all acceptable from rounding to poor.
  if (score !== null && directionOf(scale) * (toNumber("acceptable", scale) - score) > 1e-9) {
    const issues = issuesOf(scores);
    const named = issues.length > 0 ? issues : [NO_ISSUE];
    findingKeys.push(ANY_POOR, ...named.map((issue) => poorKey(categoryName(interaction), issue)));
  }
  return new Set(findingKeys);
}

export function isCatchAll(findingKey: FindingKey): boolean {
  return CATCH_ALL_KEYS.includes(findingKey);
}

export type KeyParts =
  { kind: "poor"; category?: string; issue?: string } | { kind: "error"; cluster: string };

export function partsOf(findingKey: FindingKey): KeyParts {
  const [first = "", second, issue] = findingKey.split("\n");
  return first === ANY_POOR
    ? { kind: "poor", category: second, issue }
    : { kind: "error", cluster: second ?? first };
}
