import { ARMS, type ByArm, byArm } from "../../split/split.ts";
import { logMeanExp, type Share } from "../distributions.ts";
import { addLogRatios, logLikelihoodRatios } from "../odds.ts";
import type { Series } from "../totals.ts";
import { LEVELS_PER_CLASS, SIZE_CLASSES } from "./levels.ts";

// Whether the arms differ, by how many subjects are past each level. A harm that hits few subjects very hard hardly
// moves a capped average, and makes the plain one too noisy to test. It shows here.

/** How many subjects of one size class were at each level, in one step. */
export interface LevelCounts {
  sizeClass: number;
  subjects: ByArm<Record<number, number>>;
}

export function countLevels({ cells }: Series): LevelCounts[] {
  const counts = SIZE_CLASSES.map((sizeClass) => ({
    sizeClass,
    subjects: byArm((arm) => {
      const levels = Object.entries(cells[arm][sizeClass] ?? {});
      return Object.fromEntries(levels.map(([level, [subjects]]) => [level, subjects]));
    }),
  }));
  return counts.filter(({ subjects }) => ARMS.every((arm) => Object.keys(subjects[arm]).length > 0));
}

/**
 * The log of the evidence that more of the canary's subjects are at the worse levels, with allowance for every
 * threshold that was tried. `direction` is 1 if a higher level is better.
 */
export function thresholdEvidence(counts: LevelCounts[], direction: 1 | -1): number {
  const fromClass = (smallest: number): LevelCounts[] =>
    counts.filter(({ sizeClass }) => sizeClass >= smallest);
  // A harm may hit only busy subjects, among whom it stands out.
  const searches = [counts.map(byTotal), counts, fromClass(1), fromClass(2)];
  const tests = searches.map((some) => testEachLevel(some, direction)).filter(({ length }) => length > 0);
  return tests.length > 0 ? logMeanExp(tests.map(logMeanExp)) : 0;
}

/** One huge value lifts a busy subject's average less than another's. By their totals, both are at about one level. */
function byTotal({ sizeClass, subjects }: LevelCounts): LevelCounts {
  const raise = (level: number): number => level + Math.sign(level) * LEVELS_PER_CLASS * sizeClass;
  return {
    sizeClass,
    subjects: byArm((arm) =>
      Object.fromEntries(
        Object.entries(subjects[arm]).map(([level, count]) => [raise(Number(level)), count]),
      ),
    ),
  };
}

/** The log of the evidence at each level, with subjects compared within their step and size class. */
function testEachLevel(counts: LevelCounts[], direction: 1 | -1): number[] {
  const names = counts.flatMap(({ subjects }) => ARMS.flatMap((arm) => Object.keys(subjects[arm])));
  const worstFirst = [...new Set(names.map(Number))].sort((left, right) => direction * (left - right));
  const tables = counts.map(({ subjects }) => ({
    subjects,
    past: byArm((arm): Share => ({ count: 0, of: sumOf(subjects[arm]) })),
  }));
  return worstFirst.slice(0, -1).map((level) => {
    let logRatios: number[] | undefined;
    for (const { subjects, past } of tables) {
      for (const arm of ARMS) past[arm].count += subjects[arm][level] ?? 0;
      logRatios = addLogRatios(logRatios, logLikelihoodRatios(past));
    }
    return logMeanExp(logRatios ?? [0]);
  });
}

function sumOf(subjects: Record<number, number>): number {
  return Object.values(subjects).reduce((total, count) => total + count, 0);
}
