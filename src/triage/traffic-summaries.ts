import type { Scale } from "../core/decide/policy/policy.ts";
import type { Rollout } from "../core/decide/rollout/rollout.ts";
import type { Interaction } from "../core/measure/evidence/interaction.ts";
import { convertScore, convertSummary, scaleAt } from "../core/report/findings/scales.ts";
import {
  HISTORY_DAYS,
  type Period,
  startSummary,
  type TrafficSummary,
} from "../core/report/findings/traffic-summary.ts";
import { DAY, HOUR } from "../core/time/duration.ts";
import { inSlices } from "../core/time/slices.ts";
import { listServed } from "../store/interactions.ts";
import type { Store } from "../store/store.ts";
import { findDaySummary, saveDaySummary } from "../store/traffic-summaries.ts";

const PAGE_SIZE = 1000;
/** Clients that were out of touch can serve a canary after its end. Those of the next hour count toward it. */
const LATE_REPLIES_MS = HOUR;

export interface TrafficSummaries {
  between(from: number, to: number): Promise<TrafficSummary>;
  /** An ended rollout's last window. Only here do the replies of a shadow step count, which show its fault. */
  ofLastWindow(rollout: Rollout): Promise<TrafficSummary>;
  /** All that an ended rollout's canary served, with what clients gave out before they had heard of its end. */
  ofCanary(rollout: Rollout, now: number): Promise<TrafficSummary>;
  /** The last 24 hours, the 24 before, and then whole days in UTC, going back. */
  history(now: number): Promise<[Period, Period, ...Period[]]>;
}

function wasSeen({ isShadow }: Interaction): boolean {
  return !isShadow;
}

/** Every summary is on the scale that is in force now. `rollouts` are the agent's, newest first. */
export function trafficSummaries(
  store: Store,
  agent: string,
  rollouts: Rollout[],
  signal: AbortSignal,
): TrafficSummaries {
  const scaleNow = scaleAt(rollouts, Infinity);

  const onScale = (interaction: Interaction, scale: Scale): Interaction => {
    if (interaction.scores.length === 0) return interaction;
    const scaleThen = scaleAt(rollouts, interaction.heardAt);
    const scores = interaction.scores.map((one) => ({
      ...one,
      score: convertScore(one.score, scaleThen, scale),
    }));
    return { ...interaction, scores };
  };

  const between = async (
    from: number,
    to: number,
    scale = scaleNow,
    isWanted: (interaction: Interaction) => boolean = wasSeen,
  ): Promise<TrafficSummary> => {
    const summary = startSummary(scale);
    for (let after = { servedAt: from, id: "" }; ; ) {
      signal.throwIfAborted();
      const page = await store.read((db) => listServed(db, agent, { after, to, limit: PAGE_SIZE }));
      await inSlices(page.filter(isWanted), (interaction) => summary.count(onScale(interaction, scale)));
      const last = page[PAGE_SIZE - 1];
      if (!last) return summary.finish();
      after = last;
    }
  };

  /** Its scores have all come by now, so it is computed once and cached, on the scale that the day ended with. */
  const wholeDay = async (day: number): Promise<TrafficSummary> => {
    const scale = scaleAt(rollouts, (day + 1) * DAY);
    const stored = await store.read((db) => findDaySummary(db, agent, day));
    if (stored) return convertSummary(stored, scale, scaleNow);
    const summary = await between(day * DAY, (day + 1) * DAY, scale);
    if (summary.length > 0) await store.write((db) => saveDaySummary(db, agent, day, summary));
    return convertSummary(summary, scale, scaleNow);
  };

  const recent = async (from: number): Promise<Period> => ({
    from,
    summary: await between(from, from + DAY),
  });

  return {
    between,
    ofLastWindow({ windows, since }: Rollout): Promise<TrafficSummary> {
      const last = windows.at(-1);
      const isWanted =
        last?.kind === "shadow" ? ({ pair }: Interaction): boolean => pair?.role === "half" : wasSeen;
      return between(last?.openedAt ?? since, since + 1, scaleNow, isWanted);
    },
    ofCanary({ id, canary, startedAt, since }: Rollout, now: number): Promise<TrafficSummary> {
      const retry = rollouts.findLast(
        (other) => other.canary.id === canary.id && other.id !== id && other.createdAt >= since,
      );
      const to = Math.min(now + 1, since + LATE_REPLIES_MS, retry?.startedAt ?? Infinity);
      return between(startedAt ?? since, to, scaleNow, (one) => wasSeen(one) && one.variant === canary.id);
    },
    async history(now: number): Promise<[Period, Period, ...Period[]]> {
      const periods: [Period, Period, ...Period[]] = [await recent(now - DAY), await recent(now - 2 * DAY)];
      const today = Math.floor(now / DAY);
      for (let day = today - 3; day >= today - HISTORY_DAYS; day--)
        periods.push({ from: day * DAY, summary: await wholeDay(day) });
      return periods;
    },
  };
}
