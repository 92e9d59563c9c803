import { type Draft, revertBranchOf } from "../core/fix/attempt.ts";
import type { Suspect } from "../core/fix/investigation.ts";
import { oneLine, printable, startOf } from "../core/text/excerpts.ts";
import { shortCommit } from "../core/text/short-commit.ts";
import { SECOND } from "../core/time/duration.ts";
import { applyChange } from "./draft-commit.ts";
import type { History } from "./evidence/history.ts";
import { checkChange } from "./guardrails/check-change.ts";
import { isAncestor, resolveCommit } from "./private-git.ts";
import type { StepFailure, TicketWork } from "./ticket-work.ts";
import { verifyDraft } from "./verify-draft.ts";

/**
 * Why there is no revert: it has been `done`, the commit is `absent` from this branch, a guardrail has `refused` it,
 * or it is `unfit` as the fix. The reason is empty if the ticket is not about a commit at all.
 */
export type RevertPlan =
  | { kind: "revert"; commit: string; tree: string }
  | { kind: "done" | "absent" | "refused" | "unfit"; reason: string };

/** Whether a rollback's commit should be reverted. */
export async function planRevert(
  work: TicketWork,
  history: History,
  suspects: Suspect[],
): Promise<RevertPlan> {
  const { repository, checkout, config, evidence, ticket } = work;
  // A fault that has returned is in a later variant.
  if (!ticket.rolledBackCommit || ticket.returnedAt !== null) return { kind: "unfit", reason: "" };
  const name = `The rolled-back commit ${shortCommit(ticket.rolledBackCommit)}`;
  const commit = history.rolledBack;
  if (!commit || !(await isAncestor(repository, commit, checkout.head)))
    return { kind: "absent", reason: `${name} is not on this branch, as it is checked out.` };

  const tree = await applyChange(repository, { base: checkout.head, change: { kind: "revert", commit } });
  if (tree === (await repository.ask(["rev-parse", `${checkout.head}^{tree}`])))
    return { kind: "done", reason: `${name} has already been undone on this branch.` };
  const served = await resolveCommit(repository, evidence.servedCommit);
  if (served && (await isAncestor(repository, commit, served)))
    return {
      kind: "unfit",
      reason: `${name} is not reverted, since it is part of the variant that is served now.`,
    };
  const likeliest = suspects[0]?.commit ?? commit;
  if (history.isBounded && likeliest !== commit)
    return {
      kind: "unfit",
      reason: `${name} is not reverted, since ${shortCommit(likeliest)} went out with it and is the likelier cause.`,
    };
  if (!tree) return { kind: "unfit", reason: `${name} cannot be reverted without a conflict.` };

  const { reason } = await checkChange(repository, config, { base: checkout.head, tree, isRevert: true });
  return reason
    ? { kind: "refused", reason: `${name} is not reverted. ${reason}` }
    : { kind: "revert", commit, tree };
}

export async function draftRevert(
  work: TicketWork,
  { commit, tree }: { commit: string; tree: string },
): Promise<Draft | StepFailure> {
  const { repository, checkout } = work;
  const subject = oneLine(printable(await repository.run(["show", "--no-patch", "--format=%s", commit])));
  const verified = await verifyDraft(work, tree, {
    base: checkout.head,
    change: { kind: "revert", commit, earlierReverts: await countEarlierReverts(work, commit) },
    title: `Revert "${startOf(subject, 200)}"`,
    committedAt: Math.floor(Date.now() / SECOND),
  });
  if (!("reason" in verified)) return verified;
  return { ...verified, reason: `The revert of ${shortCommit(commit)} was not drafted. ${verified.reason}` };
}

/** A squashed merge can have lost the message that tells of one, so the ticket's own attempts count too. */
async function countEarlierReverts(
  { repository, checkout, ticket }: TicketWork,
  commit: string,
): Promise<number> {
  const message = `--grep=This reverts commit ${commit}`;
  const inHistory = Number(
    await repository.run(["rev-list", "--count", message, `${commit}..${checkout.head}`]),
  );
  const own = ticket.attempts.filter(
    ({ branch, pullRequest }) => pullRequest && branch?.startsWith(revertBranchOf(commit)),
  );
  return Math.max(inHistory, own.length);
}
