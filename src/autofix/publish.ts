import { type Attempt, branchOf, type Draft } from "../core/fix/attempt.ts";
import type { QueuedTicket } from "../core/fix/queued-ticket.ts";
import { messageOf, Refusal } from "../core/refusal.ts";
import { oneLine, printable, startOf } from "../core/text/excerpts.ts";
import { createRedactor, passwordsIn, secretsOfVariables } from "../core/text/secrets.ts";
import { shortCommit } from "../core/text/short-commit.ts";
import { JobFailure } from "../engine/jobs/outcome.ts";
import { findPullOfBranch, type GithubPull } from "../integrations/github/pull-requests.ts";
import { applyChange, commitDraft } from "./draft-commit.ts";
import { isOnRemoteBranch, type PushDestination, pushBranch, readRemoteBranch } from "./git-remote.ts";
import { checkChange } from "./guardrails/check-change.ts";
import type { ItemResult } from "./item.ts";
import { type PrivateGit, withPrivateGit } from "./private-git.ts";
import { pullRequestBody } from "./pull-request-text.ts";
import type { AutofixServer } from "./server.ts";
import { boundedReason, type RunSettings } from "./ticket-work.ts";

const MAX_PULL_REQUESTS = 3;

export interface Publisher {
  settings: Pick<RunSettings, "checkout" | "config" | "signal" | "tokens">;
  server: AutofixServer;
  destination: PushDestination;
  /** How many pull requests this run has asked GitHub for, less those that it refused. */
  requested: number;
}

type Publication = { pull: GithubPull; isNew: boolean } | { whyNot: string };

/**
 * Pushes an attempt's draft and opens its pull request. It runs nobody's code. It can be repeated, or run twice at
 * once, since a draft has one commit and one branch, and GitHub takes one pull request for a branch.
 */
export async function publish(
  publisher: Publisher,
  ticket: QueuedTicket,
  attempt: Attempt,
  draft: Draft,
): Promise<ItemResult> {
  const { settings, server } = publisher;
  if (publisher.requested >= MAX_PULL_REQUESTS)
    return {
      outcome: "skipped",
      reason: `Its draft waits for the next run, since this one has opened ${MAX_PULL_REQUESTS} pull requests.`,
    };

  let publication: Publication;
  try {
    publication = await withPrivateGit(settings, (repository) =>
      openPullRequest(publisher, repository, { ticket, attempt, draft }),
    );
  } catch (error) {
    if (!(error instanceof JobFailure || error instanceof Refusal) || settings.signal.aborted) throw error;
    const outlook = isPermanent(error)
      ? "Each run tries again, until that is mended or the ticket is closed"
      : "The next run tries again";
    const reason = `${describeFailure(publisher, error)}. The draft is kept. ${outlook}.`;
    if (isPermanent(error)) await server.report(attempt, { kind: "refused", reason });
    return { outcome: "blocked", isUnfinished: true, reason };
  }

  if ("whyNot" in publication) {
    const reason = boundedReason(`The draft was not pushed. ${publication.whyNot}`);
    await server.report(attempt, { kind: "withdrawn", reason });
    return { outcome: "blocked", reason };
  }
  const { number, html_url: url } = publication.pull;
  const fate = fateOf(publication.pull);
  await server.report(attempt, {
    kind: "published",
    pullRequest: { number, url },
    state: fate,
    protect: settings.config.protect,
  });
  if (publication.isNew) return { outcome: "drafted", reason: `Opened ${url}`, pullRequest: url };
  return {
    outcome: "skipped",
    reason: `Its pull request is there already, and is ${fate === "drafted" ? "open" : fate}: ${url}`,
    pullRequest: url,
  };
}

function fateOf({ state, merged_at: mergedAt }: GithubPull): "drafted" | "merged" | "closed" {
  if (state === "open") return "drafted";
  return mergedAt ? "merged" : "closed";
}

/** An answer that will be the same until someone changes a setting. */
function isPermanent(error: unknown): boolean {
  if (error instanceof JobFailure) return error.outcome.kind === "failed";
  return /remote rejected|denied|error: 40[13]|Authentication failed/i.test(messageOf(error));
}

function describeFailure({ settings, destination }: Publisher, error: Error): string {
  const passwords = passwordsIn(destination.remote).map((value) => ({ value, label: "***" }));
  const redact = createRedactor([...secretsOfVariables(settings.tokens), ...passwords]);
  return startOf(oneLine(redact(printable(messageOf(error)))), 500).replace(/\.$/, "");
}

async function openPullRequest(
  publisher: Publisher,
  repository: PrivateGit,
  { ticket, attempt, draft }: { ticket: QueuedTicket; attempt: Attempt; draft: Draft },
): Promise<Publication> {
  const { destination, settings } = publisher;
  const { github } = destination;
  const branch = branchOf(attempt, draft);
  const existing = await findPullOfBranch(github.call, github.name, branch);
  if (existing) return { pull: existing, isNew: false };

  // The job that stored the draft ran an agent, so nothing that it says of the change is taken on trust.
  const { base, change } = draft;
  const { rolledBackCommit } = ticket;
  if (change.kind === "revert" && !(rolledBackCommit && change.commit.startsWith(rolledBackCommit)))
    return { whyNot: "It reverts another commit than the one that was rolled back." };
  if (!(await isOnRemoteBranch(repository, destination, base)))
    return {
      whyNot: `It was made on ${shortCommit(base)}, which is not on origin's ${destination.branch}.`,
    };
  const tree = await applyChange(repository, draft);
  if (!tree) return { whyNot: "It does not apply to the commit that it was made on." };
  const verdict = await checkChange(repository, settings.config, {
    base,
    tree,
    isRevert: change.kind === "revert",
  });
  if (verdict.reason !== null) return { whyNot: verdict.reason };

  const commit = await commitDraft(repository, tree, draft);
  const pushed = await readRemoteBranch(repository, destination, branch);
  if (pushed && pushed !== commit)
    return { whyNot: `The branch ${branch} is there already, and holds something else.` };
  if (!pushed) {
    await pushBranch(repository, destination, commit, branch).catch(async (error: unknown) => {
      // Another run may have pushed the same commit at the same moment.
      if ((await readRemoteBranch(repository, destination, branch)) !== commit) throw error;
    });
  }

  const body = pullRequestBody(ticket, attempt, draft, verdict);
  publisher.requested++;
  try {
    const fields = { head: branch, base: destination.branch, title: draft.title, body, draft: true };
    return { pull: await github.call<GithubPull>("POST /pulls", fields), isNew: true };
  } catch (error) {
    // Another run was first, or only the answer was lost.
    const made = await findPullOfBranch(github.call, github.name, branch).catch(() => null);
    if (!made && isPermanent(error)) publisher.requested--;
    if (!made) throw error;
    return { pull: made, isNew: error instanceof JobFailure && error.outcome.kind === "retry" };
  }
}
