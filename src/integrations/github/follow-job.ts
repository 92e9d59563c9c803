import { randomUUID } from "node:crypto";
import { z } from "zod";
import type { Attempt } from "../../core/fix/attempt.ts";
import { withFate } from "../../core/fix/fate.ts";
import { plain } from "../../core/report/ticket/markdown.ts";
import { DAY, MINUTE } from "../../core/time/duration.ts";
import { createTask } from "../../core/time/task.ts";
import { changeAttempt } from "../../engine/attempts.ts";
import { defineJob } from "../../engine/jobs/define-job.ts";
import { JobFailure, type JobHandler, type JobOutcome } from "../../engine/jobs/outcome.ts";
import { attemptsToFollow } from "../../store/attempts.ts";
import { type Job, unfinishedJobs } from "../../store/jobs.ts";
import type { Transaction } from "../../store/store.ts";
import type { Stop } from "../background-work.ts";
import type { ServerParts } from "../server-parts.ts";
import { connectGithub, type GithubCall } from "./api.ts";
import type { GithubConfig } from "./config.ts";
import { createFateReader, type ReadFate } from "./pull-fate.ts";

const POLL_MS = 5 * MINUTE;
/** How long a merged pull request is watched for a revert, and a closed one for being reopened. */
const WATCH_MS = 14 * DAY;

/**
 * Reads what has become of an agent's autofix pull requests. It asks GitHub and trusts no event, since events come
 * late, twice or not at all. Its payload is a branch to look at even if it is no longer watched.
 */
const followJob = defineJob("github-autofix", z.string().nullable());

export async function enqueueFollow(
  transaction: Transaction,
  agent: string,
  branch: string | null,
  now: number,
): Promise<void> {
  const followed = await attemptsToFollow(transaction.db, agent, { changedSince: now - WATCH_MS, branch });
  const waiting = await unfinishedJobs(transaction.db, followJob.kind, [agent]);
  // One that has not begun will see whatever this one would.
  const isCovered = waiting.some(
    ({ state, attempts, payload }) => state === "pending" && attempts === 0 && payload === branch,
  );
  if (followed.length === 0 || isCovered) return;
  await followJob.enqueue(
    transaction,
    { key: randomUUID(), lane: agent, agent, rolloutId: null, payload: branch },
    now,
  );
}

export function followHandler(config: GithubConfig, parts: ServerParts): JobHandler {
  const { store, clock } = parts;
  const follow = async (call: GithubCall, readFate: ReadFate, attempt: Attempt): Promise<void> => {
    const fate = await readFate(attempt);
    if (!fate) return;
    // Stored first, so that its closing is not taken for a person's. If the closing fails, the retry finds it open.
    await changeAttempt(parts, attempt, (stored, now) => withFate(stored, fate, now));
    if (!fate.protectedChange) return;
    const { number } = fate.pullRequest;
    await call("PATCH /pulls/{number}", { number, state: "closed" });
    const body = `Scoregate closed this pull request. ${plain(fate.protectedChange)} Make such a change in a pull request of your own.`;
    await call("POST /issues/{number}/comments", { number, body });
  };

  return followJob.handler({
    describe: () => "Following autofix's pull requests",
    concurrency: 1,
    timeoutMs: 5 * MINUTE,
    maxBackoffMs: 5 * MINUTE,
    maxAttempts: 300,
    isBulk: true,
    async run({ agent, payload: branch }: Job<string | null>, signal: AbortSignal): Promise<JobOutcome> {
      const repository = config.agents.find(({ name }) => name === agent)?.repository;
      if (!repository) return { kind: "done" };
      const call = connectGithub(config, repository, signal, clock.now);
      const changedSince = clock.now() - WATCH_MS;
      const readFate = createFateReader(call, repository, changedSince);
      let outcome: JobOutcome = { kind: "done" };
      for (const attempt of await store.read((db) => attemptsToFollow(db, agent, { changedSince, branch }))) {
        // What GitHub refuses for one pull request does not hold up the others.
        await follow(call, readFate, attempt).catch((error: unknown) => {
          if (!(error instanceof JobFailure) || error.outcome.kind !== "failed") throw error;
          outcome = error.outcome;
        });
      }
      return outcome;
    },
  });
}

/** GitHub does not resend a webhook that failed, and sends none for a revert that is pushed straight to the branch. */
export function pollPullRequests(config: GithubConfig, { store, clock, log }: ServerParts): Stop {
  const poll = async (): Promise<number> => {
    await store.transaction([], async (transaction) => {
      const unfinished = await unfinishedJobs(transaction.db, followJob.kind);
      for (const { name } of config.agents) {
        // One that has failed is on show, and is tried again a day later.
        const isCovered = unfinished.some(
          ({ lane, state, createdAt }) =>
            lane === name && (state === "pending" || createdAt > clock.now() - DAY),
        );
        if (!isCovered) await enqueueFollow(transaction, name, null, clock.now());
      }
    });
    return clock.now() + POLL_MS;
  };
  const task = createTask(clock, poll, (error) => log.error({ err: error }, "could not poll pull requests"));
  task.wake();
  return task.stop;
}
