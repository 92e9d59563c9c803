import { z } from "zod";
import { identifier, line } from "../parsing/fields.ts";

export const CAUSES = [
  "model",
  "integration",
  "infrastructure",
  "tool-contract",
  "prompt",
  "code",
  "unknown",
] as const;

const CAUSES_IN_REPOSITORY: Diagnosis["cause"][] = ["tool-contract", "prompt", "code"];
const CONFIDENCE_TO_FIX = 0.8;

export const SUMMARY_CHARACTERS = 2000;
export const MAX_CITATIONS = 20;
/** The length of each other list in an investigation. */
export const LIST_LENGTH = 10;

export const commitHash = z.string().regex(/^[0-9a-f]{40,64}$/, "must be a full commit hash");
export const sentence = line(1000);

const citation = z.union([
  z.object({ file: sentence, line: z.int().min(1).optional() }),
  z.object({ commit: commitHash }),
  z.object({ interaction: identifier }),
]);

/** The part of an investigation that a model wrote. */
const diagnosis = z.object({
  /** The coding agent's name. */
  by: line(100),
  cause: z.enum(CAUSES),
  summary: line(SUMMARY_CHARACTERS),
  confidence: z.number().min(0).max(1),
  /** Only those that exist. */
  citations: z.array(citation).max(MAX_CITATIONS),
  /** Why its confidence was set to 0, if it was. */
  doubt: sentence.nullable(),
});

const suspect = z.object({
  commit: commitHash,
  subject: sentence,
  reasons: z.array(sentence).max(LIST_LENGTH),
});

const blamedFrame = z.object({
  file: sentence,
  /** Null, like the commit, when the stack names what the file was compiled to. */
  line: z.int().nullable(),
  commit: commitHash.nullable(),
});

/** Something that the faulty replies have much more often than the others. */
const concentration = z.object({
  kind: z.enum(["model", "category", "tool"]),
  name: sentence,
  faultyShare: z.number(),
  otherShare: z.number(),
});

/** What is kept and shown of an investigation. It holds nothing that a user said. */
export const investigation = z.object({
  /** The commit that was checked out. */
  commit: commitHash,
  /** The likeliest first. */
  suspects: z.array(suspect).max(LIST_LENGTH),
  frames: z.array(blamedFrame).max(LIST_LENGTH),
  concentrations: z.array(concentration).max(LIST_LENGTH),
  /** The keys at which the variants' configs differ. */
  changedKeys: z.array(sentence).max(LIST_LENGTH),
  /** What else was read, and what could not be. */
  notes: z.array(sentence).max(3 * LIST_LENGTH),
  diagnosis: diagnosis.nullable(),
  /** Why a coding agent that was asked gave no diagnosis. */
  agentProblem: sentence.nullable(),
});

export type Investigation = z.output<typeof investigation>;
export type Diagnosis = z.output<typeof diagnosis>;
export type Citation = z.output<typeof citation>;
export type Suspect = z.output<typeof suspect>;
export type BlamedFrame = z.output<typeof blamedFrame>;
export type Concentration = z.output<typeof concentration>;

export function hasAskedAgent(found: Investigation | null): boolean {
  return found !== null && (found.diagnosis !== null || found.agentProblem !== null);
}

/** Null if the coding agent should make the change. */
export function whyNotToFix({ cause, confidence, doubt }: Diagnosis): string | null {
  if (doubt) return `The answer has no confidence. ${doubt}`;
  if (!CAUSES_IN_REPOSITORY.includes(cause)) return `The cause (${cause}) does not lie in the repository.`;
  if (confidence < CONFIDENCE_TO_FIX)
    return `The confidence is ${confidence}, and a draft needs ${CONFIDENCE_TO_FIX}.`;
  return null;
}
