import type { Intake } from "../evidence/intake.ts";
import type { PanelRecord } from "../evidence/merge-panel.ts";
import type { Handler, Outcome } from "../jobs/outcome.ts";
import type { Job } from "../jobs/queue.ts";
import { position } from "../split/hash.ts";
import { mark } from "../store/marks.ts";
import type { Db } from "../store/schema.ts";
import type { Store } from "../store/store.ts";
import type { Clock } from "../time/clock.ts";
import { MINUTE, toMs } from "../time/duration.ts";
import { countAgreement } from "./calibration.ts";
import type { JudgeConfig } from "./config.ts";
import type { PanelResult } from "./evaluation.ts";
import { createPanel, type Graded } from "./panel.ts";
import { isThinned, JUDGE_JOB, type JudgePayload } from "./sampling.ts";
import { findTranscript, removeTranscript, saveTranscript } from "./transcripts.ts";
import { addUsage, panelFaults, totalOf, usageToday } from "./usage.ts";

/** With every provider down, a transcript is tried this often, over about ten minutes, and then has no verdict. */
const ATTEMPTS = 12;

export function judgeHandler(
  config: JudgeConfig,
  { store, clock, intake }: { store: Store; clock: Clock; intake: Intake },
): Handler {
  const panel = createPanel(config);
  const weightsNow = config.panel.map(({ name, weight }): [string, number] => [name, weight]);

  /** A rollout keeps the weights that its first verdict had. A judge that joins later stays out of its windows. */
  const weightsFor = async (db: Db, rolloutId: string | null): Promise<Map<string, number>> => {
    const pinned = mark<[string, number][]>("panel", rolloutId ?? "");
    const known = rolloutId ? await pinned.get(db) : weightsNow;
    if (!known) await pinned.set(db, weightsNow);
    return new Map(known ?? weightsNow);
  };

  const account = async (db: Db, { tokens, verdicts }: Graded): Promise<void> => {
    for (const { name: judge } of config.panel) {
      const answered = Number(verdicts.some((verdict) => verdict.judge === judge));
      await addUsage(
        db,
        { judge, tokens: tokens.get(judge) ?? 0, answered, missed: 1 - answered },
        clock.now(),
      );
    }
    await panelFaults.set(db, [...panel.faults]);
  };

  const toRecord = async (
    { interactionId, sampleOf }: JudgePayload,
    { category, verdicts }: PanelResult,
  ): Promise<PanelRecord> => {
    const weights = await store.read((db) => weightsFor(db, sampleOf));
    const [fault] = [...panel.faults].map(([judge, why]) => `The judge ${judge} is out: ${why}.`);
    const scores = verdicts.map(({ judge, quality, issues, confidence, category: own }) => ({
      judge,
      quality,
      issues,
      confidence,
      category: category ?? own,
      weight: weights.get(judge),
    }));
    return { interactionId, inSample: sampleOf !== null, scores, fault: fault ?? null };
  };

  return {
    kind: JUDGE_JOB,
    concurrency: config.concurrency,
    // Each provider in turn may fail to classify, before the judges are asked.
    timeoutMs: toMs(config.timeout) * (config.panel.length + 1) + MINUTE,
    maxBackoffMs: 2 * MINUTE,
    maxAttempts: 2 * ATTEMPTS,
    isBulk: true,
    async run(job: Job, signal: AbortSignal): Promise<Outcome> {
      const payload = job.payload as JudgePayload;
      const { agent } = job;
      const id = payload.interactionId;
      const transcript = await store.read((db) => findTranscript(db, agent, id, clock.now()));
      if (!transcript) return { kind: "done" };

      let { result } = transcript;
      if (!result) {
        const spent =
          totalOf(await store.read((db) => usageToday(db, clock.now())), "tokens") / config.dailyTokens;
        if (isThinned(id, spent, clock.now() - job.createdAt)) {
          await store.write([], async ({ db }) => {
            await removeTranscript(db, agent, id);
            await addUsage(db, { judge: "", thinned: 1 }, clock.now());
          });
          return { kind: "done" };
        }
        const graded = await panel.grade(transcript.messages, signal);
        // Judges that were cut off by a stop did not fail.
        if (signal.aborted) return { kind: "wait", ms: 0 };
        const triesAgain = graded.isWorthRetrying && job.attempts < ATTEMPTS;
        const { category, verdicts, missing } = graded;
        const own = { category, verdicts, missing };
        // The verdicts are stored before they are counted, so a crash between the two does not pay for them twice.
        await store.write([], async ({ db }) => {
          await account(db, graded);
          if (triesAgain) return;
          await saveTranscript(
            db,
            { ...transcript, result: own },
            verdicts.length > 0 && position("review", id) < config.reviewShare,
          );
          await countAgreement(db, own, null, clock.now());
        });
        if (triesAgain)
          return { kind: "retry", error: missing.map(({ judge, why }) => `${judge}: ${why}`).join("; ") };
        result = own;
      }
      await intake(agent, [{ index: 0, kind: "panel", record: await toRecord(payload, result) }]);
      return { kind: "done" };
    },
  };
}
