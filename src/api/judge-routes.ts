import { z } from "zod";
import { identifier } from "../input/fields.ts";
import { section } from "../input/issues.ts";
import { Refusal } from "../input/refusal.ts";
import { backlog } from "../jobs/queue.ts";
import { countAgreement, readAgreement } from "../judge/calibration.ts";
import { evaluation } from "../judge/evaluation.ts";
import { panelFaults } from "../judge/faults.ts";
import { JUDGE_JOB } from "../judge/sampling.ts";
import { findTranscript, nextForReview, saveTranscript, type Transcript } from "../judge/transcripts.ts";
import { totalOf, usageToday } from "../judge/usage.ts";
import { QUALITIES } from "../policy/scale.ts";
import { pollState } from "../sources/langfuse.ts";
import type { Db } from "../store/schema.ts";
import { toIso } from "../time/duration.ts";
import { type App, type Services, visibleAgents } from "./context.ts";
import { agentParams } from "./requests.ts";

const judgesView = z.object({
  judges: z.array(
    z.object({
      name: z.string(),
      model: z.string(),
      weight: z.number(),
      fault: z.string().nullable(),
      lastMiss: z.string().nullable(),
      answered: z.int(),
      missed: z.int(),
      tokens: z.int(),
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

const blindView = z.object({
  agent: z.string(),
  id: z.string(),
  messages: z.array(z.object({ role: z.string(), text: z.string() })),
});
const transcriptView = blindView.extend({
  result: z
    .object({
      category: z.string().nullable(),
      verdicts: z.array(evaluation.extend({ judge: z.string() })),
      missing: z.array(z.object({ judge: z.string(), why: z.string() })),
    })
    .nullable(),
  review: z.object({ quality: z.enum(QUALITIES), by: z.string() }).nullable(),
});

export type JudgesView = z.infer<typeof judgesView>;
export type BlindView = z.infer<typeof blindView>;
export type TranscriptView = z.infer<typeof transcriptView>;

export function judgeRoutes(app: App, { store, clock, judge, sources }: Services): void {
  const params = agentParams.extend({ id: identifier });
  const operate = { permission: "operate" } as const;
  const getTranscript = async (db: Db, { agent, id }: z.infer<typeof params>): Promise<Transcript> => {
    const transcript = await findTranscript(db, agent, id, clock.now());
    if (!transcript)
      throw new Refusal("not-found", "There is no such transcript. It was not sampled, or it has expired.");
    return transcript;
  };

  app.get(
    "/v1/judges",
    {
      config: { permission: "view" },
      schema: { summary: "The state of the panel and of polled sources.", response: { 200: judgesView } },
    },
    ({ principal }) =>
      store.read(async (db) => {
        const usage = await usageToday(db, clock.now());
        const faults = await panelFaults.get(db);
        const waiting =
          (await backlog(db)).find(({ kind, state }) => kind === JUDGE_JOB && state === "pending")?.jobs ?? 0;
        const polled = sources.langfuse.filter(({ agent }) => principal.reaches?.(agent) ?? true);
        return {
          judges: (judge?.panel ?? []).map(({ name, model, weight }) => {
            const { answered = 0, missed = 0, tokens = 0 } = usage.find((one) => one.judge === name) ?? {};
            const { fault = null, lastMiss = null } = faults?.find((one) => one.name === name) ?? {};
            return { name, model, weight, fault, lastMiss, answered, missed, tokens };
          }),
          today: judge
            ? {
                tokens: totalOf(usage, "tokens"),
                budget: judge.dailyTokens,
                thinned: totalOf(usage, "thinned"),
                backlog: waiting,
              }
            : null,
          agreement: await readAgreement(db, clock.now()),
          sources: await Promise.all(
            polled.map(async (source) => {
              const { through, error = null } = (await pollState(source).get(db)) ?? {};
              return {
                agent: source.agent,
                score: source.score,
                through: through ? toIso(through) : null,
                error,
              };
            }),
          ),
        };
      }),
  );

  app.get(
    "/v1/agents/:agent/transcripts/:id",
    {
      config: operate,
      schema: {
        summary: "A transcript, with each judge's verdict.",
        params,
        response: { 200: transcriptView },
      },
    },
    (request) => store.read((db) => getTranscript(db, request.params)),
  );

  app.get(
    "/v1/reviews/next",
    {
      config: operate,
      schema: {
        summary: "A transcript for a person to grade, without the panel's answer.",
        response: { 200: z.object({ next: blindView.nullable() }) },
      },
    },
    ({ principal }) =>
      store.read(async (db) => ({
        next: await nextForReview(db, await visibleAgents(db, principal), clock.now()),
      })),
  );

  app.post(
    "/v1/agents/:agent/transcripts/:id/review",
    {
      config: operate,
      schema: {
        summary: "Grade a transcript. It changes no score.",
        params,
        body: section({ quality: z.enum(QUALITIES) }),
        response: { 200: transcriptView },
      },
    },
    ({ params: which, body: { quality }, principal }) =>
      store.write([which.agent], async ({ db }) => {
        const transcript = await getTranscript(db, which);
        if (!transcript.result || transcript.review)
          throw new Refusal("conflict", "It has been reviewed already, or not judged yet.");
        const reviewed = { ...transcript, review: { quality, by: principal.name } };
        await saveTranscript(db, reviewed, false);
        await countAgreement(db, transcript.result, quality, clock.now());
        return reviewed;
      }),
  );
}
