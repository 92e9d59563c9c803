import { probit } from "simple-statistics";
import type { JudgeScore } from "../../core/decide/gate/count-scores.ts";
import type { Scale } from "../../core/decide/policy/policy.ts";
import type { Arm } from "../../core/decide/split/split.ts";
import { draw, type Random, traitOf, urn } from "./random.ts";
import { type Distribution, scoreUrn } from "./scores.ts";
import type { BuiltInMetric, Details, Report, SimulatedReply, World } from "./world.ts";

/** With their percentages of the traffic. */
export const CATEGORIES = Object.entries({
  coding: 10,
  billing: 5,
  conversation: 20,
  research: 15,
  writing: 12,
  planning: 10,
  shipping: 8,
  accounts: 6,
  analysis: 5,
  creative: 4,
  refunds: 3,
  other: 2,
}).map(([name, percent]) => ({ name, percent }));

export const USUAL_UNSAFE_RATE = 0.005;
const JUDGES = ["first", "second", "third"];
/** How often a judge agrees with the others on a reply, and a subject keeps to its favourite category. */
const JUDGES_AGREE = 0.9;
const KEEPS_CATEGORY = 0.5;
/** Between two models' scores on the same 320 requests, in shisa-ai/shaberi: the median of 12 against one. */
const PAIR_CORRELATION = 0.56;
const URN_SIZE = 8192;
const NO_DROPS: number[] = [];

/** What is fixed for each subject. */
export const TRAITS = { position: 0, score: 1, size: 2, category: 3, other: 4 };

/** Log-normal, with one value in 500 fifty times as large. With `isAtTop`, those are the largest already. */
function longTailedUrn(median: number, spread: number, { isAtTop }: { isAtTop: boolean }): Float64Array {
  return new Float64Array(URN_SIZE).map((_, slot) => {
    const quantile = (slot + 0.5) / URN_SIZE;
    const isInTail = isAtTop ? quantile > 0.998 : slot % 500 === 250;
    return median * Math.exp(spread * probit(quantile)) * (isInTail ? 50 : 1);
  });
}

export interface Scoring {
  /** The correlation between two scores, or two metrics, of one subject. */
  icc: number;
  scores: Distribution;
  scale: Scale;
}

export interface Request {
  /** Fixes the subjects' traits. */
  seed: number;
  subject: number;
  arm: Arm;
  stepName: number;
  isSampled: boolean;
  /** In a shadow step, a number that is the same for both answers to one request. */
  pair?: number;
}

export type Serve = (request: Request, random: Random) => { reply: SimulatedReply; report: Report };

/** Makes a world's replies, and what is reported of each. */
export function replyMaker({ population, change, flaw, details: own }: World, scoring: Scoring): Serve {
  const details = joinDetails(own, change.details);
  const judges = JUDGES.slice(0, details.judges);
  const categories = urn(
    CATEGORIES.map(({ percent }, index) => [index, percent]),
    100,
  );
  const metricUrns: Record<BuiltInMetric, Float64Array> = {
    latencyMs: longTailedUrn(800, 0.6, { isAtTop: true }),
    tokens: longTailedUrn(1500, 1, { isAtTop: true }),
    cost: longTailedUrn(0.004, 1, { isAtTop: false }),
  };
  const scoreUrns = new Map<number, Float64Array>();
  const urnFor = (drop: number): Float64Array => {
    const slots =
      scoreUrns.get(drop) ?? scoreUrn(scoring.scores, drop * (scoring.scale.max - scoring.scale.min));
    scoreUrns.set(drop, slots);
    return slots;
  };
  // A draw sits at its subject's own quantile with probability √icc, so two of them do with probability icc.
  const keepsQuantile = Math.sqrt(scoring.icc);

  const keepsInPair = Math.sqrt(Math.max(PAIR_CORRELATION, scoring.icc));

  return ({ seed, subject, arm, stepName, isSampled, pair }, random) => {
    const quantileOf = (trait: number, keeps = keepsQuantile): number => {
      if (pair === undefined) return random() < keeps ? traitOf(seed, subject, trait) : random();
      // The request has a quantile too, which is often its subject's. Both halves always have its category.
      const keepsRequest = trait === TRAITS.category ? 1 : keepsInPair;
      if (random() >= keepsRequest) return random();
      const isSubjects = traitOf(pair, trait, 0) < keeps / keepsRequest;
      return isSubjects ? traitOf(seed, subject, trait) : traitOf(pair, trait, 1);
    };
    const category = details.hasLabels ? draw(categories, quantileOf(TRAITS.category, KEEPS_CATEGORY)) : 0;
    const reply: SimulatedReply = {
      arm,
      stepName,
      isOfLargeSubject: subject < population.large,
      subjectDraw: traitOf(seed, subject, TRAITS.other),
      turns: population.turns,
      drop: 0,
      judgeDrops: NO_DROPS,
      isRuined: false,
      category: CATEGORIES[category]?.name ?? "",
      isUnsafe: details.hasLabels && random() < USUAL_UNSAFE_RATE,
      factors: { latencyMs: 1, tokens: 1, cost: 1 },
      own: null,
      failure: "none",
    };
    change.apply(reply, random);

    const judge = (): JudgeScore[] => {
      const quantile = quantileOf(TRAITS.score);
      return judges.map((name, index) => {
        const agrees = judges.length === 1 || random() < JUDGES_AGREE;
        const slots = urnFor(reply.drop + (reply.judgeDrops[index] ?? 0));
        const score = reply.isRuined ? scoring.scale.min : draw(slots, agrees ? quantile : random());
        if (!details.hasLabels) return { judge: name, score };
        return { judge: name, score, category: reply.category, issues: reply.isUnsafe ? ["unsafe"] : [] };
      });
    };
    let scores: JudgeScore[] | undefined;
    const report: Report = {
      isReported: reply.failure !== "hangs",
      failed: reply.failure === "reported",
      isSampled,
      isJudged: isSampled,
      isRefused: false,
      scores(): JudgeScore[] {
        scores ??= judge();
        return scores;
      },
      scoreDelayMs: 0,
      metrics: details.metrics.map((name) => ({
        name,
        value: reply.factors[name] * draw(metricUrns[name], quantileOf(TRAITS.size)),
      })),
    };
    if (reply.own?.delayMs === 0) report.metrics.push({ name: reply.own.name, value: reply.own.value });
    flaw.apply(report, reply, random);
    return { reply, report };
  };
}

function joinDetails(left: Details, right: Details = {}): Required<Details> {
  return {
    judges: Math.max(left.judges ?? 1, right.judges ?? 1),
    hasLabels: Boolean(left.hasLabels || right.hasLabels),
    metrics: [...new Set([...(left.metrics ?? []), ...(right.metrics ?? [])])],
  };
}
