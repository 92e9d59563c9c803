import type { ClusterCount, Totals } from "./totals.ts";

export const ANY_ERROR = "any-error";
export const FAILED = "failed";

/** The window's clusters, with the two that span them. */
export function testedClusters(totals: Totals): ClusterCount[] {
  return [
    ...totals.clusters,
    { id: FAILED, type: "Failed replies", subjects: totals.failed },
    { id: ANY_ERROR, type: "Errors of any kind", subjects: totals.anyError },
  ];
}
