import { emptySubject, type SubjectTotals } from "../../decide/gate/totals.ts";
import type { Rollout } from "../../decide/rollout/rollout.ts";
import type { WindowState } from "../../decide/rollout/window-state.ts";
import type { ByArm } from "../../decide/split/split.ts";
import type { Placed } from "./count-interaction.ts";

/** The open window of a live rollout, with the subjects and the pairs that a batch touches. */
export interface OpenWindow {
  rollout: Rollout;
  windowState: WindowState;
  subjects: Map<string, SubjectTotals>;
  /** By key, the halves that have come. */
  pairs: Map<string, Partial<ByArm<Placed>>>;
}

export function subjectIn({ subjects }: OpenWindow, name: string): SubjectTotals {
  const totals = subjects.get(name) ?? emptySubject();
  subjects.set(name, totals);
  return totals;
}
