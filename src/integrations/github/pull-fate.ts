import type { Attempt, PullRequest } from "../../core/fix/attempt.ts";
import { type Fate, isRevertOf } from "../../core/fix/fate.ts";
import { findProtectedChange, type TouchedFile } from "../../core/fix/protected-paths.ts";
import { toIso } from "../../core/time/duration.ts";
import { type GithubCall, readPages, unlessMissing } from "./api.ts";
import { contentsRoute, FILE_PAGES, findPullOfBranch, type GithubPull } from "./pull-requests.ts";

/** Of any more files, only the changed lines are searched for a policy. */
const FILES_READ_WHOLE = 50;
const COMMIT_PAGES = 5;

/** A link's diff is its target, on one line that has no end. */
const ONE_LINE_PATCH = /^@@ .* \+1 @@\n(?:[-\\].*\n)*\+(\S+)\n\\ No newline at end of file$/;

interface PullFile {
  filename: string;
  previous_filename?: string;
  status: string;
  patch?: string;
}

/** Reads what has become of an attempt's pull request. Null if it has none yet. An open one that must not be is `closed`. */
export type ReadFate = (attempt: Attempt) => Promise<Fate | null>;

/** For one pass over a repository's attempts, in which each branch's commits since `since` are listed once. */
export function createFateReader(call: GithubCall, repository: string, since: number): ReadFate {
  const messagesByBranch = new Map<string, string[]>();
  const fateOfMerged = async (
    pullRequest: PullRequest,
    { branch, commits }: NonNullable<PullRequest["merge"]>,
  ): Promise<Fate> => {
    const messages = messagesByBranch.get(branch) ?? (await readMessages(call, branch, since));
    messagesByBranch.set(branch, messages);
    const isReverted = messages.some((message) =>
      isRevertOf(message, { repository, number: pullRequest.number, commits }),
    );
    return { state: isReverted ? "reverted" : "merged", pullRequest, protectedChange: null };
  };

  return async (attempt) => {
    if (attempt.pullRequest?.merge) return fateOfMerged(attempt.pullRequest, attempt.pullRequest.merge);
    const pull = await findPull(call, repository, attempt);
    if (!pull?.merged_at) return pull && fateOfUnmerged(call, attempt, pull);
    const merge = { branch: pull.base.ref, commits: [pull.head.sha, pull.merge_commit_sha ?? pull.head.sha] };
    return fateOfMerged({ number: pull.number, url: pull.html_url, merge }, merge);
  };
}

async function fateOfUnmerged(call: GithubCall, attempt: Attempt, pull: GithubPull): Promise<Fate> {
  const pullRequest = { number: pull.number, url: pull.html_url };
  if (pull.state === "closed") return { state: "closed", protectedChange: null, pullRequest };

  const isChecked = attempt.pullRequest?.checkedHead === pull.head.sha;
  const protectedChange = isChecked
    ? null
    : findProtectedChange(await readFiles(call, pull), attempt.protect);
  if (protectedChange) return { state: "closed", protectedChange, pullRequest };
  return {
    state: "drafted",
    protectedChange: null,
    pullRequest: { ...pullRequest, checkedHead: pull.head.sha },
  };
}

/** A caller could give the number of anyone's pull request, so it counts only if it is from the attempt's branch. */
async function findPull(call: GithubCall, repository: string, attempt: Attempt): Promise<GithubPull | null> {
  if (!attempt.pullRequest) return findPullOfBranch(call, repository, String(attempt.branch));
  const { number } = attempt.pullRequest;
  type Named = GithubPull & { head: { ref: string } };
  const pull = await call<Named>("GET /pulls/{number}", { number }).catch(unlessMissing);
  return pull?.head.ref === attempt.branch ? pull : null;
}

async function readFiles(call: GithubCall, { number, head }: GithubPull): Promise<TouchedFile[]> {
  const listed = await readPages<PullFile>(
    (paging) => call("GET /pulls/{number}/files", { number, ...paging }),
    FILE_PAGES,
  );
  const files: TouchedFile[] = [];
  for (const [index, { filename, previous_filename: oldPath, status, patch = "" }] of listed.entries()) {
    const onlyLine = ONE_LINE_PATCH.exec(patch)?.[1];
    // A patch has all of a deleted file, but only a part of an edited one.
    const isReadWhole = status !== "removed" && (index < FILES_READ_WHOLE || onlyLine !== undefined);
    const text = isReadWhole ? await readText(call, filename, head.sha) : "";
    // For a link, GitHub gives the text of its target, or none.
    const linkTarget = onlyLine !== undefined && text !== onlyLine ? onlyLine : null;
    files.push({ path: filename, texts: [`${patch}\n${text}`], linkTarget });
    if (oldPath) files.push({ path: oldPath, texts: [], linkTarget: null });
  }
  return files;
}

async function readText(call: GithubCall, path: string, ref: string): Promise<string> {
  const file = await call<{ content?: string }>(contentsRoute(path), { ref }).catch(unlessMissing);
  return Buffer.from(file?.content ?? "", "base64").toString();
}

async function readMessages(call: GithubCall, branch: string, since: number): Promise<string[]> {
  const commits = await readPages<{ commit: { message: string } }>(
    (paging) => call("GET /commits", { sha: branch, since: toIso(since), ...paging }),
    COMMIT_PAGES,
  ).catch(unlessMissing);
  return (commits ?? []).map(({ commit }) => commit.message);
}
