import { isRegressionCode, type RegressionCode } from "../core/decide/gate/abort-codes.ts";
import { ANY_ERROR } from "../core/decide/gate/clusters.ts";
import { meanScore } from "../core/decide/gate/count-scores.ts";
import type { GateReading, Verdict } from "../core/decide/gate/decide.ts";
import { OVERFLOW } from "../core/decide/gate/totals.ts";
import { interactionUrl, linksOf } from "../core/decide/rollout/links.ts";
import { healthyServer, readRollout } from "../core/decide/rollout/read-rollout.ts";
import type { Rollout } from "../core/decide/rollout/rollout.ts";
import type { Interaction } from "../core/measure/evidence/interaction.ts";
import { forgetInRollbackTicket } from "../core/operate/erasure/erase.ts";
import { examplesOf } from "../core/report/ticket/leads.ts";
import { LIST_LENGTH, rollbackData } from "../core/report/ticket/rollback-data.ts";
import type { TicketData } from "../core/report/ticket/rollback-schema.ts";
import { wordRollbackTicket } from "../core/report/ticket/rollback-ticket.ts";
import type { TicketText, WordedTicket } from "../core/report/ticket/ticket.ts";
import { knownClusters } from "../store/clusters.ts";
import { listCohortByScore } from "../store/cohort.ts";
import { noteExamples } from "../store/owners.ts";
import { getRollout } from "../store/rollouts.ts";
import type { Db } from "../store/schema.ts";
import type { Store } from "../store/store.ts";
import { findTicketOfRollout, saveTicketText } from "../store/tickets.ts";
import { loadVariantChanges } from "../store/variant-changes.ts";
import { loadWindowState } from "../store/windows.ts";

// A rollback's transaction only reserves its ticket, so that no fault in the wording can block the rollback.
// The words come from the rollout's last window, which no longer changes.

/** A guardrail's examples are picked from this many of the cohort's worst. */
const SEARCHED_FOR_EXAMPLES = 1000;

export interface TicketOptions {
  publicUrl(): string;
  shareErrorText: boolean;
}

/** A rollback's ticket. If its words have not been stored yet, they are worked out. */
export async function loadRollbackTicket(
  db: Db,
  rollout: Rollout,
  options: TicketOptions,
): Promise<WordedTicket<TicketData> | null> {
  const { code } = rollout.reason;
  if (!isRegressionCode(code)) return null;
  const ticket = await findTicketOfRollout(db, rollout.id);
  return ticket && { ...ticket, text: ticket.text ?? (await wordTicket(db, rollout, code, options)) };
}

/** Stores a rollback's ticket as it reads now, so that late scores no longer change it. */
export async function finishRollbackTicket(
  store: Store,
  rolloutId: string,
  options: TicketOptions,
): Promise<TicketText | null> {
  const rollout = await store.read((db) => getRollout(db, rolloutId));
  const ticket = await store.read((db) => loadRollbackTicket(db, rollout, options));
  if (!ticket) return null;
  const { worstInteractions, errorClusters } = ticket.text.data;
  const examples = {
    ids: worstInteractions.map(({ id }) => id),
    errors: errorClusters.flatMap(({ id, template }) => (template ? { cluster: id, template } : [])),
    at: rollout.since,
  };
  return store.transaction([rollout.agent], async ({ db }) => {
    const text = forgetInRollbackTicket(ticket.text, await noteExamples(db, rollout.agent, [examples]));
    await saveTicketText(db, ticket.id, text);
    return text;
  });
}

async function wordTicket(
  db: Db,
  rollout: Rollout,
  code: RegressionCode,
  { publicUrl, shareErrorText }: TicketOptions,
): Promise<TicketText<TicketData>> {
  const reading = readRollout(rollout, await loadWindowState(db, rollout), healthyServer(rollout.since));
  if (!reading) throw new Error(`The rollout ${rollout.id} was aborted by the gate, but has no window.`);
  const worst = (await worstInteractions(db, rollout, reading)).map(({ id, scores, failed }) => ({
    id,
    score: meanScore(scores),
    failed,
    url: interactionUrl(publicUrl(), rollout.agent, id),
  }));
  const changes = await loadVariantChanges(db, rollout);
  const clusters = await knownClusters(db, rollout.agent, reading.window.totals.clusters);
  const links = linksOf(publicUrl(), rollout.id);
  return wordRollbackTicket(
    rollbackData({ rollout, code, reading, clusters, changes, worst, links, shareErrorText }),
  );
}

/** Examples of whatever caused the rollback. */
async function worstInteractions(
  db: Db,
  rollout: Rollout,
  { verdict, guardrails }: GateReading,
): Promise<Interaction[]> {
  const tripped = guardrails.find(
    ({ state, guardrail }) => state === "tripped" && guardrail?.action === "abort",
  );
  if (verdict.kind === "abort" && verdict.code === "guardrail" && tripped) {
    const searched = await listCohortByScore(db, rollout.id, { limit: SEARCHED_FOR_EXAMPLES });
    return examplesOf(searched, tripped, rollout.policy.scale).slice(0, LIST_LENGTH);
  }
  return listCohortByScore(db, rollout.id, { limit: LIST_LENGTH, cluster: surgedCluster(verdict) });
}

function surgedCluster(verdict: Verdict): string | undefined {
  if (verdict.kind !== "abort" || verdict.code !== "error-surge") return undefined;
  return verdict.cluster.id === OVERFLOW ? ANY_ERROR : verdict.cluster.id;
}

/** The error cluster that a rollout was rolled back for, if it was. */
export async function findSurgedCluster(db: Db, rollout: Rollout): Promise<string | undefined> {
  if (rollout.reason.code !== "error-surge") return undefined;
  const reading = readRollout(rollout, await loadWindowState(db, rollout), healthyServer(rollout.since));
  return reading ? surgedCluster(reading.verdict) : undefined;
}
