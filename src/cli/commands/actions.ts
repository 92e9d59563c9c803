import type { AgentView, RolloutDetail, RolloutView } from "../../api/views/schemas.ts";
import type { Action } from "../../core/decide/rollout/actions.ts";
import { hasEnded } from "../../core/decide/rollout/rollout.ts";
import type { Remote } from "../../local/remote.ts";
import { agentPath, connect, type RemoteOptions } from "../../local/remote.ts";
import type { Page } from "../../store/page.ts";
import { describeRollout } from "../describe.ts";
import { EXIT, type ExitCode } from "../exit.ts";
import { findRollout } from "../find-rollout.ts";
import { print } from "../output.ts";

interface ActionOptions extends RemoteOptions {
  note?: string;
  policy?: string;
}

export function actionCommand(
  action: Action,
): (agent: string, variant: string | undefined, options: ActionOptions) => Promise<ExitCode> {
  return async (agent, variant, options) => {
    const remote = connect(options);
    const lastEnded = async ({ name, last, live }: AgentView): Promise<RolloutView | null> =>
      last ?? (await remote.get<Page<RolloutView>>(`/rollouts?agent=${name}`)).items.find(hasEnded) ?? live;
    const before = await remote.get<AgentView>(agentPath(agent));
    const { id, step, tripped } = await findRollout(
      remote,
      agent,
      action === "keep" ? (variant ?? before.baseline.id) : variant,
      action === "retry" ? lastEnded : undefined,
    );
    const policy = options.policy && (await import("../files.ts")).loadPolicy(options.policy);
    const { answer } = await remote.post<RolloutDetail>(`/rollouts/${id}/${action}`, {
      note: options.note,
      policy,
      expect: action === "approve" ? { step, tripped } : undefined,
    });
    print(options, answer, [
      ...describeRollout(answer),
      ...(await whatBecameOf(remote, before.queued, answer.id)),
    ]);
    return EXIT.done;
  };
}

/** An action can start the queued rollout, or drop it. */
async function whatBecameOf(remote: Remote, queued: RolloutView | null, actedOn: string): Promise<string[]> {
  if (!queued || queued.id === actedOn) return [];
  const { phase, canary } = await remote.get<RolloutView>(`/rollouts/${queued.id}`);
  if (phase === "queued") return [];
  return [`${canary.id}, which was queued, ${hasEnded({ phase }) ? "was dropped" : "has started"}.`];
}

export async function revert(
  agent: string,
  variant: string | undefined,
  options: ActionOptions,
): Promise<ExitCode> {
  const remote = connect(options);
  const baseline = variant ?? (await remote.get<AgentView>(agentPath(agent))).baseline.id;
  const { answer } = await remote.post<AgentView>(`${agentPath(agent)}/revert`, {
    note: options.note,
    expect: { baseline },
  });
  print(options, answer, [
    `${agent}: the baseline is ${answer.baseline.id} again. ${baseline} was rolled back.`,
  ]);
  return EXIT.done;
}
