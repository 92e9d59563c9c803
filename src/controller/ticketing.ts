import { randomUUID } from "node:crypto";
import { knownClusters } from "../evidence/clusters.ts";
import { listCohort } from "../evidence/interactions.ts";
import { meanScore } from "../gate/count-scores.ts";
import type { Reading } from "../gate/decide.ts";
import { ANY_ERROR } from "../gate/surge.ts";
import { OVERFLOW } from "../gate/totals.ts";
import type { Rollout } from "../rollout/rollout.ts";
import type { Db } from "../store/schema.ts";
import { addTicket } from "../store/tickets.ts";
import { composeTicket, LIST_LENGTH, type TicketFacts } from "../ticket/compose.ts";

/** Writes the ticket of an abort into the store, from where it is shown and filed. */
export async function storeTicket(
  db: Db,
  rollout: Rollout,
  reading: Reading,
  options: Pick<TicketFacts, "links" | "shareErrorText">,
): Promise<void> {
  const { verdict, window } = reading;
  const surged = verdict.kind === "abort" && verdict.code === "error-surge" ? verdict.cluster.id : undefined;
  const cluster = surged === OVERFLOW ? ANY_ERROR : surged;
  const { items } = await listCohort(db, rollout.id, { limit: LIST_LENGTH, cluster });
  const worst = items.map(({ id, scores, failed }) => ({ id, score: meanScore(scores), failed }));
  const clusters = await knownClusters(db, rollout.agent, window.totals.clusters);
  await addTicket(db, randomUUID(), composeTicket({ rollout, reading, clusters, worst, ...options }));
}
