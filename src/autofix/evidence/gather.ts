import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { VariantChange } from "../../core/decide/rollout/variant-changes.ts";
import { type Investigation, LIST_LENGTH } from "../../core/fix/investigation.ts";
import type { TicketEvidence } from "../../core/fix/ticket-evidence.ts";
import { counted, startOf } from "../../core/text/excerpts.ts";
import { shortCommit } from "../../core/text/short-commit.ts";
import type { History } from "./history.ts";
import { rankSuspects } from "./rank-suspects.ts";
import type { SourceResult } from "./team-sources.ts";

const NOTE_CHARACTERS = 300;
const EXAMPLES_LISTED = 20;

/** The part of an investigation that needs no model. */
export function gather(
  commit: string,
  evidence: TicketEvidence,
  history: History,
  sources: SourceResult[],
): Investigation {
  const changes = evidence.rollouts.flatMap((rollout) => rollout.changes).map(describeChange);
  const bounded = (lines: string[], length: number): string[] =>
    lines.slice(0, length).map((line) => startOf(line, NOTE_CHARACTERS));
  return {
    commit,
    suspects: rankSuspects(history, evidence),
    frames: history.frames.map((frame) => ({ file: frame.file, line: frame.line, commit: frame.commit })),
    concentrations: evidence.concentrations,
    changedKeys: bounded(changes, LIST_LENGTH),
    notes: bounded([...notesOn(evidence, history), ...sources.map(({ note }) => note)], 3 * LIST_LENGTH),
    diagnosis: null,
    agentProblem: null,
  };
}

function describeChange({ path, baseline, canary }: VariantChange): string {
  if (baseline === undefined && canary === undefined) return path;
  return `${path}: ${baseline ?? "not shown"} → ${canary ?? "not shown"}`;
}

function notesOn({ rollouts, isRollback, errors, transcripts }: TicketEvidence, history: History): string[] {
  const { commits, isCut, rolledBack } = history;
  const notes = [
    `${counted(commits.length, "commit")} could have caused it${isCut ? ", and older ones were not read" : ""}`,
  ];
  if (errors.length > 0 && history.frames.length === 0)
    notes.push(
      errors.some(({ frames }) => frames.length > 0)
        ? "No frame of the stacks is in this repository's source, so no line is blamed. A bundle needs source maps"
        : "The errors came with no stack that can be read, so no line is blamed",
    );
  const named = rollouts[0]?.commit;
  if (isRollback && !rolledBack)
    notes.push(
      named
        ? `The rolled-back commit ${shortCommit(named)} is not in this clone`
        : "The rollout names no commit",
    );
  if (!isRollback)
    notes.push(
      ...rollouts.map(
        ({ variant, phase }) => `The rollout of ${variant} (${phase}) was live around the onset`,
      ),
    );
  notes.push(
    transcripts
      ? `The evidence has ${counted(transcripts.length, "transcript")}`
      : "Transcripts were not read, since autofix.shareTranscripts is off on the server",
  );
  return notes;
}

/** The evidence folder's files, by name. */
export function evidenceFiles(
  { body, transcripts, interactions, ...facts }: TicketEvidence,
  gathered: Investigation,
  sources: SourceResult[],
): Record<string, string> {
  const { suspects, frames } = gathered;
  const summary = { ...facts, suspects, frames, interactions: interactions.slice(0, EXAMPLES_LISTED) };
  const files: Record<string, string> = {
    "ticket.md": body,
    "evidence.json": JSON.stringify(summary, null, 2),
  };
  for (const [index, transcript] of (transcripts ?? []).entries())
    files[`transcripts/${index + 1}.json`] = JSON.stringify(transcript, null, 2);
  for (const { fileName, text } of sources) files[fileName] = text;
  return files;
}

/** Only this user can read them. */
export function writeEvidence(folder: string, files: Record<string, string>): void {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true, mode: 0o700 });
    writeFileSync(join(folder, name), `${text}\n`, { mode: 0o600 });
  }
}
