import { link, plain, table, textBlock } from "../../core/report/ticket/markdown.ts";
import { counted, endOf, startOf } from "../../core/text/excerpts.ts";
import type { PlannedCheck } from "../checks/describe-check.ts";
import type { Outcome } from "../checks/observation.ts";
import type { CheckEvidence, Evidence, Problem, Revision } from "../evidence.ts";
import {
  describeConnections,
  describeRevision,
  describeRun,
  headlineOf,
  isOnlyGuard,
  OUTCOME_WORDS,
  seconds,
  troubledChecks,
  warningsOf,
} from "./words.ts";

/** GitHub takes 65,536 characters in a comment. The parts around the table are bounded well under the rest. */
const TABLE_CHARACTERS = 30_000;
const CELL_CHARACTERS = 300;
const BLOCK_CHARACTERS = 1000;
const LIST_ITEMS = 20;
const PROBLEMS_SHOWN = 3;

const SIGNS: Record<Outcome | "proved", string> = {
  proved: "✅",
  passed: "✅",
  failed: "❌",
  unclear: "❔",
  "could-not-run": "⚠️",
  manual: "👀",
};

function cell(text: string): string {
  return plain(startOf(text, CELL_CHARACTERS));
}

/** The evidence as a pull request's comment. `reportUrl` is where the report with the pictures is. */
export function evidenceMarkdown(evidence: Evidence, reportUrl: string | null): string {
  const { verdict, problems, checks, started, audit, against } = evidence;
  const [first] = troubledChecks(evidence);
  const header = ["Result", "Claim", "Expected", "Seen", ...(against ? ["Before"] : [])];
  const rows = [...new Set([...troubledChecks(evidence), ...checks])].map((check) => [
    `${SIGNS[check.outcome]}&nbsp;${OUTCOME_WORDS[check.outcome].replace(" ", "&nbsp;")}`,
    `${check.number}. ${cell(check.claim)}`,
    cell(check.expected),
    cell(check.seen),
    ...(against ? [check.before ? OUTCOME_WORDS[check.before.outcome] : ""] : []),
  ]);
  const setup = [
    ...started.map(({ name, how, ms }) => `${name}: ${how}. Ready in ${seconds(ms)}`),
    ...describeConnections(audit),
  ];
  return [
    `### ${SIGNS[verdict]} Testbox · ${plain(headlineOf(evidence))}`,
    [plain(describeRun(evidence)), ...(reportUrl ? [link("Full report", reportUrl)] : [])].join(" "),
    ...problems.slice(0, PROBLEMS_SHOWN).flatMap(problemBlocks),
    ...(first ? firstTroubleBlocks(first) : []),
    ...warningsOf(evidence)
      .slice(0, LIST_ITEMS)
      .map((warning) => `> ${cell(warning)}`),
    ...boundedTable(header, rows),
    ...(checks.some(isOnlyGuard)
      ? ["A check that passed before too guards the change, and does not show it."]
      : []),
    "<details><summary>How the testbox was started, and what it connected to</summary>",
    [`From ${evidence.manifest}`, ...setup.slice(0, 2 * LIST_ITEMS)]
      .map((line) => `- ${cell(line)}`)
      .join("\n"),
    "</details>",
  ].join("\n\n");
}

function problemBlocks({ message, log }: Problem): string[] {
  return [`**${plain(message)}**`, ...(log ? [textBlock(endOf(log, BLOCK_CHARACTERS))] : [])];
}

function firstTroubleBlocks({
  outcome,
  number,
  claim,
  kind,
  action,
  expected,
  seen,
  details,
  log,
}: CheckEvidence): string[] {
  const lead = outcome === "failed" ? "Failed first" : OUTCOME_WORDS[outcome];
  const detail = kind === "replay" ? details[0] : details.at(-1);
  const cut = kind === "command" || kind === "log" ? endOf : startOf;
  return [
    `**${lead}: ${number}. ${plain(claim)}**`,
    [`- Ran: ${cell(action)}`, `- Expected: ${plain(expected)}`, `- Seen: ${plain(seen)}`].join("\n"),
    ...(detail?.text ? [textBlock(`${detail.title}:\n${cut(detail.text, BLOCK_CHARACTERS)}`)] : []),
    ...(log ? [textBlock(`The service's log:\n${endOf(log, BLOCK_CHARACTERS)}`)] : []),
  ];
}

function boundedTable(header: string[], rows: string[][]): string[] {
  let characters = 0;
  const shown = rows.filter((row) => {
    characters += row.join(" | ").length;
    return characters <= TABLE_CHARACTERS;
  });
  const rest = rows.length - shown.length;
  return [table(header, shown), ...(rest > 0 ? [`The report has ${counted(rest, "more check")}.`] : [])];
}

export function planMarkdown(plan: PlannedCheck[], revision: Revision | null): string {
  const rows = plan.map(({ number, claim, kind, action, expected }) => [
    `${number}. ${cell(claim)}`,
    `${kind}: ${cell(action)}`,
    cell(expected),
  ]);
  return [
    `### Testbox · Plan: ${counted(plan.length, "check")}`,
    `${describeRevision(revision)}. Nothing has been run.`,
    ...boundedTable(["Claim", "Check", "Expected"], rows),
  ].join("\n\n");
}
