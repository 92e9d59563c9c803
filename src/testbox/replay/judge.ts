import type { CaseResult } from "../../core/prove/replay/decide-replay.ts";

export interface ToJudge {
  /** The case's own, so that a judge can look up what it expects. */
  id: string;
  transcript: unknown[];
}

export interface ReplayJudge {
  /** All that its scores depend on, as the cache's key. Null if that is not known, and its scores are then not cached. */
  identity: unknown;
  /** Scores transcripts whose ids differ, in their order. It throws a refusal if it cannot judge at all. */
  score(transcripts: ToJudge[], signal: AbortSignal): Promise<CaseResult[]>;
}
