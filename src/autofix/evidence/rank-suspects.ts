import type { Suspect } from "../../core/fix/investigation.ts";
import type { TicketEvidence } from "../../core/fix/ticket-evidence.ts";
import { startOf } from "../../core/text/excerpts.ts";
import { HOUR } from "../../core/time/duration.ts";
import { type Candidate, toCandidate } from "./candidate.ts";
import { riskClues, stackClues, termClues, timeClues } from "./clues.ts";
import type { History } from "./history.ts";
import { searchTermsOf } from "./search-terms.ts";
import { spellOut } from "./spell-out.ts";

const SUSPECTS_LISTED = 5;
const REASONS_LISTED = 4;
/** The first occurrence that triage counts can be a chance one, from before the real onset. */
const ONSET_SLACK_MS = 6 * HOUR;

/** The commits that most likely caused a fault, the likeliest first. */
export function rankSuspects(history: History, evidence: TicketEvidence): Suspect[] {
  const candidates = history.commits.map(toCandidate);
  const terms = searchTermsOf(evidence, history.usualWords).map((term) => ({
    ...term,
    hits: candidates.filter(({ words }) => words.includes(spellOut(term.text))),
  }));
  const scored = candidates.map((commit) => {
    const clues = [
      ...stackClues(commit, history.frames),
      ...termClues(commit, terms),
      ...riskClues(commit, evidence),
      ...timeClues(commit, history, evidence),
    ].sort((left, right) => right.points - left.points);
    const points = discountOf(commit, evidence) * clues.reduce((total, clue) => total + clue.points, 0);
    const reasons = clues.slice(0, REASONS_LISTED).map(({ reason }) => startOf(reason, 300));
    if (commit.changes.length === 0) reasons.push("changes only tests, docs or comments");
    return { points, suspect: { commit: commit.hash, subject: startOf(commit.subject, 200), reasons } };
  });
  scored.sort((left, right) => right.points - left.points);
  return scored.slice(0, SUSPECTS_LISTED).map(({ suspect }) => suspect);
}

function discountOf({ changes, shippedIn, landedAt }: Candidate, { beganAt }: TicketEvidence): number {
  if (changes.length === 0) return 0.1;
  const isAfterOnset = beganAt !== null && !shippedIn && landedAt > beganAt + ONSET_SLACK_MS;
  return isAfterOnset ? 0.3 : 1;
}
