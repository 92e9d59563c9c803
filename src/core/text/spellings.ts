/**
 * A long pattern is slow to compile, so a long text is matched piece by piece. Each ends on a letter or a digit
 * where it can, since those have only one spelling.
 */
const PIECE = /.{1,200}[^A-Za-z0-9]{0,200}[A-Za-z0-9]?/gsu;
/** JSON in JSON in JSON. */
const MAX_BACKSLASHES = 8;

const ESCAPED_AS: Record<string, string> = { "\n": "n", "\r": "r", "\t": "t", "\b": "b", "\f": "f" };
const ENTITIES: Record<string, string> = { "&": "amp", "<": "lt", ">": "gt", '"': "quot", "'": "apos" };

function hex(code: number, digits: number): string {
  const text = code.toString(16).padStart(digits, "0");
  return text.replace(/[a-f]/g, (letter) => `[${letter}${letter.toUpperCase()}]`);
}

/** One character as it is, or as a URL, JSON, a shell, Python or HTML writes it. */
function characterPattern(character: string): string {
  const code = character.codePointAt(0) ?? 0;
  const units = character.split("").map((unit) => unit.charCodeAt(0));
  const bytes = [...Buffer.from(character)];
  const backslashes = `\\\\{1,${MAX_BACKSLASHES}}`;
  const itself = units.map((unit) => `\\u${unit.toString(16).padStart(4, "0")}`).join("");
  const forms = [
    bytes.map((byte) => `%(?:25)?${hex(byte, 2)}`).join(""),
    bytes.map((byte) => `${backslashes}x${hex(byte, 2)}`).join(""),
    units.map((unit) => `${backslashes}u${hex(unit, 4)}`).join(""),
    `&#(?:0{0,4}${code}|[xX]0{0,4}${hex(code, 1)});`,
  ];
  if (ENTITIES[character]) forms.push(`&${ENTITIES[character]};`);
  if (ESCAPED_AS[character]) forms.push(backslashes + ESCAPED_AS[character]);
  if (character === " ") forms.push("\\+", "%2[bB]");
  forms.push(character === "\\" ? itself : `(?:${backslashes})?${itself}`);
  return `(?:${forms.join("|")})`;
}

/** Encoders differ in which characters they escape, but all leave letters and digits alone. */
function patternOf(text: string): string {
  return text.replace(/\\+|[^A-Za-z0-9]/gu, (found) =>
    // A run of backslashes is taken as one, or the ways to divide it up would take exponential time to try.
    found.startsWith("\\")
      ? `${characterPattern("\\")}{1,${found.length * MAX_BACKSLASHES}}`
      : characterPattern(found),
  );
}

/** Replaces a value in a text, whichever of its characters were escaped, and in whichever way. */
export function replacerOf(value: string, replacement: string): (text: string) => string {
  const [first = "", ...others] = (value.match(PIECE) ?? []).map(patternOf);
  const start = new RegExp(first, "g");
  const rest = others.map((pattern) => new RegExp(pattern, "y"));
  const endOfRest = (text: string, from: number): number | null => {
    let end = from;
    for (const piece of rest) {
      piece.lastIndex = end;
      if (!piece.test(text)) return null;
      end = piece.lastIndex;
    }
    return end;
  };
  return (text) => {
    let replaced = "";
    let copiedUpTo = 0;
    for (let found = start.exec(text); found; found = start.exec(text)) {
      const end = endOfRest(text, start.lastIndex);
      start.lastIndex = end ?? found.index + 1;
      if (end === null) continue;
      replaced += text.slice(copiedUpTo, found.index) + replacement;
      copiedUpTo = end;
    }
    return replaced + text.slice(copiedUpTo);
  };
}
