import { isRegressionCode } from "../gate/abort-codes.ts";
import type { PooledDrop } from "../gate/earlier-steps.ts";
import type { ShownHarm } from "../gate/guardrails/reading.ts";
import type { PodEvidence } from "../gate/pods.ts";
import type { Reason } from "../gate/reason.ts";
import type { WindowSetup } from "../gate/step-window.ts";
import { testedSteps } from "../policy/ladder.ts";
import type { Policy, StepName } from "../policy/policy.ts";
import type { ByArm, Variant } from "../split/split.ts";

export const PHASES = [
  "queued",
  "starting",
  "testing",
  "paused",
  "promoted",
  "aborted",
  "superseded",
] as const;
export type Phase = (typeof PHASES)[number];

const LIVE_PHASES: Phase[] = ["starting", "testing", "paused"];

/** The change that a variant came from. */
export interface Source {
  url?: string;
  commit?: string;
  title?: string;
  author?: string;
}

export interface OpenedWindow extends WindowSetup {
  step: number;
  openedAt: number;
}

export interface Rollout {
  /** Also the salt of its splits. */
  id: string;
  agent: string;
  baseline: Variant;
  canary: Variant;
  policy: Policy;
  source: Source | null;
  phase: Phase;
  /** Why it entered this phase. */
  reason: Reason;
  /** When it entered this phase. */
  since: number;
  /** Counts from 1. While `starting`, it is the step that is being applied. */
  step: number;
  /** The percentage applied to the canary. */
  weight: number;
  /** The last one stays open until the next opens or the rollout ends, so the canary is never unwatched. */
  windows: OpenedWindow[];
  /** Time in the open window's finished pauses. */
  pausedMs: number;
  /** The holds and stalls of the open window, and then the watch's findings, that have been announced. */
  announced: string[];
  approved: StepName[];
  /** The harms that it is paused for, and those that a person has accepted. */
  tripped: ShownHarm[];
  accepted: ShownHarm[];
  /** Over the steps that it has passed. */
  drop: PooledDrop;
  /** Whether a person has been asked to accept what the agent's promotions have lost with this one, and has. */
  drift: "asked" | "accepted" | null;
  /** Set where each variant runs in pods of its own. */
  pods?: PodEvidence;
  /** Set where pods cannot know their variant, and report one of these labels in its place. */
  podLabels?: ByArm<string>;
  /** The step that a pause took back while it was being applied. Another controller may reach it all the same. */
  takenBackStep?: number;
  /** The steps that another controller left without their having passed. */
  skippedSteps?: number[];
  /** Set while another controller holds the next step up by its own rules, or its resource must be mended, so that the step has no deadline. */
  isTargetWaiting?: boolean;
  /** After its promotion, until when it is watched for a large fall. Null once that has been reported. */
  watchUntil: number | null;
  /** Why the watch had nothing to compare, if it has said so. */
  watchNote: string | null;
  /** The revision of the split that took its traffic away. */
  withdrawnIn: number | null;
  createdAt: number;
  startedAt: number | null;
  /** Rises each time the rollout is stored. */
  version: number;
}

/** For a step that has opened. */
export function windowOf({ id, windows }: Pick<Rollout, "id" | "windows">, step: number): OpenedWindow {
  const found = windows.findLast((window) => window.step === step);
  if (!found) throw new Error(`The rollout ${id} has no window for step ${step}.`);
  return found;
}

/** The step of its last window, or 0 before the first. */
export function openStepOf({ windows }: Pick<Rollout, "windows">): number {
  return windows.at(-1)?.step ?? 0;
}

export function isLive({ phase }: { phase: Phase }): boolean {
  return LIVE_PHASES.includes(phase);
}

export function hasEnded(rollout: { phase: Phase }): boolean {
  return rollout.phase !== "queued" && !isLive(rollout);
}

export function awaitsApproval({ phase, reason }: { phase: Phase; reason: Reason }): boolean {
  return phase === "paused" && reason.code === "awaiting-approval";
}

/** Whether the gate found the canary at fault. These are the aborts that file a ticket. */
export function isRegression(reason: Reason): boolean {
  return isRegressionCode(reason.code);
}

/** Whether any user was ever given the canary. A promotion by hand, which is one step past the last, opens no window. */
export function hadTraffic(rollout: Rollout): boolean {
  const wasPromoted = hasEnded(rollout) && rollout.step > testedSteps(rollout.policy).length;
  return rollout.windows.some(({ kind }) => kind !== "shadow") || wasPromoted;
}

/** Whether its open window, or its last, is the shadow step's. */
export function isInShadow({ windows, weight }: Pick<Rollout, "windows" | "weight">): boolean {
  return weight === 0 && windows.at(-1)?.kind === "shadow";
}

/** Where it stands, such as `at 20%`. */
export function describeStep(rollout: Rollout): string {
  return isInShadow(rollout) ? "in shadow" : `at ${rollout.weight}%`;
}
