import { Refusal } from "../../core/refusal.ts";

/** The text of one record, and the line on which it begins. */
export interface JsonRecord {
  json: string;
  line: number;
}

export function* jsonLines(text: string): Generator<JsonRecord> {
  for (const [index, json] of text.split(/\r\n|\n|\r/).entries()) {
    if (json.trim()) yield { json, line: index + 1 };
  }
}

/** The objects of a JSON array, one at a time. Parsing it whole would take several times its size, and name no line. */
export function* jsonArrayItems(file: string, text: string): Generator<JsonRecord> {
  let depth = 0;
  let line = 1;
  let item = { start: 0, line };
  for (let index = 0; index < text.length; index++) {
    const character = text.charAt(index);
    const isBetweenItems = depth <= 1;
    if (character === "\n") line++;
    else if (isBetweenItems && !(depth === 0 ? /[\s[]/ : /[\s,{\]]/).test(character))
      throw new Refusal("invalid", `${file}:${line}: a JSON array must hold only objects.`);
    else if (character === '"') index = endOfString(text, index);
    else if (character === "{" || character === "[") {
      if (depth++ === 1) item = { start: index, line };
    } else if (character === "}" || character === "]") {
      if (--depth === 1) yield { json: text.slice(item.start, index + 1), line: item.line };
    }
  }
  if (depth > 0) throw new Refusal("invalid", `${file}:${line}: the file ends before its JSON array does.`);
}

function endOfString(text: string, start: number): number {
  let index = start + 1;
  while (index < text.length && text[index] !== '"') index += text[index] === "\\" ? 2 : 1;
  return index;
}
