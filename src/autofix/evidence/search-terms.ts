import type { TicketEvidence } from "../../core/fix/ticket-evidence.ts";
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

/** Words that errors and configs have whatever the fault is. */
const COMMON_WORDS = new Set(
  `and are call cannot config could defined error exception failed for from function has image invalid not null object
  properties property read reading request response text the type undefined url value was with`.split(/\s+/),
);

export function searchTermsOf({ rollouts, concentrations, errors }: TicketEvidence): SearchTerm[] {
  const keys = rollouts.flatMap(({ changes }) => changes).map(({ path }) => String(path.split(".").at(-1)));
  const libraries = errors.flatMap(({ frames }) =>
    frames.slice(0, 1).flatMap((frame) => libraryOf(frame) ?? []),
  );
  const errorWords = errors.flatMap(({ type, message }) => [
    ...spellOut(type).trim().split(" "),
    ...(message?.replace(/<\w+>/g, "").match(/[\w.-]*\w/g) ?? []).slice(0, 40),
  ]);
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
    return isNew && spelled.length >= MIN_LENGTH && !COMMON_WORDS.has(spelled) && /\p{L}/u.test(spelled);
  });
}
