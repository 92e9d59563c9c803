import { readRule } from "../../core/decide/gate/compare.ts";
import { type GateReading, nextChangeAt, readWindow } from "../../core/decide/gate/decide.ts";
import { noEarlierSteps, type PooledDrop, withStep } from "../../core/decide/gate/earlier-steps.ts";
import type { ShownHarm } from "../../core/decide/gate/guardrails/reading.ts";
import { judgesLag, type Lags } from "../../core/decide/gate/lag.ts";
import { hasEnoughPairs } from "../../core/decide/gate/pairs.ts";
import { deadlineOf, type StepWindow } from "../../core/decide/gate/step-window.ts";
import { levelOf } from "../../core/decide/gate/subject-levels.ts";
import { shadowRate, stepName, stepSetup, testedSteps } from "../../core/decide/policy/ladder.ts";
import { type Policy, SHADOW } from "../../core/decide/policy/policy.ts";
import { ARMS } from "../../core/decide/split/split.ts";
import { DAY, HOUR } from "../../core/time/duration.ts";
import { type Random, traitOf } from "./random.ts";
import { type Serve, TRAITS } from "./replies.ts";
import { openStep, type SimulatedStep } from "./simulated-step.ts";
import type { Population } from "./world.ts";

/** A step that is held, or past its deadline, changes slowly. It is read this many times less often. */
const SLOW_READING = 16;

/** Once a step is stuck and an arm has had this many full windows, more replies tell little. They come this much slower. */
const STUCK = { windows: 3, slowdown: 10 };

export interface Traffic {
  population: Population;
  serve: Serve;
  repliesPerDay: number;
  /** Guardrails take long to read, so with them the gate is read less often. */
  scoresPerReading: number;
  /** How many pauses a person approves. The next one ends the ladder. */
  approvals: number;
  /** Whether to save time on a step that is stuck, at the price of counting too few replies. */
  thinsWhenStuck: boolean;
}

export interface LadderResult {
  outcome: "promoted" | "aborted" | "paused" | "inconclusive";
  /** The abort's code, or the keys of the guardrails that stopped it. */
  cause: string;
  isStoppedByGuardrail: boolean;
  /** The codes of the holds that it had at any time. */
  holds: Set<string>;
  approvals: number;
  reachedFull: boolean;
  /** The requests that the canary answered unseen. */
  pairs: number;
  drop: PooledDrop;
  replies: number;
  canaryInteractions: number;
  canaryJudged: number;
  canarySubjects: number;
  judged: number;
}

/** Takes one rollout up the ladder, with sticky routing, through the gate that the server uses. */
export function runLadder(policy: Policy, traffic: Traffic, random: Random): LadderResult {
  const { population, serve, repliesPerDay, scoresPerReading } = traffic;
  const seed = Math.floor(random() * 2 ** 31);
  const exposed = new Set<number>();
  const holds = new Set<string>();
  const accepted: ShownHarm[] = [];
  const lags: Lags = {};
  const counts = { approvals: 0, replies: 0, pairs: 0, canaryInteractions: 0, canaryJudged: 0, judged: 0 };
  let visits = 0;

  /** Reads the gate, and again after a person has approved. */
  const read = (window: StepWindow, now: number): GateReading => {
    const reading = readWindow({ ...window, lagMs: judgesLag(lags) }, policy, now);
    const { verdict } = reading;
    if ("holds" in verdict) for (const { code } of verdict.holds) holds.add(code);
    if (verdict.kind !== "pause" || counts.approvals === traffic.approvals) return reading;
    counts.approvals++;
    accepted.push(...verdict.guardrails);
    return read(window, now);
  };

  /** Answers one request of a subject, and returns how many its visit has. */
  const answer = (window: StepWindow, counter: SimulatedStep, subject: number, now: number): number => {
    const name = stepName(policy, window.step);
    if (name === SHADOW) return answerTwice(counter, subject, now);
    const arm = 100 * traitOf(seed, subject, TRAITS.position) < window.weight ? "canary" : "baseline";
    const isSampled = random() < window.sampling[arm];
    const served = serve({ seed, subject, arm, stepName: name, isSampled }, random);
    counter.take(subject, [served], now);
    if (arm === "canary") {
      exposed.add(subject);
      counts.canaryInteractions++;
    }
    return served.reply.turns;
  };

  /** The user sees the baseline's answer alone, so only that can make them stay or leave. */
  const answerTwice = (counter: SimulatedStep, subject: number, now: number): number => {
    if (random() >= shadowRate(policy) || hasEnoughPairs(counter.totals, policy)) return population.turns;
    const pair = Math.floor(random() * 2 ** 31);
    const halves = ARMS.map((arm) =>
      serve({ seed, subject, arm, stepName: 0, isSampled: true, pair }, random),
    );
    counter.take(subject, halves, now);
    counts.pairs++;
    return halves[0]?.reply.turns ?? 1;
  };

  const runStep = (window: StepWindow, counter: SimulatedStep): GateReading => {
    const { arms } = window.totals;
    const deadline = deadlineOf(window, policy);
    let nextReading = 0;
    let restsUntil = 0;
    let msPerReply = DAY / repliesPerDay;
    for (let now = 0; ; ) {
      const subject = population.next(random, visits++);
      for (let turn = 0, turns = 1; turn < turns; turn++) {
        now += msPerReply;
        turns = answer(window, counter, subject, now);
        counts.replies++;
      }
      counter.catchUp(now);

      const judged = arms.baseline.judged + arms.canary.judged;
      const smaller = Math.min(arms.baseline.judged, arms.canary.judged);
      const hasFailures = arms.canary.failed > 0;
      const canDecide = smaller >= policy.gate.minInteractions || hasFailures || now >= deadline;
      const hasJustFilled = smaller === policy.gate.maxInteractions && holds.size === 0;
      // A shadow step that has enough gets no more scores, and waits for time alone.
      const isResting = window.kind === "shadow" && hasEnoughPairs(window.totals, policy);
      const isDue = isResting ? now >= restsUntil : judged >= nextReading || hasJustFilled;
      if (!canDecide || !isDue) continue;
      const reading = read(window, now);
      const { kind } = reading.verdict;
      if (kind !== "collect" && kind !== "hold") return reading;
      if (isResting) restsUntil = Math.min(now + HOUR, nextChangeAt(reading, policy, now));
      const isSlow = kind === "hold" || now >= deadline || smaller > policy.gate.maxInteractions;
      nextReading = judged + scoresPerReading * (isSlow ? SLOW_READING : 1);
      const lacksSubjects =
        smaller >= policy.gate.minInteractions && readRule(reading.comparison, policy) === null;
      const hasPlenty = judged - smaller >= STUCK.windows * policy.gate.maxInteractions;
      const isThinned = traffic.thinsWhenStuck && hasPlenty && (kind === "hold" || lacksSubjects);
      msPerReply = (DAY / repliesPerDay) * (isThinned ? STUCK.slowdown : 1);
    }
  };

  let earlier = noEarlierSteps();
  const resultOf = (outcome: LadderResult["outcome"], reachedFull: boolean): LadderResult => ({
    ...counts,
    outcome,
    cause: "",
    isStoppedByGuardrail: false,
    holds,
    reachedFull,
    drop: earlier.drop,
    canarySubjects: exposed.size,
  });
  let inShadow: SimulatedStep["subjects"] = [];
  const levelFor = (subject: number): number | undefined => {
    const { shadowMean } = earlier;
    return inShadow[subject] && shadowMean !== undefined ? levelOf(inShadow[subject], shadowMean) : undefined;
  };
  for (const step of testedSteps(policy)) {
    const setup = stepSetup(policy, step);
    const counter = openStep({ policy, setup, lags, knownSubjects: population.size, levelFor });
    if (setup.kind === "shadow") inShadow = counter.subjects;
    const { totals } = counter;
    const clock = { openedAt: 0, paused: false, pausedMs: 0, lagMs: 0, outages: [] };
    const panel = { panelFault: null, blindPanel: null, hadBlindPanel: false };
    const window = { ...setup, step, totals, earlier, accepted, ...panel, ...clock };
    const { verdict } = runStep(window, counter);
    counter.close();
    if (setup.kind !== "shadow") counts.canaryJudged += totals.arms.canary.judged;
    counts.judged += totals.arms.baseline.judged + totals.arms.canary.judged;
    if (verdict.kind === "pause" || verdict.kind === "abort") {
      const code = verdict.kind === "abort" ? verdict.code : "paused";
      const outcome = code === "paused" || code === "inconclusive" ? code : "aborted";
      const isStoppedByGuardrail = "guardrails" in verdict;
      const cause = isStoppedByGuardrail ? verdict.guardrails.map(({ key }) => key).join(" ") : code;
      return { ...resultOf(outcome, setup.kind === "holdback"), cause, isStoppedByGuardrail };
    }
    earlier = withStep(window, policy);
  }
  return resultOf("promoted", true);
}
