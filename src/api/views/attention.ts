import { z } from "zod";
import { ATTENTION_CAUSES } from "../../core/decide/rollout/attention.ts";
import { MINUTE } from "../../core/time/duration.ts";
import { findAttention } from "../../engine/attention.ts";
import { judgeJob } from "../../judge/sampling.ts";
import type { JobState, StuckFilter } from "../../store/jobs.ts";
import { countJobs, listJobs } from "../../store/jobs.ts";
import type { Db } from "../../store/schema.ts";
import { readServerState } from "../../store/server-state.ts";
import type { Principal } from "../access.ts";
import type { Services } from "../context.ts";
import { visibleAgents } from "../context.ts";
import { viewJob } from "./records.ts";
import { jobView, rolloutView } from "./schemas.ts";
import { rolloutStatus } from "./status.ts";

const DELIVERIES_SHOWN = 5;

const someDeliveries = z.object({ total: z.int(), items: z.array(jobView).describe("The newest few.") });

export const attentionView = z.object({
  rollouts: z.object({
    total: z.int(),
    items: z
      .array(rolloutView.extend({ cause: z.enum(ATTENTION_CAUSES) }))
      .describe("The most pressing first."),
  }),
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
  limit: number,
): Promise<AttentionView> {
  const server = await readServerState(db, services.clock.now());
  const among = await visibleAgents(db, principal);
  const { items, frozenAgents } = await findAttention(db, server, among);
  const shown: AttentionView["rollouts"]["items"] = [];
  for (const { rollout, cause } of items.slice(0, limit))
    shown.push({ ...(await rolloutStatus(db, rollout, server, services)), cause });

  const deliveries = async (state: JobState): Promise<AttentionView["failed"]> => {
    const filter = { state, among, stuck: stuckAt(server.now) };
    const { items: jobs } = await listJobs(db, filter, { limit: DELIVERIES_SHOWN });
    return {
      total: await countJobs(db, filter),
      items: jobs.map((job) => viewJob(job, services.settings().jobHandlers)),
    };
  };
  return {
    rollouts: { total: items.length, items: shown },
    frozenAgents,
    failed: await deliveries("failed"),
    retrying: await deliveries("pending"),
  };
}
