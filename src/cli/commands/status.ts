import type { AgentView, RolloutView } from "../../api/views/schemas.ts";
import { connect, type RemoteOptions } from "../../local/remote.ts";
import { describeFreezeView, describeProblem, describeRollout } from "../describe.ts";
import { EXIT, type ExitCode } from "../exit.ts";
import { findRollout } from "../find-rollout.ts";
import { print } from "../output.ts";

export async function status(
  agent: string,
  variant: string | undefined,
  options: RemoteOptions & { ticket?: boolean },
): Promise<ExitCode> {
  const notes: string[] = [];
  const pick = ({ live, last, queued, freeze, problem }: AgentView): RolloutView | null => {
    if (problem) notes.push(describeProblem(agent, problem));
    if (queued && live) notes.push(`${queued.canary.id} is queued behind it.`);
    if (freeze) notes.push(`${agent} is ${describeFreezeView(freeze)}.`);
    return live ?? queued ?? last;
  };
  const rollout = await findRollout(connect(options), agent, variant, pick);
  const { ticket } = rollout;
  const inFull = ticket ? ["", `# ${ticket.title}`, "", ticket.body] : ["This rollout has no ticket."];
  print(options, rollout, [...describeRollout(rollout), ...notes, ...(options.ticket ? inFull : [])]);
  return EXIT.done;
}
