import { type Average, average } from "./measure.ts";
import type { TrafficGroup, TrafficSummary } from "./traffic-summary.ts";

export const TOPICS = [
  "opened",
  "verified",
  "reopened",
  "promoted",
  "rolledBack",
  "fixDrafted",
  "fixMerged",
  "fixClosed",
  "fixReverted",
] as const;
export type Topic = (typeof TOPICS)[number];

/** An average of fewer judged replies than this is mostly noise, so its change is not shown. */
const MIN_JUDGED = 10;

export interface Scored {
  agent: string;
  name: string;
  judged: number;
  mean: number;
  /** Against the 24 hours before. */
  change: number | null;
}

export interface Digest {
  date: string;
  happenings: { topic: Topic; agent: string; text: string }[];
  categories: Scored[];
  models: Scored[];
}

/** An agent's scores by category and by model, over all the replies that its users got. */
export function scoreTables(
  agent: string,
  today: TrafficSummary,
  yesterday: TrafficSummary,
): Pick<Digest, "categories" | "models"> {
  const rows = (
    names: string[],
    averageOf: (summary: TrafficSummary, name: string) => Average | null,
  ): Scored[] => {
    const scored: Scored[] = [];
    for (const name of [...new Set(names)].sort()) {
      const now = averageOf(today, name);
      if (!now) continue;
      const change = changeSince(averageOf(yesterday, name), now);
      scored.push({ agent, name, judged: now.judged, mean: now.mean, change });
    }
    return scored;
  };
  const categories = today.flatMap((group) => [...group.categories.keys()]);
  return { categories: rows(categories, average), models: rows(today.map(modelOf), modelAverage) };
}

function modelOf({ model }: TrafficGroup): string {
  return model ?? "unnamed model";
}

function modelAverage(summary: TrafficSummary, model: string): Average | null {
  return average(summary.filter((group) => modelOf(group) === model));
}

function changeSince(before: Average | null, now: Average): number | null {
  if (!before || Math.min(now.judged, before.judged) < MIN_JUDGED) return null;
  return now.mean - before.mean;
}

/** The part of a digest that is about the agents that `reaches` accepts. */
export function digestForAgents(digest: Digest, reaches: (agent: string) => boolean): Digest {
  const only = <Row extends { agent: string }>(rows: Row[]): Row[] =>
    rows.filter(({ agent }) => reaches(agent));
  return {
    ...digest,
    happenings: only(digest.happenings),
    categories: only(digest.categories),
    models: only(digest.models),
  };
}
