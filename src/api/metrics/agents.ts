import { defaultPolicy } from "../../core/decide/policy/policy.ts";
import { groupBy, healthOf, NAMES_CHARTED } from "../../core/measure/health/health.ts";
import { agentsWithHours, readReplyCounts } from "../../store/agent-hours.ts";
import { latestRollouts } from "../../store/agents.ts";
import { plainJson } from "../../store/json-cache.ts";
import type { Db } from "../../store/schema.ts";
import { firstHourOf } from "../views/health.ts";
import { freeLabel, textGauge } from "./text-gauge.ts";

/** The figures that each agent's page shows for 24 hours, in Prometheus's text format. */
export async function agentHealthMetrics(db: Db, now: number): Promise<string> {
  const replies = textGauge("agent_replies", "An agent's replies in the last 24 hours.");
  const failed = textGauge("agent_failed_replies", "Those of them that failed.");
  const judged = textGauge("agent_judged_replies", "Those of them that were judged.");
  const score = textGauge("agent_score", "Their average score, corrected for sampling.");
  const categoryScore = textGauge("agent_category_score", "The same, in one category.");
  const modelScore = textGauge("agent_model_score", "The same, for one model.");

  const span = { fromHour: firstHourOf("24h", now), periodHours: 24 };
  for await (const agents of agentsWithHours(db)) {
    const rollouts = await latestRollouts(db, agents, plainJson());
    for (const [name, counts] of groupBy(await readReplyCounts(db, agents, span), ({ agent }) => agent)) {
      const { scale } = rollouts.find(({ agent }) => agent === name)?.policy ?? defaultPolicy;
      const health = healthOf(counts, scale);
      const agent = `agent="${name}"`;
      replies.add(agent, health.replies);
      failed.add(agent, health.failed);
      judged.add(agent, health.judged);
      if (health.score !== null) score.add(agent, health.score);
      for (const one of health.categories.slice(0, NAMES_CHARTED))
        categoryScore.add(`${agent},${freeLabel("category", one.name)}`, one.score);
      for (const one of health.models.slice(0, NAMES_CHARTED))
        modelScore.add(`${agent},${freeLabel("model", one.name)}`, one.score);
    }
  }
  return [replies, failed, judged, score, categoryScore, modelScore].map((gauge) => gauge.text()).join("\n");
}
