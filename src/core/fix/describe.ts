import { shortCommit } from "../text/short-commit.ts";
import { type Attempt, MAX_ATTEMPTS } from "./attempt.ts";
import type { BlamedFrame, Citation, Concentration, Diagnosis, Investigation } from "./investigation.ts";

// The words for an attempt, as plain text. The comment, the pull request, the brief, the command and the dashboard share them.

export interface Section {
  title: string;
  lines: string[];
}

function describeCitation(citation: Citation): string {
  if ("commit" in citation) return `commit ${shortCommit(citation.commit)}`;
  if ("interaction" in citation) return `interaction ${citation.interaction}`;
  return citation.line ? `${citation.file}:${citation.line}` : citation.file;
}

export function describeCause({ cause, confidence }: Diagnosis): string {
  return `Cause: ${cause}. Confidence: ${confidence}.`;
}

/** What Scoregate found when it checked what a model cited. */
export function describeCitations({ citations, doubt }: Diagnosis): string {
  const sentences = doubt ? [`${doubt} So it has no confidence.`] : [];
  if (citations.length > 0)
    sentences.push(`Cited, and found to exist: ${citations.map(describeCitation).join(", ")}.`);
  return sentences.join(" ");
}

function describeFrame({ file, line, commit }: BlamedFrame): string {
  if (line === null) return `${file}, by the name of what it was compiled to`;
  return commit ? `${file}:${line}, last changed by ${shortCommit(commit)}` : `${file}:${line}`;
}

function describeConcentration({ kind, name, faultyShare, otherShare }: Concentration): string {
  const percent = (share: number): string => `${Math.round(100 * share)}%`;
  return `The ${kind} ${name}: ${percent(faultyShare)} of the faulty replies, and ${percent(otherShare)} of the others`;
}

/** The part of an investigation that needed no model. */
export function describeGathered(found: Investigation): Section[] {
  const suspects = found.suspects.map(
    ({ commit, subject, reasons }) => `${shortCommit(commit)} "${subject}": ${reasons.join("; ")}`,
  );
  return [
    { title: "Likeliest commits", lines: suspects.length > 0 ? suspects : ["None was found"] },
    { title: "Stack frames in the repository", lines: found.frames.map(describeFrame) },
    { title: "Where the fault is concentrated", lines: found.concentrations.map(describeConcentration) },
    { title: "Config keys that changed", lines: found.changedKeys },
    { title: "Also", lines: found.notes },
  ].filter(({ lines }) => lines.length > 0);
}

/** Where an attempt stands, in a sentence or two. */
export function describeState({ state, reason, number, pullRequest }: Attempt): string {
  const pull = `Pull request ${pullRequest?.number}`;
  switch (state) {
    case "investigating":
      return "A run is investigating it.";
    case "investigated":
      return "It has been investigated, and no fix has been drafted.";
    case "left":
      return `It is left for a person. ${reason}`;
    case "blocked":
      return `Attempt ${number} of ${MAX_ATTEMPTS} was blocked. ${reason}`;
    case "ready":
      return `A fix has passed its checks, and waits to be pushed.${reason ? ` ${reason}` : ""}`;
    case "drafted":
      return `${pull} is a draft of the fix, and waits for review.`;
    case "merged":
      return `${pull} was merged.`;
    case "closed":
      return `${pull} was closed, and is not made again. ${reason}`;
    case "reverted":
      return `${pull} was merged, and then reverted.`;
  }
}
