import type { Guardrail } from "../../policy/guardrails.ts";
import type { Policy } from "../../policy/policy.ts";
import { ARMS, type ByArm, byArm } from "../../split/split.ts";
import { FEWEST_SUBJECTS } from "../difference.ts";
import { type Figure, meansOf } from "../figure.ts";
import type { StepWindow } from "../step-window.ts";
import { zeroByArm } from "../totals.ts";
import { bestCaseMeans, isAnyMissing, type Loss, missingFrom, rangeOf } from "./best-case.ts";
import type { SeriesEstimate } from "./estimate.ts";
import type { GuardrailEvidence } from "./evidence.ts";
import { type Harm, type HarmSizes, testHarm } from "./harm.ts";
import { estimateLargeSubjects, LARGE_SUBJECTS } from "./large-subjects.ts";
import { betterDirection, emptyReading, type GuardrailReading, rankOf } from "./reading.ts";
import { partsOfSeriesKey, type SeriesKind } from "./series-key.ts";
import type { ValueGap } from "./value-gaps.ts";

const TOLERATED_LOSS = 0.05;

export type CountedWindow = Pick<StepWindow, "totals" | "earlier" | "accepted" | "sampling">;

export interface SeriesInput {
  window: CountedWindow;
  policy: Policy;
  /** Of each single test. */
  alpha: number;
  pooled: GuardrailEvidence;
  current: Map<string, SeriesEstimate | null>;
  losses: Loss[];
}

export function readSeries(
  key: string,
  guardrail: Guardrail | null,
  gap: ValueGap | null,
  input: SeriesInput,
): GuardrailReading {
  const { window, policy } = input;
  const reading = emptyReading(key, guardrail);
  const { sent = zeroByArm(), lost = zeroByArm() } = window.totals.series[key] ?? {};
  const isUnreported = reading.kind === "issue" && !input.pooled.namesIssues;
  const pooled = isUnreported ? undefined : input.pooled.series[key];
  const current = input.current.get(key) ?? undefined;
  const hasData = pooled !== undefined || (!isUnreported && sent.baseline + sent.canary > 0);
  const counted: GuardrailReading = {
    ...reading,
    state: hasData ? "collecting" : "no-data",
    means: pooled ? meansOf(pooled.plain) : null,
    subjects: pooled?.subjects ?? zeroByArm(),
    hasEnoughData: current !== undefined && hasSubjects(pooled, policy.gate.minSubjects),
    lost: { count: lost.baseline + lost.canary, of: sent.baseline + sent.canary },
    // Measured against the window's minimum too, so that one early bad value raises no alert.
    isOftenLost: ARMS.some(
      (arm) => lost[arm] > TOLERATED_LOSS * Math.max(sent[arm], policy.gate.minInteractions),
    ),
    gap: gap?.description ?? null,
  };
  if (!guardrail) return { ...counted, state: "unguarded" };

  // Rare harm needs all the steps so far, and harm that begins under load would be diluted by them.
  const fewest = Math.min(FEWEST_SUBJECTS, policy.gate.minSubjects);
  const estimates = [...new Set([pooled, current])].filter((one) => hasSubjects(one, fewest));
  if (!pooled || estimates.length === 0) return counted;
  const ownMissing = byArm((arm) =>
    Math.max(gap?.missingShare[arm] ?? 0, counted.isOftenLost ? lost[arm] / Math.max(1, sent[arm]) : 0),
  );
  const harm = worstHarm(key, estimates, guardrail, ownMissing, input);
  // Few subjects, or values that are missing, can show a harm. They cannot show that there is none.
  const hasEnoughSubjects = ARMS.every((arm) => harm.subjects[arm] >= policy.gate.minSubjects);
  const isSound = hasEnoughSubjects && !counted.isOftenLost && gap === null;
  const isUndecided =
    harm.state !== "tripped" && !(harm.state === "confirming" && hasEnoughSubjects) && !isSound;
  return withHarm(counted, isUndecided ? { ...harm, state: "collecting" } : harm, input);
}

export function readLargeSubjects(guardrail: Guardrail, input: SeriesInput): GuardrailReading {
  const reading = emptyReading(LARGE_SUBJECTS, guardrail);
  const estimates = estimateLargeSubjects(input.pooled.large);
  if (estimates.length === 0) return reading;
  const alpha = input.alpha / estimates.length;
  const harm = worstHarm(LARGE_SUBJECTS, estimates, guardrail, zeroByArm(), { ...input, alpha });
  const { canary: count } = harm.subjects;
  const remark = `${count} ${count === 1 ? "subject" : "subjects"}, each against its own scores on the baseline`;
  return withHarm({ ...reading, remark, hasEnoughData: true }, harm, input);
}

export function acceptedHarm({ accepted }: CountedWindow, key: string): HarmSizes[] {
  return accepted.filter((shown) => shown.key === key).map(({ sizes }) => sizes);
}

export function withHarm(reading: GuardrailReading, harm: Harm, input: SeriesInput): GuardrailReading {
  const stateOf = (): GuardrailReading["state"] => {
    if (harm.state === "tripped") return mayTrip(reading.kind, input) ? "tripped" : "confirming";
    const isAccepted = harm.state !== "confirming" && acceptedHarm(input.window, reading.key).length > 0;
    return isAccepted ? "accepted" : harm.state;
  };
  return { ...reading, ...harm, means: harm.sizes.plain ?? null, state: stateOf() };
}

function hasSubjects(estimate: SeriesEstimate | undefined, fewest: number): estimate is SeriesEstimate {
  return estimate !== undefined && ARMS.every((arm) => estimate.subjects[arm] >= fewest);
}

/** The harm in the first estimate, unless another shows a more pressing one. */
function worstHarm(
  key: string,
  estimates: SeriesEstimate[],
  guardrail: Guardrail,
  ownMissing: ByArm<number>,
  { window, policy, alpha, pooled, losses }: SeriesInput,
): Harm {
  const { kind } = partsOfSeriesKey(key);
  const direction = betterDirection(kind, guardrail, policy.scale);
  // An average over all scores is read as the rule reads its own, with no margin.
  const margin = kind === "score" && key !== LARGE_SUBJECTS ? 0 : 1;
  const test = { guardrail, direction, alpha, margin, accepted: acceptedHarm(window, key) };

  const harms = estimates.map((estimate): Harm => {
    const harm = testHarm(estimate, test);
    const usual = pooled.series[key];
    if (harm.state === "confirming" && usual && usual !== estimate) {
      // A small baseline often lacks the rare extremes that the steps before have shown it to have.
      const { state } = testHarm(estimate, {
        ...test,
        adjust: (means, name) => againstUsual(means, usual[name], direction),
      });
      return state === "confirming" || state === "tripped" ? harm : { ...harm, state: "collecting" };
    }
    if (harm.state !== "tripped") return harm;
    const hidden = missingFrom(key, losses, window.totals);
    const missing = byArm((arm) => Math.max(ownMissing[arm], hidden[arm]));
    if (!isAnyMissing(missing)) return harm;
    const range = rangeOf(key, estimate, policy.scale);
    const adjust = (means: ByArm<number>): ByArm<number> => bestCaseMeans(means, missing, range, direction);
    const isUnexplained = testHarm(estimate, { ...test, adjust }).state === "tripped";
    return isUnexplained ? harm : { ...harm, state: "confirming" };
  });
  return harms.reduce((worst, harm) => {
    const isPressing = harm.state === "tripped" || harm.state === "confirming";
    const isWorse =
      harm.state === worst.state
        ? harm.isProbable && !worst.isProbable
        : rankOf(harm.state) < rankOf(worst.state);
    return isPressing && isWorse ? harm : worst;
  });
}

/** The means with the baseline's over all steps in place of this step's, if that is worse. */
function againstUsual(means: ByArm<number>, usual: Figure | undefined, direction: 1 | -1): ByArm<number> {
  const baseline = usual ? meansOf(usual).baseline : means.baseline;
  return direction * (means.baseline - baseline) > 0 ? { ...means, baseline } : means;
}

/** The rule gets its say first, and the first replies of a cold variant cannot trip a metric. */
function mayTrip(kind: SeriesKind, { window, policy }: SeriesInput): boolean {
  const hasMinimum = (field: "judged" | "reported"): boolean =>
    ARMS.every((arm) => window.totals.arms[arm][field] >= policy.gate.minInteractions);
  return hasMinimum("judged") || (kind === "metric" && hasMinimum("reported"));
}
