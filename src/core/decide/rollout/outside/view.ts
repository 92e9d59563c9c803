import type { Policy } from "../../policy/policy.ts";
import type { ByArm } from "../../split/split.ts";
import type { OutsideDriver } from "../driver.ts";
import type { Source } from "../rollout.ts";

export const CONTROLLER_NAMES: Record<OutsideDriver["kind"], string> = {
  argo: "Argo Rollouts",
  flagger: "Flagger",
};

/** What another controller's resource shows, in the words of a rollout. */
export interface ControllerView extends Pick<OutsideDriver, "kind" | "uid" | "problem" | "checksum"> {
  baseline: string;
  /** The variant that it is rolling out, or has aborted. */
  canary: string | null;
  isAborted: boolean;
  /** Whether the baseline has all the traffic. */
  isWithdrawn: boolean;
  /** The resource's steps, in its annotation's policy. Null if it has a problem. */
  policy: Policy | null;
  /** Null without a policy, and while the resource's status is of an older spec. */
  progress: ControllerProgress | null;
  /** What it is doing, for someone who waits for it. */
  note: string;
  source: Source | null;
  podLabels?: ByArm<string>;
}

export interface ControllerProgress {
  /** The step that it has been let into: 0 before the first, and one past the last for the promotion. */
  step: number;
  /** The percentage that the canary really has in that step. Null until the step is in force. */
  share: number | null;
  /** Whether it waits for a pause, an analysis or a person of its own. */
  waitsForItself: boolean;
}
