import { isDeepStrictEqual } from "node:util";
import type { Attempt } from "../../fix/attempt.ts";
import type { Interaction } from "../../measure/evidence/interaction.ts";
import type { FindingObservation } from "../../report/findings/finding.ts";
import type { TicketData } from "../../report/ticket/rollback-schema.ts";
import { wordRollbackTicket } from "../../report/ticket/rollback-ticket.ts";
import type { TicketText } from "../../report/ticket/ticket.ts";
import {
  citedIds,
  fixedTextOf,
  possibleIdsInAttempt,
  withoutCitations,
  withoutDraftThatNames,
  withoutIdsInSummaries,
} from "./attempt-words.ts";
import { erasedId } from "./digests.ts";
import { possibleIds } from "./names.ts";

/** What becomes of the examples and masked error messages that a finding or a ticket holds. */
export interface Forgotten {
  hasId(interactionId: string): boolean;
  /** The masked message to keep in its place: itself, a newer one, or nothing. */
  templateFor(template: string, cluster: string): string;
}

export const EVERYTHING: Forgotten = { hasId: () => true, templateFor: () => "" };

/**
 * An interaction without anything that its user said or is known by. Its scores and the clusters of its errors stay.
 * `alias` is random, and the same for all of one subject's, so that triage counts as many subjects as before.
 */
export function erasedInteraction(agent: string, interaction: Interaction, alias: string): Interaction {
  return {
    ...interaction,
    id: erasedId(agent, interaction.id),
    subject: alias,
    isErased: true,
    pair: interaction.pair && { ...interaction.pair, request: undefined },
    errors: interaction.errors.map(({ cluster }) => ({ cluster: { ...cluster, template: "" }, message: "" })),
    scores: interaction.scores.map(({ reasoning: _reasoning, url: _url, ...score }) => score),
  };
}

export function forgetInObservation(
  observation: FindingObservation,
  forgotten: Forgotten,
): FindingObservation {
  const { examples, error } = observation;
  return {
    ...observation,
    examples: examples.filter((id) => !forgotten.hasId(id)),
    error: error && forgetTemplate(error, error.cluster, forgotten),
  };
}

/** A rollback's ticket, worded again if it holds anything that is forgotten. */
export function forgetInRollbackTicket(
  text: TicketText<TicketData>,
  forgotten: Forgotten,
): TicketText<TicketData> {
  const { worstInteractions, errorClusters } = text.data;
  const data = {
    ...text.data,
    worstInteractions: worstInteractions.filter(({ id }) => !forgotten.hasId(id)),
    errorClusters: errorClusters.map((cluster) => forgetTemplate(cluster, cluster.id, forgotten)),
  };
  return isDeepStrictEqual(data, text.data) ? text : wordRollbackTicket(data);
}

/** An attempt that names none of the erased ids, in its citations, its summaries or its draft. */
export function eraseInAttempt(attempt: Attempt, isErased: (word: string) => boolean, now: number): Attempt {
  const ids = [...possibleIdsInAttempt(attempt), ...possibleIds(fixedTextOf(attempt))].filter(isErased);
  return withoutDraftThatNames(withoutCitations(withoutIdsInSummaries(attempt, ids), ids), ids, now);
}

/** For an attempt whose examples have expired. */
export function withoutCitedIds(attempt: Attempt): Attempt {
  const ids = citedIds(attempt);
  return withoutCitations(withoutIdsInSummaries(attempt, ids), ids);
}

function forgetTemplate<Holder extends { template?: string }>(
  holder: Holder,
  cluster: string,
  forgotten: Forgotten,
): Holder {
  return holder.template ? { ...holder, template: forgotten.templateFor(holder.template, cluster) } : holder;
}
