import { isDeepStrictEqual } from "node:util";
import type { Variant } from "../../core/decide/split/split.ts";
import { variantConfigFile } from "../../core/parsing/fields.ts";
import { matchGlobs } from "../../core/parsing/globs.ts";
import { parseYaml } from "../../core/parsing/yaml.ts";
import { Refusal } from "../../core/refusal.ts";
import { shortCommit } from "../../core/text/short-commit.ts";
import type { Clock } from "../../core/time/clock.ts";
import { MINUTE } from "../../core/time/duration.ts";
import type { Controller } from "../../engine/controller/controller.ts";
import { defineJob } from "../../engine/jobs/define-job.ts";
import type { JobHandler, JobOutcome } from "../../engine/jobs/outcome.ts";
import { findAgentState } from "../../store/agents.ts";
import type { Job } from "../../store/jobs.ts";
import { newestRollout } from "../../store/rollouts.ts";
import type { Store, Transaction } from "../../store/store.ts";
import { type StoredValue, storedValue } from "../../store/stored-values.ts";
import { connectGithub, findInPages, type GithubCall, unlessMissing } from "./api.ts";
import type { GithubAgent, GithubConfig } from "./config.ts";
import { contentsRoute, FILE_PAGES } from "./pull-requests.ts";
import { type PullRequestMerge, pullRequestMerge } from "./webhook.ts";

const mergeJob = defineJob("github-merge", pullRequestMerge);

/** The key makes a redelivery, or the same merge found on the branch, the same job. */
export function enqueueMerge(
  transaction: Transaction,
  agent: string,
  merge: PullRequestMerge,
  now: number,
): Promise<void> {
  const key = `${agent} ${merge.source.commit}`;
  return mergeJob.enqueue(transaction, { key, lane: agent, agent, rolloutId: null, payload: merge }, now);
}

interface Handled {
  commit: string;
  mergedAt: number;
}

/** The newest major merge that has been handled. */
export function newestMerge(agent: string): StoredValue<Handled> {
  return storedValue("merge", agent);
}

/** Starts a rollout for a merge, if it is major, the newest so far, and changes the config. */
export function mergeHandler(
  config: GithubConfig,
  { store, clock, controller }: { store: Store; clock: Clock; controller: Controller },
): JobHandler {
  const handle = async (
    agent: GithubAgent,
    path: string,
    merge: PullRequestMerge,
    call: GithubCall,
  ): Promise<void> => {
    const { source, mergedAt } = merge;
    const newest = newestMerge(agent.name);
    const lastConfig = storedValue<unknown>("merged-config", agent.name);
    if (!(await isMajor(call, agent, path, merge))) return;
    if (await isOlder(call, merge, await store.read(newest.get))) return;
    await store.write((db) => newest.set(db, { commit: source.commit, mergedAt }));

    const mergedConfig = await readConfig(call, path, source.commit);
    if (!mergedConfig) throw new Refusal("invalid", `${path} does not exist at ${source.commit}.`);
    const state = await store.read((db) => findAgentState(db, agent.name));
    const baseline = state?.agent.desired.baseline ?? (await firstBaseline(call, path, merge));
    const previousConfig =
      (await store.read(lastConfig.get)) ??
      (await store.read((db) => newestRollout(db, { agent: agent.name })))?.canary.config;
    const caller = { actor: "github" };
    const start = (canary: Variant, goBack = false): Promise<unknown> =>
      controller.start(
        agent.name,
        { canary, baseline, policy: agent.policy, source, now: false, goBack },
        caller,
      );

    if (isDeepStrictEqual(mergedConfig, baseline.config)) {
      // The rollouts of the changes that this merge undoes end.
      if (state?.live || state?.queued) await start(baseline, true);
    } else if (isDeepStrictEqual(mergedConfig, state?.live?.canary.config)) {
      if (state?.queued)
        await controller.act(state.queued.id, "abort", { ...caller, note: `${source.commit} undid it.` });
    } else if (!isDeepStrictEqual(mergedConfig, previousConfig)) {
      await start({ id: source.commit, config: mergedConfig });
    }
    await store.write((db) => lastConfig.set(db, mergedConfig));
  };

  return mergeJob.handler({
    describe: () => "Starting the rollout of a merge",
    concurrency: 1,
    timeoutMs: MINUTE,
    maxBackoffMs: 5 * MINUTE,
    maxAttempts: 300,
    async run(job: Job<PullRequestMerge>, signal: AbortSignal): Promise<JobOutcome> {
      const agent = config.agents.find(({ name }) => name === job.agent);
      const merge = job.payload;
      if (agent?.configFile)
        await handle(
          agent,
          agent.configFile,
          merge,
          connectGithub(config, agent.repository, signal, clock.now),
        );
      return { kind: "done" };
    },
  });
}

/** A merge is major if it has the agent's label, or touches one of the agent's paths. */
async function isMajor(
  call: GithubCall,
  { label, paths }: GithubAgent,
  configFile: string,
  merge: PullRequestMerge,
): Promise<boolean> {
  if (merge.labels.some((name) => name.toLowerCase() === label?.toLowerCase())) return true;
  const matches = paths ? matchGlobs(paths, { dot: true }) : (path: string): boolean => path === configFile;
  const touched = await findInPages<{ filename: string; previous_filename?: string }>(
    (paging) => call("GET /pulls/{number}/files", { number: merge.number, ...paging }),
    FILE_PAGES,
    ({ filename, previous_filename: before }) =>
      matches(filename) || (before !== undefined && matches(before)),
  );
  return touched !== null;
}

/** Times are in whole seconds, and a merge queue lands several in one, so a tie is settled by the history. */
async function isOlder(
  call: GithubCall,
  { mergedAt, source }: PullRequestMerge,
  newest: Handled | null,
): Promise<boolean> {
  if (!newest || newest.commit === source.commit) return false;
  if (newest.mergedAt !== mergedAt) return mergedAt < newest.mergedAt;
  const { status } = await call<{ status: string }>(`GET /compare/${newest.commit}...${source.commit}`, {
    per_page: 1,
  });
  return status !== "ahead";
}

async function readConfig(call: GithubCall, path: string, ref: string): Promise<unknown> {
  const file = await call<{ content?: string }>(contentsRoute(path), { ref }).catch(unlessMissing);
  if (!file) return null;
  if (!file.content) throw new Refusal("invalid", `${path} at ${ref} is empty, too large or not a file.`);
  return parseYaml(
    {
      name: `${path} at ${shortCommit(ref)}`,
      text: new TextDecoder().decode(Buffer.from(file.content, "base64")),
    },
    variantConfigFile,
  );
}

/**
 * The config before an agent's first merge. After a rebase, the merge's parent can hold part of the
 * change, and the pull request's base can be out of date. So it is trusted only when both agree.
 */
async function firstBaseline(
  call: GithubCall,
  path: string,
  { source, baseCommit }: PullRequestMerge,
): Promise<Variant> {
  const { parents } = await call<{ parents: { sha: string }[] }>(`GET /git/commits/${source.commit}`);
  const id = parents[0]?.sha;
  if (id) {
    const config = await readConfig(call, path, id);
    if (config && isDeepStrictEqual(config, await readConfig(call, path, baseCommit ?? id)))
      return { id, config };
  }
  const fix = "Start this first rollout with `scoregate start` and --baseline.";
  throw new Refusal(
    "invalid",
    `It is not clear what ${path} was before this merge, so there is no baseline. ${fix}`,
  );
}
