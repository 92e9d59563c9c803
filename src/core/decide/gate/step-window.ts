import { MINUTE, SECOND, toMs } from "../../time/duration.ts";
import { downtimeSince, type Outage } from "../../time/outage.ts";
import type { Policy } from "../policy/policy.ts";
import type { Arm, ByArm } from "../split/split.ts";
import type { EarlierSteps } from "./earlier-steps.ts";
import type { ShownHarm } from "./guardrails/reading.ts";
import type { PodEvidence } from "./pods.ts";
import type { Totals } from "./totals.ts";

/** Slow scores are often the bad ones, so a step lasts this many times the judges' lag. */
const LAGS_TO_WAIT = 5;

/** After an outage, clients get the step's minimum time to deliver, within these bounds. They retry every five seconds. */
const DELIVERY_MS = { least: 10 * SECOND, most: MINUTE };

/** An arm is still getting scores if it had one within this share of the step's time: a day, by default. */
const TOLERATED_SILENCE = 1 / 3;

/** How a window's traffic is divided and judged. It is fixed when the window opens, and is all that the gate knows of that. */
export interface WindowSetup {
  /**
   * In a `holdback`, the canary has all the traffic but the share that is kept for comparison. In a `shadow` it has
   * none, and both variants answer the same requests.
   */
  kind: "split" | "holdback" | "shadow";
  /** The canary's percentage of the traffic, and what it had in the window before, or 0. */
  weight: number;
  previousWeight: number;
  /** The share of each arm that should be judged. */
  sampling: ByArm<number>;
}

/** The evidence of one step, with the step's clock. */
export interface StepWindow extends WindowSetup {
  step: number;
  totals: Totals;
  earlier: EarlierSteps;
  /** The harms that a person has accepted for this rollout. */
  accepted: ShownHarm[];
  openedAt: number;
  paused: boolean;
  /** Time in earlier pauses, which does not count toward the deadline. */
  pausedMs: number;
  lagMs: number;
  /** The server's outages that ended after the window opened, oldest first. */
  outages: Outage[];
  /** Why the built-in panel cannot work in full, if it cannot. */
  panelFault: string | null;
  /** Why its scores cannot be trusted, if it fails its controls, and whether this step has been held for that. */
  blindPanel: string | null;
  hadBlindPanel: boolean;
  /** Set where each variant runs in pods of its own, which report one by one. */
  pods?: PodEvidence;
}

/** When the step would have opened if the server had not been down since. Downtime is not step time. */
function clockStartOf({ openedAt, outages }: StepWindow): number {
  return openedAt + downtimeSince(outages, openedAt);
}

export function minimumDuration(window: StepWindow, policy: Policy): number {
  return Math.max(toMs(policy.step.minDuration), LAGS_TO_WAIT * window.lagMs);
}

export function earliestAdvanceAt(window: StepWindow, policy: Policy): number {
  return clockStartOf(window) + minimumDuration(window, policy);
}

export function deadlineOf(window: StepWindow, policy: Policy): number {
  return clockStartOf(window) + window.pausedMs + toMs(policy.step.maxDuration);
}

/**
 * The deadline of a step that is undecided. Little traffic should make it slower and not wrong, so it goes on
 * for as long as both arms keep getting scores, up to the policy's `extendTo`.
 */
export function extendedDeadlineOf(window: StepWindow, policy: Policy): number {
  const { baseline, canary } = window.totals.arms;
  const deadline = deadlineOf(window, policy);
  const maxDuration = toMs(policy.step.maxDuration);
  if (baseline.judged === 0 || canary.judged === 0) return deadline;
  const silentSince = Math.min(baseline.lastScoreAt, canary.lastScoreAt);
  const givesUpAt =
    silentSince + downtimeSince(window.outages, silentSince) + TOLERATED_SILENCE * maxDuration;
  return Math.max(deadline, Math.min(givesUpAt, latestDeadlineOf(window, policy)));
}

export function latestDeadlineOf(window: StepWindow, policy: Policy): number {
  const { maxDuration, extendTo } = policy.step;
  return deadlineOf(window, policy) + Math.max(0, toMs(extendTo) - toMs(maxDuration));
}

/** When clients will have had time to send what they kept through the last outage. */
export function deliveredAt({ outages }: StepWindow, policy: Policy): number {
  const last = outages.at(-1);
  const wait = Math.min(DELIVERY_MS.most, Math.max(DELIVERY_MS.least, toMs(policy.step.minDuration)));
  return last ? last.to + wait : -Infinity;
}

/** When an arm will have gone without a score for so long that the step counts as stalled. */
export function stallAt(window: StepWindow, policy: Policy, arm: Arm): number {
  const silentSince = Math.max(window.openedAt, window.totals.arms[arm].lastScoreAt);
  return silentSince + downtimeSince(window.outages, silentSince) + toMs(policy.step.stallAfter);
}
