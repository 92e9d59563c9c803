import { SECOND } from "../../core/time/duration.ts";
import type { Db } from "../../store/schema.ts";
import type { Integration } from "../integration.ts";
import { type LangfuseConfig, polledScores } from "./config.ts";
import { pollLangfuse, pollState, readScores } from "./poll.ts";

const CHECKED_SPAN_MS = 15 * SECOND;

/** How far a polled score has been read. */
export interface SourceStatus {
  agent: string;
  score: string;
  through: number | null;
  error: string | null;
}

export interface LangfuseIntegration extends Integration {
  sourceStatuses(db: Db): Promise<SourceStatus[]>;
}

export function langfuseIntegration(sources: LangfuseConfig[]): LangfuseIntegration {
  const polled = sources.flatMap(polledScores);
  return {
    checks: sources.map((source) => ({
      name: `langfuse:${source.agent}`,
      success: "answers",
      attempt: () => readScores(source, { from: Date.now() - CHECKED_SPAN_MS, to: Date.now() }),
    })),
    work: {
      lead: (parts) => polled.map((source) => pollLangfuse(source, parts)),
    },
    sourceStatuses: (db) => Promise.all(polled.map((source) => statusOf(db, source))),
  };
}

async function statusOf(db: Db, source: LangfuseConfig): Promise<SourceStatus> {
  const state = await pollState(source).get(db);
  return {
    agent: source.agent,
    score: source.score,
    through: state?.through ?? null,
    error: state?.error ?? null,
  };
}
