import { lstatSync, mkdtempSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { toMs } from "../../core/time/duration.ts";
import type { CodingAgent } from "../config.ts";
import { writeEvidence } from "../evidence/gather.ts";
import { SetupFailure, type StepFailure, type TicketWork } from "../ticket-work.ts";
import type { Workspace } from "../workspace.ts";
import { prepareLaunch } from "./presets.ts";

const RESULT_BYTES = 64 * 1024;
/** All that the shell prints when it cannot start the command. */
const NOT_STARTED = /^\/bin\/sh: .*(not found|No such file or directory|Permission denied)\n$/;

/** The paths that an agent is told of. */
export interface AgentPaths {
  evidence: string;
  result: string;
}

export interface AgentTask {
  agent: CodingAgent;
  task: "investigate" | "fix";
  brief(paths: AgentPaths): string;
}

/** `result` is the text of the file that it wrote, if it wrote one. */
export type AgentRun = { failure: StepFailure } | { failure: null; result: string | null; output: string };

export async function runAgent(
  work: TicketWork,
  workspace: Workspace,
  { agent, task, brief }: AgentTask,
): Promise<AgentRun> {
  const exchange = mkdtempSync(join(workspace.scratch.folder, "task-"));
  const paths = { evidence: join(exchange, "evidence"), result: join(exchange, "result.json") };
  writeEvidence(paths.evidence, work.files);
  const env = {
    ...work.variables.agent,
    ...workspace.env,
    SCOREGATE_TASK: task,
    SCOREGATE_EVIDENCE: paths.evidence,
    SCOREGATE_RESULT: paths.result,
  };
  const { code, description, output } = await workspace.scratch.run({
    ...prepareLaunch(agent, env, exchange),
    cwd: workspace.folder,
    input: brief(paths),
    timeoutMs: toMs(work.config.timeout),
    mustLeaveNothing: true,
  });
  if (code !== 0 && NOT_STARTED.test(output))
    throw new SetupFailure(
      "The coding agent's command cannot be started. A script must be committed, and executable.",
      output,
    );
  if (code !== 0) return { failure: { reason: `The coding agent ${description}.`, output } };

  // A link could lead to a secret, and a pipe would never end.
  const file = lstatSync(paths.result, { throwIfNoEntry: false });
  if (file && (!file.isFile() || file.size > RESULT_BYTES))
    return { failure: { reason: "The coding agent's result is not a plain file of at most 64 KB.", output } };
  return {
    failure: null,
    output,
    result: file ? new TextDecoder().decode(readFileSync(paths.result)) : null,
  };
}
