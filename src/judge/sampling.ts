import { z } from "zod";
import { hasEnoughPairs } from "../core/decide/gate/pairs.ts";
import type { Agent } from "../core/decide/rollout/agent.ts";
import type { Rollout } from "../core/decide/rollout/rollout.ts";
import { type Judging, judgeRate } from "../core/decide/split/judging.ts";
import { isSampled, type Split } from "../core/decide/split/split.ts";
import { toMs } from "../core/time/duration.ts";
import type { KeepTranscripts } from "../engine/intake/intake.ts";
import { defineJob, type JobType } from "../engine/jobs/define-job.ts";
import { findAgents, latestRollouts } from "../store/agents.ts";
import { plainJson } from "../store/json-cache.ts";
import type { Db } from "../store/schema.ts";
import { readStoredValues, type StoredValue, storedValue } from "../store/stored-values.ts";
import { dominantModels } from "../store/traffic.ts";
import { addTranscript } from "../store/transcripts.ts";
import { loadWindowStates } from "../store/windows.ts";
import type { JudgeConfig } from "./config.ts";

const judgePayload = z.object({
  interactionId: z.string(),
  /** The rollout in whose sample it is. Null for one that is judged beyond that sample, or outside a rollout. */
  sampleOf: z.string().nullable(),
  /** The key of its pair, whose halves are skipped together or not at all. */
  pair: z.string().optional(),
});

export type JudgePayload = z.output<typeof judgePayload>;
export const judgeJob: JobType<JudgePayload> = defineJob("judge", judgePayload);

/** Until when all of an agent's replies are judged. */
export function judgeAllUntil(agent: string): StoredValue<number> {
  return storedValue("judge-all", agent);
}

/** The served splits, with what each agent's judge should grade: the built-in panel, or the team's own. */
export async function servedSplits(
  db: Db,
  config: JudgeConfig | undefined,
  names: string[],
  now: number,
): Promise<Map<string, Split>> {
  const regrades = await readStoredValues(db, names.map(judgeAllUntil));
  const models = config && (await dominantModels(db, names, now));
  const splits = new Map<string, Split>();
  const agents = await findAgents(db, names);
  const resting = await agentsWithEnoughPairs(db, agents);
  for (const { name, served } of agents) {
    const all = now < (regrades.get(judgeAllUntil(name).name) ?? 0);
    // In a rollout the policy's rates stand, since the gate relies on them.
    const sampling = all && !served.canary ? { baseline: 1, canary: 1 } : served.sampling;
    const judging = config && { ...config.sampling, dominantModel: models?.get(name) ?? null, all };
    const shadow = served.shadow && resting.has(name) ? { ...served.shadow, rate: 0 } : served.shadow;
    splits.set(name, { ...served, sampling, judging, shadow });
  }
  return splits;
}

/** The agents whose shadow step wants no more pairs for now. */
async function agentsWithEnoughPairs(db: Db, agents: Agent[]): Promise<Set<string>> {
  const names = agents.filter(({ served }) => served.shadow).map(({ name }) => name);
  if (names.length === 0) return new Set();
  const rollouts = await latestRollouts(db, names, plainJson());
  const windowStates = await loadWindowStates(db, rollouts);
  const hasEnough = ({ id, phase, policy }: Rollout): boolean => {
    const totals = windowStates.get(id)?.totals;
    return phase === "paused" || (totals !== undefined && hasEnoughPairs(totals, policy));
  };
  return new Set(rollouts.filter(hasEnough).map(({ agent }) => agent));
}

async function judgingOf(db: Db, { sampling }: JudgeConfig, agent: string, now: number): Promise<Judging> {
  const all = now < ((await judgeAllUntil(agent).get(db)) ?? 0);
  return { ...sampling, dominantModel: (await dominantModels(db, [agent], now)).get(agent) ?? null, all };
}

/** Stores the sampled transcripts with their jobs, in the commit that takes in their interactions. */
export function sampleTranscripts(config: JudgeConfig): KeepTranscripts {
  return async (transaction, { agent, rollout, transcripts }, now) => {
    const judging = await judgingOf(transaction.db, config, agent, now);
    for (const { interaction, messages } of transcripts) {
      const { id, subject, place, model, failed, pair, isShadow } = interaction;
      if (isShadow && !place) continue;
      const window = rollout?.windows.findLast(({ step }) => step === place?.step);
      const armRate = place && window ? window.sampling[place.arm] : null;
      // A crash is an error, and has no reply to grade.
      if (failed || !isSampled(id, judgeRate(judging, armRate, model))) continue;
      await addTranscript(
        transaction.db,
        { agent, id, messages, result: null, review: null },
        { subject, expiresAt: now + toMs(config.keepTranscripts) },
      );
      const payload: JudgePayload = {
        interactionId: id,
        sampleOf: place && isSampled(id, armRate ?? 0) ? place.rolloutId : null,
        pair: pair?.key,
      };
      const key = `${agent} ${id}`;
      await judgeJob.enqueue(transaction, { key, lane: key, agent, rolloutId: null, payload }, now);
    }
  };
}
