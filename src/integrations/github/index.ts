import type { Decided } from "../../engine/controller/save.ts";
import type { Transaction } from "../../store/store.ts";
import type { Integration } from "../integration.ts";
import type { AttemptChange } from "../listener.ts";
import { connectGithub } from "./api.ts";
import { catchUpWithMerges } from "./catch-up.ts";
import type { GithubConfig } from "./config.ts";
import { webhookEndpoint } from "./endpoint.ts";
import { enqueueFollow, followHandler, pollPullRequests } from "./follow-job.ts";
import { mergeHandler } from "./merge-job.ts";
import { originOf } from "./report.ts";
import { reportHandler, reportJob } from "./report-job.ts";

/** The webhook is there without a config too, to say what is missing. */
export function githubIntegration(config: GithubConfig | undefined): Integration {
  const endpoints = [webhookEndpoint(config)];
  if (!config) return { endpoints };
  return {
    endpoints,
    checks: config.agents.map(({ name, repository, branch }) => ({
      name: `github:${name}`,
      success: `can read ${repository}`,
      attempt: (signal) =>
        connectGithub(config, repository, signal, Date.now)("GET /branches/{branch}", { branch }),
    })),
    listener: {
      async onDecision(
        transaction: Transaction,
        { decision, rollout }: Decided,
        rolloutUrl: string,
      ): Promise<void> {
        if (!originOf(config, rollout)) return;
        const { id, agent, rolloutId, at } = decision;
        await reportJob.enqueue(
          transaction,
          { key: String(id), lane: agent, agent, rolloutId, payload: rolloutUrl },
          at,
        );
      },
      async onAttempt(transaction: Transaction, { attempt, before, at }: AttemptChange): Promise<void> {
        // GitHub's own event can have come before the pull request was known here.
        const isNew = attempt.state === "drafted" && !before.pullRequest && !attempt.pullRequest?.checkedHead;
        if (isNew) await enqueueFollow(transaction, attempt.agent, null, at);
      },
    },
    work: {
      jobHandlers: (parts) => [
        mergeHandler(config, parts),
        reportHandler(config, parts.store, parts.clock),
        followHandler(config, parts),
      ],
      lead: (parts) => [catchUpWithMerges(config, parts), pollPullRequests(config, parts)],
    },
  };
}
