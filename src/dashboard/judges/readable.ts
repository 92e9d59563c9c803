/** A tool's call or result, as a transcript stores it. Any other line is what someone said, even if it is JSON. */
const TOOL_LINE = /^\{"call":\d+,"(?:tool|input)":|^\{"resultOf":/;

/** A message's text with each tool call or result laid out. Those are a line of JSON, which often holds more JSON as a string. */
export function readable(text: string): string {
  return text
    .split("\n")
    .map((line) => {
      const value = TOOL_LINE.test(line) ? parseStructure(line) : null;
      return value === null ? line : layOut(value, "").trimStart();
    })
    .join("\n");
}

const STRING_OR_NUMBER = /"(?:[^"\\]|\\.)*"|(-?\d[\d.eE+-]*)/g;

/** Null unless the text is a JSON object, or a list that holds one. Numbers become texts, so that none is rounded. */
function parseStructure(text: string): object | null {
  if (!/^\s*\[?\s*\{/.test(text)) return null;
  try {
    return JSON.parse(
      text.replace(STRING_OR_NUMBER, (token, number) => (number ? `"${token}"` : token)),
    ) as object;
  } catch {
    return null;
  }
}

/** Deeper values stay JSON. */
const MAX_INDENT = 24;

/** As indented `key: value` lines, so that nothing needs escaping. A structure begins on a new line. */
function layOut(value: unknown, indent: string): string {
  const inner = typeof value === "string" ? (parseStructure(value) ?? value) : value;
  if (typeof inner === "string") return ` ${inner.replaceAll("\n", `\n${indent}`)}`;
  const entries = typeof inner === "object" && inner !== null ? Object.entries(inner) : [];
  if (entries.length === 0 || indent.length > MAX_INDENT) return ` ${JSON.stringify(inner)}`;
  return entries
    .map(
      ([key, item]) => `\n${indent}${Array.isArray(inner) ? "-" : `${key}:`}${layOut(item, `${indent}  `)}`,
    )
    .join("");
}
