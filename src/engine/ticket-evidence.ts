import { categoryOf, meanScore } from "../core/decide/gate/count-scores.ts";
import type { Rollout } from "../core/decide/rollout/rollout.ts";
import { findConcentrations, toolsCalledIn } from "../core/fix/concentration.ts";
import { type Concentration, LIST_LENGTH } from "../core/fix/investigation.ts";
import { readStackFrames } from "../core/fix/stack-frames.ts";
import {
  asCommit,
  commitOfCanary,
  type ErrorEvidence,
  type RolloutAtOnset,
  type TicketEvidence,
  type TranscriptEvidence,
  withoutTexts,
} from "../core/fix/ticket-evidence.ts";
import type { Interaction, InteractionError } from "../core/measure/evidence/interaction.ts";
import { partsOf } from "../core/report/findings/finding-key.ts";
import { findAgentState } from "../store/agents.ts";
import { listServed } from "../store/interactions.ts";
import { getRollout, newestRollout } from "../store/rollouts.ts";
import type { Db } from "../store/schema.ts";
import { findTranscript, idsWithTranscripts } from "../store/transcripts.ts";
import { loadVariantChanges } from "../store/variant-changes.ts";
import { faultyReplies, type TicketRecord } from "./ticket-records.ts";

const OTHERS_COMPARED = 500;
/** Of the faulty replies and of the others, how many transcripts are compared. */
const TRANSCRIPTS_READ = 50;
const TRANSCRIPTS_GIVEN = 10;
const ERRORS_GIVEN = 5;

/** What may leave the server for a coding agent. */
export interface Sharing {
  shareTranscripts: boolean;
  shareErrorText: boolean;
}

export async function loadTicketEvidence(
  db: Db,
  record: TicketRecord,
  sharing: Sharing,
  now: number,
): Promise<TicketEvidence> {
  const { agent } = record;
  const faulty = await faultyReplies(db, record);
  const others = await repliesBeside(db, agent, faulty);
  const faultyTranscripts = await loadTranscripts(db, agent, faulty, now);
  const otherTranscripts = await loadTranscripts(db, agent, others, now);
  const baseline = (await findAgentState(db, agent))?.agent.desired.baseline;
  const symptom = symptomOf(record);
  return {
    body: record.ticket.text.body,
    symptom,
    ...(await loadOnset(db, record)),
    isRollback: record.kind === "rollback",
    servedCommit: baseline ? await commitOfVariant(db, agent, baseline.id) : null,
    // Some errors are always there, and say nothing about a fall in scores.
    errors: commonestErrors(faulty, sharing).filter(
      ({ replies }) => symptom === "errors" || replies > faulty.length / 4,
    ),
    concentrations: [
      ...compare("model", faulty, others, ({ model }) => (model ? [model] : null)),
      ...compare("tool", faultyTranscripts, otherTranscripts, ({ messages }) =>
        messages.length > 0 ? toolsCalledIn(messages) : null,
      ),
      ...compare("category", faulty, others, ({ scores }) => {
        const category = categoryOf(scores);
        return category ? [category] : null;
      }),
    ].slice(0, LIST_LENGTH),
    interactions: faulty.map(({ id }) => id),
    transcripts: sharing.shareTranscripts ? faultyTranscripts.slice(0, TRANSCRIPTS_GIVEN) : null,
  };
}

function symptomOf(record: TicketRecord): TicketEvidence["symptom"] {
  const isError =
    record.kind === "rollback"
      ? ["error-surge", "crashes"].includes(record.rollout.reason.code)
      : partsOf(record.finding.findingKey).kind === "error";
  return isError ? "errors" : "poor-replies";
}

async function loadOnset(
  db: Db,
  record: TicketRecord,
): Promise<Pick<TicketEvidence, "beganAt" | "lastSeenAt" | "rollouts">> {
  if (record.kind === "rollback") {
    const { rollout } = record;
    return {
      beganAt: rollout.startedAt,
      lastSeenAt: rollout.since,
      rollouts: [await describeRollout(db, rollout)],
    };
  }
  const { beganAt, lastSeenAt, rollouts: nearby } = record.finding.observation;
  const rollouts: RolloutAtOnset[] = [];
  for (const { id } of nearby) rollouts.push(await describeRollout(db, await getRollout(db, id)));
  return { beganAt, lastSeenAt, rollouts };
}

async function describeRollout(db: Db, rollout: Rollout): Promise<RolloutAtOnset> {
  const { agent, canary, baseline, phase, startedAt } = rollout;
  return {
    variant: canary.id,
    phase,
    startedAt,
    commit: commitOfCanary(rollout),
    baselineCommit: await commitOfVariant(db, agent, baseline.id),
    changes: (await loadVariantChanges(db, rollout)).map(withoutTexts),
  };
}

async function commitOfVariant(db: Db, agent: string, variant: string): Promise<string | null> {
  const rollout = await newestRollout(db, { agent, canary: variant });
  return rollout ? commitOfCanary(rollout) : asCommit(variant);
}

/** Other replies from the time of the faulty ones. */
async function repliesBeside(db: Db, agent: string, faulty: Interaction[]): Promise<Interaction[]> {
  if (faulty.length === 0) return [];
  const after = { servedAt: Math.min(...faulty.map(({ servedAt }) => servedAt)), id: "" };
  const limit = OTHERS_COMPARED + faulty.length;
  const served = await listServed(db, agent, { after, to: Number.MAX_SAFE_INTEGER, limit });
  const faultyIds = new Set(faulty.map(({ id }) => id));
  const isOfShadowStep = faulty.some(({ isShadow }) => isShadow);
  return served.filter(({ id, isShadow }) => !faultyIds.has(id) && (isOfShadowStep || !isShadow));
}

/** A team's own judge can have given its reasoning for a reply that has no transcript here. */
async function loadTranscripts(
  db: Db,
  agent: string,
  replies: Interaction[],
  now: number,
): Promise<TranscriptEvidence[]> {
  const found: TranscriptEvidence[] = [];
  const stored = await idsWithTranscripts(
    db,
    agent,
    replies.map(({ id }) => id),
  );
  const withWords = replies.filter(
    ({ id, scores }) => stored.has(id) || scores.some(({ reasoning }) => reasoning),
  );
  for (const { id, scores } of withWords.slice(0, TRANSCRIPTS_READ)) {
    const transcript = await findTranscript(db, agent, id, now);
    const verdicts = [...scores, ...(transcript?.result?.verdicts ?? [])];
    const reasoning = verdicts.flatMap((verdict) => verdict.reasoning ?? []);
    if (!transcript && reasoning.length === 0) continue;
    found.push({
      interaction: id,
      score: meanScore(scores),
      messages: transcript?.messages ?? [],
      reasoning,
    });
  }
  return found;
}

/** `namesOf` is null for a reply of which that is not known. */
function compare<Reply>(
  kind: Concentration["kind"],
  faulty: Reply[],
  others: Reply[],
  namesOf: (reply: Reply) => string[] | null,
): Concentration[] {
  const known = (replies: Reply[]): string[][] => replies.map(namesOf).filter((names) => names !== null);
  return findConcentrations(kind, known(faulty), known(others));
}

function commonestErrors(
  faulty: Interaction[],
  { shareTranscripts, shareErrorText }: Sharing,
): ErrorEvidence[] {
  const byCluster = new Map<string, { example: InteractionError; replies: number }>();
  for (const error of faulty.flatMap(({ errors }) => errors)) {
    const known = byCluster.get(error.cluster.id);
    const example = known?.example.stack ? known.example : error;
    byCluster.set(error.cluster.id, { example, replies: (known?.replies ?? 0) + 1 });
  }
  const commonest = [...byCluster.values()].sort((left, right) => right.replies - left.replies);
  return commonest.slice(0, ERRORS_GIVEN).map(({ example: { cluster, message, stack }, replies }) => {
    const masked = shareErrorText ? cluster.template : null;
    return {
      type: cluster.type,
      replies,
      message: shareTranscripts ? message : masked,
      frames: readStackFrames(stack ?? message),
    };
  });
}
