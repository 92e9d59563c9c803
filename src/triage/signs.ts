import type { Interaction } from "../evidence/interaction.ts";
import { categoryOf, issuesOf, meanScore } from "../gate/count-scores.ts";
import { ANY_ERROR, FAILED } from "../gate/surge.ts";
import { OVERFLOW } from "../gate/totals.ts";
import type { Scale } from "../policy/policy.ts";
import { toNumber } from "../policy/scale.ts";

/** What a reply can show, such as one error cluster, or one issue in one category. Its parts are a line each. */
export type Sign = string;

/** These span clusters. They describe rollbacks, and are no findings by themselves. */
export const ANY_POOR: Sign = "poor";
const SPANNING: Sign[] = [ANY_POOR, ANY_ERROR, FAILED];

const NO_CATEGORY = "uncategorized";
const NO_ISSUE = "no named issue";

export function categoryName({ scores }: Interaction): string {
  return categoryOf(scores) ?? NO_CATEGORY;
}

export function poorSign(category: string, issue: string): Sign {
  return [ANY_POOR, category, issue].join("\n");
}

function clusterSign(cluster: string): Sign {
  return `error\n${cluster}`;
}

/** The sign of the cluster that the gate named in an error surge. */
export function surgeSign(cluster: string): Sign {
  if (cluster === OVERFLOW) return ANY_ERROR;
  return SPANNING.includes(cluster) ? cluster : clusterSign(cluster);
}

export function signsOf(interaction: Interaction, scale: Scale): Set<Sign> {
  const { scores, errors, failed } = interaction;
  const signs = errors.map(({ cluster }) => clusterSign(cluster.id));
  if (failed) signs.push(FAILED, ...(errors.length === 0 ? [clusterSign(FAILED)] : []));
  if (signs.length > 0) signs.push(ANY_ERROR);
  // The margin keeps a weighted mean of verdicts that are all acceptable from rounding to poor.
  if ((meanScore(scores) ?? Infinity) < toNumber("acceptable", scale) - 1e-9) {
    const issues = issuesOf(scores);
    const named = issues.length > 0 ? issues : [NO_ISSUE];
    signs.push(ANY_POOR, ...named.map((issue) => poorSign(categoryName(interaction), issue)));
  }
  return new Set(signs);
}

export function isSpanning(sign: Sign): boolean {
  return SPANNING.includes(sign);
}

export type SignParts =
  { kind: "poor"; category?: string; issue?: string } | { kind: "error"; cluster: string };

export function partsOf(sign: Sign): SignParts {
  const [first = "", second, issue] = sign.split("\n");
  return first === ANY_POOR
    ? { kind: "poor", category: second, issue }
    : { kind: "error", cluster: second ?? first };
}
