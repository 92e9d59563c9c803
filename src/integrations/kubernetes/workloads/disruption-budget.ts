import type { KubeObject } from "../kinds.ts";
import { type LabelSelector, selects } from "../labels.ts";
import type { AgentRollout } from "../resource.ts";
import { isOwnedBy, labelsOfPods, ownedMetadata, selectorOf, workloadName } from "./manifests.ts";
import type { Definition } from "./variant.ts";

/** Null if one of the team's covers the variant's pods, since a pod that two budgets cover can never be evicted. */
export function budgetFor(
  resource: AgentRollout,
  variant: string,
  definition: Definition,
  budgets: KubeObject[],
): KubeObject | null {
  const labels = labelsOfPods(resource, variant, definition);
  const isCovered = budgets.some((budget) => {
    const { selector } = budget.spec as { selector?: LabelSelector };
    return selector && !isOwnedBy(budget, resource) && selects(selector, labels);
  });
  if (isCovered) return null;
  return {
    metadata: ownedMetadata(resource, workloadName(resource, variant), variant),
    spec: {
      selector: { matchLabels: selectorOf(resource, variant) },
      // It is rounded up, so a lone pod never blocks a drain. Nor does one that is not ready.
      maxUnavailable: "25%",
      unhealthyPodEvictionPolicy: "AlwaysAllow",
    },
  };
}
