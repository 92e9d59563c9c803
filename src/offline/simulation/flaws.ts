import { meanScore } from "../../core/decide/gate/count-scores.ts";
import type { Scale } from "../../core/decide/policy/policy.ts";
import type { Arm } from "../../core/decide/split/split.ts";
import { MINUTE } from "../../core/time/duration.ts";
import type { Random } from "./random.ts";
import type { Flaw, Report, SimulatedReply } from "./world.ts";

// What can be wrong with what the gate is told.

export const NO_FLAW: Flaw = { name: "none", apply: () => {} };

export function failuresInBoth(share: number): Flaw {
  return {
    name: "replies fail in both arms",
    apply(report: Report, _: SimulatedReply, random: Random): void {
      report.failed ||= random() < share;
    },
  };
}

export function flatJudge(rate: number): Flaw {
  return {
    name: "the judge takes a flat share",
    apply(report: Report, _: SimulatedReply, random: Random): void {
      report.isJudged = random() < rate;
    },
  };
}

export function flatJudgeSkipsRuined(rate: number): Flaw {
  return {
    name: "the judge takes a flat share, and skips ruined replies",
    apply(report: Report, reply: SimulatedReply, random: Random): void {
      report.isJudged = random() < rate && !reply.isRuined;
    },
  };
}

export function judgeRefusesUnsafe(share: number): Flaw {
  return {
    name: "the judge refuses unsafe replies",
    apply(report: Report, reply: SimulatedReply, random: Random): void {
      if (reply.isUnsafe && random() < share) report.isJudged = false;
    },
  };
}

const LOSSES = {
  skips: (report: Report): void => {
    report.isJudged = false;
  },
  "is refused for": (report: Report): void => {
    report.isRefused = true;
  },
  "never hears of": (report: Report): void => {
    report.isReported = false;
  },
};

export const WAYS_TO_LOSE = Object.keys(LOSSES) as (keyof typeof LOSSES)[];

/** One arm loses a share of its scores that are at the top of the scale, or of those that are not. */
export function losesScores(
  how: keyof typeof LOSSES,
  { arm, isTop, share }: { arm: Arm; isTop: boolean; share: number },
  scale: Scale,
): Flaw {
  return {
    name: `the judge ${how} some of the ${arm}'s ${isTop ? "best" : "worse"} replies`,
    apply(report: Report, reply: SimulatedReply, random: Random): void {
      if (reply.arm !== arm || random() >= share) return;
      if ((meanScore(report.scores()) === scale.max) === isTop) LOSSES[how](report);
    },
  };
}

export function slowBadScores(scale: Scale): Flaw {
  return {
    name: "bad scores come ten minutes late",
    apply(report: Report): void {
      const isBad = report.isJudged && Number(meanScore(report.scores())) < (scale.min + scale.max) / 2;
      if (isBad) report.scoreDelayMs = 10 * MINUTE;
    },
  };
}

/** About one reply in so many has this in place of each metric. */
export function oddValues(arm: Arm, value: number | null, oneIn: number): Flaw {
  return {
    name: `some of the ${arm}'s metrics are ${value ?? "no number"}`,
    details: { metrics: ["latencyMs"] },
    apply(report: Report, reply: SimulatedReply, random: Random): void {
      if (reply.arm !== arm || random() * oneIn >= 1) return;
      report.metrics = report.metrics.map(({ name }) => ({ name, value }));
    },
  };
}
