import { wrapLongNumbers } from "../../parsing/exact-numbers.ts";
import { parseJson } from "../../parsing/json.ts";
import { isObject } from "../transcript/piece.ts";

/** A body of one interaction or a list of them, in whose transcripts every number keeps its digits. */
export function parseInteractions(json: string): unknown {
  const body = parseJson(json);
  const records: unknown[] = Array.isArray(body) ? body : [body];
  if (!records.some((record) => isObject(record) && record.transcript)) return body;
  const wrapped = wrapLongNumbers(json);
  if (wrapped === json) return body;

  const exactRecords = [parseJson(wrapped)].flat() as { transcript?: unknown }[];
  for (const [index, record] of records.entries()) {
    if (isObject(record) && record.transcript) record.transcript = exactRecords[index]?.transcript;
  }
  return body;
}
