/** Of a long text, only this much of each end is read. */
const END_LENGTH = 1000;

const UNSPACED = String.raw`[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]`;
const UNSPACED_PAIR = new RegExp(`(?=(${UNSPACED}{2}))`, "gu");
const UNSPACED_RUN = new RegExp(`${UNSPACED}{2,}`, "gu");
const WORD = /[\p{L}\p{M}\p{N}]+/gu;

/** In scripts that put no space between words, each pair of characters counts as one. */
export function wordsOf(text: string): Set<string> {
  const isLong = text.length > 2 * END_LENGTH;
  const sample = (isLong ? `${text.slice(0, END_LENGTH)} ${text.slice(-END_LENGTH)}` : text).toLowerCase();
  const pairs = [...sample.matchAll(UNSPACED_PAIR)].flatMap(([, pair]) => pair ?? []);
  const words = sample.replace(UNSPACED_RUN, " ").match(WORD) ?? [];
  return new Set([...words, ...pairs]);
}

/** Whether they share half of their words, or more. */
export function areAlike(left: Set<string>, right: Set<string>): boolean {
  const shared = [...left].filter((word) => right.has(word)).length;
  const averageSize = (left.size + right.size) / 2;
  return shared >= averageSize / 2;
}

export function eachHasOwnWord(left: Set<string>, right: Set<string>): boolean {
  return hasWordBeyond(left, right) && hasWordBeyond(right, left);
}

function hasWordBeyond(words: Set<string>, others: Set<string>): boolean {
  for (const word of words) if (!others.has(word)) return true;
  return false;
}
