import { z } from "zod";
import type { UncountedReason } from "../../decide/rollout/window-state.ts";
import { ARMS, type ByArm, byArm } from "../../decide/split/split.ts";
import { identifier } from "../../parsing/fields.ts";
import type { OpenWindow } from "./open-window.ts";

/** Beyond any real count, and small enough that a sum over senders stays exact. */
const MAX_COUNT = 1e12;

const count = z.int().min(0).max(MAX_COUNT);

/** The counts are cumulative, so sending them again, late or out of order changes nothing. */
export const assignmentsRecord = z.object({
  sender: identifier.describe("A random id, which is new whenever the counts start from zero."),
  salt: identifier.describe("The salt of the split that they were assigned by."),
  weight: z.number().min(0).max(100).describe("That split's weight."),
  assigned: z
    .object({ baseline: count, canary: count })
    .describe("How often the sender has assigned each arm under that split, in all."),
});

export type AssignmentsRecord = z.output<typeof assignmentsRecord>;

/** Why the counts do not belong to the open window, or null if they do. */
export function whyAssignmentsUncounted(
  { salt, weight }: AssignmentsRecord,
  open: OpenWindow | null,
): UncountedReason | null {
  if (!open) return "no-window";
  if (open.windowState.totals.pairs) return "no-pair";
  const isItsSplit = salt === open.rollout.id && weight === open.rollout.windows.at(-1)?.weight;
  return isItsSplit ? null : "earlier-step";
}

/** Adds the increase since a sender's last counts to the window, in place. Returns its new counts, or null if none rose. */
export function countAssignments(
  { windowState }: OpenWindow,
  assigned: ByArm<number>,
  last: ByArm<number> = { baseline: 0, canary: 0 },
): ByArm<number> | null {
  if (ARMS.every((arm) => assigned[arm] <= last[arm])) return null;
  const highest = byArm((arm) => Math.max(assigned[arm], last[arm]));
  for (const arm of ARMS) windowState.totals.arms[arm].assigned += highest[arm] - last[arm];
  return highest;
}
