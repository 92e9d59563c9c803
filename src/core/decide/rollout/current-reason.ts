import type { GateReading } from "../gate/decide.ts";
import { explain } from "../gate/explain.ts";
import type { Reason } from "../gate/reason.ts";
import type { Rollout } from "./rollout.ts";

/** Under test, the reason is the gate's reading now. Otherwise it is why the rollout entered its phase. */
export function currentReason(
  { phase, reason, policy }: Rollout,
  reading: GateReading | null,
  targetNote: string | null | undefined,
  now: number,
): Reason {
  if (targetNote) return { ...reason, message: `${reason.message} ${targetNote}` };
  if (phase !== "testing" || !reading) return reason;
  const explained = explain(reading, policy, now);
  const isAboutToMove = ["advance", "pause", "abort"].includes(reading.verdict.kind);
  return isAboutToMove ? { ...explained, code: "deciding" } : explained;
}

/** The reason of a promotion whose variant is no longer the baseline. */
export function reasonOnceReplaced({ canary, reason }: Rollout): Reason {
  const rest = reason.message.replace(`${canary.id} is the new baseline. `, "");
  return { ...reason, message: `${canary.id} was the baseline until another took its place. ${rest}` };
}
