import { isDeepStrictEqual } from "node:util";
import type { AgentView, RolloutDetail } from "../../api/responses.ts";
import { Refusal } from "../../input/refusal.ts";
import { hasEnded } from "../../rollout/rollout.ts";
import { SECOND, spellDuration } from "../../time/duration.ts";
import { describeRollout } from "../describe.ts";
import { EXIT, type ExitCode } from "../exit.ts";
import { loadPolicy, loadVariantConfig } from "../files.ts";
import { actionsSource, writeJobSummary } from "../github-actions.ts";
import { print } from "../output.ts";
import { agentPath, connect, type RemoteOptions } from "../remote.ts";
import { waitFor } from "./wait.ts";

interface StartOptions extends RemoteOptions {
  baseline?: string;
  variantConfig?: string;
  baselineConfig?: string;
  policy?: string;
  commit?: string;
  sourceUrl?: string;
  now?: boolean;
  wait?: boolean;
}

export async function start(agent: string, variant: string, options: StartOptions): Promise<ExitCode> {
  const { baseline, commit, sourceUrl: url } = options;
  if (options.baselineConfig && !baseline)
    throw new Refusal("invalid", "--baseline-config needs --baseline.");
  const remote = connect(options);
  const policy = loadPolicy(options.policy);
  const { answer: rollout, created } = await remote.post<RolloutDetail>(`${agentPath(agent)}/rollouts`, {
    canary: { id: variant, config: loadVariantConfig(options.variantConfig) },
    baseline:
      baseline === undefined
        ? undefined
        : { id: baseline, config: loadVariantConfig(options.baselineConfig) },
    policy,
    source: commit || url ? { commit, url } : actionsSource(process.env),
    now: options.now,
  });

  // Starting the baseline ends another variant's rollout, which is then what was asked for.
  const isOwn = rollout.canary.id === variant;
  const serving = (await remote.get<AgentView>(agentPath(agent))).baseline.id;
  const isPast = isOwn && hasEnded(rollout) && serving !== variant;
  const notes = isOwn && !isPast ? remarks(rollout, created) : [];
  if (isPast) {
    notes.push(`Nothing was started: ${variant} was rolled out before, and ${serving} is the baseline now.`);
    notes.push(`To roll it out again: scoregate retry ${agent} ${variant}`);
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

function remarks(rollout: RolloutDetail, created: boolean): string[] {
  const { agent, canary, forecast } = rollout;
  if (!created) return [`${canary.id} had already been started.`];
  if (!forecast) return [`${agent} has reported too little traffic to tell how long this will take.`];
  const traffic = `${forecast.repliesPerDay.toLocaleString("en")} replies a day`;
  return [
    `At its recent ${traffic}, a healthy variant takes about ${spellDuration(forecast.seconds * SECOND)}.`,
  ];
}
