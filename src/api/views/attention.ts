import { z } from "zod";
import type { Agent } from "../../core/decide/rollout/agent.ts";
import { RECENT_TROUBLE_MS, waitsForPerson, wantsLook } from "../../core/decide/rollout/attention.ts";
import { isInForce } from "../../core/decide/rollout/freeze.ts";
import type { Rollout } from "../../core/decide/rollout/rollout.ts";
import { trafficWarning } from "../../core/decide/rollout/withdrawal.ts";
import { groupBy } from "../../core/measure/health/health.ts";
import { MINUTE } from "../../core/time/duration.ts";
import { inBatches } from "../../core/time/slices.ts";
import { judgeJob } from "../../judge/sampling.ts";
import { agentNames, findAgentStates } from "../../store/agents.ts";
import { troubledRolloutsSince } from "../../store/decisions.ts";
import type { JobState, StuckFilter } from "../../store/jobs.ts";
import { countJobs, listJobs } from "../../store/jobs.ts";
import { listRollouts } from "../../store/rollouts.ts";
import type { Db } from "../../store/schema.ts";
import { readServerState } from "../../store/server-state.ts";
import type { Principal } from "../access.ts";
import type { Services } from "../context.ts";
import { visibleAgents } from "../context.ts";
import { viewJob } from "./records.ts";
import type { RolloutView } from "./schemas.ts";
import { jobView, rolloutView } from "./schemas.ts";
import { rolloutStatus } from "./status.ts";

const ROLLOUTS_SHOWN = 50;
const TROUBLES_READ = 2000;
const DELIVERIES_SHOWN = 5;
const AGENTS_IN_READ = 100;

const someDeliveries = z.object({ total: z.int(), items: z.array(jobView).describe("The newest few.") });

export const attentionView = z.object({
  rollouts: z.object({ total: z.int(), items: z.array(rolloutView) }),
  frozenAgents: z.array(z.string()).describe("Those that have a freeze of their own."),
  failed: someDeliveries,
  retrying: someDeliveries.describe("Those that are being tried again, or wait behind one that is."),
});

export type AttentionView = z.infer<typeof attentionView>;

export function stuckAt(now: number): StuckFilter {
  return { madeBefore: now - MINUTE, bulkKinds: [judgeJob.kind] };
}

/** What needs a person, among the agents that the caller may see. */
export async function viewAttention(
  db: Db,
  services: Services,
  principal: Principal,
): Promise<AttentionView> {
  const server = await readServerState(db, services.clock.now());
  const among = await visibleAgents(db, principal);
  const troubled = await troubledRolloutsSince(db, server.now - RECENT_TROUBLE_MS, among, TROUBLES_READ);
  const troubledByAgent = groupBy(troubled, ({ agent }) => agent);
  const rollouts = new Map<string, Rollout>();
  const frozenAgents: string[] = [];
  for (const names of inBatches(among ?? (await agentNames(db)), AGENTS_IN_READ)) {
    for (const state of (await findAgentStates(db, names)).values()) {
      const { agent, live } = state;
      const wanting = (troubledByAgent.get(agent.name) ?? []).filter((rollout) => wantsLook(rollout, state));
      if (live && waitsForPerson(live)) wanting.push(live);
      wanting.push(...(await unwithdrawn(db, agent)));
      for (const rollout of wanting) rollouts.set(rollout.id, rollout);
      if (isInForce(agent.freeze, server.now)) frozenAgents.push(agent.name);
    }
  }

  const items: RolloutView[] = [];
  const latestFirst = [...rollouts.values()].sort((left, right) => right.since - left.since);
  for (const rollout of latestFirst.slice(0, ROLLOUTS_SHOWN))
    items.push(await rolloutStatus(db, rollout, server, services));

  const deliveries = async (state: JobState): Promise<AttentionView["failed"]> => {
    const filter = { state, among, stuck: stuckAt(server.now) };
    const { items: jobs } = await listJobs(db, filter, { limit: DELIVERIES_SHOWN });
    return {
      total: await countJobs(db, filter),
      items: jobs.map((job) => viewJob(job, services.settings().jobHandlers)),
    };
  };
  return {
    rollouts: { total: rollouts.size, items },
    frozenAgents: frozenAgents.sort(),
    failed: await deliveries("failed"),
    retrying: await deliveries("pending"),
  };
}

/** The ended canaries that may still have traffic, however long ago they ended. */
async function unwithdrawn(db: Db, agent: Agent): Promise<Rollout[]> {
  if (agent.appliedRevision >= agent.served.revision) return [];
  const { items } = await listRollouts(db, { agent: agent.name }, { limit: 10 });
  return items.filter((rollout) => trafficWarning(rollout, agent) !== null);
}
