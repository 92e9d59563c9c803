import type { AgentView, RolloutView } from "../../api/views/schemas.ts";
import { agentPath, connect, type RemoteOptions } from "../../local/remote.ts";
import { EXIT, type ExitCode } from "../exit.ts";
import { columns, print } from "../output.ts";

const ROLLOUT_HEADINGS = ["CANARY", "PHASE", "WEIGHT", "REASON"];

function rolloutCells(rollout: RolloutView | null): string[] {
  if (!rollout) return ROLLOUT_HEADINGS.map(() => "-");
  return [
    rollout.canary.id,
    rollout.phase,
    rollout.pairs && !rollout.hadTraffic ? "shadow" : `${rollout.weight}%`,
    rollout.reason.code,
  ];
}

export async function list(agent: string | undefined, options: RemoteOptions): Promise<ExitCode> {
  const remote = connect(options);
  if (agent) {
    const { name } = await remote.get<AgentView>(agentPath(agent));
    const items = await remote.all<RolloutView>(`/rollouts?agent=${name}`);
    const rows = items.map((rollout) => [rollout.createdAt, rollout.baseline.id, ...rolloutCells(rollout)]);
    print(options, { items }, columns([["CREATED", "BASELINE", ...ROLLOUT_HEADINGS], ...rows]));
    return EXIT.done;
  }
  const items = await remote.all<AgentView>("/agents");
  const rows = items.map(({ name, baseline, live, last, queued, freeze }) => [
    name,
    baseline.id,
    ...rolloutCells(live ?? last),
    queued?.canary.id ?? "-",
    freeze ? "yes" : "-",
  ]);
  const none = ["No agents yet. Begin with: scoregate start AGENT VARIANT --baseline ID"];
  print(
    options,
    { items },
    rows.length > 0
      ? columns([["AGENT", "BASELINE", ...ROLLOUT_HEADINGS, "QUEUED", "FROZEN"], ...rows])
      : none,
  );
  return EXIT.done;
}
