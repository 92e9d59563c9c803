import { type Cluster, clusterOf } from "../errors/cluster.ts";
import type { JudgeScore } from "../gate/count-scores.ts";
import type { Scale } from "../policy/policy.ts";
import { isOnScale, offScaleMessage, toNumber } from "../policy/scale.ts";
import type { Arm } from "../split/split.ts";
import type { InteractionRecord, ScoreRecord } from "./records.ts";

const MAX_JUDGES = 16;
const MAX_ISSUES = 16;
const MAX_ERRORS = 20;
const MESSAGE_LENGTH = 2000;
const STACK_LENGTH = 4000;

export interface Place {
  rolloutId: string;
  step: number;
  arm: Arm;
}

export interface InteractionError {
  cluster: Cluster;
  message: string;
  stack?: string;
}

/** All that is known of one reply, from its own record and from its scores, whichever came first. */
export interface Interaction {
  id: string;
  /** Null while only scores without a variant have been heard. */
  variant: string | null;
  subject: string | null;
  heardAt: number;
  servedAt: number;
  /** Whether its own record has arrived. */
  reported: boolean;
  model: string | null;
  failed: boolean;
  errors: InteractionError[];
  scores: JudgeScore[];
  /** The judges whose score was refused as off the scale. Kept so that sending it again counts it once. */
  offScale: string[];
  /** The window that was open when it was served. */
  place: Place | null;
}

/** What a record does to its interaction. */
export type Merge =
  | { kind: "accepted"; interaction: Interaction }
  | { kind: "duplicate" }
  | { kind: "rejected"; message: string; interaction?: Interaction };

export function firstHeard(id: string, now: number): Interaction {
  return {
    id,
    variant: null,
    subject: null,
    heardAt: now,
    servedAt: now,
    reported: false,
    model: null,
    failed: false,
    errors: [],
    scores: [],
    offScale: [],
    place: null,
  };
}

export function mergeReply(known: Interaction, record: InteractionRecord): Merge {
  if (contradicts(known, record.variant)) return otherVariant(known);
  if (known.reported) return { kind: "duplicate" };
  // Long errors are cut, not refused, since a refusal would hide the surge that they are part of.
  const errors = (record.errors ?? []).slice(0, MAX_ERRORS).map((error) => ({
    cluster: clusterOf(error),
    message: error.message.slice(0, MESSAGE_LENGTH),
    stack: error.stack?.slice(0, STACK_LENGTH),
  }));
  const interaction = {
    ...known,
    variant: record.variant,
    subject: record.subject ?? known.subject,
    servedAt: Math.min(record.at ?? known.servedAt, known.heardAt),
    reported: true,
    model: record.model ?? null,
    failed: record.failed ?? false,
    errors,
  };
  return { kind: "accepted", interaction };
}

export function mergeScore(known: Interaction, record: ScoreRecord, scale: Scale): Merge {
  const judge = record.judge ?? "default";
  if (contradicts(known, record.variant)) return otherVariant(known);
  if (known.scores.some((one) => one.judge === judge)) return { kind: "duplicate" };
  const offScale = known.offScale.filter((other) => other !== judge);
  if (known.scores.length + offScale.length >= MAX_JUDGES) {
    return { kind: "rejected", message: `judge: an interaction can have at most ${MAX_JUDGES} judges` };
  }

  const base = {
    ...known,
    variant: known.variant ?? record.variant ?? null,
    subject: known.subject ?? record.subject ?? null,
    servedAt: known.reported ? known.servedAt : Math.min(record.at ?? known.servedAt, known.servedAt),
  };
  const score = toNumber(record.score, scale);
  if (!isOnScale(score, scale)) {
    const message = `score: ${offScaleMessage(score, scale)}`;
    if (known.offScale.includes(judge)) return { kind: "rejected", message };
    return { kind: "rejected", message, interaction: { ...base, offScale: [...offScale, judge] } };
  }
  const issues = record.issues?.filter(Boolean).slice(0, MAX_ISSUES);
  const scores = [...known.scores, { judge, score, category: record.category || undefined, issues }];
  return { kind: "accepted", interaction: { ...base, scores, offScale } };
}

function contradicts(known: Interaction, variant: string | null | undefined): boolean {
  return Boolean(variant && known.variant && variant !== known.variant);
}

function otherVariant({ id, variant }: Interaction): Merge {
  return {
    kind: "rejected",
    message: `variant: interaction ${id} was served by ${variant}. Each reply needs its own id`,
  };
}
