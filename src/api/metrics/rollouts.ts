import { currentReason } from "../../core/decide/rollout/current-reason.ts";
import { readRollout } from "../../core/decide/rollout/read-rollout.ts";
import { ARMS } from "../../core/decide/split/split.ts";
import { liveRollouts } from "../../store/rollouts.ts";
import type { Db } from "../../store/schema.ts";
import { readServerState } from "../../store/server-state.ts";
import { loadWindowStates } from "../../store/windows.ts";
import { freeLabel, textGauge } from "./text-gauge.ts";

/** The gauges of every live rollout, in Prometheus's text format. */
export async function liveRolloutMetrics(db: Db, now: number): Promise<string> {
  const live = textGauge("rollout_live", "A live rollout, with its phase and reason.");
  const weight = textGauge("rollout_weight_percent", "A live canary's share of traffic.");
  const drop = textGauge("rollout_drop", "The baseline's average less the canary's.");
  const judged = textGauge("window_interactions", "Judged interactions in the open window.");
  const guardrail = textGauge("guardrail", "A live rollout's guardrail or metric, with its state.");
  const guardrailMean = textGauge("guardrail_mean", "An arm's average of a guarded figure or a metric.");

  const time = await readServerState(db, now);
  for await (const rollouts of liveRollouts(db)) {
    const windowStates = await loadWindowStates(db, rollouts);
    for (const rollout of rollouts) {
      const reading = readRollout(rollout, windowStates.get(rollout.id) ?? null, time);
      const { code } = currentReason(rollout, reading, null, now);
      const agent = `agent="${rollout.agent}"`;
      live.add(`${agent},phase="${rollout.phase}",reason="${code}"`, 1);
      weight.add(agent, rollout.weight);
      if (reading?.comparison.test) drop.add(agent, reading.comparison.test.drop);
      for (const arm of ARMS) judged.add(`${agent},arm="${arm}"`, reading?.comparison[arm].interactions ?? 0);
      for (const one of reading?.guardrails ?? []) {
        if (one.state === "no-data" && !one.guardrail?.required) continue;
        const labels = `${agent},kind="${one.kind}",${freeLabel("name", one.name)}`;
        guardrail.add(`${labels},state="${one.state}"`, 1);
        for (const arm of ARMS) if (one.means) guardrailMean.add(`${labels},arm="${arm}"`, one.means[arm]);
      }
    }
  }
  return [live, weight, drop, judged, guardrail, guardrailMean].map((gauge) => gauge.text()).join("\n");
}
