import { type Arm, type ByArm, byArm } from "../split/split.ts";

/** One subject counts as this many interactions at most, so that a busy one cannot decide a rollout. */
export const SUBJECT_CAP = 20;

/** Everything that the gate reads of a window. It is plain JSON, and stays small however much traffic there is. */
export interface Totals {
  arms: ByArm<ArmTotals>;
  groups: SubjectGroup[];
  /** The scores with each subject once. Counted only for its guardrail, as is `large`. */
  perSubject: ByArm<WeightedSums>;
  /** The subjects with the most scores. */
  large: LargeSubject[];
  judges: Breakdown[];
  categories: Breakdown[];
  issues: Breakdown[];
  clusters: ClusterCount[];
  anyError: ByArm<number>;
  failed: ByArm<number>;
  /** The counts above are of subjects. These are of replies, by cluster and in all, with busy subjects capped. */
  errorReplies: Record<string, ByArm<number>>;
  cappedReplies: ByArm<number>;
  /** Errors that are counted above as separate subjects, but may yet turn out to be one subject's. */
  awaitingReply: AwaitedErrors[];
  /** The subjects that each arm served, and those that both did. */
  reach: ByArm<number> & { both: number };
  split: SplitCount;
  /** What guardrails and metrics are read from, by `seriesKey`. */
  series: Record<string, Series>;
  /** Whether any score came with a list of issues, even an empty one. */
  namesIssues: boolean;
  /** Whether any reply came with a transcript for the built-in panel, what it was asked, and what it gave no verdict on. */
  panel: { isUsed: boolean; asked: ByArm<number>; unanswered: ByArm<number> };
  /** Set in a shadow step. Everything above is then counted over whole pairs alone. */
  pairs?: PairTotals;
}

export interface PairTotals {
  /** Over the judged pairs, the squares of the difference between the two scores. */
  sumOfSquaredDifferences: number;
  /** In judged pairs, the scores of judges that did not score the other half. */
  oneSided: Breakdown[];
  /** Halves whose other half has not come. */
  lone: ByArm<number>;
  /** Pairs whose halves answered different requests. */
  mismatched: number;
  /** Halves of a pair that already had one of that variant. */
  repeated: number;
  /** Replies that are of no pair, and the canary's replies that a user saw although it had no traffic. */
  unpaired: number;
  seen: number;
}

export interface ArmTotals {
  /** How often the clients say that they assigned this arm. */
  assigned: number;
  reported: number;
  reportedAndJudged: number;
  /** Reported replies that did not fail, and that `isSampled` picks at the arm's rate. */
  sampled: number;
  sampledAndJudged: number;
  failed: number;
  judged: number;
  sum: number;
  sumOfSquares: number;
  /** Single judges' scores, of which an interaction can have several. */
  scores: number;
  refused: number;
  /** The refused scores that were numbers past the scale's best end. */
  aboveScale: { count: number; sum: number };
  lastScoreAt: number;
  /** Judged interactions at evenly spaced points of the scale. */
  histogram: number[];
}

/**
 * Subjects with the same number of scores in each arm. The comparison weighs them alike, so their
 * sums stand in for them, and a reading costs the same at a hundred subjects as at a million.
 */
export interface SubjectGroup {
  scores: ByArm<number>;
  subjects: number;
  sumOfMeans: ByArm<number>;
  sumOfSquaredMeans: ByArm<number>;
  /** In a shadow step, of each subject's two means. */
  sumOfProducts?: number;
  /** Over those of its subjects that have a `level`: the levels, their squares, and their products with the means. */
  levels?: { sum: number; sumOfSquares: number; sumOfProducts: ByArm<number> };
}

/** The judged interactions that carry one judge, category or issue. */
export interface Breakdown {
  name: string;
  count: ByArm<number>;
  sum: ByArm<number>;
}

/** Sums over subjects, where w is a subject's weight and y its mean score. */
export interface WeightedSums {
  subjects: number;
  w: number;
  wy: number;
  ww: number;
  wwy: number;
  wwyy: number;
}

export interface LargeSubject {
  hash: number;
  scores: ByArm<number>;
  sum: ByArm<number>;
}

/** Some subjects of a series: the sums of their own averages, and then the count and the sum of all their values. */
export type Cell = [
  subjects: number,
  sumOfMeans: number,
  sumOfSquaredMeans: number,
  values: number,
  sum: number,
];

/** How many values fell in each bucket. */
export type Histogram = Record<number, number>;

/** One figure, such as a category's score or the latency. */
export interface Series {
  /** Subjects are kept apart by their size class, and in each by the level of their average. See `levels.ts`. */
  cells: ByArm<Record<number, Cell>[]>;
  /** Single values, for the percentile of a metric that has a `maxRatio`. */
  histograms?: ByArm<Histogram>;
  /** The values that came, and those of them that were no finite number. */
  sent: ByArm<number>;
  lost: ByArm<number>;
  /** For an issue, the judges that have named it. */
  namedBy?: string[];
}

export interface ClusterCount {
  id: string;
  type: string;
  subjects: ByArm<number>;
}

/** Errors that came before their replies, which may still name one subject, or before the baseline's pods have reported. */
export interface AwaitedErrors {
  cluster: string;
  arm: Arm;
  count: number;
  /** From then on, each counts as a subject of its own. */
  until: number;
}

/** Subjects by the arm that they first reached in the current round of counting. */
export interface SplitCount {
  round: number;
  subjects: ByArm<number>;
  /** Since when the count has been clearly off, while that is not yet a finding. */
  suspectedAt?: number;
  /** The count that showed the split to be off, until a later one clears it. */
  off: ByArm<number> | null;
}

/** What a window remembers of one subject, so as to count it only once. */
export interface SubjectTotals {
  scores: ByArm<number>;
  sum: ByArm<number>;
  interactions: ByArm<number>;
  /** By cluster, how many of its interactions had the error. */
  errors: Record<string, ByArm<number>>;
  /** How many values it has in each series and arm, and their sum. */
  values: Record<string, [count: number, sum: number]>;
  splitRound: number;
  /** How far above the others it scored in the shadow step, if the policy adjusts for that. */
  level?: number;
}

/** Names and clusters past a window's limits are counted together under this one. */
export const OVERFLOW = "(other)";
export const HISTOGRAM_POINTS = 10;

export function zeroByArm(): ByArm<number> {
  return { baseline: 0, canary: 0 };
}

export function emptyWeightedSums(): WeightedSums {
  return { subjects: 0, w: 0, wy: 0, ww: 0, wwy: 0, wwyy: 0 };
}

export function emptyShadowTotals(): Totals {
  const pairs = {
    sumOfSquaredDifferences: 0,
    oneSided: [],
    lone: zeroByArm(),
    mismatched: 0,
    repeated: 0,
    unpaired: 0,
    seen: 0,
  };
  return { ...emptyTotals(), pairs };
}

export function emptyTotals(): Totals {
  return {
    arms: byArm(() => ({
      assigned: 0,
      reported: 0,
      reportedAndJudged: 0,
      sampled: 0,
      sampledAndJudged: 0,
      failed: 0,
      judged: 0,
      sum: 0,
      sumOfSquares: 0,
      scores: 0,
      refused: 0,
      aboveScale: { count: 0, sum: 0 },
      lastScoreAt: 0,
      histogram: new Array<number>(HISTOGRAM_POINTS).fill(0),
    })),
    groups: [],
    perSubject: byArm(emptyWeightedSums),
    large: [],
    judges: [],
    categories: [],
    issues: [],
    clusters: [],
    anyError: zeroByArm(),
    failed: zeroByArm(),
    errorReplies: {},
    cappedReplies: zeroByArm(),
    awaitingReply: [],
    reach: { baseline: 0, canary: 0, both: 0 },
    series: {},
    namesIssues: false,
    split: { round: 1, subjects: zeroByArm(), off: null },
    panel: { isUsed: false, asked: zeroByArm(), unanswered: zeroByArm() },
  };
}

export function emptySubject(): SubjectTotals {
  return {
    scores: zeroByArm(),
    sum: zeroByArm(),
    interactions: zeroByArm(),
    errors: {},
    values: {},
    splitRound: 0,
  };
}
