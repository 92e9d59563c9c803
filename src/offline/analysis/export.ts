import type { Scale } from "../../core/decide/policy/policy.ts";
import {
  isOnScale,
  offScaleMessage,
  SCORE_WORDS,
  toNumber,
  withoutRounding,
} from "../../core/decide/policy/scale.ts";
import { Refusal } from "../../core/refusal.ts";
import { type Columns, clean, type ExportRow } from "./columns.ts";
import { readCsv } from "./csv.ts";
import { readJson } from "./json.ts";
import type { Dialect, ReadNumber } from "./number-format.ts";
import { isAmbiguous, isNumeral, numberOf, readingsOf } from "./numerals.ts";

export interface ExportFile {
  name: string;
  bytes: Buffer;
}

export interface Export extends ExportFile {
  /** Set where each variant has a file of its own. They are read in place of `bytes`. */
  ofVariants?: (ExportFile & { variant: string })[];
  columns: Columns;
  /** The `--where` options, each as `column=value`. */
  where?: string[];
  /** The `--missing` options: what the file has in place of a score when the judge failed. */
  missing?: string[];
}

/** How people and programs write "no value". */
const MISSING = /^(|[-–—]|n\/?a|#n\/a|nan|null|none|\\n)$/i;

export function isMissing(cell: string): boolean {
  return MISSING.test(cell);
}

export function readExport(file: Export, onRow: (row: ExportRow) => void): Dialect {
  const asked = [
    ...Object.values(file.columns.names),
    ...(file.where ?? []).map((one) => clean(one.split("=")[0] ?? "")),
  ];
  const columns = { ...file.columns, paths: [...new Set(asked.filter((name) => /.[.[]./.test(name)))] };
  if (!file.ofVariants) return readOne(file, columns, onRow);

  const dialects = file.ofVariants.map((one) => {
    let own: string | undefined;
    return readOne(one, columns, (row) => {
      own ||= row.variant;
      if (row.variant && row.variant.toLowerCase() !== own.toLowerCase())
        throw new Refusal(
          "invalid",
          `${one.name}:${row.line}: it has several variants. Give it alone, with --baseline and --canary.`,
        );
      const isEmpty = !row.cells.some(Boolean);
      onRow({ ...row, file: one.name, variant: isEmpty ? "" : one.variant });
    });
  });
  return dialects.includes(";") ? ";" : (dialects[0] ?? "json");
}

function readOne({ name, bytes }: ExportFile, columns: Columns, onRow: (row: ExportRow) => void): Dialect {
  const decoder = new TextDecoder();
  const isJson = /^\s*(\{|\[\s*\{)/.test(decoder.decode(bytes.subarray(0, 1024)));
  if (!isJson) return readCsv(name, bytes, columns, onRow);
  readJson(name, decoder.decode(bytes), columns, onRow);
  return "json";
}

/** A row's score, or null when the judge gave none. */
export function scoreOf(
  { score: written, line, file }: ExportRow,
  { name, missing = [] }: Export,
  scale: Scale,
  readNumber: ReadNumber,
): number | null {
  const cell = withPlainMinus(written);
  if (missing.some((mark) => isSameValue(cell, withPlainMinus(clean(mark))))) return null;
  const refuse = (why: string): Refusal =>
    new Refusal("invalid", `${file ?? name}:${line}: the score ${why}`);
  if (!isNumeral(cell)) {
    if (isMissing(cell)) return null;
    const word = SCORE_WORDS.find((one) => one === cell.toLowerCase());
    if (word) return toNumber(word, scale);
    throw refuse(
      `${JSON.stringify(cell.slice(0, 40))} is neither a number nor one of ${SCORE_WORDS.join(", ")}.`,
    );
  }
  const figure = onlyReadingOnScale(cell, scale) ?? readNumber({ column: "score", text: cell, line });
  const score = withoutRounding(figure, scale);
  if (!isOnScale(score, scale))
    throw refuse(
      `${offScaleMessage(score, scale)}. Give a --policy with the file's scale or, if it marks a failed judgment, --missing=${cell}.`,
    );
  return score;
}

/** On a scale of 1 to 4, `3.125` is not ambiguous. */
function onlyReadingOnScale(numeral: string, scale: Scale): number | undefined {
  if (!isAmbiguous(numeral)) return undefined;
  const onScale = readingsOf(numeral).filter((reading) => isOnScale(withoutRounding(reading, scale), scale));
  return onScale.length === 1 ? onScale[0] : undefined;
}

function withPlainMinus(text: string): string {
  return text.replace(/^[−–](?=\d)/, "-");
}

function isSameValue(cell: string, mark: string): boolean {
  if (!isNumeral(cell) || !isNumeral(mark)) return cell.toLowerCase() === mark.toLowerCase();
  return numberOf(cell) === numberOf(mark);
}
