import type { JudgeScore } from "../../decide/gate/count-scores.ts";
import type { MetricValue } from "../../decide/gate/guardrails/count-series.ts";
import type { Scale } from "../../decide/policy/policy.ts";
import {
  directionOf,
  fromFraction,
  isOnScale,
  offScaleMessage,
  toNumber,
} from "../../decide/policy/scale.ts";
import type { AudienceGroup } from "../../decide/split/audience.ts";
import type { Arm } from "../../decide/split/split.ts";
import type { Cluster } from "../errors/cluster.ts";
import { MAX_METRICS, metricsOfReply, readMetric } from "./metrics.ts";
import { type PairLink, pairLinkOf } from "./pair-link.ts";
import {
  DEFAULT_JUDGE,
  type ErrorRecord,
  type InteractionRecord,
  MAX_ERRORS,
  type MetricRecord,
  REPLY_PART,
  type RefusedRecord,
  type ScoreRecord,
} from "./records.ts";

const MAX_JUDGES = 16;
/** Above every scale, and low enough that a sum of such scores stays a number. */
const MAX_STORED_SCORE = 1e9;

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
  /** Null while only scores without a variant have arrived. */
  variant: string | null;
  subject: string | null;
  /** When its first record arrived. */
  heardAt: number;
  servedAt: number;
  /** Whether its own record has arrived. */
  reported: boolean;
  model: string | null;
  failed: boolean;
  errors: InteractionError[];
  latencyMs?: number;
  status?: number;
  scores: JudgeScore[];
  /** Its latency, tokens and cost, and the team's own figures. */
  metrics?: MetricValue[];
  /** Set once the built-in panel has been asked: how many judges answered, and whether it is in its arm's sample. */
  panel?: { judges: number; inSample: boolean };
  /** Its records that were refused, by judge. Kept so that sending one again counts it once. */
  refused: string[];
  /** What the scores that were refused as past the scale's best end had said. */
  aboveScale?: { judge: string; score: number }[];
  audience?: AudienceGroup;
  pair?: PairLink;
  /** No user saw it. */
  isShadow?: true;
  /** The window that was open when it was served. */
  place: Place | null;
  /** Its subject's data was erased. It is kept for its figures, and so that sending its records again restores nothing. */
  isErased?: true;
}

/** What a record does to its interaction. */
export type MergeResult =
  | { kind: "accepted"; interaction: Interaction }
  | { kind: "duplicate" }
  | { kind: "rejected"; message: string; interaction?: Interaction };

export function newInteraction(id: string, now: number): Interaction {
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
    refused: [],
    place: null,
  };
}

export function mergeReply(known: Interaction, record: InteractionRecord): MergeResult {
  if (contradicts(known, record.variant)) return variantConflict(known);
  if (known.reported)
    return record.failed && !known.failed ? mergeFailure(known, record) : { kind: "duplicate" };
  const metrics = metricsOfReply(record);
  const interaction: Interaction = {
    ...known,
    variant: record.variant,
    audience: record.audience ?? known.audience,
    pair: pairLinkOf(record),
    isShadow: record.shadow || undefined,
    subject: record.subject ?? known.subject,
    servedAt: Math.min(record.at ?? known.servedAt, known.heardAt),
    reported: true,
    model: record.model ?? null,
    failed: record.failed ?? false,
    errors: withErrors(known.errors, record.errors ?? []),
    latencyMs: metrics.find(({ name }) => name === "latencyMs")?.value ?? undefined,
    metrics: metrics.length > 0 ? [...(known.metrics ?? []), ...metrics] : known.metrics,
    status: record.status ?? undefined,
    refused: known.refused.filter((part) => part !== REPLY_PART),
  };
  return { kind: "accepted", interaction };
}

/** A reply can fail after it was reported, as when its stream breaks. It stays in the step in which it was served. */
function mergeFailure(known: Interaction, record: InteractionRecord): MergeResult {
  const interaction = {
    ...known,
    subject: known.subject ?? record.subject ?? null,
    model: known.model ?? record.model ?? null,
    failed: true,
    errors: withErrors(known.errors, record.errors ?? []),
    status: record.status ?? known.status,
  };
  return { kind: "accepted", interaction };
}

export function mergeScore(known: Interaction, record: ScoreRecord, scale: Scale): MergeResult {
  const judge = record.judge ?? DEFAULT_JUDGE;
  if (contradicts(known, record.variant)) return variantConflict(known);
  if (known.scores.some((one) => one.judge === judge)) return { kind: "duplicate" };
  const refused = known.refused.filter((other) => other !== judge);
  if (known.scores.length + refused.length >= MAX_JUDGES) {
    return { kind: "rejected", message: `judge: an interaction can have at most ${MAX_JUDGES} judges` };
  }

  const base = withFacts(known, record);
  const score = record.isFraction ? fromFraction(Number(record.score), scale) : toNumber(record.score, scale);
  if (!isOnScale(score, scale)) {
    const message = `score: ${offScaleMessage(score, scale)}`;
    if (known.refused.includes(judge)) return { kind: "rejected", message };
    return { kind: "rejected", message, interaction: withRefusal(base, judge, score, scale) };
  }
  const issues = record.issues?.filter(Boolean);
  const details = { reasoning: record.reasoning || undefined, url: record.url ?? undefined };
  const scores = [
    ...known.scores,
    { judge, score, category: record.category || undefined, issues, ...details },
  ];
  return { kind: "accepted", interaction: { ...base, scores, refused } };
}

export function mergeMetric(known: Interaction, record: MetricRecord): MergeResult {
  const { metric: name, score } = record;
  const judge = record.judge ?? DEFAULT_JUDGE;
  const earlier = known.metrics?.find((one) => one.name === name && one.judge === judge);
  // A value that was lost can be sent again.
  const metrics = (known.metrics ?? []).filter((one) => one !== earlier);
  if (contradicts(known, record.variant)) return variantConflict(known);
  if (earlier && earlier.value !== null) return { kind: "duplicate" };
  if (score === null || score === undefined) return { kind: "rejected", message: "score: is required" };
  if (metrics.filter((one) => one.judge).length >= MAX_METRICS) {
    return {
      kind: "rejected",
      message: `metric: an interaction can have at most ${MAX_METRICS} scored metrics`,
    };
  }
  const value = readMetric(name, score);
  const interaction = { ...withFacts(known, record), metrics: [...metrics, { name, value, judge }] };
  if (value !== null) return { kind: "accepted", interaction };
  return {
    kind: "rejected",
    message: `score: the metric ${name} must be a finite number, true or false`,
    interaction,
  };
}

export function mergeErrors(known: Interaction, record: ErrorRecord): MergeResult {
  if (contradicts(known, record.variant)) return variantConflict(known);
  const errors = withErrors(known.errors, record.errors);
  if (errors.length === known.errors.length) return { kind: "duplicate" };
  return { kind: "accepted", interaction: { ...withFacts(known, record), errors } };
}

/** A record that is not the interaction's own fills in only what is not known yet. */
function withFacts(
  known: Interaction,
  { variant, subject, audience, at }: ErrorRecord | ScoreRecord | MetricRecord,
): Interaction {
  return {
    ...known,
    variant: known.variant ?? variant ?? null,
    subject: known.subject ?? subject ?? null,
    audience: known.audience ?? audience ?? undefined,
    servedAt: known.reported ? known.servedAt : Math.min(at ?? known.servedAt, known.servedAt),
  };
}

function withErrors(known: InteractionError[], added: InteractionError[]): InteractionError[] {
  const isNew = ({ cluster, message }: InteractionError): boolean =>
    !known.some((one) => one.cluster.id === cluster.id && one.message === message);
  return [...known, ...added.filter(isNew)].slice(0, MAX_ERRORS);
}

/** Notes a record that could not be read. Null if that is nothing new. */
export function mergeRefused(known: Interaction, record: RefusedRecord, scale: Scale): Interaction | null {
  const { variant, part, fraction = 0 } = record;
  const isKept = part === REPLY_PART ? known.reported : known.scores.some(({ judge }) => judge === part);
  if (isKept || known.refused.includes(part) || known.refused.length >= MAX_JUDGES) return null;
  const score = fromFraction(fraction, scale);
  return withRefusal({ ...known, variant: known.variant ?? variant ?? null }, part, score, scale);
}

function withRefusal(known: Interaction, judge: string, score: number, scale: Scale): Interaction {
  const refused = [...known.refused, judge];
  const isPastBestEnd = directionOf(scale) * (score - fromFraction(1, scale)) > 0;
  if (!isPastBestEnd) return { ...known, refused };
  const kept = { judge, score: Math.max(-MAX_STORED_SCORE, Math.min(score, MAX_STORED_SCORE)) };
  return { ...known, refused, aboveScale: [...(known.aboveScale ?? []), kept] };
}

function contradicts(known: Interaction, variant: string | null | undefined): boolean {
  return Boolean(variant && known.variant && variant !== known.variant);
}

function variantConflict({ id, variant }: Interaction): MergeResult {
  return {
    kind: "rejected",
    message: `variant: interaction ${id} was served by ${variant}. Each reply needs its own id`,
  };
}
