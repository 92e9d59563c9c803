import { replacerOf } from "./spellings.ts";

/** A shorter value is found by chance in too much text to be a secret. */
const MIN_LENGTH = 4;
const MIN_LINE_LENGTH = 16;

export interface Secret {
  value: string;
  /** What is shown in its place. */
  label: string;
}

export type Redact = (text: string) => string;

export function secretsOfVariables(variables: Record<string, string>): Secret[] {
  return Object.entries(variables).map(([name, value]) => ({ value, label: `\${${name}}` }));
}

/** The password in a URL, as it is written there and as it is meant. */
export function passwordsIn(url: string): string[] {
  const written =
    /^[a-z][\w+.-]*:\/\/[^/:@]*:([^/]+)@/i.exec(url)?.[1] ?? /[?&]password=([^&]+)/.exec(url)?.[1];
  if (!written) return [];
  return [
    written,
    new URLSearchParams(`p=${written.replace(/[+&]/g, encodeURIComponent)}`).get("p") ?? written,
  ];
}

/** Alone, and inside a longer text such as `user:key`, where it can begin at any byte of a group of three. */
function base64Spellings(text: string): string[] {
  const inside = [0, 1, 2].map((offset) => {
    const bytes = Buffer.from(" ".repeat(offset) + text);
    // The characters at either end also hold bits of its neighbours.
    return bytes.toString("base64").slice(Math.ceil((offset * 4) / 3), Math.floor((bytes.length * 4) / 3));
  });
  const standard = [Buffer.from(text).toString("base64").replace(/=+$/, ""), ...inside];
  return [...standard, ...standard.map((one) => one.replaceAll("+", "-").replaceAll("/", "_"))];
}

/** The ways in which a value turns up in a program's output, before any of its characters is escaped. */
function spellingsOf(value: string): string[] {
  if (value.length < MIN_LENGTH || /^(true|false)$/i.test(value)) return [];
  const lines = value.split("\n").map((line) => line.trim());
  const whole = [value, ...passwordsIn(value), ...lines.filter((line) => line.length >= MIN_LINE_LENGTH)];
  return whole
    .filter((text) => text.length >= MIN_LENGTH)
    .flatMap((text) => [text, ...base64Spellings(text)]);
}

/** Puts each secret's label in its place. Redact a text before cutting it, or half a secret could stay. */
export function createRedactor(secrets: Secret[]): Redact {
  const labels = new Map<string, string>();
  for (const { value, label } of secrets.toReversed()) {
    for (const spelling of spellingsOf(value)) labels.set(spelling, label);
  }
  // The longest first, since one can hold another.
  const ordered = [...labels].sort(([left], [right]) => right.length - left.length);
  const replacers = ordered.map(([spelling, label]) => replacerOf(spelling, label));
  return (text) => replacers.reduce((rest, replace) => replace(rest), text);
}
