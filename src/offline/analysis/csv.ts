import { CsvError, type Options, parse } from "csv-parse/sync";
import { parseIfJson, valueAt } from "../../core/parsing/value-at.ts";
import { Refusal } from "../../core/refusal.ts";
import {
  type Columns,
  clean,
  type ExportRow,
  fold,
  locate,
  missingFields,
  noSuchColumn,
  toRow,
} from "./columns.ts";
import { refuseObjects, toText } from "./json.ts";
import type { Dialect } from "./number-format.ts";

/** The comma is last: in a file of one column it is a decimal comma. */
const DELIMITERS: Dialect[] = [";", "\t", "|", ","];
const ROWS_ABOVE_HEADER = 100;

const LENIENT: Options = {
  bom: true,
  record_delimiter: ["\r\n", "\n", "\r"],
  relax_column_count: true,
  relax_quotes: true,
  skip_empty_lines: true,
  ltrim: true,
};

interface Header {
  delimiter: Dialect;
  /** How many records come before it. */
  index: number;
  cells: string[];
}

/** Returns the separator that the file has. */
export function readCsv(
  file: string,
  bytes: Buffer,
  columns: Columns,
  onRow: (row: ExportRow) => void,
): Dialect {
  const { delimiter, index, cells: header } = findHeader(file, bytes, columns);
  const inner = innerColumns(header, columns);
  const fullHeader = [...header, ...inner.map(({ name }) => name)];
  const at = locate(fullHeader, columns, file);
  const scoreHeading = header[at.score];
  const onRecord = (cells: string[], { lines }: { lines: number }): null => {
    if (cells.length > header.length && cells.slice(header.length).some((cell) => cell.trim())) {
      const fix = `Put quotes around any value that holds a ${JSON.stringify(delimiter)}.`;
      throw new Refusal(
        "invalid",
        `${file}:${lines}: ${cells.length} cells under ${header.length} headings. ${fix}`,
      );
    }
    // Exports that were pasted together repeat the header.
    if (inner.some(({ position }) => clean(cells[position] ?? "") === header[position])) return null;
    const where = `${file}:${lines}`;
    const innerCells = inner.map((column) => readInner(cells[column.position] ?? "", column, where));
    const ownCells = inner.length > 0 ? header.map((_, position) => cells[position] ?? "") : cells;
    const row = toRow(fullHeader, [...ownCells, ...innerCells], at, lines);
    refuseObjects(row, at, where);
    if (row.score !== scoreHeading) onRow(row);
    return null;
  };
  try {
    parse(bytes, { ...LENIENT, delimiter, from: index + 2, on_record: onRecord });
  } catch (error) {
    throw error instanceof CsvError
      ? new Refusal("invalid", `${file}:${error.lines}: ${error.message}`)
      : error;
  }
  return delimiter;
}

/** A column that is a path into the JSON of another. */
interface InnerColumn {
  name: string;
  position: number;
  path: string;
}

function innerColumns(header: string[], { paths = [] }: Columns): InnerColumn[] {
  const folded = header.map(fold);
  return paths.flatMap((name) => {
    const [, heading = "", path = ""] = /^([^.[]+)(.+)$/.exec(name) ?? [];
    const position = folded.indexOf(fold(heading));
    return position < 0 || folded.includes(fold(name)) ? [] : { name, position, path };
  });
}

function readInner(cell: string, { name, path }: InnerColumn, where: string): string {
  const json = /^\s*[[{]/.test(cell) ? parseIfJson(cell) : null;
  if (json === undefined)
    throw new Refusal("invalid", `${where}: the cell that should hold ${name} is not JSON.`);
  return toText(valueAt(json, path) ?? null);
}

/** The header is the row that names the columns, and the separator is the one under which it does. */
function findHeader(file: string, bytes: Buffer, columns: Columns): Header {
  const candidates = DELIMITERS.flatMap((delimiter) => {
    const records: string[][] = parse(bytes, {
      ...LENIENT,
      delimiter,
      to: ROWS_ABOVE_HEADER,
      skip_records_with_error: true,
    });
    return records.map((cells, index) => ({ delimiter, index, cells: cells.map(clean) }));
  });
  const filled = ({ cells }: Header): number => cells.filter(Boolean).length;
  const missing = ({ cells }: Header): number =>
    missingFields([...cells, ...innerColumns(cells, columns).map(({ name }) => name)], columns).length;
  const [best] = candidates.sort(
    (left, right) => missing(left) - missing(right) || filled(right) - filled(left),
  );
  if (!best || missing(best) > 0) throw noSuchColumn(file, best?.cells ?? [], columns);
  return best;
}
