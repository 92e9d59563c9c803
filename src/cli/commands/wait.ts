import type { AgentView, RolloutDetail, RolloutView } from "../../api/views/schemas.ts";
import { Refusal } from "../../core/refusal.ts";
import { DURATION, toMs } from "../../core/time/duration.ts";
import { connect, type Remote, type RemoteOptions } from "../../local/remote.ts";
import { describeRollout } from "../describe.ts";
import type { ExitCode } from "../exit.ts";
import { findRollout } from "../find-rollout.ts";
import { print } from "../output.ts";
import { exitCodeOf, followRollout } from "../watch-rollout.ts";

interface WaitOptions extends RemoteOptions {
  timeout?: string;
}

export async function wait(
  agent: string,
  variant: string | undefined,
  options: WaitOptions,
): Promise<ExitCode> {
  if (options.timeout !== undefined && !DURATION.test(options.timeout)) {
    throw new Refusal("invalid", "--timeout must be a length of time, such as 90s or 30m.");
  }
  const remote = connect(options);
  // With a problem, the last rollout is of an earlier template, and its success would be taken for this one's.
  const pick = ({ queued, live, last, problem }: AgentView): RolloutView | null =>
    queued ?? live ?? (problem ? null : last);
  return waitFor(remote, await findRollout(remote, agent, variant, pick), options);
}

export async function waitFor(remote: Remote, first: RolloutDetail, options: WaitOptions): Promise<ExitCode> {
  const timeoutMs = options.timeout === undefined ? undefined : toMs(options.timeout);
  const rollout = await followRollout(remote, first, { quiet: options.json, timeoutMs });
  print(options, rollout, ["", ...describeRollout(rollout)]);
  return exitCodeOf(rollout);
}
