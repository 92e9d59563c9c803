import { posix } from "node:path";
import type { TicketEvidence } from "../../core/fix/ticket-evidence.ts";
import { DAY, spellDuration } from "../../core/time/duration.ts";
import { missingFrom } from "../missing-from.ts";
import type { FrameInSource } from "./blame-frames.ts";
import { type Candidate, type LiveChange, tokensOf } from "./candidate.ts";
import type { History } from "./history.ts";
import type { SearchTerm } from "./search-terms.ts";
import { spellOut } from "./spell-out.ts";

const TERMS_COUNTED = 3;
/** A number that changes by this factor is more than a tweak. */
const LARGE_FACTOR = 3;
/** With more commits than this around the onset, being one of them says less. */
const FEW_COMMITS = 10;

const MODEL_SETTING = / (model|temperature|top [pk]|(max|output|context) tokens|reasoning|thinking) /;
/** A variant that differs in one of these is another build. */
const DEPLOYMENT_KEY = /image|url/i;
const PLACEHOLDER = /\{\{?\s*[\w.]+\s*\}\}?/g;
const NUMBER = /(?<![\w.-])\d[\d_]*(?:\.\d+)?(?![\d.])/g;
const KEYWORDS = new Set(
  "async await const else false function import null return self this throw true".split(" "),
);

/** One reason to suspect a commit. */
export interface Clue {
  points: number;
  reason: string;
}

/** The weightiest of some clues, so that a large commit is not suspected for its size. */
function best(clues: Clue[]): Clue[] {
  return clues.toSorted((left, right) => right.points - left.points).slice(0, 1);
}

/** How a commit bears on the code that an error came through. */
export function stackClues({ hash, changes }: Candidate, frames: FrameInSource[]): Clue[] {
  const clues: Clue[] = [];
  for (const [depth, { file, line, commit, lineText, quotedInFile }] of frames.entries()) {
    const weight = depth === 0 ? 1 : 0.4;
    const place = `${file}:${line}, ${depth === 0 ? "where the error is thrown" : "which is in the stack"}`;
    if (commit === hash) clues.push({ points: 8 * weight, reason: `last changed ${place}` });

    const namesInLine = tokensOf([lineText]).filter(
      (token) => /^[\w$]{4,}$/.test(token) && !KEYWORDS.has(token),
    );
    for (const { path, kind, lost } of changes) {
      const name = kind === "prompt" ? undefined : namesInLine.find((token) => lost.includes(token));
      if (name) clues.push({ points: 6 * weight, reason: `takes out ${name}, which is used at ${place}` });
      if (path === file)
        clues.push({ points: 2.5 * weight, reason: `changes ${file}, which is in the stack` });
      else if (kind !== "code" && isNamedIn(quotedInFile, path))
        clues.push({ points: 2 * weight, reason: `changes ${path}, which ${file} seems to read` });
    }
  }
  return best(clues);
}

/** Whether words that are spelled out have a file's name, or its folder's. */
function isNamedIn(words: string, path: string): boolean {
  const { name, dir } = posix.parse(path);
  return [name, posix.basename(dir)].some((part) => part !== "" && words.includes(spellOut(part)));
}

/** A term counts for less, the more commits have it. */
export function termClues(commit: Candidate, terms: (SearchTerm & { hits: Candidate[] })[]): Clue[] {
  return terms
    .filter(({ hits }) => hits.includes(commit))
    .map(({ text, label, weight, hits }) => ({
      points: weight / Math.sqrt(hits.length),
      reason: `its change has ${label} "${text}"`,
    }))
    .sort((left, right) => right.points - left.points)
    .slice(0, TERMS_COUNTED);
}

/** How risky a commit is of itself. Taking something out breaks more often than adding does. */
export function riskClues({ changes }: Candidate, { symptom }: TicketEvidence): Clue[] {
  const ofKind = changes.map((change) =>
    symptom === "errors" ? riskOfErrors(change) : riskOfPoorReplies(change),
  );
  return [
    ...best(ofKind),
    ...best(changes.flatMap(largeNumberChange)),
    ...best(changes.flatMap(placeholderChange)),
  ];
}

function riskOfErrors({ path, kind, lost }: LiveChange): Clue {
  if (kind === "prompt") return { points: 0.25, reason: `changes the prompt in ${path}` };
  return lost.length > 0
    ? { points: 1.5, reason: `rewrites ${kind} in ${path}` }
    : { points: 0.5, reason: `adds to ${path}` };
}

function riskOfPoorReplies(change: LiveChange): Clue {
  const { path, kind, removed, added, lost, gained } = change;
  if (kind === "prompt") {
    const wordsChanged = lost.length + gained.length / 2;
    return { points: 1 + Math.min(3, wordsChanged / 2.5), reason: `changes the prompt in ${path}` };
  }
  if (!MODEL_SETTING.test(spellOut([...removed, ...added].join(" ")))) return riskOfErrors(change);
  return { points: 2.5, reason: `changes a model or its settings, in ${path}` };
}

/** Limits, timeouts and the like, where a line stays the same but for a number. */
function largeNumberChange({ path, removed, added }: LiveChange): Clue[] {
  const shapeOf = (line: string): string => line.replace(NUMBER, "0").trim().replace(/,$/, "");
  const numbersOf = (line: string): number[] =>
    (line.match(NUMBER) ?? []).map((text) => Number(text.replaceAll("_", "")));
  const addedByShape = new Map(added.map((line) => [shapeOf(line), numbersOf(line)]));
  for (const line of removed) {
    const after = addedByShape.get(shapeOf(line)) ?? [];
    for (const [index, old] of numbersOf(line).entries()) {
      const now = after[index] ?? old;
      const isLarge = now !== old && Math.max(old, now) >= LARGE_FACTOR * Math.min(old, now);
      // The numbers stay off the ticket, since one could be a secret.
      if (isLarge)
        return [{ points: 2, reason: `${now < old ? "lowers" : "raises"} a number in ${path} sharply` }];
    }
  }
  return [];
}

function placeholderChange({ path, kind, removed, added }: LiveChange): Clue[] {
  const [before = [], after = []] = [removed, added].map((lines) => [
    ...(lines.join("\n").match(PLACEHOLDER) ?? []),
  ]);
  const hasChanged = missingFrom(before, after).length + missingFrom(after, before).length > 0;
  return kind === "prompt" && hasChanged ? [{ points: 2.5, reason: `changes a placeholder in ${path}` }] : [];
}

/** Where the variants differ in a config file, other commits reached both arms, and cannot be what the gate saw. */
function holdsVariantConfig({ changes }: Candidate, { rollouts }: TicketEvidence): boolean {
  const keys = rollouts.flatMap((rollout) => rollout.changes).map(({ path }) => path);
  const hasOwnConfig = keys.length > 0 && !keys.some((key) => DEPLOYMENT_KEY.test(key));
  return (
    hasOwnConfig && changes.some(({ path }) => /\.(ya?ml|json)$/.test(path) && !/package|lock/.test(path))
  );
}

export function timeClues(commit: Candidate, history: History, evidence: TicketEvidence): Clue[] {
  const { isRollback, beganAt } = evidence;
  if (commit.hash === history.rolledBack) {
    const hasRivals = history.isBounded && !holdsVariantConfig(commit, evidence);
    return [{ points: hasRivals ? 2 : 10, reason: "is the commit that was rolled back" }];
  }
  if (isRollback && commit.shippedIn)
    return [{ points: 0.5, reason: "went out with the commit that was rolled back" }];

  const clues = commit.shippedIn ? [{ points: 2, reason: "was rolled out around the onset" }] : [];
  if (beganAt === null) return [...clues, { points: 0.1, reason: "is recent" }];
  const lead = beganAt - commit.landedAt;
  const reason = `landed ${spellDuration(Math.abs(lead))} ${lead < 0 ? "after" : "before"} the onset`;
  const rivals = history.commits.filter(({ landedAt }) => Math.abs(beganAt - landedAt) < DAY / 2).length;
  const closeness = Math.exp(-Math.abs(lead) / (DAY / 2));
  return [...clues, { points: (4 * closeness) / Math.max(1, rivals / FEW_COMMITS), reason }];
}
