import { MINUTE, SECOND } from "../../time/duration.ts";
import { position } from "../split/hash.ts";
import type { Arm, ByArm } from "../split/split.ts";
import { ANY_ERROR, FAILED } from "./clusters.ts";
import { countErrorReply } from "./count-error-rates.ts";
import { type ClusterCount, OVERFLOW, type SubjectTotals, type Totals, zeroByArm } from "./totals.ts";

export const MAX_CLUSTERS = 200;

/** How long an error that names no subject waits for its reply to name one. */
const REPLY_WAIT_MS = MINUTE;
/** Waits end on multiples of this, so that a flood of errors makes few entries. */
const WAIT_STEP_MS = 10 * SECOND;

/** For an error that came at this time, with neither its reply nor a subject. */
export function endOfWaitForReply(heardAt: number): number {
  return Math.ceil((heardAt + REPLY_WAIT_MS) / WAIT_STEP_MS) * WAIT_STEP_MS;
}

/** For an error of the canary's pods. If it hit both arms, the baseline's pods report it within a second. */
export function endOfWaitForBaseline(heardAt: number): number {
  return Math.ceil(heardAt / SECOND + 1) * SECOND;
}

/** What went wrong in one interaction. */
export interface InteractionErrors {
  arm: Arm;
  /** The subject's name or, without one, the interaction's id. */
  subjectName: string;
  failed: boolean;
  clusters: { id: string; type: string }[];
  /** Until then, it and others like it count as one subject's. */
  awaitedUntil?: number;
}

/** Adds an interaction's errors to the totals in place or, with a sign of -1, takes them out. */
export function countErrors(
  totals: Totals,
  subject: SubjectTotals,
  failure: InteractionErrors,
  sign: 1 | -1 = 1,
): void {
  if (failure.clusters.length === 0 && !failure.failed) return;
  const counts = new Map<string, ByArm<number>>([[ANY_ERROR, totals.anyError]]);
  if (failure.failed) counts.set(FAILED, totals.failed);
  for (const { id, type } of failure.clusters) {
    const cluster = clusterFor(totals.clusters, id, type);
    counts.set(cluster.id, cluster.subjects);
  }

  for (const [cluster, subjects] of counts) {
    const hits = subject.errors[cluster] ?? zeroByArm();
    subject.errors[cluster] = hits;
    const chooseArm = totals.pairs && cluster === FAILED ? armWithMore : armOf;
    const armBefore = chooseArm(hits, failure.subjectName);
    hits[failure.arm] += sign;
    const armAfter = chooseArm(hits, failure.subjectName);
    if (armBefore) subjects[armBefore]--;
    if (armAfter) subjects[armAfter]++;
    countErrorReply(totals, subject, cluster, failure.arm, sign);
    countAwaited(
      totals,
      cluster,
      failure,
      Number(armAfter === failure.arm) - Number(armBefore === failure.arm),
    );
  }
}

/**
 * The one arm in which a subject counts for a cluster. If it hit the error in both, the arm is drawn
 * by its name, in proportion to its hits. That favours neither arm, and ignores the order of arrival.
 */
function armOf(hits: ByArm<number>, subjectName: string): Arm | null {
  const total = hits.baseline + hits.canary;
  if (total === 0) return null;
  return position("error", subjectName) * total < hits.canary ? "canary" : "baseline";
}

/** In pairs both arms had the same requests, so a subject counts where more of them failed. */
function armWithMore(hits: ByArm<number>, subjectName: string): Arm | null {
  if (hits.canary === hits.baseline) return armOf(hits, subjectName);
  return hits.canary > hits.baseline ? "canary" : "baseline";
}

/** `added` is by how many subjects the error has changed its arm's count, so a retry adds none. */
function countAwaited(totals: Totals, cluster: string, failure: InteractionErrors, added: number): void {
  const { arm, awaitedUntil: until } = failure;
  if (until === undefined) return;
  const entry = totals.awaitingReply.find(
    (one) => one.cluster === cluster && one.arm === arm && one.until === until,
  );
  if (entry) entry.count += added;
  else if (added === 1) totals.awaitingReply.push({ cluster, arm, until, count: 1 });
}

/** Drops the waits that are over, in place. */
export function endWaits(totals: Totals, now: number): void {
  totals.awaitingReply = totals.awaitingReply.filter(({ count, until }) => count > 0 && until > now);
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
