import { appendFileSync, readFileSync } from "node:fs";
import type { RolloutDetail } from "../api/views/schemas.ts";
import type { Source } from "../core/decide/rollout/rollout.ts";
import { link, plain } from "../core/report/ticket/markdown.ts";

/** Under these events GITHUB_SHA is the default branch's newest commit, whatever they are about. */
interface EarlierRun {
  head_sha: string;
  head_commit?: { message: string };
  actor?: { login: string };
}

interface ActionsEvent {
  pull_request?: {
    number: number;
    title: string;
    merged?: boolean;
    merge_commit_sha?: string;
    head?: { sha: string };
    user?: { login: string };
  };
  head_commit?: { message: string };
  workflow_run?: EarlierRun;
  check_suite?: EarlierRun;
  check_run?: EarlierRun;
}

/** The commit and pull request that a job of GitHub Actions runs for. */
export function actionsSource(env: NodeJS.ProcessEnv): Source | undefined {
  const { GITHUB_SHA: sha, GITHUB_REPOSITORY: repository, GITHUB_EVENT_PATH: eventPath } = env;
  if (!sha || !repository) return undefined;
  const event = (eventPath ? JSON.parse(readFileSync(eventPath, "utf8")) : {}) as ActionsEvent;
  const { pull_request: pull } = event;
  const run = event.workflow_run ?? event.check_suite ?? event.check_run;
  const pushed = (run ?? event).head_commit;
  // A push does not name its pull request, but GitHub's own merge and squash messages do.
  const [subject = "", , body] = pushed?.message.split("\n") ?? [];
  const mergeNumber = /^Merge pull request #(\d+)/.exec(subject)?.[1];
  const number = pull?.number ?? mergeNumber ?? /\(#(\d+)\)$/.exec(subject)?.[1];
  // For an open pull request, GITHUB_SHA is a trial merge that is on no branch.
  const pullCommit = pull?.merged ? pull.merge_commit_sha : pull?.head?.sha;
  const commit = run?.head_sha || pullCommit || sha;
  const pushedTitle = mergeNumber && body ? body : subject;
  return {
    url: `${env.GITHUB_SERVER_URL ?? "https://github.com"}/${repository}/${number ? `pull/${number}` : `commit/${commit}`}`,
    commit,
    title: (pull?.title ?? pushedTitle).slice(0, 500) || undefined,
    author: pull?.user?.login ?? run?.actor?.login ?? env.GITHUB_ACTOR,
  };
}

export function writeJobSummary(env: NodeJS.ProcessEnv, rollout: RolloutDetail, remarks: string[]): void {
  const { agent, canary, baseline, phase, reason, url } = rollout;
  const lines = [
    `### Scoregate: ${plain(agent)} is ${phase}`,
    `Canary ${plain(canary.id)} against ${plain(baseline.id)}. ${[reason.message, ...remarks].map(plain).join(" ")}`,
    link("Follow the rollout", url),
  ];
  addToJobSummary(env, lines.join("\n\n"));
}

export function addToJobSummary(env: NodeJS.ProcessEnv, markdown: string): void {
  if (env.GITHUB_STEP_SUMMARY) appendFileSync(env.GITHUB_STEP_SUMMARY, `${markdown}\n`);
}

/** The page of the run that this is part of, which has its artifacts. */
export function actionsRunUrl(env: NodeJS.ProcessEnv): string | null {
  const { GITHUB_SERVER_URL: server, GITHUB_REPOSITORY: repository, GITHUB_RUN_ID: run } = env;
  return server && repository && run ? `${server}/${repository}/actions/runs/${run}` : null;
}
