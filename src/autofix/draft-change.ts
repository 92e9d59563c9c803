import { type Draft, MAX_PATCH_BYTES } from "../core/fix/attempt.ts";
import type { Investigation } from "../core/fix/investigation.ts";
import { withoutIds } from "../core/operate/erasure/names.ts";
import { oneLine, startOf } from "../core/text/excerpts.ts";
import { withShortCommits } from "../core/text/short-commit.ts";
import { SECOND } from "../core/time/duration.ts";
import { changeAnswer, readAnswer } from "./agent/answer.ts";
import { fixBrief } from "./agent/brief.ts";
import { type AgentPaths, runAgent } from "./agent/run-agent.ts";
import type { CodingAgent } from "./config.ts";
import { keptSummary } from "./diagnose.ts";
import { applyChange, diffOf } from "./draft-commit.ts";
import { addedLines } from "./guardrails/changed-files.ts";
import { checkChange } from "./guardrails/check-change.ts";
import { listTree, SUBMODULE_MODE } from "./private-git.ts";
import { withoutIssueNames } from "./pull-request-text.ts";
import { type StepFailure, setUpUnchanged, type TicketWork } from "./ticket-work.ts";
import { verifyDraft } from "./verify-draft.ts";
import { inWorkspace, type Workspace } from "./workspace.ts";

/** A change that has passed the guardrails, and is still to be run. */
interface Proposal {
  patch: string;
  tree: string;
  summary: string | null;
}

/** `mayRetry` is set for what an honest agent can get wrong, and mend when it is told. */
type Rejection = StepFailure & { mayRetry?: boolean };

/** Has the coding agent make the change. It gets no second try after a protected change or a leak. */
export function draftChange(
  work: TicketWork,
  agent: CodingAgent,
  found: Investigation,
): Promise<Draft | StepFailure> {
  const base = work.checkout.head;
  const title = `Fix the cause of "${startOf(withoutIssueNames(oneLine(withShortCommits(work.ticket.title))), 200)}"`;

  return inWorkspace(work, base, async (workspace) => {
    await setUpUnchanged(work, workspace);
    // What `setup` has changed is not the agent's change.
    const start = await snapshot(work, workspace, base);
    if (!start) return { reason: "Git cannot read the copy as `setup` has left it." };

    const tryOnce = async (firstFailure: StepFailure | null): Promise<Draft | Rejection> => {
      work.say(
        firstFailure ? "Asking the coding agent for one more try" : "Asking the coding agent for the fix",
      );
      const brief = (paths: AgentPaths): string => fixBrief(work, found, paths, firstFailure);
      const run = await runAgent(work, workspace, { agent, task: "fix", brief });
      if (run.failure) return run.failure;
      const end = await snapshot(work, workspace, start);
      if (!end) return { reason: "The coding agent left files that git cannot take." };
      if (end === start) return { reason: "The coding agent changed nothing.", output: run.output };
      const proposal = await guardProposal(work, { from: start, to: end }, run.result);
      if ("reason" in proposal) return proposal;

      const { patch, tree, summary } = proposal;
      const committedAt = Math.floor(Date.now() / SECOND);
      const verified = await verifyDraft(work, tree, {
        base,
        change: { kind: "patch", patch },
        title,
        committedAt,
      });
      return "reason" in verified ? { ...verified, diff: patch, mayRetry: true } : { ...verified, summary };
    };

    const first = await tryOnce(null);
    if (!("reason" in first) || !first.mayRetry) return first;
    const second = await tryOnce(first);
    if (!("reason" in second)) return second;
    const again =
      second.reason === first.reason
        ? "The second try ended the same way."
        : `On the second try: ${second.reason}`;
    return { ...second, reason: `${first.reason} ${again}`, diff: second.diff ?? first.diff };
  });
}

/** The tree of a workspace's files, less those that git ignores. The workspace's own git folder is not read. */
async function snapshot(
  { repository }: TicketWork,
  { folder }: Workspace,
  previous: string,
): Promise<string | null> {
  const options = { index: await repository.newIndex(previous), workTree: folder };
  // Git would look into a submodule, with the settings that it finds there.
  const submodules = (await listTree(repository, previous)).filter(({ mode }) => mode === SUBMODULE_MODE);
  const exclusions = submodules.map(({ path }) => `:(exclude,literal)${path}`);
  const added = await repository.ask(["add", "--all", "--", ".", ...exclusions], options);
  return added === null ? null : repository.ask(["write-tree"], options);
}

async function guardProposal(
  work: TicketWork,
  trees: { from: string; to: string },
  result: string | null,
): Promise<Proposal | Rejection> {
  const { repository, config, checkout, guard } = work;
  const refuse = (reason: string): StepFailure => ({ reason: `The change was thrown away. ${reason}` });
  // First as the agent made it, so that nothing large or unreadable is turned into a patch.
  const made = await checkChange(repository, config, { base: trees.from, tree: trees.to, isRevert: false });
  if (made.reason !== null) {
    const diff = made.kind === "weaker-checks" ? await diffOf(repository, trees.from, trees.to) : undefined;
    return { ...refuse(made.reason), diff, mayRetry: made.kind !== "protected" };
  }

  const patch = await diffOf(repository, trees.from, trees.to);
  if (Buffer.byteLength(patch) > MAX_PATCH_BYTES) return refuse("It is too large: its diff is over 200 KB.");
  const tree = await applyChange(repository, { base: checkout.head, change: { kind: "patch", patch } });
  if (!tree) return refuse("It edits what `setup` had written.");

  const newText = made.files
    .flatMap((file) => [file.before ? "" : file.path, ...addedLines(file)])
    .join("\n");
  const leak = await guard.findLeak(newText);
  if (leak) return refuse(`It ${leak}.`);
  if (withoutIds(newText, work.evidence.interactions) !== newText)
    return refuse("It holds an interaction's id, which can name a user.");
  const read = readAnswer(result, changeAnswer);
  if (read.problem !== null) return { patch, tree, summary: null };
  const summaryLeak = await guard.findLeak(read.answer.summary);
  return summaryLeak
    ? refuse(`Its summary ${summaryLeak}.`)
    : { patch, tree, summary: keptSummary(work, read.answer.summary) };
}
