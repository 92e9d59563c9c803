import { join } from "node:path";
import { type Attempt, type Draft, MAX_ATTEMPTS } from "../core/fix/attempt.ts";
import { describeCause } from "../core/fix/describe.ts";
import { hasAskedAgent, type Investigation } from "../core/fix/investigation.ts";
import type { RunIntent } from "../core/fix/next-step.ts";
import type { QueuedTicket } from "../core/fix/queued-ticket.ts";
import { messageOf, Refusal } from "../core/refusal.ts";
import { diagnose } from "./diagnose.ts";
import { applyChange } from "./draft-commit.ts";
import { writeEvidence } from "./evidence/gather.ts";
import { fixTicket } from "./fix-ticket.ts";
import type { ItemResult } from "./item.ts";
import { type PrivateGit, withPrivateGit } from "./private-git.ts";
import type { AutofixServer, HeldAttempt } from "./server.ts";
import { type StartedWork, startWork } from "./start-work.ts";
import {
  boundedReason,
  type RunSettings,
  SetupFailure,
  type StepFailure,
  type TicketWork,
} from "./ticket-work.ts";

export interface AttemptRequest {
  settings: RunSettings;
  server: AutofixServer;
  ticket: QueuedTicket;
  attempt: HeldAttempt;
  task: RunIntent["task"];
  isDryRun: boolean;
  /** Where each ticket's evidence is kept. */
  out?: string;
}

/** `ready` is the stored attempt, when it has a draft to publish. */
export type AttemptResult = ItemResult & { ready?: Attempt | null };

interface Investigated {
  investigation: Investigation;
  /** The end of what an agent that failed had printed. */
  output?: string;
  /** Why the agent could not be asked. */
  setupFailure?: SetupFailure;
}

/** Works on one claimed ticket, and tells the server how far it got. What is no fault of the attempt's does not end it. */
export function attemptTicket(request: AttemptRequest): Promise<AttemptResult> {
  return withPrivateGit(request.settings, (repository) => attemptWith(request, repository)).finally(
    request.attempt.close,
  );
}

async function attemptWith(request: AttemptRequest, repository: PrivateGit): Promise<AttemptResult> {
  const { settings, server, ticket, attempt } = request;
  let started: StartedWork | undefined;
  try {
    settings.say("Gathering the evidence");
    started = await startWork(settings, repository, ticket, await server.getEvidence(ticket));
    keepFiles(request, started.work.files);
    return await investigateAndFix(request, started);
  } catch (error) {
    const isOfServer = error instanceof Refusal && ["busy", "conflict"].includes(error.kind);
    if (!started || isOfServer || settings.signal.aborted) {
      await attempt.giveBack();
      throw error;
    }
    if (!(error instanceof SetupFailure))
      return await block(request, started.work, {
        reason: "It ran into an error.",
        output: messageOf(error),
      });
    await attempt.giveBack();
    return { outcome: "blocked", isUnfinished: true, ...(await showFailure(request, started.work, error)) };
  }
}

async function investigateAndFix(request: AttemptRequest, started: StartedWork): Promise<AttemptResult> {
  const { attempt, task, isDryRun } = request;
  const { work, history } = started;
  const { investigation, output, setupFailure } = await investigate(request, started);
  const { diagnosis, agentProblem } = investigation;
  if (task === "investigate") {
    if (setupFailure) throw setupFailure;
    if (agentProblem)
      return { ...(await block(request, work, { reason: agentProblem })), output, investigation };
    await attempt.report({ kind: "release" });
    const reason = diagnosis ? describeCause(diagnosis) : "The evidence was gathered, with no coding agent.";
    return { outcome: "investigated", reason, investigation };
  }

  const ending = await fixTicket(work, investigation, history);
  if (ending.kind === "ready") {
    const { draft } = ending;
    const ready = await attempt.report({ kind: "ready", draft, protect: work.config.protect });
    const reason = `The ${draft.change.kind === "revert" ? "revert" : "coding agent's change"} has passed its checks.`;
    const diff = isDryRun ? await diffOfDraft(work, draft) : undefined;
    return { outcome: "drafted", reason, investigation, output, ready, diff };
  }
  // Only a revert can be had without the agent, and it may be what mends `setup`.
  if (setupFailure) throw setupFailure;
  if (ending.kind === "blocked") {
    const blocked = await block(request, work, ending);
    return { ...blocked, output: blocked.output ?? output, investigation };
  }
  const reason = boundedReason(ending.reason);
  await attempt.report({ kind: "left", reason, lacks: ending.lacks });
  return { outcome: ending.isByGuardrail ? "blocked" : "investigated", reason, investigation };
}

/** The evidence is always as of now. The coding agent is asked once in an attempt. */
async function investigate(request: AttemptRequest, { work, gathered }: StartedWork): Promise<Investigated> {
  const { codingAgent } = work.config;
  const earlier = request.attempt.investigation;
  const { diagnosis = null, agentProblem = null } = earlier ?? {};
  let result: Investigated = { investigation: { ...gathered, diagnosis, agentProblem } };
  try {
    const answer =
      codingAgent && !hasAskedAgent(earlier) ? await diagnose(work, codingAgent, gathered) : null;
    if (answer && "reason" in answer) {
      const { reason, output } = await showFailure(request, work, answer);
      result = { investigation: { ...gathered, agentProblem: reason }, output };
    } else if (answer) {
      result = { investigation: { ...gathered, diagnosis: answer } };
    }
  } catch (error) {
    if (!(error instanceof SetupFailure)) throw error;
    result.setupFailure = error;
  }
  await request.attempt.report({ kind: "investigated", investigation: result.investigation });
  return result;
}

async function block(request: AttemptRequest, work: TicketWork, failure: StepFailure): Promise<ItemResult> {
  const shown = await showFailure(request, work, failure);
  const stored = await request.attempt.report({ kind: "blocked", reason: shown.reason });
  if (stored) work.say(`That was attempt ${stored.number} of ${MAX_ATTEMPTS}`);
  return { outcome: "blocked", ...shown };
}

/** What may be shown of a failure. Even its reason can name a file, and the agent chose that name. */
async function showFailure(
  request: AttemptRequest,
  { guard }: TicketWork,
  failure: StepFailure,
): Promise<StepFailure> {
  const { reason, output, diff } = failure;
  if (output) keepFiles(request, { "output.txt": guard.redact(output) });
  const leak = await guard.findLeak(reason);
  const showsDiff = request.isDryRun && diff !== undefined && (await guard.findLeak(diff)) === null;
  return {
    reason: leak ? `The reason is withheld, since it ${leak}.` : boundedReason(reason),
    output: output?.trim() ? await guard.showOutput(output) : undefined,
    diff: showsDiff ? diff : undefined,
  };
}

function keepFiles({ out, ticket }: AttemptRequest, files: Record<string, string>): void {
  if (out) writeEvidence(join(out, encodeURIComponent(ticket.name)), files);
}

async function diffOfDraft({ repository }: TicketWork, draft: Draft): Promise<string> {
  return repository.run(["diff-tree", "--patch", draft.base, String(await applyChange(repository, draft))]);
}
