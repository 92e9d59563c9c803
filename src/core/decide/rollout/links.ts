/** Added to a rollout's page, it opens that at the cohort. */
export const COHORT_QUERY = "?show=cohort";

/** A rollout's page for people, and its cohort as JSON for programs. */
export function linksOf(publicUrl: string, rolloutId: string): { rollout: string; cohort: string } {
  return {
    rollout: `${publicUrl}/#/rollouts/${rolloutId}`,
    cohort: `${publicUrl}/v1/rollouts/${rolloutId}/cohort`,
  };
}

export function findingUrl(publicUrl: string, id: string): string {
  return `${publicUrl}/#/findings/${id}`;
}

export function interactionUrl(publicUrl: string, agent: string, id: string): string {
  return `${publicUrl}/#/interaction?${new URLSearchParams({ agent, id })}`;
}
