import { sum } from "simple-statistics";
import { counted } from "../../text/excerpts.ts";
import { spellDuration } from "../../time/duration.ts";
import type { Arm, ByArm } from "../split/split.ts";
import { zeroByArm } from "./totals.ts";

// A pod that dies reports nothing. So where each variant runs in pods of its own, the cluster is a second witness.

/** What the cluster has seen of a rollout's pods, over all its steps. */
export interface PodEvidence {
  /** Whether the route has been told to send the canary requests. */
  isRouted: boolean;
  crashes: Crashes;
  /** Oldest first. */
  breaks: Break[];
  /** The canary's setbacks that a person has been asked to accept, and those that one has accepted. */
  asked: Setbacks | null;
  accepted: Setbacks;
  /** The ConfigMaps that both variants use, and that have changed during the rollout. */
  editedConfigMaps?: string[];
}

/** Restarts of containers in pods that had been ready. */
export interface Crashes {
  count: ByArm<number>;
  outOfMemory: ByArm<number>;
  /** How many of them all would be the canary's, if neither variant were more likely to crash. */
  expectedOfCanary: number;
}

export interface BreakCause {
  why: string;
  /** False when the cluster took its pods away, as in a node's drain. */
  isOwnFault: boolean;
  /** A Gateway refused its route. */
  isRefusal?: true;
}

/** A time in which the canary could not take its traffic, which went to the baseline. */
export interface Break extends BreakCause {
  from: number;
  to: number | null;
}

export interface Setbacks {
  crashes: number;
  /** Breaks by its own fault, beyond one for each crash. */
  breaks: number;
}

export function noCrashes(): Crashes {
  return { count: zeroByArm(), outOfMemory: zeroByArm(), expectedOfCanary: 0 };
}

export function noPodEvidence(): PodEvidence {
  return {
    isRouted: false,
    crashes: noCrashes(),
    breaks: [],
    asked: null,
    accepted: { crashes: 0, breaks: 0 },
  };
}

export function openBreak(pods: PodEvidence | undefined): Break | null {
  const last = pods?.breaks.at(-1);
  return last?.to === null ? last : null;
}

export function isInBreak(pods: PodEvidence | undefined, time: number): boolean {
  return pods?.breaks.some(({ from, to }) => from <= time && time < (to ?? Infinity)) ?? false;
}

export function lengthOf(breaks: Break[], now: number): number {
  return sum(breaks.map(({ from, to }) => (to ?? now) - from));
}

/** What a verdict adds about the pods. It is empty if nothing happened to them. */
export function describePods(pods: PodEvidence | undefined): string {
  if (!pods) return "";
  const { count, outOfMemory } = pods.crashes;
  const times = (arm: Arm): string =>
    counted(count[arm], "time") + (outOfMemory[arm] > 0 ? ` (${outOfMemory[arm]} out of memory)` : "");
  const sentences: string[] = [];
  if (count.canary + count.baseline > 0)
    sentences.push(`The canary crashed ${times("canary")}, and the baseline ${times("baseline")}.`);
  const past = pods.breaks.filter(({ to }) => to !== null);
  if (past.length > 0)
    sentences.push(`The baseline took the canary's traffic for ${spellDuration(lengthOf(past, 0))} in all.`);
  if (pods.editedConfigMaps) sentences.push(describeEdits(pods.editedConfigMaps));
  return sentences.join(" ");
}

export function describeEdits(configMaps: string[]): string {
  return `The ConfigMap ${configMaps.join(" and ")} changed during the rollout. That reaches both arms, so it is not tested.`;
}
