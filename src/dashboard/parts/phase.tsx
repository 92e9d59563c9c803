import type { ReactElement } from "react";
import type { RolloutView } from "../../api/views/schemas.ts";
import { Badge, type Tone } from "./layout.tsx";

const BY_PHASE: Record<RolloutView["phase"], [label: string, tone: Tone]> = {
  queued: ["Queued", "plain"],
  starting: ["Starting", "busy"],
  testing: ["Testing", "busy"],
  paused: ["Paused", "warn"],
  promoted: ["Promoted", "good"],
  aborted: ["Rolled back", "bad"],
  superseded: ["Superseded", "plain"],
};

/** A rollout's state in a word or two. The tone `warn` means that it waits for a person. */
export function describePhase({
  phase,
  reason,
  waitingFor,
  hadTraffic,
  pairs,
}: RolloutView): [label: string, tone: Tone] {
  if (phase === "aborted" && !hadTraffic && pairs) return ["Stopped", "bad"];
  if (phase === "aborted" && !hadTraffic)
    return reason.code === "not-ready" ? ["Never ready", "bad"] : ["Withdrawn", "plain"];
  if (phase === "paused" && waitingFor?.what === "unfreeze") return ["Frozen", "plain"];
  if (waitingFor?.what === "approval") return ["Awaiting approval", "warn"];
  if (waitingFor?.what === "hold") return ["Held", "warn"];
  if (phase === "promoted" && reason.code === "watch") return ["Regressed", "bad"];
  return phase === "testing" && reason.code === "stalled" ? ["Stalled", "warn"] : BY_PHASE[phase];
}

export function PhaseBadge({ rollout }: { rollout: RolloutView }): ReactElement {
  const [label, tone] = describePhase(rollout);
  return <Badge tone={tone}>{label}</Badge>;
}
