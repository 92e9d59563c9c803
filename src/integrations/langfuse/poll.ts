import type { Logger } from "pino";
import { z } from "zod";
import type { IntakeEntry } from "../../core/measure/evidence/apply-records.ts";
import { readRecord } from "../../core/measure/evidence/read-record.ts";
import { toMetricEntry, toScoreEntry } from "../../core/measure/evidence/source-score.ts";
import type { Clock } from "../../core/time/clock.ts";
import { MINUTE, SECOND, toIso, toMs } from "../../core/time/duration.ts";
import { createTask } from "../../core/time/task.ts";
import type { Intake } from "../../engine/intake/intake.ts";
import { byStatus, unreachable } from "../../engine/jobs/http.ts";
import { JobFailure } from "../../engine/jobs/outcome.ts";
import type { Store } from "../../store/store.ts";
import { type StoredValue, storedValue } from "../../store/stored-values.ts";
import type { LangfuseConfig, PolledScore } from "./config.ts";

const POLL_MS = MINUTE;
const TIMEOUT_MS = 20 * SECOND;

// The scores are read one by one, or an odd one would stop the poll at its page for good.
const page = z.object({ data: z.array(z.unknown()), meta: z.object({ cursor: z.string().nullish() }) });

const listedScore = z.object({
  value: z.unknown().optional(),
  source: z.unknown().optional(),
  subject: z.object({ id: z.string(), traceId: z.string().nullish() }),
});

interface Span {
  from: number;
  to: number;
  cursor?: string;
}

export interface PollState {
  /** Every score before this has been read. */
  through: number | null;
  /** The span that is being read, page by page. */
  span: Span | null;
  error: string | null;
}

export function pollState({ agent, score }: LangfuseConfig): StoredValue<PollState> {
  return storedValue("langfuse", agent, score);
}

export async function readScores(
  config: LangfuseConfig,
  { from, to, cursor }: Span,
): Promise<z.output<typeof page>> {
  const { baseUrl, publicKey, secretKey, score, environment } = config;
  const query = new URLSearchParams({
    name: score,
    // Without the subject, a score has no trace id.
    fields: "subject",
    limit: "100",
    fromTimestamp: toIso(from),
    toTimestamp: toIso(to),
    ...(environment && { environment }),
    ...(cursor && { cursor }),
  });
  const response = await fetch(`${baseUrl.replace(/\/$/, "")}/api/public/v3/scores?${query}`, {
    headers: { authorization: `Basic ${btoa(`${publicKey}:${secretKey}`)}` },
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch((error: unknown) => {
    throw new JobFailure(unreachable("Langfuse", error));
  });
  const answer = page.safeParse(await response.json().catch(() => null)).data;
  const hint =
    response.status === 404
      ? "for its v3 scores API, which needs Langfuse 3.180 or newer. Check its version and baseUrl"
      : "";
  if (!response.ok) throw new JobFailure(byStatus("Langfuse", response, hint));
  if (!answer) throw new JobFailure({ kind: "retry", error: "Langfuse's answer is not a page of scores" });
  return answer;
}

function toEntry(config: PolledScore, listed: unknown, index: number): IntakeEntry | null {
  const { record } = readRecord(listedScore, listed);
  // People choose what to annotate, so those scores are no sample.
  if (!record || record.source === "ANNOTATION") return null;
  const { subject, value } = record;
  // A session's score has no trace, and so shows among those that found no interaction.
  const fields = { interactionId: subject.traceId ?? subject.id, judge: config.score };
  return config.metric
    ? toMetricEntry(fields, config.metric, value, index)
    : toScoreEntry(fields, value, config.scale, index);
}

/** Langfuse cannot say what is new, so each poll overlaps the last. Intake ignores the repeats. */
export function pollLangfuse(
  config: PolledScore,
  parts: { store: Store; clock: Clock; log: Logger; intake: Intake },
): () => Promise<void> {
  const { store, clock, log, intake } = parts;
  const stored = pollState(config);

  const readPage = async (): Promise<number> => {
    const now = clock.now();
    const state = (await store.read(stored.get)) ?? { through: null, span: null, error: null };
    const span = state.span ?? { from: (state.through ?? now) - toMs(config.overlap), to: now };
    const save = (changes: Partial<PollState>): Promise<void> =>
      store.write((db) => stored.set(db, { ...state, error: null, ...changes }));
    try {
      const { data, meta } = await readScores(config, span);
      const entries = data.flatMap((listed, index) => toEntry(config, listed, index) ?? []);
      await intake(config.agent, entries);
      await save(meta.cursor ? { span: { ...span, cursor: meta.cursor } } : { span: null, through: span.to });
      return meta.cursor ? now : now + POLL_MS;
    } catch (error) {
      if (!(error instanceof JobFailure)) throw error;
      const { outcome, message } = error;
      // A refusal may be of the cursor, so the span begins again.
      await save({
        span: outcome.kind === "retry" ? span : { from: span.from, to: span.to },
        error: message,
      });
      const retryAfterMs = outcome.kind === "retry" ? outcome.afterMs : undefined;
      return now + (retryAfterMs || POLL_MS);
    }
  };
  const task = createTask(clock, readPage, (error) => log.error({ err: error }, "could not poll Langfuse"));
  task.wake();
  return task.stop;
}
