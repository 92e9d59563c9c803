import { position } from "../core/decide/split/hash.ts";
import { compareVerdicts } from "../core/measure/judging/calibration.ts";
import type { PanelResult } from "../core/measure/judging/evaluation.ts";
import { isThinned } from "../core/measure/judging/thinning.ts";
import { BUDGET_SPENT, describeOut } from "../core/measure/judging/warnings.ts";
import type { Clock } from "../core/time/clock.ts";
import { MINUTE, toMs } from "../core/time/duration.ts";
import type { Intake } from "../engine/intake/intake.ts";
import type { JobHandler, JobOutcome } from "../engine/jobs/outcome.ts";
import { addAgreement } from "../store/agreement.ts";
import type { Job } from "../store/jobs.ts";
import type { WritableDb } from "../store/schema.ts";
import type { Store } from "../store/store.ts";
import { storedValue } from "../store/stored-values.ts";
import {
  findTranscript,
  idsWithTranscripts,
  removeTranscript,
  saveTranscript,
} from "../store/transcripts.ts";
import { addUsage, totalOf, usageToday } from "../store/usage.ts";
import type { JudgeConfig } from "./config.ts";
import { createControlGiver } from "./controls.ts";
import { judgeHealth, reportPanelFault } from "./health.ts";
import type { Graded, Panel } from "./panel.ts";
import { type JudgePayload, judgeJob } from "./sampling.ts";

/** With every provider down, a transcript is tried this often, over about ten minutes, and then has no verdict. */
const ATTEMPTS = 12;

/** Judging outside a rollout's sample stops at this share of the token budget, which keeps the rest for rollouts. */
const SHARE_OUTSIDE_ROLLOUTS = 0.5;

export function judgeHandler(
  config: JudgeConfig,
  panel: Panel,
  { store, clock, intake }: { store: Store; clock: Clock; intake: Intake },
): JobHandler {
  const configured = config.panel.map(({ name, weight }): [string, number] => [name, weight]);
  const giveControl = createControlGiver(config, panel, { store, clock });

  /** Within a rollout, a judge keeps the weight that it first had. */
  const weightsFor = async (db: WritableDb, rolloutId: string | null): Promise<Map<string, number>> => {
    if (!rolloutId) return new Map(configured);
    const pinned = storedValue<[string, number][]>("panel", rolloutId);
    const known = (await pinned.get(db)) ?? [];
    const weights = new Map([...configured, ...known]);
    if (weights.size > known.length) await pinned.set(db, [...weights], rolloutId);
    return weights;
  };

  const saveUsage = async (
    db: WritableDb,
    { tokens, verdicts }: Graded,
    willRetry: boolean,
  ): Promise<void> => {
    for (const { name: judge } of config.panel) {
      const answered = Number(verdicts.some((verdict) => verdict.judge === judge));
      await addUsage(
        db,
        { judge, tokens: tokens.get(judge) ?? 0, answered, missed: willRetry ? 0 : 1 - answered },
        clock.now(),
      );
    }
    await judgeHealth.set(
      db,
      panel.clients.map(({ health }) => health),
    );
  };

  const countVerdicts = async (
    { agent, payload }: Job<JudgePayload>,
    { category, verdicts }: PanelResult,
  ): Promise<void> => {
    const { interactionId, sampleOf } = payload;
    const weights = await store.write((db) => weightsFor(db, sampleOf));
    const out = panel.clients.find(({ health }) => health.fault);
    const fault = out ? describeOut(out.health) : null;
    const scores = verdicts.map(({ judge, quality, issues, confidence }) => ({
      judge,
      quality,
      issues,
      confidence,
      // Never the judge's own category, which it chose after reading the reply.
      category: category ?? undefined,
      weight: weights.get(judge),
    }));
    // The fault is stored first, so that these scores cannot close a step that it should hold.
    await reportPanelFault(store, agent, fault);
    const record = { interactionId, inSample: sampleOf !== null, scores };
    await intake(agent, [{ index: 0, kind: "panel", record }]);
  };

  /** The share that is spent of the tokens that this job may draw on. */
  const budgetSpent = async ({ sampleOf }: JudgePayload): Promise<number> => {
    const tokens = totalOf(await store.read((db) => usageToday(db, clock.now())), "tokens");
    return tokens / (config.dailyTokens * (sampleOf ? 1 : SHARE_OUTSIDE_ROLLOUTS));
  };

  /** Skips a transcript when the budget is short or the queue is long, and says whether it did. */
  const shedLoad = async ({ agent, payload, createdAt }: Job<JudgePayload>): Promise<boolean> => {
    const { interactionId, sampleOf, pair } = payload;
    const spent = await budgetSpent(payload);
    if (!isThinned(pair ?? interactionId, spent, clock.now() - createdAt)) return false;
    if (sampleOf && spent >= 1) await reportPanelFault(store, agent, BUDGET_SPENT);
    await store.transaction([], async ({ db }) => {
      await removeTranscript(db, agent, interactionId);
      await addUsage(db, { judge: "", thinned: 1 }, clock.now());
    });
    return true;
  };

  return judgeJob.handler({
    describe: () => "Grading a transcript",
    concurrency: config.concurrency,
    // Each provider in turn may fail to classify, before the judges grade it and its control. Each refusal is confirmed.
    timeoutMs: toMs(config.timeout) * 2 * (config.panel.length + 2) + MINUTE,
    maxBackoffMs: 2 * MINUTE,
    maxAttempts: 2 * ATTEMPTS,
    isBulk: true,
    async run(job: Job<JudgePayload>, signal: AbortSignal): Promise<JobOutcome> {
      const { interactionId: id } = job.payload;
      const transcript = await store.read((db) => findTranscript(db, job.agent, id, clock.now()));
      if (!transcript) return { kind: "done" };
      if (transcript.result) {
        // An earlier attempt stored the verdicts, and may have crashed before it counted them.
        await countVerdicts(job, transcript.result);
        return { kind: "done" };
      }
      if (await shedLoad(job)) return { kind: "done" };

      const isKept = (): Promise<boolean> =>
        store.read(async (db) => (await idsWithTranscripts(db, job.agent, [id])).has(id));
      const graded = await panel.grade(transcript.messages, signal, isKept);
      // Calls that a shutdown aborted are not the judges' failures.
      if (signal.aborted) return { kind: "wait", ms: 0 };
      const willRetry = graded.isWorthRetrying && job.attempts < ATTEMPTS;
      const { category, verdicts, missing } = graded;
      const result = { category, verdicts, missing };
      // The verdicts are stored before they are counted, so a crash between the two does not pay for them twice.
      await store.transaction([], async ({ db }) => {
        await saveUsage(db, graded, willRetry);
        if (willRetry) return;
        const awaitsReview = verdicts.length > 0 && position("review", id) < config.reviewShare;
        await saveTranscript(db, { ...transcript, result }, awaitsReview);
        await addAgreement(db, job.agent, compareVerdicts(result, null), clock.now());
      });
      // The control comes before the scores count, so that they cannot close a step before a blind panel is found out.
      if ((await budgetSpent(job.payload)) < 1) await giveControl({ agent: job.agent, id, result }, signal);
      // One that is tried again counts as unanswered meanwhile, or its step could close without it.
      await countVerdicts(job, result);
      return willRetry
        ? {
            kind: "retry",
            error: missing.map(({ judge, why }) => `${judge}: ${why}`).join("; "),
            afterMs: graded.retryAfterMs,
          }
        : { kind: "done" };
    },
  });
}
