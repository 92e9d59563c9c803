import { meanScore } from "../core/decide/gate/count-scores.ts";
import { defaultPolicy } from "../core/decide/policy/policy.ts";
import { directionOf } from "../core/decide/policy/scale.ts";
import { findingUrl, linksOf } from "../core/decide/rollout/links.ts";
import type { Rollout } from "../core/decide/rollout/rollout.ts";
import type { Interaction } from "../core/measure/evidence/interaction.ts";
import { Refusal } from "../core/refusal.ts";
import { currentKey, type Finding } from "../core/report/findings/finding.ts";
import { findingKeysOf, talliedKeys } from "../core/report/findings/finding-key.ts";
import { wordFindingTicket } from "../core/report/findings/finding-ticket.ts";
import type { TicketData } from "../core/report/ticket/rollback-schema.ts";
import type { WordedTicket } from "../core/report/ticket/ticket.ts";
import { DAY } from "../core/time/duration.ts";
import { listCohort } from "../store/cohort.ts";
import { findFinding } from "../store/findings.ts";
import { listWorstRecent, loadInteractions } from "../store/interactions.ts";
import { getRollout, newestRollout } from "../store/rollouts.ts";
import type { Db } from "../store/schema.ts";
import { findTicketOrigin, type TicketOrigin } from "../store/ticket-origins.ts";
import { findSurgedCluster, loadRollbackTicket, type TicketOptions } from "./tickets.ts";

const REPLIES_SEARCHED = 500;

/** A ticket with what it is about. */
export type TicketRecord = { agent: string } & (
  | { kind: "rollback"; ticket: WordedTicket<TicketData>; rollout: Rollout; finding: Finding | null }
  | { kind: "finding"; ticket: WordedTicket; rollout: null; finding: Finding }
);

export async function getTicketRecord(db: Db, name: string, options: TicketOptions): Promise<TicketRecord> {
  const origin = await findTicketOrigin(db, name);
  const record = origin && (await loadTicketRecord(db, origin, options));
  if (record) return record;
  throw new Refusal(
    "not-found",
    `There is no ticket ${name}. Give its name in Linear, or the whole id of it, its rollout or its finding.`,
  );
}

export async function loadTicketRecord(
  db: Db,
  { id, agent, rolloutId, findingId }: TicketOrigin,
  options: TicketOptions,
): Promise<TicketRecord | null> {
  const finding = findingId ? await findFinding(db, findingId) : null;
  if (rolloutId) {
    const rollout = await getRollout(db, rolloutId);
    const ticket = await loadRollbackTicket(db, rollout, options);
    return ticket && { kind: "rollback", agent, ticket, rollout, finding };
  }
  if (!finding) return null;
  const text = wordFindingTicket(finding, { ...options, publicUrl: options.publicUrl() });
  return {
    kind: "finding",
    agent,
    ticket: { id, rolloutId, text, link: finding.ticket },
    rollout: null,
    finding,
  };
}

/** The dashboard's page of what a ticket is about. */
export function pageUrlOf(
  { rolloutId, findingId }: Pick<TicketOrigin, "rolloutId" | "findingId">,
  publicUrl: string,
): string {
  return rolloutId ? linksOf(publicUrl, rolloutId).rollout : findingUrl(publicUrl, String(findingId));
}

/** The replies that show a ticket's fault: its own examples, and then more of the kind, worst first. */
export async function faultyReplies(db: Db, record: TicketRecord): Promise<Interaction[]> {
  const exampleIds =
    record.kind === "rollback"
      ? record.ticket.text.data.worstInteractions.map(({ id }) => id)
      : record.finding.observation.examples;
  const found = await loadInteractions(
    db,
    exampleIds.map((id) => ({ agent: record.agent, id })),
  );
  const examples = exampleIds.flatMap(
    (id) => found.find((one) => one.interaction.id === id)?.interaction ?? [],
  );
  const more =
    record.kind === "rollback"
      ? await faultyInCohort(db, record.rollout, record.ticket.text.data)
      : await faultyInTraffic(db, record.finding);
  return [...examples, ...more.filter(({ id }) => !exampleIds.includes(id))].filter(
    ({ isErased }) => !isErased,
  );
}

async function faultyInCohort(db: Db, rollout: Rollout, { baseline }: TicketData): Promise<Interaction[]> {
  const surged = await findSurgedCluster(db, rollout);
  const { items } = await listCohort(
    db,
    { rolloutId: rollout.id, surged },
    { limit: REPLIES_SEARCHED, cluster: surged },
  );
  if (surged) return items;
  return items.filter(({ scores, failed }) => {
    const score = meanScore(scores);
    if (score === null || baseline.mean === null) return failed;
    return directionOf(rollout.policy.scale) * (baseline.mean - score) > 0;
  });
}

async function faultyInTraffic(db: Db, finding: Finding): Promise<Interaction[]> {
  const { agent, observation } = finding;
  const { scale } = (await newestRollout(db, { agent }))?.policy ?? defaultPolicy;
  const worst = await listWorstRecent(db, agent, {
    since: observation.lastSeenAt - DAY,
    limit: REPLIES_SEARCHED,
  });
  const own = new Set(talliedKeys(currentKey(finding)));
  return worst.filter((interaction) => [...findingKeysOf(interaction, scale)].some((key) => own.has(key)));
}
