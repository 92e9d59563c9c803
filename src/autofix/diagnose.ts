import { type Diagnosis, type Investigation, SUMMARY_CHARACTERS } from "../core/fix/investigation.ts";
import { withoutIds } from "../core/operate/erasure/names.ts";
import { oneLine, printable, startOf } from "../core/text/excerpts.ts";
import { causeAnswer, readAnswer } from "./agent/answer.ts";
import { investigateBrief } from "./agent/brief.ts";
import { checkCitations } from "./agent/citations.ts";
import { nameOfAgent } from "./agent/presets.ts";
import { runAgent } from "./agent/run-agent.ts";
import type { CodingAgent } from "./config.ts";
import { type StepFailure, setUpUnchanged, type TicketWork } from "./ticket-work.ts";
import { inWorkspace } from "./workspace.ts";

/** What is kept of a model's summary. An interaction's id can name a user, so it is left out. */
export function keptSummary({ evidence }: TicketWork, summary: string): string {
  const line = withoutIds(oneLine(printable(summary)), evidence.interactions);
  return startOf(line, SUMMARY_CHARACTERS - 1);
}

/** Asks the coding agent for the root cause, and checks what it says. */
export function diagnose(
  work: TicketWork,
  agent: CodingAgent,
  gathered: Investigation,
): Promise<Diagnosis | StepFailure> {
  return inWorkspace(work, work.checkout.head, async (workspace) => {
    await setUpUnchanged(work, workspace);
    work.say("Asking the coding agent for the cause");
    const run = await runAgent(work, workspace, {
      agent,
      task: "investigate",
      brief: (paths) => investigateBrief(work, gathered, paths),
    });
    if (run.failure) return run.failure;
    const read = readAnswer(run.result, causeAnswer);
    if (read.problem !== null) return { reason: read.problem, output: run.output };

    const { cause, summary, confidence, evidence } = read.answer;
    const leak = await work.guard.findLeak(summary);
    if (leak) return { reason: `The coding agent's summary ${leak}, so it was thrown away.` };
    const { citations, doubt } = await checkCitations(work, workspace.folder, evidence ?? []);
    return {
      by: nameOfAgent(agent),
      cause,
      summary: keptSummary(work, summary),
      confidence: doubt ? 0 : confidence,
      citations,
      doubt,
    };
  });
}
