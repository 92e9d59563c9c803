import type { TicketEvidence } from "../../core/fix/ticket-evidence.ts";
import { listTree, type PrivateGit } from "../private-git.ts";
import { libraryOf } from "./match-frames.ts";
import { spellOut } from "./spell-out.ts";

/** A name that the fault goes with. A commit whose change has it is the likelier cause. */
export interface SearchTerm {
  text: string;
  /** What it is, as in "the model". */
  label: string;
  weight: number;
}

const WEIGHTS = { model: 5, configKey: 4, tool: 4, library: 3, category: 3, errorWord: 3 };
const MIN_LENGTH = 3;
const MAX_ERROR_WORDS = 40;
/** A word is usual if this share of the repository's files have it, and at least so many. */
const USUAL = { share: 0.05, files: 5 };

/** Words that errors and configs have whatever the fault is. */
const COMMON_WORDS = new Set(
  `and are attribute call cannot config could defined error exception failed for from function get has image invalid not
  null object properties property read reading request response set text the type undefined url value was with`.split(
    /\s+/,
  ),
);

function wordsOfErrors({ errors }: TicketEvidence): string[] {
  const words = errors.flatMap(({ type, message }) => [
    ...spellOut(type).trim().split(" "),
    ...(message?.replace(/<\w+>/g, "").match(/[\w.-]*\w/g) ?? []),
  ]);
  return [...new Set(words)].filter(canTell).slice(0, MAX_ERROR_WORDS);
}

function canTell(text: string): boolean {
  const spelled = spellOut(text).trim();
  return spelled.length >= MIN_LENGTH && !COMMON_WORDS.has(spelled) && /\p{L}/u.test(spelled);
}

/** No list knows which words a program uses everywhere, so its own files are asked. */
export async function findUsualWords(
  repository: PrivateGit,
  commit: string,
  evidence: TicketEvidence,
): Promise<string[]> {
  const limit = Math.max(USUAL.files, USUAL.share * (await listTree(repository, commit)).length);
  const usual: string[] = [];
  for (const word of wordsOfErrors(evidence)) {
    const options = ["--files-with-matches", "--ignore-case", "--word-regexp", "--fixed-strings", "-I"];
    const found = await repository.ask(["grep", ...options, "-e", word, commit]);
    if (found && found.split("\n").length >= limit) usual.push(word);
  }
  return usual;
}

export function searchTermsOf(evidence: TicketEvidence, usualWords: string[]): SearchTerm[] {
  const { rollouts, concentrations, errors } = evidence;
  const keys = rollouts.flatMap(({ changes }) => changes).map(({ path }) => String(path.split(".").at(-1)));
  const libraries = errors.flatMap(({ frames }) =>
    frames.slice(0, 1).flatMap((frame) => libraryOf(frame) ?? []),
  );
  const errorWords = wordsOfErrors(evidence).filter((word) => !usualWords.includes(word));
  const terms = [
    ...concentrations.map(({ kind, name }) => ({ text: name, label: `the ${kind}`, weight: WEIGHTS[kind] })),
    ...keys.map((text) => ({ text, label: "the config key", weight: WEIGHTS.configKey })),
    ...libraries.map((text) => ({ text, label: "the failing library", weight: WEIGHTS.library })),
    ...errorWords.map((text) => ({ text, label: "the error's word", weight: WEIGHTS.errorWord })),
  ];
  const seen = new Set<string>();
  return terms.filter(({ text }) => {
    const spelled = spellOut(text).trim();
    const isNew = !seen.has(spelled);
    seen.add(spelled);
    return isNew && canTell(text);
  });
}
