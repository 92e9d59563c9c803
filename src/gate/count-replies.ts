import type { Arm, ByArm } from "../split/split.ts";
import { MINUTE } from "../time/duration.ts";
import { countTowardSplit } from "./split-check.ts";
import { ANY_ERROR, FAILED } from "./surge.ts";
import { type ClusterCount, OVERFLOW, type SubjectTotals, type Totals, zeroByArm } from "./totals.ts";

export const MAX_CLUSTERS = 200;

/** Replies in flight, and clients that are slow to hear of a step, follow the old weight for a while. */
const SPLIT_GRACE = MINUTE;

export interface Reply {
  arm: Arm;
  failed: boolean;
  /** How long the window had been open when the reply was served. */
  windowAge: number;
  /** The canary's percentage in that window. */
  weight: number;
}

/** Adds a reported interaction to the totals, in place. */
export function countReply(totals: Totals, subject: SubjectTotals, reply: Reply): void {
  const { arm } = reply;
  totals.arms[arm].reported++;
  if (reply.windowAge >= SPLIT_GRACE && subject.splitRound !== totals.split.round) {
    subject.splitRound = totals.split.round;
    countTowardSplit(totals.split, arm, reply.weight / 100);
  }
  if (!reply.failed) return;
  totals.arms[arm].failed++;
  countOnce(subject, arm, ANY_ERROR, totals.anyError);
  countOnce(subject, arm, FAILED, totals.failed);
}

/** Adds an interaction's errors to the totals, in place. */
export function countErrors(
  totals: Totals,
  subject: SubjectTotals,
  arm: Arm,
  clusters: { id: string; type: string }[],
): void {
  for (const { id, type } of clusters) {
    const cluster = clusterFor(totals.clusters, id, type);
    countOnce(subject, arm, ANY_ERROR, totals.anyError);
    countOnce(subject, arm, cluster.id, cluster.subjects);
  }
}

function countOnce(subject: SubjectTotals, arm: Arm, id: string, subjects: ByArm<number>): void {
  if (subject.clusters.includes(id)) return;
  subject.clusters.push(id);
  subjects[arm]++;
}

function clusterFor(clusters: ClusterCount[], id: string, type: string): ClusterCount {
  const found = clusters.find((cluster) => cluster.id === id);
  if (found) return found;
  if (clusters.length >= MAX_CLUSTERS && id !== OVERFLOW)
    return clusterFor(clusters, OVERFLOW, "Other errors");
  const cluster = { id, type, subjects: zeroByArm() };
  clusters.push(cluster);
  return cluster;
}
