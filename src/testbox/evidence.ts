import type { CaseResult } from "../core/prove/replay/decide-replay.ts";
import { counted, endOf, oneLine, printable, startOf } from "../core/text/excerpts.ts";
import type { Redact } from "../core/text/secrets.ts";
import type { Audit } from "./audit/classify.ts";
import type { PlannedCheck } from "./checks/describe-check.ts";
import type { Detail, Observation, Outcome } from "./checks/observation.ts";

const LINE_CHARACTERS = 700;
const DETAIL_CHARACTERS = 4000;

export type ProofVerdict = "proved" | "failed" | "unclear" | "could-not-run";

export interface CheckEvidence extends PlannedCheck, Observation {
  ms: number;
  /** What the same check saw at the `--against` commit. A replay holds both sides itself. */
  before: Observation | null;
}

/** Something wrong that no check is about, such as a crash. */
export interface Problem {
  outcome: "failed" | "could-not-run";
  message: string;
  /** The end of the log. */
  log: string;
  /** It kept the testbox from starting. */
  isOfStart?: boolean;
}

export interface Revision {
  commit: string;
  /** The checkout differs from the commit, so this is no evidence about the commit itself. */
  hasEdits: boolean;
}

export interface StartedPart {
  name: string;
  how: string;
  /** The ways in which a copy behaves unlike its source. */
  differences: string[];
  ms: number;
}

/** All that one run of the checks showed. It holds no secret, and every text in it is bounded. */
export interface Evidence {
  verdict: ProofVerdict;
  /** Such as "2 of 7 checks failed". */
  summary: string;
  /** The manifest's path in the repository. */
  manifest: string;
  /** Null outside git. */
  revision: Revision | null;
  against: {
    ref: string;
    commit: string;
    refusal: string | null;
    lent: string[];
    problem: Problem | null;
  } | null;
  problems: Problem[];
  checks: CheckEvidence[];
  audit: Audit;
  started: StartedPart[];
  ms: number;
}

export function hasStarted({ problems }: Evidence): boolean {
  return !problems.some(({ isOfStart }) => isOfStart);
}

/** A failure comes first, then what could not run, then what is unclear. Manual checks alone prove nothing. */
export function decideVerdict(
  checks: { outcome: Outcome }[],
  problems: Problem[],
  leftOut: number,
): Pick<Evidence, "verdict" | "summary"> {
  const count = (outcome: Outcome): number => checks.filter((check) => check.outcome === outcome).length;
  const ofAll = `of ${counted(checks.length - count("manual"), "check")}`;
  const problemOf = (outcome: Problem["outcome"]): string | undefined =>
    problems.find((problem) => problem.outcome === outcome)?.message.split(/\.( |$)/)[0];

  if (count("failed") > 0) return { verdict: "failed", summary: `${count("failed")} ${ofAll} failed` };
  const [failure, obstacle] = [problemOf("failed"), problemOf("could-not-run")];
  if (failure) return { verdict: "failed", summary: failure };
  if (obstacle) return { verdict: "could-not-run", summary: obstacle };
  if (count("could-not-run") > 0)
    return { verdict: "could-not-run", summary: `${count("could-not-run")} ${ofAll} could not run` };
  if (count("unclear") > 0)
    return { verdict: "unclear", summary: `${count("unclear")} ${ofAll} gave no clear answer` };
  if (count("passed") === 0) return { verdict: "unclear", summary: "no check was run" };
  const notRun = leftOut > 0 ? `, and ${leftOut} more not run` : "";
  const byHand = count("manual") > 0 ? `, and ${count("manual")} left for a person` : "";
  return { verdict: "proved", summary: `${counted(count("passed"), "check")} passed${byHand}${notRun}` };
}

// Each of these takes secrets out of a service's texts, and then cuts them to size.

export function publicLine(text: string, redact: Redact): string {
  return startOf(oneLine(redact(printable(text))), LINE_CHARACTERS);
}

export function publicLog(text: string, redact: Redact, length = DETAIL_CHARACTERS): string {
  return endOf(redact(printable(text)).trimEnd(), length);
}

export function publicPlan(plan: PlannedCheck, redact: Redact): PlannedCheck {
  const line = (text: string): string => publicLine(text, redact);
  return { ...plan, claim: line(plan.claim), action: line(plan.action), expected: line(plan.expected) };
}

export function publicProblem({ message, log, ...rest }: Problem, redact: Redact): Problem {
  return { ...rest, message: publicLine(message, redact), log: publicLog(log, redact) };
}

export function publicObservation(
  { seen, details, log, replay, ...rest }: Observation,
  redact: Redact,
): Observation {
  const publicDetail = ({ title, text, keep }: Detail): Detail => ({
    title: publicLine(title, redact),
    text: keep ? publicLog(text, redact) : startOf(redact(printable(text)).trimEnd(), DETAIL_CHARACTERS),
  });
  const publicResult = (result: CaseResult): CaseResult =>
    result.kind === "scored" ? result : { ...result, why: publicLine(result.why, redact) };
  const cases = (replay?.cases ?? []).map((one) => ({
    ...one,
    before: one.before && publicResult(one.before),
    after: publicResult(one.after),
  }));
  return {
    ...rest,
    seen: publicLine(seen, redact),
    details: details.map(publicDetail),
    log: log && publicLog(log, redact),
    replay: replay && { ...replay, cases },
  };
}
