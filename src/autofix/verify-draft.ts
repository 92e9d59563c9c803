import type { Draft } from "../core/fix/attempt.ts";
import { startOf } from "../core/text/excerpts.ts";
import { commitDraft, type DraftCommit } from "./draft-commit.ts";
import { withOldTests } from "./guardrails/old-tests.ts";
import { TESTBOX_FILE } from "./guardrails/testbox-manifest.ts";
import { readFileAt } from "./private-git.ts";
import { proveDraft } from "./prove-draft.ts";
import { runCommand, type StepFailure, setUpUnchanged, type TicketWork } from "./ticket-work.ts";
import { inWorkspace, type Workspace } from "./workspace.ts";

const PROOF_CHARACTERS = 49_000;

/**
 * Runs the checks and the testbox on a draft. Each gets a new copy that holds only the draft's commit, so nothing
 * else that the agent or its tests changed, such as an installed package, can make them pass.
 */
export async function verifyDraft(
  work: TicketWork,
  tree: string,
  draft: DraftCommit,
): Promise<Draft | StepFailure> {
  const { repository, config, checkout } = work;
  const commit = await commitDraft(repository, tree, draft);
  work.say("Running the checks");
  const failure = (await runChecks(work, commit)) ?? (await runOldTests(work, tree, draft));
  if (failure) return failure;

  const verified = { ...draft, summary: null, checks: config.checks, proof: null };
  if ((await readFileAt(repository, checkout.head, TESTBOX_FILE)) === null) return verified;
  work.say("Proving it in a testbox");
  const proof = await inWorkspace(
    work,
    commit,
    async (workspace) => (await setUp(work, workspace)) ?? proveDraft(work, workspace, commit),
  );
  return typeof proof === "string" ? { ...verified, proof: startOf(proof, PROOF_CHARACTERS) } : proof;
}

function runChecks(work: TicketWork, commit: string): Promise<StepFailure | null> {
  return inWorkspace(
    work,
    commit,
    async (workspace) => (await setUp(work, workspace)) ?? runAll(work, workspace, work.config.checks),
  );
}

/** However a model has rewritten a test to agree with its change, the test as it was still has to pass. */
async function runOldTests(work: TicketWork, tree: string, draft: DraftCommit): Promise<StepFailure | null> {
  if (draft.change.kind === "revert") return null;
  const restored = await withOldTests(work.repository, draft.base, tree);
  if (!restored) return null;
  work.say("Running the checks again, with the tests as they were");
  const failure = await runChecks(work, await commitDraft(work.repository, restored, draft));
  if (!failure) return null;
  const reason = `With the tests as they were, ${failure.reason} A fix that must change what a test expects is for a person.`;
  return { ...failure, reason };
}

/** If `setup` fails without the draft too, it is not the draft's failure, and this throws. */
async function setUp(work: TicketWork, workspace: Workspace): Promise<StepFailure | null> {
  const failure = await runAll(work, workspace, work.config.setup ? [work.config.setup] : []);
  if (failure) await inWorkspace(work, work.checkout.head, (unchanged) => setUpUnchanged(work, unchanged));
  return failure;
}

async function runAll(
  work: TicketWork,
  workspace: Workspace,
  commands: string[],
): Promise<StepFailure | null> {
  for (const command of commands) {
    const { code, description, output } = await runCommand(work, workspace, command);
    if (code !== 0) return { reason: `\`${startOf(command, 200)}\` ${description}.`, output };
  }
  return null;
}
