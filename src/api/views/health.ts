import { z } from "zod";
import type { Rollout } from "../../core/decide/rollout/rollout.ts";
import { hadTraffic, hasEnded, PHASES } from "../../core/decide/rollout/rollout.ts";
import { groupBy, healthOf } from "../../core/measure/health/health.ts";
import { scaleAt } from "../../core/report/findings/scales.ts";
import { DAY, HOUR, toIso, toMs } from "../../core/time/duration.ts";
import { readReplyCounts } from "../../store/agent-hours.ts";
import { findAgentState, unknownAgent } from "../../store/agents.ts";
import { listWorstRecent } from "../../store/interactions.ts";
import { hasRecords } from "../../store/remove-agent.ts";
import { listRollouts } from "../../store/rollouts.ts";
import type { Db } from "../../store/schema.ts";
import { viewInteraction } from "./records.ts";
import { interactionView } from "./schemas.ts";

/** By the span of time asked for, the hours that one point stands for. */
const PERIOD_HOURS = { "24h": 1, "7d": 6, "30d": 24 };
const WORST_SHOWN = 10;
const ROLLOUTS_MARKED = 200;

export const healthSpan = z.enum(["24h", "7d", "30d"]);

const namedScores = z.array(z.object({ name: z.string(), judged: z.int(), score: z.number() }));
const figures = z.object({
  replies: z.int(),
  failed: z.int(),
  judged: z.int(),
  score: z.number().nullable().describe("The average, corrected for sampling, on the agent's current scale."),
  categories: namedScores,
  models: namedScores,
});

export const healthView = z.object({
  from: z.iso.datetime(),
  to: z.iso.datetime(),
  scale: z.object({ min: z.number(), max: z.number(), better: z.enum(["higher", "lower"]).optional() }),
  overall: figures,
  periods: z
    .array(figures.extend({ at: z.iso.datetime() }))
    .describe("Oldest first, each at its start. One with no replies has zeros."),
  rollouts: z.array(
    z.object({
      id: z.string(),
      variant: z.string(),
      phase: z.enum(PHASES),
      startedAt: z.iso.datetime(),
      endedAt: z.iso.datetime().nullable(),
    }),
  ),
  worst: z.array(interactionView).describe("Of the last 24 hours."),
});

export type HealthView = z.infer<typeof healthView>;

/** The first hour of a span that ends with the current one. */
export function firstHourOf(span: string, now: number): number {
  return Math.floor((now - toMs(span)) / HOUR) + 1;
}

export async function viewHealth(
  db: Db,
  agent: string,
  span: z.infer<typeof healthSpan>,
  now: number,
): Promise<HealthView> {
  const { items: rollouts } = await listRollouts(db, { agent }, { limit: ROLLOUTS_MARKED });
  if (rollouts.length === 0 && !(await hasRecords(db, agent)) && !(await findAgentState(db, agent)))
    throw unknownAgent(agent);
  const scale = scaleAt(rollouts, Infinity);
  const fromHour = firstHourOf(span, now);
  const periodHours = PERIOD_HOURS[span];
  const counts = await readReplyCounts(db, [agent], { fromHour, periodHours });
  const byPeriod = groupBy(counts, ({ period }) => period);
  const periods: HealthView["periods"] = [];
  for (let hour = fromHour; hour * HOUR <= now; hour += periodHours)
    periods.push({ at: toIso(hour * HOUR), ...healthOf(byPeriod.get(hour) ?? [], scale) });

  const wasLiveInSpan = (rollout: Rollout): boolean =>
    hadTraffic(rollout) && (!hasEnded(rollout) || rollout.since >= fromHour * HOUR);
  return {
    from: toIso(fromHour * HOUR),
    to: toIso(now),
    scale,
    overall: healthOf(counts, scale),
    periods,
    rollouts: rollouts.filter(wasLiveInSpan).map((rollout) => ({
      id: rollout.id,
      variant: rollout.canary.id,
      phase: rollout.phase,
      startedAt: toIso(rollout.startedAt ?? rollout.createdAt),
      endedAt: hasEnded(rollout) ? toIso(rollout.since) : null,
    })),
    worst: (await listWorstRecent(db, agent, { since: now - DAY, limit: WORST_SHOWN })).map(viewInteraction),
  };
}
