import type { Draft, Prerequisite } from "../core/fix/attempt.ts";
import { type Investigation, whyNotToFix } from "../core/fix/investigation.ts";
import { CONFIG_FILE } from "./config.ts";
import { draftChange } from "./draft-change.ts";
import { draftRevert, planRevert, type RevertPlan } from "./draft-revert.ts";
import type { History } from "./evidence/history.ts";
import { whyUnprovable } from "./prove-draft.ts";
import type { StepFailure, TicketWork } from "./ticket-work.ts";

const NO_AGENT = `${CONFIG_FILE} names no codingAgent.`;

/** How an attempt's fix ends. Another attempt may get past what has `blocked` one, and not past what has `left` it. */
export type FixEnding =
  | { kind: "ready"; draft: Draft }
  | ({ kind: "blocked" } & StepFailure)
  | { kind: "left"; reason: string; lacks: Prerequisite[]; isByGuardrail: boolean };

function left(
  reason: string,
  { lacks = [], isByGuardrail = false }: { lacks?: Prerequisite[]; isByGuardrail?: boolean } = {},
): FixEnding {
  return { kind: "left", reason, lacks, isByGuardrail };
}

function endingOf(result: Draft | StepFailure): FixEnding {
  return "reason" in result ? { kind: "blocked", ...result } : { kind: "ready", draft: result };
}

/** Drafts the revert if that is the fix, and otherwise has the coding agent make one if the cause is plain. */
export async function fixTicket(
  work: TicketWork,
  found: Investigation,
  history: History,
): Promise<FixEnding> {
  const { codingAgent, checks } = work.config;
  const closed = work.ticket.attempts.find(({ state }) => state === "closed");
  if (closed) return left(`Pull request ${closed.pullRequest?.number} was closed, so no other is drafted.`);
  const plan = await planRevert(work, history, found.suspects);
  if (plan.kind === "done") return left(plan.reason);

  const isPlain = found.diagnosis !== null && whyNotToFix(found.diagnosis) === null;
  const agent = isPlain ? codingAgent : null;
  if (plan.kind !== "revert" && !agent) return endWithNoDraft(plan, found);
  if (checks.length === 0)
    return left(`${CONFIG_FILE} has no checks, so nothing is drafted.`, {
      lacks: ["checks"],
      isByGuardrail: true,
    });
  const unprovable = await whyUnprovable(work);
  if (unprovable) return left(unprovable, { isByGuardrail: true });

  if (plan.kind === "revert") {
    const revert = await draftRevert(work, plan);
    if (!("reason" in revert) || !agent) return endingOf(revert);
    work.say(revert.reason);
  }
  return agent ? endingOf(await draftChange(work, agent, found)) : left(NO_AGENT);
}

function endWithNoDraft(
  plan: Exclude<RevertPlan, { kind: "revert" }>,
  { diagnosis, agentProblem }: Investigation,
): FixEnding {
  if (agentProblem) return { kind: "blocked", reason: agentProblem };
  const whyNotAgent = (diagnosis && whyNotToFix(diagnosis)) ?? NO_AGENT;
  const lacks: Prerequisite[] = [];
  if (whyNotAgent === NO_AGENT) lacks.push("codingAgent");
  if (plan.kind === "absent") lacks.push("commit");
  return left(`${plan.reason} ${whyNotAgent}`.trim(), { lacks, isByGuardrail: plan.kind === "refused" });
}
