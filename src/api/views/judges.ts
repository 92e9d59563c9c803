import { z } from "zod";
import { QUALITIES } from "../../core/decide/policy/scale.ts";
import { type ControlRecord, NO_CONTROLS } from "../../core/measure/judging/control-rounds.ts";
import { evaluation } from "../../core/measure/judging/evaluation.ts";
import { panelWarnings } from "../../core/measure/judging/warnings.ts";
import { toIso } from "../../core/time/duration.ts";
import { storedControls } from "../../judge/control-records.ts";
import { judgeHealth } from "../../judge/health.ts";
import { judgeJob } from "../../judge/sampling.ts";
import { readAgreement } from "../../store/agreement.ts";
import { backlog } from "../../store/jobs.ts";
import type { Db } from "../../store/schema.ts";
import { totalOf, usageToday } from "../../store/usage.ts";
import type { Principal } from "../access.ts";
import type { Services } from "../context.ts";
import { visibleAgents } from "../context.ts";

const controlsView = z.object({
  isFlagged: z.boolean().describe("It does not grade replies to other requests clearly lower."),
  lastRound: z.object({ caught: z.int(), missed: z.int(), endedAt: z.iso.datetime() }).nullable(),
});

export const judgesView = z.object({
  warnings: z.array(z.string()).describe("What keeps the panel or a source from scoring as it should."),
  judges: z.array(
    z.object({
      name: z.string(),
      model: z.string(),
      weight: z.number(),
      fault: z.string().nullable(),
      isFailing: z.boolean(),
      lastMiss: z.string().nullable(),
      lastMissAt: z.iso.datetime().nullable(),
      answered: z.int(),
      missed: z.int(),
      tokens: z.int(),
      controls: controlsView,
    }),
  ),
  today: z.object({ tokens: z.int(), budget: z.int(), thinned: z.int(), backlog: z.int() }).nullable(),
  agreement: z.array(
    z.object({
      judge: z.string(),
      category: z.string(),
      against: z.enum(["panel", "people"]),
      verdicts: z.int(),
      agreement: z.number(),
      gap: z.number(),
      isLasting: z.boolean(),
    }),
  ),
  sources: z.array(
    z.object({
      agent: z.string(),
      score: z.string(),
      through: z.iso.datetime().nullable(),
      error: z.string().nullable(),
    }),
  ),
});

export const blindView = z.object({
  agent: z.string(),
  id: z.string(),
  messages: z.array(z.object({ role: z.string(), text: z.string() })),
});
export const transcriptView = blindView.extend({
  result: z
    .object({
      category: z.string().nullable(),
      verdicts: z.array(evaluation.extend({ judge: z.string() })),
      missing: z.array(z.object({ judge: z.string(), why: z.string() })),
    })
    .nullable(),
  review: z.object({ quality: z.enum(QUALITIES), by: z.string() }).nullable(),
});

export const reviewView = z.object({
  next: blindView.nullable(),
  cursor: z.string().nullable().describe("Pass it back to get the transcript after this one."),
});

export type ReviewView = z.infer<typeof reviewView>;
export type JudgesView = z.infer<typeof judgesView>;
export type BlindView = z.infer<typeof blindView>;
export type TranscriptView = z.infer<typeof transcriptView>;

function viewControls({ isFlagged, lastRound }: ControlRecord): z.infer<typeof controlsView> {
  if (!lastRound) return { isFlagged, lastRound };
  const { caught, missed, endedAt } = lastRound;
  return { isFlagged, lastRound: { caught, missed, endedAt: toIso(endedAt) } };
}

export async function viewJudges(
  db: Db,
  { settings, clock }: Services,
  principal: Principal,
): Promise<JudgesView> {
  const { judge, sourceStatuses } = settings();
  const now = clock.now();
  const usage = await usageToday(db, now);
  const healths = await judgeHealth.get(db);
  const records = await storedControls.get(db);
  const queued = (await backlog(db)).find(({ kind, state }) => kind === judgeJob.kind && state === "pending");
  const statuses = await sourceStatuses(db);
  const sources = statuses.filter(({ agent }) => principal.reaches?.(agent) ?? true);

  const judges = (judge?.panel ?? []).map(({ name, model, weight }) => {
    const { answered = 0, missed = 0, tokens = 0 } = usage.find((one) => one.judge === name) ?? {};
    const {
      fault = null,
      isFailing = false,
      classifierFault,
      lastMiss = null,
      lastMissAt,
    } = healths?.find((one) => one.name === name) ?? {};
    return {
      name,
      model,
      weight,
      fault,
      isFailing,
      classifierFault,
      lastMiss,
      lastMissAt,
      answered,
      missed,
      tokens,
      controls: records?.find((one) => one.name === name)?.controls ?? NO_CONTROLS,
    };
  });
  const today = judge && {
    tokens: totalOf(usage, "tokens"),
    budget: judge.dailyTokens,
    thinned: totalOf(usage, "thinned"),
    backlog: queued?.jobs ?? 0,
  };
  const warnings = today ? panelWarnings({ ...today, judges, waitedMs: now - (queued?.oldest ?? now) }) : [];
  for (const { agent, error } of sources)
    if (error) warnings.push(`The scores of ${agent} are not coming in: ${error}.`);
  return {
    warnings,
    judges: judges.map((one) => ({
      ...one,
      lastMissAt: one.lastMissAt ? toIso(one.lastMissAt) : null,
      controls: viewControls(one.controls),
    })),
    today: today ?? null,
    agreement: await readAgreement(db, now, await visibleAgents(db, principal)),
    sources: sources.map((source) => ({ ...source, through: source.through ? toIso(source.through) : null })),
  };
}
