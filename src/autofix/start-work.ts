import type { Investigation } from "../core/fix/investigation.ts";
import type { QueuedTicket } from "../core/fix/queued-ticket.ts";
import type { TicketEvidence } from "../core/fix/ticket-evidence.ts";
import { evidenceFiles, gather } from "./evidence/gather.ts";
import { type History, readHistory } from "./evidence/history.ts";
import { readTeamSources } from "./evidence/team-sources.ts";
import { createLeakGuard, redactorOf } from "./guardrails/leak-guard.ts";
import { phrasesOfStrangers } from "./guardrails/quotes.ts";
import type { PrivateGit } from "./private-git.ts";
import type { RunSettings, TicketWork } from "./ticket-work.ts";

export interface StartedWork {
  work: TicketWork;
  history: History;
  /** The part of the investigation that needs no model. */
  gathered: Investigation;
}

/** Adds what the repository and the team's own sources tell to what the server knows. */
export async function startWork(
  settings: RunSettings,
  repository: PrivateGit,
  ticket: QueuedTicket,
  evidence: TicketEvidence,
): Promise<StartedWork> {
  const { checkout, variables, tokens } = settings;
  const redact = await redactorOf(repository, {
    ...variables.agent,
    ...variables.logs,
    ...variables.queries,
    ...tokens,
  });
  const history = await readHistory(repository, evidence);
  const sources = await readTeamSources({ ...settings, repository, agent: ticket.agent, evidence, redact });
  const gathered = gather(checkout.head, evidence, history, sources);
  const files = evidenceFiles(evidence, gathered, sources);

  const { faultyCommit } = history;
  const sourceTexts = sources.map(({ text }) => text);
  const phrases = phrasesOfStrangers(evidence, sourceTexts);
  const guard = createLeakGuard(repository, { redact, phrases, commits: [checkout.head, faultyCommit] });
  return {
    history,
    gathered,
    work: { ...settings, ticket, evidence, repository, faultyCommit, files, guard },
  };
}
