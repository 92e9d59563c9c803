import type { Policy } from "../policy/policy.ts";
import { ARMS } from "../split/split.ts";
import type { JudgeScore } from "./count-scores.ts";
import { countSeries, type MetricValue } from "./guardrails/count-series.ts";
import { estimateCountedSeries } from "./guardrails/estimate.ts";
import { guardrailsByKey } from "./guardrails/guardrails-by-key.ts";
import { testHarm } from "./guardrails/harm.ts";
import { betterDirection, emptyReading, type GuardrailReading } from "./guardrails/reading.ts";
import {
  type Cell,
  emptySubject,
  emptyTotals,
  type Series,
  type SubjectTotals,
  type Totals,
} from "./totals.ts";

/** The test is repeated all day, and has no control arm, so it is strict. */
const TEST = { alpha: 1e-7, margin: 3 };

export interface WatchedReply {
  subject: string | null;
  failed: boolean;
  scores: JudgeScore[];
  metrics?: MetricValue[];
}

export interface Newest {
  replies: WatchedReply[];
  /** With only the scores that can be compared with the rollout's. */
  judged: WatchedReply[];
}

/** The guardrails that a promoted variant's newest replies trip, with its own replies in the rollout as the baseline. */
export function watchGuardrails(windows: Totals[], newest: Newest, policy: Policy): GuardrailReading[] {
  const totals = countNewest(newest, policy);
  for (const [key, series] of Object.entries(totals.series))
    for (const window of windows) addAsBaseline(series, window.series[key]);

  const estimates = estimateCountedSeries(totals, null);
  return [...guardrailsByKey([...estimates.keys()], policy)].flatMap(([key, guardrail]) => {
    const estimate = estimates.get(key);
    if (!guardrail || !estimate || ARMS.some((arm) => estimate.subjects[arm] < policy.gate.minSubjects))
      return [];
    const reading = emptyReading(key, guardrail);
    // A judge's average moves with the mix of requests, which the watch's own test of scores allows for.
    if (reading.kind === "judge") return [];
    // A judge that named no issues in the rollout does not show that there were none.
    if (reading.kind === "issue" && !windows.some(({ namesIssues }) => namesIssues)) return [];
    const direction = betterDirection(reading.kind, guardrail, policy.scale);
    const harm = testHarm(estimate, { ...TEST, guardrail, direction });
    return harm.state === "tripped" ? { ...reading, ...harm, means: harm.sizes.plain ?? null } : [];
  });
}

function countNewest({ replies, judged }: Newest, policy: Policy): Totals {
  const totals = emptyTotals();
  const subjects = new Map<string, SubjectTotals>();
  const count = (name: string | null, scores: JudgeScore[], metrics: MetricValue[]): void => {
    const subject = (name === null ? undefined : subjects.get(name)) ?? emptySubject();
    if (name !== null) subjects.set(name, subject);
    countSeries(totals, subject, { arm: "canary", scores, metrics }, policy);
  };
  for (const { subject, failed, metrics = [] } of replies) if (!failed) count(subject, [], metrics);
  for (const { subject, scores } of judged) count(subject, scores, []);
  return totals;
}

/** Adds the canary of one of the rollout's steps to a series' baseline, in place. */
function addAsBaseline({ cells, histograms }: Series, inStep: Series | undefined): void {
  for (const [sizeClass, into] of cells.baseline.entries()) {
    for (const [level, cell] of Object.entries(inStep?.cells.canary[sizeClass] ?? {})) {
      const before = into[Number(level)];
      into[Number(level)] = cell.map((value, field) => value + (before?.[field] ?? 0)) as Cell;
    }
  }
  if (!histograms) return;
  for (const [bucket, count] of Object.entries(inStep?.histograms?.canary ?? {}))
    histograms.baseline[Number(bucket)] = (histograms.baseline[Number(bucket)] ?? 0) + count;
}
