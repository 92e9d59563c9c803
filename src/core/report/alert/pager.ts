import type { AttentionCause, AttentionItem } from "../../decide/rollout/attention.ts";
import { isInShadow } from "../../decide/rollout/rollout.ts";
import { commandFor } from "../../text/command.ts";
import { MINUTE } from "../../time/duration.ts";

/** A rollback has dealt with itself, and whoever paused a rollout knows of it, so neither wakes anyone. */
export const PAGER_CAUSES = [
  "not-withdrawn",
  "regressed",
  "awaiting-approval",
  "held",
  "stalled",
] as const satisfies AttentionCause[];
export type PagerCause = (typeof PAGER_CAUSES)[number];

/** These often end by themselves within moments, so they must last this long first. */
const PATIENCE_MS: Partial<Record<PagerCause, number>> = {
  "not-withdrawn": MINUTE,
  held: MINUTE,
  stalled: MINUTE,
};

/** One call for a person, which is open until its cause has gone. */
export interface Incident {
  /** The same for as long as the cause lasts. */
  key: string;
  agent: string;
  rolloutId: string;
  cause: PagerCause;
  summary: string;
  nextStep: string;
}

export function incidentFor({ rollout, cause, message }: AttentionItem): Incident | null {
  const pagerCause = PAGER_CAUSES.find((one) => one === cause);
  if (!pagerCause) return null;
  const { id, agent, canary, since } = rollout;
  const nextSteps: Record<PagerCause, string> = {
    "not-withdrawn": "Mend what keeps the route from being written, or take the canary out of it by hand.",
    regressed: `To go back: ${commandFor("revert", agent, canary.id)}`,
    "awaiting-approval": `To go on: ${commandFor("approve", agent, canary.id)}`,
    held: "Mend the cause. If the step has no verdict by its deadline, the rollout ends and everyone is on the baseline.",
    stalled: `Check ${isInShadow(rollout) ? "the agent's pairs and " : ""}the judge. If the step has no verdict by its deadline, the rollout ends and everyone is on the baseline.`,
  };
  return {
    key: `scoregate/${id}/${cause}/${since}`,
    agent,
    rolloutId: id,
    cause: pagerCause,
    summary: `${agent}: ${message}`,
    nextStep: nextSteps[pagerCause],
  };
}

/** Whether users are getting a variant that is known to be bad. */
export function isHarmingUsers(cause: PagerCause): boolean {
  return cause === "not-withdrawn" || cause === "regressed";
}

/** Which incidents to open, to keep open and to resolve. `lastedMs` says for how long a current one has been seen. */
export function incidentChanges(
  open: Incident[],
  current: Incident[],
  lastedMs: (incident: Incident) => number,
): { opened: Incident[]; kept: Incident[]; resolved: Incident[] } {
  const openKeys = new Set(open.map(({ key }) => key));
  const currentKeys = new Set(current.map(({ key }) => key));
  return {
    opened: current.filter((one) => !openKeys.has(one.key) && lastedMs(one) >= (PATIENCE_MS[one.cause] ?? 0)),
    kept: open.filter(({ key }) => currentKeys.has(key)),
    resolved: open.filter(({ key }) => !currentKeys.has(key)),
  };
}
