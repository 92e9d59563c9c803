import type { PlannedCheck } from "../checks/describe-check.ts";
import { type CheckEvidence, type Evidence, hasStarted, type Problem } from "../evidence.ts";
import { describeBefore, describeRun, headlineOf, OUTCOME_WORDS, warningsOf } from "./words.ts";

const LOG_LINES = 20;
const INDENT = " ".repeat(12);

/** The evidence for a terminal or a coding agent. The verdict is last, where a terminal leaves the reader. */
export function evidenceLines(evidence: Evidence): string[] {
  const paragraphs = [
    hasStarted(evidence) ? evidence.checks.flatMap(checkLines) : [],
    ...evidence.problems.map(problemLines),
    warningsOf(evidence),
    [`${headlineOf(evidence)}.`, describeRun(evidence)],
  ];
  return paragraphs
    .filter((lines) => lines.length > 0)
    .flatMap((lines, index) => (index > 0 ? ["", ...lines] : lines));
}

export function problemLines({ message, log }: Problem): string[] {
  const tail = log ? log.split("\n").slice(-LOG_LINES) : [];
  return [log ? `${message} Its log ends:` : message, ...tail.map((line) => `  | ${line}`)];
}

function checkLines(check: CheckEvidence): string[] {
  const { outcome, number, claim, kind, expected, seen, details, log } = check;
  const before = describeBefore(check);
  const notes = before ? [before] : [];
  if (outcome === "manual" || (outcome === "passed" && kind === "replay")) notes.push(seen);
  else if (outcome !== "passed") {
    const shown = (kind === "replay" ? details[0] : details.at(-1))?.text.split("\n") ?? [];
    notes.unshift(
      `Expected: ${expected}`,
      `Seen: ${seen}`,
      ...(kind === "replay" ? shown.slice(0, LOG_LINES) : shown.slice(-LOG_LINES)).map((line) => `| ${line}`),
      ...(log
        ? [
            "The service's log:",
            ...log
              .split("\n")
              .slice(-LOG_LINES)
              .map((line) => `| ${line}`),
          ]
        : []),
    );
  }
  return [
    `${OUTCOME_WORDS[outcome].padEnd(8)}${String(number).padStart(2)}. ${claim}`,
    ...notes.map((line) => INDENT + line),
  ];
}

export function planLines(plan: PlannedCheck[]): string[] {
  return plan.flatMap(({ number, claim, kind, action, expected }) => [
    `${number}. ${claim}`,
    `   ${kind}: ${action}`,
    `   Expected: ${expected}`,
  ]);
}
