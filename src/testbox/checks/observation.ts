import type { ReplayedCase } from "../../core/prove/replay/decide-replay.ts";
import type { PairedTest } from "../../core/prove/replay/paired-test.ts";

export type Outcome = "passed" | "failed" | "unclear" | "could-not-run" | "manual";

/** A longer piece of evidence, such as a response. */
export interface Detail {
  title: string;
  text: string;
  /** Which end matters, if it has to be cut. The default is the start. */
  keep?: "end";
}

/** What one check saw in one testbox. Its texts are a service's own, and can hold secrets. */
export interface Observation {
  outcome: Outcome;
  /** In a sentence or two. */
  seen: string;
  details: Detail[];
  /** It failed only in that time ran out before there was anything to look at. */
  isTimedOut?: boolean;
  /** Its request did not reach a fork, so what it saw was the base's doing. */
  hasMissedFork?: boolean;
  /** What the service printed during a check that failed. */
  log?: string;
  /** A PNG, in base64. */
  screenshot?: string;
  /** The worst cases come first. */
  replay?: { test: PairedTest | null; cases: ReplayedCase[] };
}

export function passed(seen: string, ...details: Detail[]): Observation {
  return { outcome: "passed", seen, details };
}

export function failed(seen: string, ...details: Detail[]): Observation {
  return { outcome: "failed", seen, details };
}

export function couldNotRun(seen: string, ...details: Detail[]): Observation {
  return { outcome: "could-not-run", seen, details };
}
