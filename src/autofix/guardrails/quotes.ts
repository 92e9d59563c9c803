import type { TicketEvidence } from "../../core/fix/ticket-evidence.ts";

/** This many words in a row are a quote of a transcript. */
const TRANSCRIPT_WORDS = 6;
/** Logs and errors are mostly the program's own words, which an honest summary repeats, so they take more. */
const OTHER_WORDS = 10;
/** A user's whole message is a quote from this many words, unless they are all everyday ones. */
const SHORT_MESSAGE_WORDS = 3;
const EVERYDAY_WORDS = new Set(
  `a again an and answer are at be broken but can did do does doesn don error fail failed fails find for get go help here
  how i in is isn it know m me more my need no not now of ok on one please right s so still t thank thanks that the there
  this to try understand want was we what when where why will with won work working works wrong yes you`.split(
    /\s+/,
  ),
);

/** In scripts that are written without spaces, each character counts as a word. */
const WORD =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]|[^\P{L}\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]+|\p{N}+/gu;
const EMAIL_ADDRESS = /[\w.+-]{1,64}@[a-z][\w-]{0,62}(\.[\w-]{1,63}){1,4}/gi;
/** A phone, card or account number, but not a date with its time. */
const LONG_NUMBER = /(?<![\d.:-])(?!\d{4}-\d\d-\d\d)\d([ ()-]{0,2}\d){8,20}/g;
/** Such as an order's number. */
const REFERENCE = /\b[\w-]{0,12}\d{5,20}\b/g;

/** Runs of words that must not be repeated, by their length. Each is joined with spaces. */
export type Phrases = Map<number, Set<string>>;

/** Case, punctuation and the escapes of a string in code make no difference to a quote. */
export function wordsOf(text: string): string[] {
  const unescaped = text
    .replace(/\\u([0-9a-f]{4})/gi, (_, code: string) => String.fromCharCode(Number.parseInt(code, 16)))
    .replace(/\\[nrt]/g, " ");
  return unescaped.normalize("NFKC").toLowerCase().match(WORD) ?? [];
}

function runsOf(words: string[], length: number): string[] {
  const starts = Math.max(0, words.length - length + 1);
  return Array.from({ length: starts }, (_, start) => words.slice(start, start + length).join(" "));
}

function addPhrase(phrases: Phrases, words: string[], length = words.length): void {
  const ofLength = phrases.get(length) ?? new Set();
  for (const run of runsOf(words, length)) ofLength.add(run);
  phrases.set(length, ofLength);
}

/** What strangers said, in a ticket's evidence and in `otherTexts`, such as logs. */
export function phrasesOfStrangers({ transcripts, errors }: TicketEvidence, otherTexts: string[]): Phrases {
  const phrases: Phrases = new Map();
  const addText = (text: string, length: number, identifiers: RegExp[]): void => {
    addPhrase(phrases, wordsOf(text), length);
    for (const pattern of identifiers) {
      for (const [found] of text.matchAll(pattern)) addPhrase(phrases, wordsOf(found));
    }
  };
  for (const { role, text } of (transcripts ?? []).flatMap(({ messages }) => messages)) {
    addText(text, TRANSCRIPT_WORDS, [EMAIL_ADDRESS, LONG_NUMBER, ...(role === "user" ? [REFERENCE] : [])]);
    const words = wordsOf(text);
    const isShortRequest =
      role === "user" && words.length >= SHORT_MESSAGE_WORDS && words.length < TRANSCRIPT_WORDS;
    if (isShortRequest && !words.every((word) => EVERYDAY_WORDS.has(word))) addPhrase(phrases, words);
  }
  const reasoning = (transcripts ?? []).flatMap((transcript) => transcript.reasoning);
  for (const text of [...reasoning, ...errors.flatMap(({ message }) => message ?? []), ...otherTexts])
    addText(text, OTHER_WORDS, [EMAIL_ADDRESS, LONG_NUMBER]);
  return phrases;
}

/** The phrases that a text repeats. */
export function findQuotes(text: string, phrases: Phrases): string[] {
  const words = wordsOf(text);
  const found = [...phrases].flatMap(([length, ofLength]) =>
    runsOf(words, length).filter((run) => ofLength.has(run)),
  );
  return [...new Set(found)];
}
