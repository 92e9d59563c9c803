import type { Item } from "../../autofix/item.ts";
import { type RunRequest, runAutofix } from "../../autofix/run.ts";
import { describeCause, describeCitations, describeGathered } from "../../core/fix/describe.ts";
import type { Investigation } from "../../core/fix/investigation.ts";
import { Refusal } from "../../core/refusal.ts";
import { plain, table } from "../../core/report/ticket/markdown.ts";
import { printable } from "../../core/text/excerpts.ts";
import { withShortCommits } from "../../core/text/short-commit.ts";
import type { RemoteOptions } from "../../local/remote.ts";
import { EXIT, type ExitCode } from "../exit.ts";
import { addToJobSummary } from "../github-actions.ts";
import { paint, print } from "../output.ts";
import { abortOnInterrupt } from "../signals.ts";

const SKIPPED_LISTED = 3;
const COLOURS = { drafted: "green", investigated: "cyan", blocked: "red", skipped: "dim" } as const;

interface AutofixFlags extends RemoteOptions {
  dryRun?: boolean;
  prepare?: boolean;
  publish?: boolean;
  out?: string;
}

export function autofixCommand(
  task: RunRequest["task"],
): (ticket: string | undefined, flags: AutofixFlags) => Promise<ExitCode> {
  return async (ticket, flags) => {
    const { url, token, out, json } = flags;
    const signal = abortOnInterrupt();
    const say = (message: string): void => console.error(printable(message));
    const items: Item[] = [];
    try {
      for await (const item of runAutofix({
        task,
        mode: modeOf(flags),
        ticket,
        out,
        server: { url, token },
        signal,
        say,
      })) {
        items.push(item);
        if (!json && item.outcome !== "skipped") console.log(itemLines(item).join("\n"));
      }
    } catch (error) {
      throw signal.aborted
        ? new Refusal("conflict", "Interrupted. The next run takes up the ticket.")
        : error;
    }

    const rows = items.map((item) => [item.ticket, item.outcome, item.reason].map(plain));
    if (rows.length > 0) addToJobSummary(process.env, table(["Ticket", "Outcome", "Why"], rows));
    const lastLines =
      items.length === 0 ? ["There is no open ticket for the agents in autofix.yaml."] : skippedLines(items);
    if (flags.dryRun) lastLines.push("This was a dry run: nothing was pushed, posted or stored.");
    if (json || lastLines.length > 0) print(flags, { items }, lastLines);
    return items.some(({ isUnfinished }) => isUnfinished) ? EXIT.undecided : EXIT.done;
  };
}

function modeOf({ dryRun, prepare, publish }: AutofixFlags): RunRequest["mode"] {
  if (dryRun) return "dry-run";
  if (prepare) return "prepare";
  return publish ? "publish" : "whole";
}

/** A line for each ticket, unless many have the same reason. */
function skippedLines(items: Item[]): string[] {
  const skipped = items.filter(({ outcome }) => outcome === "skipped");
  return [...new Set(skipped.map(({ reason }) => reason))].flatMap((reason) => {
    const same = skipped.filter((item) => item.reason === reason);
    if (same.length > SKIPPED_LISTED)
      return `${same.length} tickets ${paint(COLOURS.skipped, "skipped")}: ${printable(reason)}`;
    return same.map(
      (item) => `${headlineOf(item)} ${paint("dim", `(${printable(withShortCommits(item.title))})`)}`,
    );
  });
}

function headlineOf({ ticket, outcome, reason }: Item): string {
  return `${printable(ticket)} ${paint(COLOURS[outcome], outcome)}: ${printable(reason)}`;
}

function itemLines(item: Item): string[] {
  const { title, reason, output, investigation, diff } = item;
  const details = [
    withShortCommits(title),
    ...(output ? ["It printed:", ...indented(output.split("\n"), "| ")] : []),
    ...(investigation ? investigationLines(investigation, reason) : []),
  ];
  return [
    headlineOf(item),
    ...indented(details, "  ").map(printable),
    ...(diff ? ["", printable(diff).trimEnd()] : []),
    "",
  ];
}

function investigationLines(investigation: Investigation, reason: string): string[] {
  const { diagnosis, agentProblem } = investigation;
  const lines = agentProblem && agentProblem !== reason ? [agentProblem] : [];
  if (diagnosis) {
    lines.push(`Root cause, written by a model (${diagnosis.by}):`);
    lines.push(
      ...indented([describeCause(diagnosis), diagnosis.summary, describeCitations(diagnosis)], "  "),
    );
  }
  for (const section of describeGathered(investigation))
    lines.push(`${section.title}:`, ...indented(section.lines, "  "));
  return lines;
}

function indented(lines: string[], margin: string): string[] {
  return lines.map((line) => margin + line);
}
