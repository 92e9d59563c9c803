import { valueAt } from "../../core/parsing/value-at.ts";
import { messageOf, Refusal } from "../../core/refusal.ts";
import {
  type Columns,
  type ExportRow,
  type Field,
  fold,
  locate,
  missingFields,
  NOT_A_VALUE,
  noSuchColumn,
  quoteAll,
  toRow,
} from "./columns.ts";
import { recordsOfReport } from "./eval-reports.ts";
import { jsonArrayItems, jsonLines } from "./json-records.ts";

const MAX_NESTING = 8;

/** Reads JSON Lines, a JSON array or a tool's report. A nested field is a column named by its path, such as `provider.id`. */
export function readJson(
  file: string,
  text: string,
  columns: Columns,
  onRow: (row: ExportRow) => void,
): void {
  const keysSeen = new Set<string>();
  let last: { keys: string; header: string[]; at: Record<Field, number> } | undefined;
  for (const { record, line } of recordsIn(file, text)) {
    const where = `${file}:${line}`;
    const cells = cellsOf(record);
    for (const path of columns.paths ?? []) {
      const value = cells.has(path) ? undefined : valueAt(record, path);
      if (value !== undefined) cells.set(path, toText(value));
    }
    const keys = [...cells.keys()];
    if (last?.keys !== keys.join("\n")) {
      last = { keys: keys.join("\n"), header: keys, at: locate(keys, columns, where) };
      for (const key of keys) keysSeen.add(key);
    }
    const row = toRow(last.header, [...cells.values()], last.at, line);
    refuseObjects(row, last.at, where);
    onRow(row);
  }
  if (missingFields([...keysSeen], columns).length > 0) throw noSuchColumn(file, [...keysSeen], columns);
}

/** A report's records are numbered in place of their lines. */
function* recordsIn(file: string, text: string): Generator<{ record: object; line: number }> {
  const isArray = /^\s*\[/.test(text);
  const ofReport = isArray ? null : recordsOfReport(file, text);
  if (ofReport) {
    yield* ofReport.map((record, index) => ({ record, line: index + 1 }));
    return;
  }
  for (const { json, line } of isArray ? jsonArrayItems(file, text) : jsonLines(text))
    yield { record: parseRecord(json, `${file}:${line}`, isArray), line };
}

/** Read as text, every object would be the same variant, subject or judge. */
export function refuseObjects(row: ExportRow, at: Record<Field, number>, where: string): void {
  for (const field of ["variant", "score", "subject", "interactionId", "judge"] as const) {
    if (row[field] !== NOT_A_VALUE) continue;
    const name = row.header[at[field]];
    const inner = row.header.filter((path) => path.startsWith(`${name}.`));
    const fix = inner.length > 0 ? `It has ${quoteAll(inner)}. ` : "";
    throw new Refusal(
      "invalid",
      `${where}: "${name}" is a list or an object. ${fix}Name the field with --column ${field}=PATH.`,
    );
  }
}

/** A field of the record itself wins over a nested one that reads the same, as `interactionId` and `interaction.id` do. */
function cellsOf(record: object): Map<string, string> {
  const cells = new Map(Object.entries(record).map(([key, value]) => [key, toText(value)]));
  const nested = Object.entries(record).flatMap(([key, value]) => nestedCells(key, value, 1));
  if (nested.length === 0) return cells;
  const taken = new Set([...cells.keys()].map(fold));
  for (const [path, text] of nested) if (!taken.has(fold(path))) cells.set(path, text);
  return cells;
}

function nestedCells(path: string, value: unknown, depth: number): [path: string, text: string][] {
  if (!isRecord(value) || depth > MAX_NESTING) return [];
  return Object.entries(value).flatMap(([key, inner]): [string, string][] => [
    [`${path}.${key}`, toText(inner)],
    ...nestedCells(`${path}.${key}`, inner, depth + 1),
  ]);
}

export function toText(value: unknown): string {
  if (value === null) return "";
  if (Array.isArray(value) && value.every((item) => typeof item === "string")) return value.join("; ");
  return typeof value === "object" ? NOT_A_VALUE : String(value);
}

function isRecord(value: unknown): value is object {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function parseRecord(json: string, where: string, isInArray: boolean): object {
  const rule = isInArray ? "this record is not JSON" : "JSON Lines has one object on each line";
  let record: unknown;
  try {
    record = JSON.parse(json);
  } catch (error) {
    throw new Refusal("invalid", `${where}: ${rule}. ${messageOf(error)}`);
  }
  if (isRecord(record)) return record;
  throw new Refusal("invalid", `${where}: ${rule}, and this is not one.`);
}
