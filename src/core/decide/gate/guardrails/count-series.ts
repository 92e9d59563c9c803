import { namedGuardrails } from "../../policy/guardrails.ts";
import type { Policy } from "../../policy/policy.ts";
import { type Arm, byArm } from "../../split/split.ts";
import { categoryOf, type JudgeScore, MAX_NAMES, meanScore } from "../count-scores.ts";
import { type Cell, OVERFLOW, type Series, type SubjectTotals, type Totals, zeroByArm } from "../totals.ts";
import { levelOf, SIZE_CLASSES, sizeClassOf } from "./levels.ts";
import { countInHistogram } from "./percentile.ts";
import { partsOfSeriesKey, type SeriesKind, seriesKey } from "./series-key.ts";

export interface MetricValue {
  name: string;
  /** Null if what was sent is no finite number. */
  value: number | null;
  /** Who scored it. One that came with the interaction has nobody. */
  judge?: string;
}

export interface Measured {
  arm: Arm;
  scores: JudgeScore[];
  metrics: MetricValue[];
}

/** Adds an interaction to each series that it has a value for or, with a sign of -1, takes it out. */
export function countSeries(
  totals: Totals,
  subject: SubjectTotals,
  { arm, scores, metrics }: Measured,
  { guardrails }: Policy,
  sign: 1 | -1 = 1,
): void {
  const count = (kind: SeriesKind, name: string, value: number | null): void => {
    const key = seriesKey(kind, name);
    const series = totals.series[key] ?? addSeries(totals, key, guardrails);
    if (!series) return;
    series.sent[arm] += sign;
    if (value === null) {
      series.lost[arm] += sign;
      return;
    }
    if (series.histograms) countInHistogram(series.histograms[arm], value, sign);
    // A subject counts once, with its average. So it is taken out as it was, and put in as it is.
    const place = `${arm} ${key}`;
    const before = subject.values[place] ?? NO_VALUES;
    const values = before[0] + sign;
    const after: SubjectValues = [values, values === 0 ? 0 : before[1] + sign * value];
    subject.values[place] = after;
    countSubject(series.cells[arm], before, kind === "metric", -1);
    countSubject(series.cells[arm], after, kind === "metric", 1);
  };
  for (const { name, value } of metrics) count("metric", name, value);

  const score = meanScore(scores);
  if (score === null || !guardrails) return;
  const category = categoryOf(scores);
  if (guardrails.categories && category) count("category", category, score);
  if (guardrails.judges) for (const one of scores) count("judge", one.judge, one.score);
  if (scores.some(({ issues }) => issues)) totals.namesIssues = true;
  for (const name of namedGuardrails(guardrails, "issues").keys()) {
    const judges = judgesNaming(name, scores);
    count("issue", name, Number(judges.length > 0));
    const series = totals.series[seriesKey("issue", name)];
    if (series && judges.length > 0)
      series.namedBy = [...new Set([...(series.namedBy ?? []), ...judges])].sort().slice(0, MAX_NAMES);
  }
}

function judgesNaming(issue: string, scores: JudgeScore[]): string[] {
  const isIt = (other: string): boolean => other.toLowerCase() === issue.toLowerCase();
  return scores.filter(({ issues }) => issues?.some(isIt)).map(({ judge }) => judge);
}

/** A window has room for so many names of each kind, and always for a metric that has a guardrail. */
function addSeries(totals: Totals, key: string, guardrails: Policy["guardrails"]): Series | null {
  const { kind, name } = partsOfSeriesKey(key);
  const guardrail = kind === "metric" ? namedGuardrails(guardrails, "metrics").get(name) : undefined;
  const ofKind = Object.keys(totals.series).filter((other) => other.startsWith(kind));
  if (name === OVERFLOW || (ofKind.length >= MAX_NAMES && !guardrail)) return null;
  const series: Series = {
    cells: byArm(() => SIZE_CLASSES.map(() => ({}))),
    sent: zeroByArm(),
    lost: zeroByArm(),
  };
  if (guardrail?.maxRatio) series.histograms = byArm(() => ({}));
  totals.series[key] = series;
  return series;
}

type SubjectValues = [values: number, sum: number];
const NO_VALUES: SubjectValues = [0, 0];

function countSubject(
  cellsBySize: Record<number, Cell>[],
  [values, sum]: SubjectValues,
  isByLevel: boolean,
  sign: 1 | -1,
): void {
  if (values <= 0) return;
  const average = sum / values;
  const cells = cellsBySize[sizeClassOf(values)] as Record<number, Cell>;
  // Scores and issues have no extremes, so they need no levels.
  const level = isByLevel ? levelOf(average) : 0;
  const cell = cells[level] ?? [0, 0, 0, 0, 0];
  cell[0] += sign;
  cell[1] += sign * average;
  cell[2] += sign * average ** 2;
  cell[3] += sign * values;
  cell[4] += sign * sum;
  if (cell[0] === 0) delete cells[level];
  else cells[level] = cell;
}
