import { sum } from "simple-statistics";
import { FAILED } from "../../decide/gate/clusters.ts";
import { guardrailLabel } from "../../decide/gate/guardrails/describe-guardrail.ts";
import { PER_REPLY } from "../../decide/gate/guardrails/score-weights.ts";
import { seriesKey } from "../../decide/gate/guardrails/series-key.ts";
import type { Scale } from "../../decide/policy/policy.ts";
import { hasEnded, type Rollout } from "../../decide/rollout/rollout.ts";
import type { Cluster } from "../../measure/errors/cluster.ts";
import { DAY } from "../../time/duration.ts";
import type { TicketData } from "../ticket/rollback-schema.ts";
import type { WordedTicket } from "../ticket/ticket.ts";
import { type Detection, detect, RISE } from "./detect.ts";
import { type Fault, rateFault } from "./fault.ts";
import { currentKey, type Finding, type FindingObservation, findingId, type Tracked } from "./finding.ts";
import {
  ANY_POOR,
  type FindingKey,
  isCatchAll,
  type KeyParts,
  partsOf,
  surgeKey,
  talliedKeys,
} from "./finding-key.ts";
import { leadingKey, leadingVariant, measure, rateOf, talliesOf } from "./measure.ts";
import { steadyOnset } from "./onset.ts";
import { EXAMPLES, HISTORY_DAYS, type Period, type TrafficSummary } from "./traffic-summary.ts";
import { type ExternalSignals, type Occurrence, scoreParts, urgencyOf, type Weights } from "./urgency.ts";

const NEARBY_ROLLOUTS = 5;

/** What is needed to assess an agent's findings, besides its replies. */
export interface AssessmentInputs {
  agent: string;
  now: number;
  date: string;
  weights: Weights;
  signals: ExternalSignals;
  /** Newest first. */
  rollouts: Rollout[];
  /** By their ids. */
  clusters: Map<string, Cluster>;
}

/** A finding, with the fault that a ticket filed today would be about. */
export interface Assessed {
  finding: Finding;
  fault: Fault;
}

export function findingKeysIn(summary: TrafficSummary): FindingKey[] {
  return [...new Set(summary.flatMap(({ tallies }) => [...tallies.keys()]))].filter(
    (findingKey) => !isCatchAll(findingKey),
  );
}

/** A fault that occurred, and the finding that it already has. */
export interface Occurred {
  findingKey: FindingKey;
  known: Finding | undefined;
}

/** Matches the keys that occurred with the known findings. A cluster that a ticket has followed is no finding of its own. */
export function matchFindings(findingKeys: FindingKey[], known: Finding[]): Occurred[] {
  const tickets = new Map<FindingKey, Finding[]>();
  for (const finding of known.filter(({ tracking }) => tracking)) {
    for (const key of talliedKeys(currentKey(finding)))
      tickets.set(key, [...(tickets.get(key) ?? []), finding]);
  }
  const byKey = new Map(known.map((finding) => [finding.findingKey, finding]));
  const ticketed = new Set(findingKeys.flatMap((key) => tickets.get(key) ?? []));
  const others = findingKeys.filter((key) => !tickets.has(key));
  return [
    ...[...ticketed].map((finding) => ({ findingKey: currentKey(finding), known: finding })),
    ...others.map((findingKey) => ({ findingKey, known: byKey.get(findingKey) })),
  ];
}

export function assessFindingKey(
  findingKey: FindingKey,
  history: [Period, ...Period[]],
  known: Finding | undefined,
  inputs: AssessmentInputs,
): Assessed {
  const { agent, now } = inputs;
  const found = detect(withoutEarlierEpisodes(history, known), findingKey);
  const earlierOnset = known && known.observation.seen > 0 ? known.observation.beganAt : null;
  const detection = { ...found, beganAt: steadyOnset(earlierOnset, found.beganAt, found.hasRisen) };
  const observation = observe({ findingKey, summary: history[0].summary, detection, now }, inputs);
  const usual = detection.hasRisen && detection.before.seen > 0 ? detection.before : null;
  const finding = known ?? {
    id: findingId(agent, findingKey),
    agent,
    findingKey,
    rolloutId: null,
    tracking: null,
    ticket: null,
  };
  return {
    finding: {
      ...finding,
      observation: {
        ...observation,
        trend: extendTrend(known?.observation, inputs.date, observation.replies),
      },
    },
    fault: rateFault(history[0].summary, findingKey, usual),
  };
}

/** The days on which a ticket's fault occurred before it went away are no part of its usual rate. */
function withoutEarlierEpisodes(
  history: [Period, ...Period[]],
  known: Finding | undefined,
): [Period, ...Period[]] {
  const fault = known?.tracking?.fault;
  if (fault?.kind !== "rate") return history;
  const usualRate = fault.usual ? rateOf(fault.usual) : 0;
  const isFaulty = ({ summary }: Period): boolean =>
    rateOf(measure(summary, fault.findingKey)) > RISE * usualRate;
  const [today, ...earlier] = history;
  const currentEpisodeEnds = isFaulty(today) ? earlier.findIndex((period) => !isFaulty(period)) : 0;
  if (currentEpisodeEnds < 0) return history;
  return [today, ...earlier.filter((period, index) => index < currentEpisodeEnds || !isFaulty(period))];
}

/** A finding that did not occur today keeps its last examples. */
export function withoutOccurrences(finding: Finding, date: string): Finding {
  const none = { seen: 0, replies: 0, subjects: 0, standsOut: false, urgency: 0, parts: [] };
  return {
    ...finding,
    observation: { ...finding.observation, ...none, trend: extendTrend(finding.observation, date, 0) },
  };
}

/**
 * A rollback's finding. Whom it hit is counted over all that the canary served. Its fault is measured in the last
 * window, in which the baseline's arm shows what is usual.
 */
export function assessRollback(
  ticket: WordedTicket<TicketData>,
  rollout: Rollout,
  { cohort, lastWindow }: { cohort: TrafficSummary; lastWindow: TrafficSummary },
  inputs: AssessmentInputs,
): Tracked {
  const { verdict, errorClusters, worstInteractions } = ticket.text.data;
  const surged = errorClusters.find((cluster) => cluster.surged);
  const findingKey = surged ? surgeKey(surged.id) : ANY_POOR;
  const variant = rollout.canary.id;
  const canaryArm = lastWindow.filter((group) => group.variant === variant);
  const baselineArm = lastWindow.filter((group) => group.variant === rollout.baseline.id);
  const before = measure(baselineArm, findingKey);
  const today = measure(cohort, findingKey);
  const detection: Detection = { today, before, hasRisen: true, standsOut: true, beganAt: rollout.startedAt };
  const observation = {
    ...observe({ findingKey, summary: cohort, detection, now: rollout.since }, inputs),
    title: ticket.text.title,
    lastSeenAt: rollout.since,
    subjectsServed: sum(cohort.map(({ subjects }) => subjects)),
    variant,
    examples: worstInteractions.slice(0, EXAMPLES).map(({ id }) => id),
  };
  const fault: Fault = surged
    ? {
        kind: "rate",
        findingKey,
        faulty: measure(canaryArm, findingKey),
        usual: before.seen > 0 ? before : null,
        profile: null,
        variant,
      }
    : scoreFault(ticket.text.data, rollout.policy.scale);
  const events = [{ kind: "opened" as const, at: inputs.now, date: inputs.date, message: verdict.message }];
  return {
    id: findingId(rollout.agent, rollout.id),
    agent: rollout.agent,
    findingKey,
    rolloutId: rollout.id,
    observation,
    tracking: {
      ticketId: ticket.id,
      state: "open",
      fault,
      closedAt: null,
      waitingFor: null,
      events,
    },
    ticket: ticket.link,
  };
}

/** The fault of a rollback that no error caused. */
function scoreFault({ verdict, baseline, canary: { variant }, guardrails }: TicketData, scale: Scale): Fault {
  if (verdict.code === "crashes") return { kind: "unmeasured", label: "crashes", variant };
  const tripped = verdict.code === "guardrail" ? guardrails?.[0] : undefined;
  if (!tripped)
    return { kind: "drop", baselineMean: baseline.mean ?? 0, maxDrop: verdict.maxDrop, scale, variant };
  if (seriesKey(tripped.kind, tripped.name) === PER_REPLY)
    return { kind: "drop", baselineMean: tripped.baseline, maxDrop: verdict.maxDrop, scale, variant };
  if (tripped.kind !== "category") return { kind: "unmeasured", label: guardrailLabel(tripped), variant };
  const maxDrop = tripped.limit.maxDrop ?? verdict.maxDrop;
  return { kind: "drop", category: tripped.name, baselineMean: tripped.baseline, maxDrop, scale, variant };
}

function observe(
  occurrence: Occurrence,
  { agent, weights, signals, rollouts, clusters }: AssessmentInputs,
): FindingObservation {
  const { findingKey, summary, detection } = occurrence;
  const { today, beganAt, standsOut } = detection;
  const tallies = talliesOf(summary, findingKey).sort((left, right) => right.lastAt - left.lastAt);
  const parts = scoreParts(occurrence, signals, weights);
  const keyParts = partsOf(leadingKey(summary, findingKey));
  const cluster = keyParts.kind === "error" ? clusters.get(keyParts.cluster) : undefined;

  return {
    title: `${agent}: ${describeKey(keyParts, cluster)}`,
    beganAt,
    lastSeenAt: tallies[0]?.lastAt ?? 0,
    variant: leadingVariant(summary, (groups) => measure(groups, findingKey).estimate),
    seen: today.seen,
    replies: Math.round(today.estimate),
    subjects: today.subjects,
    standsOut,
    urgency: urgencyOf(parts),
    parts,
    examples: tallies.flatMap(({ examples }) => examples).slice(0, EXAMPLES),
    error: cluster ? { cluster: cluster.id, type: cluster.type, template: cluster.template } : null,
    rollouts: beganAt === null ? [] : rolloutsAround(rollouts, beganAt),
    trend: [],
  };
}

function describeKey(key: KeyParts, cluster: Cluster | undefined): string {
  if (key.kind === "poor") return `poor ${key.category} replies with ${key.issue}`;
  if (key.cluster === FAILED) return "failed replies that name no error";
  return `${cluster?.type ?? "Error"} (cluster ${key.cluster})`;
}

/** The rollouts that were live within a day of `time`, those that started nearest to it first. */
function rolloutsAround(rollouts: Rollout[], time: number): FindingObservation["rollouts"] {
  const nearby: FindingObservation["rollouts"] = [];
  for (const rollout of rollouts) {
    const { id, canary, phase, startedAt, since } = rollout;
    if (startedAt === null || startedAt > time + DAY) continue;
    if (hasEnded(rollout) && since < time - DAY) continue;
    nearby.push({ id, variant: canary.id, phase, startedAt });
  }
  return nearby
    .sort((left, right) => Math.abs(left.startedAt - time) - Math.abs(right.startedAt - time))
    .slice(0, NEARBY_ROLLOUTS);
}

function extendTrend(
  earlier: FindingObservation | undefined,
  date: string,
  replies: number,
): FindingObservation["trend"] {
  const otherDays = (earlier?.trend ?? []).filter((day) => day.date !== date);
  return [...otherDays, { date, replies }].slice(-HISTORY_DAYS);
}
