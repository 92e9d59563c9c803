import { type Attempt, withState } from "../../fix/attempt.ts";
import { possibleIds, withoutIds } from "./names.ts";

// A model that has read the evidence can repeat an id anywhere. An attempt keeps one only as a citation.

const NAMES_A_USER = "Its draft named a user's interaction, so it was thrown away.";

export function citedIds({ investigation }: Attempt): string[] {
  const citations = investigation?.diagnosis?.citations ?? [];
  return citations.flatMap((citation) => ("interaction" in citation ? citation.interaction : []));
}

/** The ids that an attempt cites, and the words of its summaries that could be others. */
export function possibleIdsInAttempt(attempt: Attempt): string[] {
  const texts = [attempt.reason, attempt.investigation?.diagnosis?.summary, attempt.draft?.summary];
  return [...citedIds(attempt), ...possibleIds(texts.join(" "))];
}

export function withoutIdsInSummaries(attempt: Attempt, ids: string[]): Attempt {
  const { reason, investigation, draft } = attempt;
  const diagnosis = investigation?.diagnosis ?? null;
  return {
    ...attempt,
    reason: reason && withoutIds(reason, ids),
    investigation: investigation && {
      ...investigation,
      diagnosis: diagnosis && { ...diagnosis, summary: withoutIds(diagnosis.summary, ids) },
    },
    draft: draft && { ...draft, summary: draft.summary && withoutIds(draft.summary, ids) },
  };
}

export function withoutCitations(attempt: Attempt, ids: string[]): Attempt {
  const { investigation } = attempt;
  if (!investigation?.diagnosis) return attempt;
  const citations = investigation.diagnosis.citations.filter(
    (citation) => !("interaction" in citation && ids.includes(citation.interaction)),
  );
  const diagnosis = { ...investigation.diagnosis, citations };
  return { ...attempt, investigation: { ...investigation, diagnosis } };
}

/** A diff and its proof have passed their checks as they are, so they cannot be reworded. */
export function fixedTextOf({ draft }: Attempt): string {
  return draft?.change.kind === "patch" ? `${draft.change.patch}\n${draft.proof ?? ""}` : "";
}

export function withoutDraftThatNames(attempt: Attempt, ids: string[], now: number): Attempt {
  const text = fixedTextOf(attempt);
  // Code is full of plain words and numbers, and some user may have had any of them as an id.
  const unmistakable = ids.filter((id) => !/^(\p{L}+|\d+)$/u.test(id));
  if (withoutIds(text, unmistakable) === text) return attempt;
  return { ...withState(attempt, "blocked", NAMES_A_USER, now), draft: null };
}
