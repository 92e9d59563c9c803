import type { JudgeScore } from "../../core/decide/gate/count-scores.ts";
import type { MetricValue } from "../../core/decide/gate/guardrails/count-series.ts";
import type { Guardrail } from "../../core/decide/policy/guardrails.ts";
import type { Arm } from "../../core/decide/split/split.ts";
import type { Random } from "./random.ts";

/** Who asks, how the canary differs, and what is wrong with the reporting. Any three of these combine. */
export interface World {
  population: Population;
  change: CanaryChange;
  flaw: Flaw;
  details: Details;
}

export interface Population {
  name: string;
  /** How many subjects it has, or 0 if each visit brings a new one. */
  size: number;
  /** How many replies a subject gets in a row. */
  turns: number;
  /** The subjects numbered under this are very large. */
  large: number;
  /** The subject of the next visit. `visits` is how many there have been. */
  next(random: Random, visits: number): number;
}

/** What is reported besides one judge's score. Each takes time to simulate. */
export interface Details {
  judges?: number;
  hasLabels?: boolean;
  metrics?: BuiltInMetric[];
}

export type BuiltInMetric = "latencyMs" | "tokens" | "cost";

/** A harm, or a change that is none. */
export interface CanaryChange {
  name: string;
  /** What must be reported for it to show. */
  details?: Details;
  /** The guardrails that a team would state for the metrics that it adds. */
  metrics?: Record<string, Guardrail>;
  /** Shapes a reply of either arm, in place. */
  apply(reply: SimulatedReply, random: Random): void;
}

export interface Flaw {
  name: string;
  /** What must be reported for it to matter. */
  details?: Details;
  /** Changes what is reported of a reply, in place. */
  apply(report: Report, reply: SimulatedReply, random: Random): void;
}

/** What really happened. */
export interface SimulatedReply {
  arm: Arm;
  /** The percentage that its step is named for, or 0 in a shadow step. */
  stepName: number;
  isOfLargeSubject: boolean;
  /** In [0, 1), and the same for all of its subject's replies. */
  subjectDraw: number;
  /** After this reply, its subject stays until it has had this many. */
  turns: number;
  /** How much lower such replies score, as a share of the scale's range: for all judges, and then for each. */
  drop: number;
  judgeDrops: number[];
  /** It gets the worst score. */
  isRuined: boolean;
  category: string;
  isUnsafe: boolean;
  /** What each metric's usual value is multiplied by. */
  factors: Record<BuiltInMetric, number>;
  /** A team's own metric, which is known after a delay. */
  own: (MetricValue & { delayMs: number }) | null;
  /** A `late` failure is first reported as a success, and one that `hangs` is never reported. */
  failure: "none" | "reported" | "late" | "hangs";
}

/** What reaches the server. */
export interface Report {
  isReported: boolean;
  failed: boolean;
  /** Whether `isSampled` picks it, and whether the judge does. */
  isSampled: boolean;
  isJudged: boolean;
  /** Its score was refused, as off the scale. */
  isRefused: boolean;
  /** What the judges give it, if they are asked. */
  scores(): JudgeScore[];
  scoreDelayMs: number;
  metrics: MetricValue[];
}
