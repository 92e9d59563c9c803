import type { RolloutDetail } from "../../api/responses.ts";
import { Refusal } from "../../input/refusal.ts";
import { hasEnded } from "../../rollout/rollout.ts";
import { SECOND, spellDuration } from "../../time/duration.ts";
import { describeRollout } from "../describe.ts";
import { EXIT, type ExitCode } from "../exit.ts";
import { loadPolicy, loadVariantConfig } from "../files.ts";
import { exitCodeOf } from "../follow.ts";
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
  const { answer: rollout, created } = await remote.post<RolloutDetail>(`${agentPath(agent)}/rollouts`, {
    canary: { id: variant, config: loadVariantConfig(options.variantConfig) },
    baseline:
      baseline === undefined
        ? undefined
        : { id: baseline, config: loadVariantConfig(options.baselineConfig) },
    policy: loadPolicy(options.policy),
    source: commit || url ? { commit, url } : undefined,
    now: options.now,
  });

  // Starting the baseline ends another variant's rollout, which is then what was asked for.
  const isOwn = rollout.canary.id === variant;
  const lines = [...describeRollout(rollout), ...(isOwn ? remarks(rollout, created) : [])];
  if (options.wait && !hasEnded(rollout)) {
    if (!options.json) console.log(`${lines.join("\n")}\n`);
    return waitFor(remote, rollout, options);
  }
  print(options, rollout, lines);
  return isOwn && hasEnded(rollout) ? exitCodeOf(rollout) : EXIT.done;
}

function remarks(rollout: RolloutDetail, created: boolean): string[] {
  const { agent, canary, forecast, phase } = rollout;
  if (hasEnded(rollout)) {
    const retry = phase === "promoted" ? "" : ` To try it again: scoregate retry ${agent} ${canary.id}`;
    return [`${canary.id} was rolled out before, so nothing was started.${retry}`];
  }
  if (!created) return [`${canary.id} had already been started.`];
  if (!forecast) return [`${agent} has reported too little traffic to tell how long this will take.`];
  const traffic = `${forecast.repliesPerDay.toLocaleString("en")} replies a day`;
  return [
    `At its recent ${traffic}, a healthy variant takes about ${spellDuration(forecast.seconds * SECOND)}.`,
  ];
}
