import { stepLabel } from "../../core/decide/policy/ladder.ts";
import {
  awaitsApproval,
  describeStep,
  hadTraffic,
  isInShadow,
  isLive,
  type Rollout,
} from "../../core/decide/rollout/rollout.ts";
import { clip } from "../../core/report/alert/text.ts";
import { link, plain } from "../../core/report/ticket/markdown.ts";
import type { GithubConfig } from "./config.ts";

const DESCRIPTION_LENGTH = 140;

/** Where a rollout's outcome goes. */
export interface Origin {
  repository: string;
  commit: string | undefined;
  pullRequest: number | undefined;
}

/** It is posted only to the agent's own repository, whatever link a caller gave. */
export function originOf({ agents }: GithubConfig, { agent, source }: Rollout): Origin | null {
  const repository = agents.find(({ name }) => name === agent)?.repository;
  const [, linked, number] =
    /^https?:\/\/[^/]+\/([^/]+\/[^/]+)\/(?:pull\/(\d+)|commit\/)/.exec(source?.url ?? "") ?? [];
  if (!repository || (linked && linked.toLowerCase() !== repository.toLowerCase())) return null;
  const commit = /^[0-9a-f]{40,64}$/.exec(source?.commit ?? "")?.[0];
  if (!commit && !number) return null;
  return { repository, commit, pullRequest: number ? Number(number) : undefined };
}

export function commitStatus(rollout: Rollout, url: string): Record<string, string> {
  const { agent, phase, reason } = rollout;
  const ended = { promoted: "success", aborted: "failure", superseded: "error" }[phase as string];
  const stage = awaitsApproval(rollout) ? "Awaiting approval" : `Canary ${phase}`;
  const progress = phase === "queued" ? "Queued" : `${stage} ${describeStep(rollout)}`;
  // The variant's id is often this very commit, and would use up the line. GitHub refuses characters of four bytes.
  const outcome = reason.message.replace(rollout.canary.id, "Canary").replace(/[\u{10000}-\u{10ffff}]/gu, "");
  return {
    state: ended ?? "pending",
    context: `scoregate/${agent}`,
    description: clip(ended ? outcome : progress, DESCRIPTION_LENGTH),
    target_url: url,
  };
}

export function commentBody(rollout: Rollout, url: string): string {
  const { agent, phase, policy, step, reason } = rollout;
  const hasReachedStep = isLive(rollout) || hadTraffic(rollout) || isInShadow(rollout);
  const steps = policy.steps.map(stepLabel).map((label, index) => {
    if (phase === "promoted" || index + 1 < step)
      return reason.code === "gate-skipped" ? label : `${label} ✓`;
    if (index + 1 > step || !hasReachedStep) return label;
    return `**${label}${phase === "aborted" ? " ✗" : ""}**`;
  });
  return [
    `### Scoregate: ${plain(agent)} is ${phase === "testing" ? `testing ${describeStep(rollout)}` : phase}`,
    `Status: ${plain(reason.message)}`,
    steps.join(" → "),
    link("See the rollout", url),
  ].join("\n\n");
}
