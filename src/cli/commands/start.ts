import { isDeepStrictEqual } from "node:util";
import type { AgentView, RolloutDetail } from "../../api/views/schemas.ts";
import { SHIPPED_POLICIES, shippedPolicy } from "../../core/decide/policy/shipped.ts";
import { hasEnded } from "../../core/decide/rollout/rollout.ts";
import type { JudgingCost } from "../../core/measure/judging/cost.ts";
import { Refusal } from "../../core/refusal.ts";
import { commandFor } from "../../core/text/command.ts";
import { SECOND, spellDuration } from "../../core/time/duration.ts";
import { agentPath, connect, type RemoteOptions } from "../../local/remote.ts";
import { describeRollout } from "../describe.ts";
import { EXIT, type ExitCode } from "../exit.ts";
import { loadPolicy, loadVariantConfig } from "../files.ts";
import { actionsSource, writeJobSummary } from "../github-actions.ts";
import { print } from "../output.ts";
import { waitFor } from "./wait.ts";

interface StartOptions extends RemoteOptions {
  baseline?: string;
  variantConfig?: string;
  baselineConfig?: string;
  policy?: string;
  commit?: string;
  sourceUrl?: string;
  now?: boolean;
  goBack?: boolean;
  wait?: boolean;
}

export async function start(agent: string, variant: string, options: StartOptions): Promise<ExitCode> {
  const { baseline, commit, sourceUrl: url } = options;
  if (options.baselineConfig && !baseline)
    throw new Refusal("invalid", "--baseline-config needs --baseline.");
  const remote = connect(options);
  const policy = options.policy === undefined ? undefined : loadPolicy(options.policy);
  const { answer: rollout, created } = await remote.post<RolloutDetail>(`${agentPath(agent)}/rollouts`, {
    canary: { id: variant, config: loadVariantConfig(options.variantConfig) },
    baseline:
      baseline === undefined
        ? undefined
        : { id: baseline, config: loadVariantConfig(options.baselineConfig) },
    policy,
    source: commit || url ? { commit, url } : actionsSource(process.env),
    now: options.now,
    goBack: options.goBack,
  });

  // Going back answers with another variant's rollout, which it has ended.
  const isOwn = rollout.canary.id === variant;
  const { baseline: current, live } = await remote.get<AgentView>(agentPath(agent));
  const serving = current.id;
  const isPast = isOwn && hasEnded(rollout) && serving !== variant;
  const notes = isOwn && !isPast ? remarks(rollout, created) : [];
  if (created) notes.unshift(describePolicy(rollout, options.policy));
  if (created && rollout.judging)
    notes.push(...describeShadow(rollout.judging), describeJudging(rollout.judging));
  if (serving === variant && live && !created) {
    notes.push(
      `Nothing changed, and ${live.canary.id} is still being rolled out. To end that, add --go-back.`,
    );
  }
  if (isPast) {
    notes.push(`Nothing was started: ${variant} was rolled out before, and ${serving} is the baseline now.`);
    notes.push(`To roll it out again: ${commandFor("retry", agent, variant)}`);
  }
  if (isOwn && options.policy && !isDeepStrictEqual(policy, rollout.policy)) {
    notes.push("--policy was not applied, since a rollout keeps its own. `scoregate retry` takes another.");
  }
  writeJobSummary(process.env, rollout, notes);
  const lines = [...describeRollout(rollout), ...notes];
  if (options.wait && !hasEnded(rollout)) {
    if (!options.json) console.log(`${lines.join("\n")}\n`);
    return waitFor(remote, rollout, options);
  }
  print(options, rollout, lines);
  if (!isPast) return EXIT.done;
  return rollout.phase === "aborted" ? EXIT.aborted : EXIT.undecided;
}

/** Which policy a new rollout took, with the settings that a wrong one would get wrong. */
function describePolicy({ agent, policy }: RolloutDetail, given: string | undefined): string {
  const shipped = SHIPPED_POLICIES.find((name) => isDeepStrictEqual(shippedPolicy(name), policy));
  const kept = `the one that ${agent} was last given${shipped ? `, ${shipped}` : ""}`;
  const name = given ?? (shipped === "default" ? shipped : kept);
  const { scale, gate, approveBefore } = policy;
  const approval = approveBefore.length > 0 ? `approval before ${approveBefore.join("%, ")}%` : "no approval";
  const limit = Number(gate.maxDrop.toPrecision(6));
  return `Policy: ${name} (scale ${scale.min} to ${scale.max}, aborts at a drop of ${limit}, ${approval}).`;
}

function describeShadow({ shadowPairs }: JudgingCost): string[] {
  if (shadowPairs === undefined) return [];
  return [
    `The shadow step costs about ${shadowPairs.toLocaleString("en")} more answers from the canary, and as many from the baseline if they go through a dry run.`,
  ];
}

function describeJudging({ transcripts, tokens, budget }: JudgingCost): string {
  const count = (amount: number): string => amount.toLocaleString("en");
  const cost = `Judging a healthy variant takes about ${count(transcripts)} transcripts and ${count(tokens)} tokens`;
  if (!budget) return `${cost} for each of your judges.`;
  const daily = `The panel's daily budget of ${count(budget.dailyTokens)}`;
  if (budget.isEnough) return `${cost}. ${daily} covers it.`;
  return (
    `${cost}, up to ${count(budget.busiestDayTokens)} in a day. ${daily} does not cover that with today's other work, ` +
    "so transcripts will be skipped and the rollout will be slower. Raise judge.dailyTokens."
  );
}

function remarks(rollout: RolloutDetail, created: boolean): string[] {
  const { agent, canary, forecast } = rollout;
  if (!created) return [`${canary.id} had already been started.`];
  if (!forecast) return [`${agent} has reported too little traffic to tell how long this will take.`];
  const traffic = `${forecast.repliesPerDay.toLocaleString("en")} replies a day`;
  return [
    `At its recent ${traffic}, a healthy variant takes about ${spellDuration(forecast.seconds * SECOND)}.`,
  ];
}
