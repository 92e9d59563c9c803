import { sum } from "simple-statistics";
import { formatShare } from "../../decide/gate/format.ts";
import { DAY, spellDuration } from "../../time/duration.ts";
import type { Detection } from "./detect.ts";
import { type FindingKey, partsOf } from "./finding-key.ts";
import { rateOf, talliesOf } from "./measure.ts";
import type { Sums, TrafficSummary } from "./traffic-summary.ts";

const NAMES = {
  impact: "User impact",
  velocity: "Velocity",
  duration: "Duration",
  alerts: "Alert correlation",
  resources: "Resource pressure",
  latency: "Latency",
  clientErrors: "4xx rate",
  blastRadius: "Blast radius",
  criticality: "Business criticality",
};

export type Dimension = keyof typeof NAMES;
export type Weights = Record<Dimension, number>;

/** Where each of these reaches 1. */
const SATURATES_AT = { replies: 1000, rise: 8, lasted: 3 * DAY, slowdown: 4, subjects: 0.2 };

/** A value for each hour since the epoch. */
export type Hourly = Map<number, number>;

/** What is known of an agent besides its replies. Null is no data. */
export interface ExternalSignals {
  alerts: Hourly | null;
  resources: Hourly | null;
  criticality: number | null;
}

export interface UrgencyPart {
  dimension: Dimension;
  name: string;
  /** From 0 to 1, or null when there is no data. */
  value: number | null;
  weight: number;
  detail: string;
}

/** A dimension's value before it is clamped, or null when there is no data. */
type Rating = [value: number, detail: string] | null;

export interface Occurrence {
  findingKey: FindingKey;
  summary: TrafficSummary;
  detection: Detection;
  now: number;
}

/** From 0 to 100: the weighted mean of the dimensions that have data. */
export function urgencyOf(parts: UrgencyPart[]): number {
  const known = parts.filter(({ value }) => value !== null);
  const weights = sum(known.map(({ weight }) => weight));
  if (weights === 0) return 0;
  const weighted = sum(known.map(({ value, weight }) => Number(value) * weight));
  return Math.round((100 * weighted) / weights);
}

export function scoreParts(
  occurrence: Occurrence,
  signals: ExternalSignals,
  weights: Weights,
): UrgencyPart[] {
  const ratings = { ...assessReach(occurrence), ...assessSymptoms(occurrence, signals) };
  return (Object.keys(NAMES) as Dimension[]).map((dimension) => {
    const [value, detail] = ratings[dimension] ?? [null, "no data"];
    return {
      dimension,
      name: NAMES[dimension],
      value: value === null ? null : Number(Math.max(0, Math.min(1, value)).toFixed(2)),
      weight: weights[dimension],
      detail,
    };
  });
}

export function formatPercent(share: number): string {
  return share > 0 && share < 0.001 ? "under 0.1%" : formatShare({ count: share, of: 1 });
}

function assessReach({
  findingKey,
  summary,
  detection,
  now,
}: Occurrence): Record<"impact" | "velocity" | "duration" | "blastRadius", Rating> {
  const { today, before, beganAt } = detection;

  const usual = rateOf(before);
  const isPoor = partsOf(findingKey).kind === "poor";
  const excess = isPoor ? Math.max(0, today.estimate - usual * today.of) : today.estimate;
  const subjects = sum(summary.map((group) => group.subjects));
  const reach = today.seen === 0 ? 0 : Math.min(1, (today.subjects * excess) / today.seen / subjects);
  const lasted = beganAt === null ? 0 : now - beganAt;
  const hasHistory = before.checked > 0;
  const beyond = isPoor && hasHistory ? " beyond the usual" : "";
  return {
    impact: [
      Math.log1p(excess) / Math.log1p(SATURATES_AT.replies),
      `about ${Math.round(excess)} replies${beyond}`,
    ],
    velocity: hasHistory ? rateVelocity(rateOf(today), usual) : null,
    duration: [lasted / SATURATES_AT.lasted, beganAt === null ? "it has not risen" : spellDuration(lasted)],
    blastRadius: [Math.sqrt(reach / SATURATES_AT.subjects), `${formatPercent(reach)} of subjects${beyond}`],
  };
}

function rateVelocity(rate: number, usual: number): Rating {
  const value = rate === 0 ? 0 : Math.log(rate / usual) / Math.log(SATURATES_AT.rise);
  return [value, `${formatPercent(rate)} against a usual ${formatPercent(usual)}`];
}

function rateLatency(faultyMs: number | null, overallMs: number | null): Rating {
  if (faultyMs === null || !overallMs) return null;
  const value = Math.log(faultyMs / overallMs) / Math.log(SATURATES_AT.slowdown);
  return [value, `${Math.round(faultyMs)} ms against ${Math.round(overallMs)} ms for all replies`];
}

function assessSymptoms(
  { findingKey, summary }: Occurrence,
  { alerts, resources, criticality }: ExternalSignals,
): Record<"alerts" | "resources" | "latency" | "clientErrors" | "criticality", Rating> {
  const tallies = talliesOf(summary, findingKey);
  const meanOverItsHours = (valueAt: (hour: number) => number | undefined): number | null =>
    meanOf(
      tallies.flatMap(({ hours, weight }) =>
        Object.entries(hours).flatMap(([hour, count]) => {
          const value = valueAt(Number(hour));
          return value === undefined ? [] : { count, sum: count * value, weight };
        }),
      ),
    );
  const alerting = alerts && meanOverItsHours((hour) => Number((alerts.get(hour) ?? 0) > 0));
  const pressure = resources && meanOverItsHours((hour) => resources.get(hour));
  const faultyLatency = meanOf(tallies.map(({ latency, weight }) => ({ ...latency, weight })));
  const overallLatency = meanOf(summary.map(({ latency }) => ({ ...latency, weight: 1 })));
  const clientErrorRate = meanOf(tallies.map(({ clientErrors, weight }) => ({ ...clientErrors, weight })));
  return {
    alerts: alerting === null ? null : [alerting, `${formatPercent(alerting)} came in an hour with an alert`],
    resources: pressure === null ? null : [pressure, `${formatPercent(pressure)} at the peak of those hours`],
    latency: rateLatency(faultyLatency, overallLatency),
    clientErrors:
      clientErrorRate === null
        ? null
        : [clientErrorRate, `${formatPercent(clientErrorRate)} had a 4xx status`],
    criticality: criticality === null ? null : [criticality, "as the config sets it"],
  };
}

function meanOf(parts: (Pick<Sums, "count" | "sum"> & { weight: number })[]): number | null {
  const count = sum(parts.map((part) => part.count * part.weight));
  return count === 0 ? null : sum(parts.map((part) => part.sum * part.weight)) / count;
}
