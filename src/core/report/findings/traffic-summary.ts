import { MAX_NAMES, meanScore } from "../../decide/gate/count-scores.ts";
import { OVERFLOW } from "../../decide/gate/totals.ts";
import type { Scale } from "../../decide/policy/policy.ts";
import { murmur3 } from "../../decide/split/hash.ts";
import type { Interaction } from "../../measure/evidence/interaction.ts";
import { HOUR } from "../../time/duration.ts";
import { categoryName, type FindingKey, findingKeysOf, isCatchAll } from "./finding-key.ts";

const MAX_MODELS = 50;
const MAX_FINDING_KEYS = 500;
/** A traffic group ends on the hour once it has this many judged replies. */
const JUDGED_IN_GROUP = 50;
export const EXAMPLES = 5;

export interface Sums {
  count: number;
  sum: number;
  squares: number;
}

/** The replies that had one finding key. */
export interface Tally {
  count: number;
  subjects: number;
  /** The sum of the squares of each subject's count, which is large when a few subjects have most of it. */
  squares: number;
  firstAt: number;
  lastAt: number;
  /** Counts by the hour since the epoch. */
  hours: Record<number, number>;
  latency: Sums;
  /** Sums of 1 for each 4xx status and 0 for any other, so their mean is the 4xx rate. */
  clientErrors: Sums;
  examples: string[];
}

/** The replies of one variant and model over some hours, which are taken to be sampled for judging at one rate. */
export interface TrafficGroup {
  variant: string;
  model: string | null;
  replies: number;
  /** The replies that its judged ones stand for. */
  represented: number;
  /** Those that the variant had not served earlier in the period. A tally counts likewise. */
  subjects: number;
  latency: Sums;
  scores: Sums;
  categories: Map<string, Sums>;
  tallies: Map<FindingKey, Tally>;
}

/** What an agent's replies showed over a period. */
export type TrafficSummary = TrafficGroup[];

/** How far back the usual rate of a finding key is taken from. */
export const HISTORY_DAYS = 28;

export interface Period {
  from: number;
  summary: TrafficSummary;
}

function emptySums(): Sums {
  return { count: 0, sum: 0, squares: 0 };
}

function newTally(at: number): Tally {
  return {
    count: 0,
    subjects: 0,
    squares: 0,
    firstAt: at,
    lastAt: at,
    hours: {},
    latency: emptySums(),
    clientErrors: emptySums(),
    examples: [],
  };
}

function add(sums: Sums, value: number | null | undefined): void {
  if (value === null || value === undefined) return;
  sums.count++;
  sums.sum += value;
  sums.squares += value * value;
}

function getOrCreate<Key, Value>(map: Map<Key, Value>, key: Key, make: () => Value): Value {
  if (!map.has(key)) map.set(key, make());
  return map.get(key) as Value;
}

/** Takes interactions one at a time, oldest first. */
export function startSummary(scale: Scale): {
  count(interaction: Interaction): void;
  finish(): TrafficSummary;
} {
  const runs = new Map<string, { groups: TrafficGroup[]; hour: number }>();
  const subjects = new Map<string, Map<number, number>>();

  /** Returns how often the subject was counted under the key before. */
  const countSubject = (group: TrafficGroup | Tally, key: string, subject: number | null): number => {
    const counts = getOrCreate(subjects, key, () => new Map<number, number>());
    const before = subject === null ? 0 : (counts.get(subject) ?? 0);
    if (subject !== null) counts.set(subject, before + 1);
    if (before === 0) group.subjects++;
    return before;
  };

  // The sampling rate can change within a day: after a ticket closes, a promotion, or a spent budget. So groups are short.
  const groupOf = (variant: string, model: string | null, hour: number): TrafficGroup => {
    const key = `${variant}\n${model}`;
    if (runs.size >= MAX_MODELS && !runs.has(key) && model !== OVERFLOW)
      return groupOf(variant, OVERFLOW, hour);
    const run = getOrCreate(runs, key, () => ({ groups: [], hour }));
    const last = run.groups.at(-1);
    if (!last || (hour > run.hour && last.scores.count >= JUDGED_IN_GROUP)) {
      const sums = { latency: emptySums(), scores: emptySums(), categories: new Map(), tallies: new Map() };
      run.groups.push({ variant, model, replies: 0, represented: 0, subjects: 0, ...sums });
    }
    run.hour = hour;
    return run.groups.at(-1) as TrafficGroup;
  };

  return {
    count(interaction: Interaction): void {
      const { id, variant, model, servedAt, latencyMs, status } = interaction;
      // A score that found no interaction says nothing of any variant.
      if (variant === null) return;
      const hour = Math.floor(servedAt / HOUR);
      const group = groupOf(variant, model, hour);
      // A small integer takes far less memory than an id.
      const subject = interaction.subject === null ? null : murmur3(interaction.subject) >> 1;
      const score = meanScore(interaction.scores);
      group.replies++;
      if (!interaction.failed || score !== null) group.represented++;
      countSubject(group, variant, subject);
      add(group.latency, latencyMs);
      add(group.scores, score);
      if (score !== null) {
        const name = categoryName(interaction);
        const hasRoom = group.categories.size < MAX_NAMES || group.categories.has(name);
        add(getOrCreate(group.categories, hasRoom ? name : OVERFLOW, emptySums), score);
      }

      for (const findingKey of findingKeysOf(interaction, scale)) {
        const hasRoom = group.tallies.size < MAX_FINDING_KEYS || group.tallies.has(findingKey);
        if (!hasRoom && !isCatchAll(findingKey)) continue;
        const tally = getOrCreate(group.tallies, findingKey, () => newTally(servedAt));
        tally.count++;
        tally.lastAt = servedAt;
        tally.hours[hour] = (tally.hours[hour] ?? 0) + 1;
        tally.examples = [id, ...tally.examples].slice(0, EXAMPLES);
        const earlierHits = countSubject(tally, `${variant}\n${findingKey}`, subject);
        // (n + 1)² − n²
        tally.squares += 2 * earlierHits + 1;
        add(tally.latency, latencyMs);
        add(tally.clientErrors, status === undefined ? null : Number(status >= 400 && status < 500));
      }
    },
    finish(): TrafficSummary {
      for (const { groups } of runs.values()) {
        // A last group with no judged reply is represented by the one before it.
        const [before, last] = groups.slice(-2);
        if (before && last?.scores.count === 0) before.represented += last.represented;
      }
      return [...runs.values()].flatMap(({ groups }) => groups);
    },
  };
}
