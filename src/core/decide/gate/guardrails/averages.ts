import type { Cell, Series } from "../totals.ts";
import { boundsOf } from "./levels.ts";

/** The hundredth of the subjects at each end, and at least the very last one, are capped. */
const CAPPED_SHARE = 0.01;

export interface Range {
  low: number;
  high: number;
}

export interface LevelledCell {
  level: number;
  cell: Cell;
}

/** Sums over subjects of their own averages. */
export interface SubjectSums {
  subjects: number;
  sum: number;
  sumOfSquares: number;
}

/** One arm's cells, the lowest level first. */
export function listCells(cellsBySize: Series["cells"]["canary"]): LevelledCell[] {
  const listed: LevelledCell[] = [];
  for (const cells of cellsBySize)
    for (const [level, cell] of Object.entries(cells)) listed.push({ level: Number(level), cell });
  return listed.sort((left, right) => left.level - right.level);
}

/** The range that all but an arm's few most extreme subjects stay in. */
export function usualRange(cells: LevelledCell[]): Range {
  return rangeWithout(cells, Math.ceil(CAPPED_SHARE * cells.reduce((total, { cell }) => total + cell[0], 0)));
}

/** The cells with a subject that is alone at either end moved to the edge of the next level. */
export function withoutLoneExtremes(cells: LevelledCell[]): LevelledCell[] {
  const range = rangeWithout(cells, 1);
  return cells.map(({ level, cell }) => {
    const cap = capFor(level, range);
    const [subjects, , , values] = cell;
    return {
      level,
      cell: cap === null ? cell : [subjects, subjects * cap, subjects * cap ** 2, values, values * cap],
    };
  });
}

/** The range of the levels that are left when up to `room` subjects are taken from each end. */
function rangeWithout(cells: LevelledCell[], room: number): Range {
  const firstUncappedLevel = (fromOneEnd: LevelledCell[]): number => {
    let passed = 0;
    for (const { level, cell } of fromOneEnd) {
      passed += cell[0];
      if (passed > room) return level;
    }
    return 0;
  };
  return {
    low: boundsOf(firstUncappedLevel(cells)).low,
    high: boundsOf(firstUncappedLevel(cells.toReversed())).high,
  };
}

/** Each subject once, with those outside the range at its ends. */
export function cappedSums(cells: LevelledCell[], range: Range | null): SubjectSums {
  const sums = { subjects: 0, sum: 0, sumOfSquares: 0 };
  for (const { level, cell } of cells) {
    const [subjects, sumOfMeans, sumOfSquaredMeans] = cell;
    const cap = range && capFor(level, range);
    sums.subjects += subjects;
    sums.sum += cap === null ? sumOfMeans : subjects * cap;
    sums.sumOfSquares += cap === null ? sumOfSquaredMeans : subjects * cap ** 2;
  }
  return sums;
}

function capFor(level: number, range: Range): number | null {
  const { low, high } = boundsOf(level);
  if (high > range.high) return range.high;
  return low < range.low ? range.low : null;
}

export function varianceOf({ subjects, sum, sumOfSquares }: SubjectSums): number {
  return Math.max(0, (sumOfSquares - sum ** 2 / subjects) / (subjects - 1));
}

/** The average of all values, as it is paid, and its variance with subjects as the independent units. */
export function plainAverage(cells: LevelledCell[]): { values: number; mean: number; variance: number } {
  const values = cells.reduce((total, { cell }) => total + cell[3], 0);
  const mean = cells.reduce((total, { cell }) => total + cell[4], 0) / values;
  let variance = 0;
  for (const { cell } of cells) {
    const [subjects, sumOfMeans, sumOfSquaredMeans, cellValues] = cell;
    // The subjects of a cell have about as many values as each other.
    const own = cellValues / subjects;
    // The jackknife: how far the average moves without each subject. One that carries it cannot also make it sure.
    variance +=
      (own / (values - own)) ** 2 * (sumOfSquaredMeans - 2 * mean * sumOfMeans + subjects * mean ** 2);
  }
  return { values, mean, variance: Math.max(0, variance) };
}
