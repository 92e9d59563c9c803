import { randomUUID } from "node:crypto";
import { z } from "zod";
import type { Rollout } from "../../core/decide/rollout/rollout.ts";
import type { Clock } from "../../core/time/clock.ts";
import { MINUTE, SECOND } from "../../core/time/duration.ts";
import { defineJob, type JobType } from "../../engine/jobs/define-job.ts";
import type { JobHandler, JobOutcome } from "../../engine/jobs/outcome.ts";
import type { Job } from "../../store/jobs.ts";
import { getRollout } from "../../store/rollouts.ts";
import type { Store } from "../../store/store.ts";
import { storedValue } from "../../store/stored-values.ts";
import { connectGithub, findInPages, type GithubCall, unlessMissing } from "./api.ts";
import type { GithubConfig } from "./config.ts";
import { commentBody, commitStatus, originOf } from "./report.ts";

/** Its payload is the address of the rollout's page. */
export const reportJob: JobType<string> = defineJob("github-report", z.string());

const COMMENT_PAGES = 30;

interface Comment {
  /** Hidden in the comment, and stored before it is made, so that one whose answer was lost is found again. */
  marker: string;
  id?: number;
  body?: string;
}

/** Brings the commit's status and the pull request's comment up to date. It posts only what has changed. */
export function reportHandler(config: GithubConfig, store: Store, clock: Clock): JobHandler {
  const updateComment = async (
    call: GithubCall,
    { agent, id: rolloutId }: Rollout,
    repository: string,
    number: number,
    text: string,
  ): Promise<void> => {
    const stored = storedValue<Comment>("comment", agent, repository, number);
    const known = await store.read(stored.get);
    const comment = known ?? { marker: `<!-- scoregate ${randomUUID()} -->` };
    const body = `${comment.marker}\n${text}`;
    if (comment.body === body) return;
    if (!known) await store.write((db) => stored.set(db, comment, rolloutId));

    let { id } = comment;
    if (known && !id) {
      const found = await findInPages<{ id: number; body: string }>(
        (paging) => call("GET /issues/{number}/comments", { number, ...paging }),
        COMMENT_PAGES,
        (one) => one.body.startsWith(comment.marker),
      );
      id = typeof found === "object" ? found?.id : undefined;
    }
    const isEdited = id && (await call("PATCH /issues/comments/{id}", { id, body }).catch(unlessMissing));
    if (!isEdited) {
      await store.write((db) => stored.set(db, { marker: comment.marker }, rolloutId));
      id = (await call<{ id: number }>("POST /issues/{number}/comments", { number, body })).id;
    }
    await store.write((db) => stored.set(db, { ...comment, id, body }, rolloutId));
  };

  return reportJob.handler({
    describe: () => "The commit status, and the comment on the pull request",
    concurrency: 1,
    timeoutMs: 30 * SECOND,
    // GitHub allows 80 new pieces of content a minute, and a job makes two.
    gapMs: 1.5 * SECOND,
    maxBackoffMs: 5 * MINUTE,
    maxAttempts: 300,
    async run({ rolloutId, payload: rolloutUrl }: Job<string>, signal: AbortSignal): Promise<JobOutcome> {
      const rollout = await store.read((db) => getRollout(db, rolloutId ?? ""));
      const origin = originOf(config, rollout);
      if (!origin) return { kind: "done" };
      const { repository, commit, pullRequest } = origin;
      const call = connectGithub(config, repository, signal, clock.now);

      const status = commitStatus(rollout, rolloutUrl);
      const posted = storedValue<string>("status", rollout.id);
      if (commit && (await store.read(posted.get)) !== JSON.stringify(status)) {
        await call(`POST /statuses/${commit}`, status);
        await store.write((db) => posted.set(db, JSON.stringify(status), rollout.id));
      }
      if (pullRequest)
        await updateComment(call, rollout, repository, pullRequest, commentBody(rollout, rolloutUrl));
      return { kind: "done" };
    },
  });
}
