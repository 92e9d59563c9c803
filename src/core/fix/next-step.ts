import { z } from "zod";
import { type Attempt, enteredStateAt, MAX_ATTEMPTS, PREREQUISITES, TASKS } from "./attempt.ts";
import { hasAskedAgent } from "./investigation.ts";

/** What a run is there to do, and what it can. */
export const runIntent = z.object({
  task: z.enum(TASKS),
  lacks: z.array(z.enum(PREREQUISITES)).max(PREREQUISITES.length),
  /** A person named the ticket. */
  isNamed: z.boolean(),
});

export type RunIntent = z.output<typeof runIntent>;

export type NextStep =
  | { kind: "start" }
  /** Go on with the last attempt. */
  | { kind: "resume" }
  | { kind: "publish" }
  | { kind: "skip"; reason: string };

export interface AttemptHistory {
  /** Oldest first, with lapsed claims ended. */
  attempts: Attempt[];
  /** When triage last found that the fault had returned. */
  returnedAt: number | null;
}

const skip = (reason: string): NextStep => ({ kind: "skip", reason });

/** What a run does with an open ticket. The command picks tickets by it, and the server grants claims by it. */
export function nextStep({ attempts, returnedAt }: AttemptHistory, intent: RunIntent): NextStep {
  const last = attempts.at(-1);
  if (!last) return { kind: "start" };
  if (last.claim.until !== null)
    return skip("Another run is working on it. If that has died, the ticket is free within five minutes.");
  if (last.state === "drafted") return skip(`Its pull request #${last.pullRequest?.number} is open.`);
  if (last.state === "ready")
    return intent.task === "fix" ? { kind: "publish" } : skip("Its draft waits to be pushed.");

  const hasReturned = returnedAt !== null && returnedAt > enteredStateAt(last);
  const step = hasReturned ? { kind: "start" as const } : stepAfter(last, intent);
  if (step.kind !== "start" || attempts.length < MAX_ATTEMPTS) return step;
  // Failed investigations must not cost a ticket its revert, which needs no agent.
  const hasUntriedRevert =
    last.state === "blocked" && last.claim.task === "investigate" && hasAskedAgent(last.investigation);
  return intent.task === "fix" && hasUntriedRevert
    ? { kind: "resume" }
    : skip(`It has had its ${MAX_ATTEMPTS} attempts.`);
}

function stepAfter(last: Attempt, { task, lacks, isNamed }: RunIntent): NextStep {
  const { state, investigation, pullRequest } = last;
  if (state === "reverted" && isNamed) return { kind: "start" };
  if (pullRequest) return skip(`Its pull request #${pullRequest.number} was ${state}.`);

  const investigated = skip("It has been investigated.");
  if (state === "blocked") {
    const isUnanswered = investigation === null || investigation.agentProblem !== null;
    return task === "fix" || isUnanswered ? { kind: "start" } : investigated;
  }
  if (task === "investigate") {
    const canAskNow = !lacks.includes("codingAgent") && !hasAskedAgent(investigation);
    return canAskNow ? { kind: "resume" } : investigated;
  }
  const hasWhatItLacked = last.lacks.some((lacked) => !lacks.includes(lacked));
  if (state === "left" && !isNamed && !hasWhatItLacked) return skip("It was left for a person.");
  return { kind: "resume" };
}
