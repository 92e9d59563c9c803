import type { Rollout } from "../decide/rollout/rollout.ts";
import type { VariantChange } from "../decide/rollout/variant-changes.ts";
import type { Message } from "../measure/transcript/message.ts";
import type { Concentration } from "./investigation.ts";
import type { StackFrame } from "./stack-frames.ts";

/** A rollout that was live when the fault began. */
export interface RolloutAtOnset {
  variant: string;
  phase: Rollout["phase"];
  startedAt: number | null;
  /** The commits that its variants came from, where that is known. They can be abbreviated. */
  commit: string | null;
  baselineCommit: string | null;
  changes: VariantChange[];
}

export interface ErrorEvidence {
  type: string;
  /** How many of the faulty replies had it. */
  replies: number;
  /** Masked or as it was reported, as far as the server's config allows. */
  message: string | null;
  frames: StackFrame[];
}

export interface TranscriptEvidence {
  interaction: string;
  score: number | null;
  messages: Message[];
  /** The judges' own words. */
  reasoning: string[];
}

/** What the server knows of a ticket's fault. */
export interface TicketEvidence {
  /** The ticket's text. */
  body: string;
  symptom: "errors" | "poor-replies";
  beganAt: number | null;
  lastSeenAt: number;
  /** A rollback's ticket has that rollout alone. */
  rollouts: RolloutAtOnset[];
  isRollback: boolean;
  /** The commit of the variant that is the agent's baseline now. */
  servedCommit: string | null;
  errors: ErrorEvidence[];
  concentrations: Concentration[];
  /** The ids of the faulty replies, worst first. */
  interactions: string[];
  /** Null if the server's config does not let transcripts go to a coding agent. */
  transcripts: TranscriptEvidence[] | null;
}

export function asCommit(text: string | undefined): string | null {
  return text && /^[0-9a-f]{7,64}$/i.test(text) ? text.toLowerCase() : null;
}

/** A variant is often named for its commit. */
export function commitOfCanary({ source, canary }: Rollout): string | null {
  return asCommit(source?.commit) ?? asCommit(canary.id);
}

/** A text in a config can be a secret, so a change to one is given by its key alone. */
export function withoutTexts({ path, baseline, canary, isPublic }: VariantChange): VariantChange {
  const shown = (value: unknown): unknown =>
    isPublic || typeof value === "number" || typeof value === "boolean" ? value : undefined;
  return { path, baseline: shown(baseline), canary: shown(canary) };
}
