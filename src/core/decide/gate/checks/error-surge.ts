import { sum } from "simple-statistics";
import type { Policy } from "../../policy/policy.ts";
import { ARMS, type ByArm, byArm } from "../../split/split.ts";
import { ANY_ERROR, FAILED, testedClusters } from "../clusters.ts";
import { logE } from "../distributions.ts";
import { deliveredAt, type StepWindow } from "../step-window.ts";
import { type ClusterCount, type Totals, zeroByArm } from "../totals.ts";
import type { Abort, CheckInput, Hold } from "./check.ts";

export const SURGE_RATIOS = [2, 4, 16, 256];
const EVIDENCE_PER_CLUSTER = 100;

/** A failure rate this far above the baseline's is a surge even when it has not doubled. */
const FAILURE_GAP = 0.02;
/** `SURGE_RATIOS` gather no evidence below a ratio of about 1.45, which is where the gap matters. */
const GAP_RATIOS = [1.25, 1.5, 2, 4];

const REPLY_RATIOS = [1.25, 2, 16, 256];
const EVIDENCE_PER_REPLY = 200;

/** Aborts when an error hits the canary far more than its share of the traffic explains. */
export function checkErrorSurge({ window, policy, now }: CheckInput, holds: Hold[]): Abort | null {
  // After an outage, the canary's pods may have sent their errors before the baseline's.
  if (window.pods && now < deliveredAt(window, policy)) return null;
  const cluster = findSurge(withAwaitedAsOne(window.totals, now), surgeShare(window), policy.errors);
  if (!cluster) return null;
  return { kind: "abort", code: "error-surge", cluster, holds };
}

/** Whether there is a surge if the errors that still await their replies turn out to be of different subjects. */
export function mayBeSurge({ window, policy }: CheckInput): boolean {
  return findSurge(window.totals, surgeShare(window), policy.errors) !== null;
}

/** Replies in flight still follow the step before, so the larger of the two shares is the fair one. */
function surgeShare({ kind, weight, previousWeight }: StepWindow): number {
  if (kind === "shadow") return 1 / 2;
  return Math.max(weight, previousWeight) / 100;
}

/** The cluster that hits the canary far more than its share `f` of the traffic explains, if there is one. */
function findSurge(totals: Totals, f: number, limits: Policy["errors"]): ClusterCount | null {
  if (totals.anyError.canary < limits.minSubjects) return null;
  const tested = testedClusters(totals);
  const needed = Math.log(EVIDENCE_PER_CLUSTER * tested.length);
  // A new model or provider words an old error differently, which would look like a new error.
  const reworded = Math.max(
    0,
    ...totals.clusters.map(({ subjects }) => (subjects.canary ? 0 : subjects.baseline)),
  );

  const surges = ({ id, subjects }: ClusterCount): boolean => {
    const a = subjects.canary;
    const b = subjects.baseline + (id === FAILED || id === ANY_ERROR ? 0 : reworded);
    if (a < limits.minSubjects || !isUpPerReply(totals, id, f, b - subjects.baseline)) return false;
    if (a * (1 - f) >= limits.minRatio * b * f && logE(SURGE_RATIOS, a, b, f) >= needed) return true;
    return id === FAILED && failureGap(totals) >= FAILURE_GAP && logE(GAP_RATIOS, a, b, f) >= needed;
  };
  return tested.find(surges) ?? null;
}

/**
 * Subjects who stay for more turns meet more errors at the same rate. So the error must also be commoner for each
 * reply. `reworded` are the baseline's errors that may be the same one in other words.
 */
function isUpPerReply(
  { cappedReplies, reach, errorReplies }: Totals,
  id: string,
  f: number,
  reworded: number,
): boolean {
  const turns = byArm((arm) => cappedReplies[arm] / reach[arm]);
  const areTurnsKnown = ARMS.every((arm) => reach[arm] > 0);
  const odds = (f / (1 - f)) * (areTurnsKnown ? turns.canary / turns.baseline : 1);
  const { canary, baseline } = errorReplies[id] ?? zeroByArm();
  const evidence = logE(REPLY_RATIOS, canary, baseline + reworded, odds / (1 + odds));
  return evidence >= Math.log(EVIDENCE_PER_REPLY);
}

function failureGap({ arms: { baseline, canary } }: Totals): number {
  return canary.failed / canary.reported - baseline.failed / baseline.reported;
}

/** The totals with a cluster's canary errors that still await their replies counted as one subject. */
function withAwaitedAsOne(totals: Totals, now: number): Totals {
  const awaited = totals.awaitingReply.filter(({ arm, until }) => arm === "canary" && until > now);
  if (awaited.length === 0) return totals;
  const collapseAwaited = (id: string, subjects: ByArm<number>): ByArm<number> => {
    const errors = sum(awaited.filter(({ cluster }) => cluster === id).map(({ count }) => count));
    return { ...subjects, canary: subjects.canary - Math.max(0, errors - 1) };
  };
  return {
    ...totals,
    anyError: collapseAwaited(ANY_ERROR, totals.anyError),
    clusters: totals.clusters.map((cluster) => ({
      ...cluster,
      subjects: collapseAwaited(cluster.id, cluster.subjects),
    })),
  };
}

export function describeSurge({ id, type, subjects }: ClusterCount, window: StepWindow): string {
  const name = id === ANY_ERROR || id === FAILED ? type : `${type} (cluster ${id})`;
  const { baseline, canary } = window.totals.arms;
  const traffic =
    window.kind === "shadow"
      ? `over ${canary.reported} pairs`
      : `with ${window.weight}% of the traffic on the canary (${canary.reported} and ${baseline.reported} replies)`;
  return `${name} hit ${subjects.canary} subjects on the canary and ${subjects.baseline} on the baseline, ${traffic}.`;
}
