import { createHash } from "node:crypto";
import { startOf } from "../core/text/excerpts.ts";
import { shortCommit } from "../core/text/short-commit.ts";
import { findInPages, unlessForbidden } from "../integrations/github/api.ts";
import type { GithubRepository } from "../local/github-repository.ts";
import type { Evidence, ProofVerdict, Revision } from "./evidence.ts";
import { evidenceMarkdown } from "./report/markdown.ts";
import { headlineOf } from "./report/words.ts";

const COMMENT_PAGES = 30;
const DESCRIPTION_CHARACTERS = 139;
/** The commit of a comment that is about uncommitted changes. */
const NO_COMMIT = "edited";
const OUTDATED = /^> \*\*Outdated\.\*\* .*\n\n/;

const STATES: Record<ProofVerdict, string> = {
  proved: "success",
  failed: "failure",
  unclear: "error",
  "could-not-run": "error",
};

interface Comment {
  id: number;
  body: string;
  user: { login: string; type: string } | null;
}

export interface PullRequestTarget {
  github: GithubRepository;
  number: number;
  /** The manifest's path. Each has a comment and a status of its own. */
  manifest: string;
  revision: Revision;
  /** Where the report is, if anywhere. */
  url: string | null;
}

/** Before a run: marks the commit as pending, and the evidence of an earlier commit as outdated. */
export async function announceRun(target: PullRequestTarget): Promise<void> {
  const head = await readHead(target);
  await postStatus(target, "pending", "The checks are running");
  const found = await findComment(target);
  if (!found) return;
  const { commit, text } = readComment(found);
  if (commit !== NO_COMMIT && commit !== head)
    await saveComment(target, found, bodyOf(target, commit, head, text));
}

export async function postEvidence(target: PullRequestTarget, evidence: Evidence): Promise<void> {
  await postStatus(target, STATES[evidence.verdict], headlineOf(evidence));
  await postComment(target, evidenceMarkdown(evidence, target.url));
}

/** A plan adds nothing to what the comment already says of the same commit. */
export async function postPlan(target: PullRequestTarget, text: string): Promise<void> {
  const found = await findComment(target);
  if (!found || readComment(found).commit !== target.revision.commit) await postComment(target, text);
}

/** Edits the one comment, or makes it. A slow run of an older commit does not replace what is known of the newest. */
async function postComment(target: PullRequestTarget, text: string): Promise<void> {
  const commit = target.revision.hasEdits ? NO_COMMIT : target.revision.commit;
  const head = await readHead(target);
  const found = await findComment(target);
  if (found && commit !== head && readComment(found).commit === head) return;
  await saveComment(target, found, bodyOf(target, commit, head, text));
}

/** Uncommitted changes say nothing of a commit, so they give it no status. */
export async function postStatus(
  { github, manifest, revision, url }: PullRequestTarget,
  state: string,
  text: string,
): Promise<void> {
  if (revision.hasEdits) return;
  const context = manifest === "testbox.yaml" ? "scoregate/testbox" : `scoregate/testbox (${manifest})`;
  // GitHub refuses characters of four bytes here.
  const description = startOf(text.replace(/[\u{10000}-\u{10ffff}]/gu, "?"), DESCRIPTION_CHARACTERS);
  await github.call(`POST /statuses/${revision.commit}`, { state, context, description, target_url: url });
}

export async function readHead({
  github,
  number,
}: Pick<PullRequestTarget, "github" | "number">): Promise<string> {
  return (await github.call<{ head: { sha: string } }>("GET /pulls/{number}", { number })).head.sha;
}

function markerOf({ manifest }: PullRequestTarget): string {
  return `<!-- scoregate-testbox ${createHash("sha256").update(manifest).digest("hex").slice(0, 12)} `;
}

function bodyOf(target: PullRequestTarget, commit: string, head: string, text: string): string {
  const isOutdated = commit !== head && commit !== NO_COMMIT;
  const warning = `> **Outdated.** This is about ${shortCommit(commit)}, and the pull request is now at ${shortCommit(head)}.\n\n`;
  return `${markerOf(target)}${commit} -->\n${isOutdated ? warning : ""}${text}`;
}

function readComment({ body }: Comment): { commit: string; text: string } {
  const [first = "", ...rest] = body.split(/\r?\n/);
  return { commit: first.split(" ").at(-2) ?? "", text: rest.join("\n").replace(OUTDATED, "") };
}

/** Only our own counts. Anyone can copy the marker, and could then edit the evidence. */
async function findComment(target: PullRequestTarget): Promise<Comment | null> {
  const { github, number } = target;
  // The token of an App or of Actions has no user to ask for, and its comments are a bot's.
  const self = await github.call<{ login: string }>("GET /user").catch(unlessForbidden);
  const isOwn = ({ user }: Comment): boolean => (self ? user?.login === self.login : user?.type === "Bot");
  const found = await findInPages<Comment>(
    (paging) => github.call("GET /issues/{number}/comments", { number, ...paging }),
    COMMENT_PAGES,
    (comment) => comment.body.startsWith(markerOf(target)) && isOwn(comment),
  );
  return found === "unknown" ? null : found;
}

async function saveComment(
  { github, number }: PullRequestTarget,
  found: Comment | null,
  body: string,
): Promise<void> {
  if (!found) await github.call("POST /issues/{number}/comments", { number, body });
  else if (found.body !== body) await github.call("PATCH /issues/comments/{id}", { id: found.id, body });
}
