import { Refusal } from "../../core/refusal.ts";
import {
  bareNumeral,
  decimalMarkShownBy,
  firstMark,
  isAmbiguous,
  type Mark,
  numberOf,
  otherMark,
  readingsOf,
} from "./numerals.ts";

// A file has one number format. `2.680` does not show which, so the file's other numbers decide what it is.

/** A file's kind: JSON, or CSV with this separator. */
export type Dialect = "json" | ";" | "\t" | "|" | ",";

export interface NumberCell {
  /** `score`, or a metric's name. */
  column: string;
  text: string;
  line: number;
}

export type ReadNumber = (cell: NumberCell) => number;

export interface NumberFormat {
  /** Takes each cell of the columns that hold numbers. */
  note(cell: NumberCell): void;
  /** Takes an ambiguous numeral for decimals, since the cell that settles it may come later. */
  read: ReadNumber;
  /** After the last row. The file's decimal mark if `read` was wrong, and null if it was right. */
  correction(file: string, dialect: Dialect): Mark | null;
}

interface Evidence {
  /** The first cell that showed each mark to be the decimal one. */
  shown: Map<Mark, NumberCell>;
  /** By column, the first whole number of three digits. */
  hundreds: Map<string, NumberCell>;
}

export function numberFormat(): NumberFormat {
  const evidence: Evidence = { shown: new Map(), hundreds: new Map() };
  /** The first of each column and mark. */
  const ambiguous = new Map<string, NumberCell>();
  return {
    note(cell: NumberCell): void {
      const numeral = bareNumeral(cell.text);
      const mark = decimalMarkShownBy(numeral);
      if (mark) keepFirst(evidence.shown, mark, cell);
      else if (/^[1-9]\d\d$/.test(numeral)) keepFirst(evidence.hundreds, cell.column, cell);
    },
    read(cell: NumberCell): number {
      if (isAmbiguous(cell.text)) keepFirst(ambiguous, firstMark(cell.text) + cell.column, cell);
      return numberOf(cell.text);
    },
    correction(file: string, dialect: Dialect): Mark | null {
      const cells = [...ambiguous.values()];
      for (const cell of cells) {
        const doubt = whyUnsettled(cell, evidence, dialect);
        if (doubt) throw refusalOf(file, cell, doubt);
      }
      const [decimalMark = "."] = evidence.shown.keys();
      return cells.some(({ text }) => text.includes(otherMark(decimalMark))) ? decimalMark : null;
    },
  };
}

function keepFirst<Key>(cells: Map<Key, NumberCell>, key: Key, cell: NumberCell): void {
  if (!cells.has(key)) cells.set(key, cell);
}

/** Where no number shows the format, a point marks decimals, unless the file gives a reason to doubt it. */
function whyUnsettled(cell: NumberCell, { shown, hundreds }: Evidence, dialect: Dialect): string | null {
  const [point, comma] = [shown.get("."), shown.get(",")];
  if (point && comma) return `the file has both ${cite(point)} and ${cite(comma)}`;
  if (comma && dialect === "json") return `JSON has decimal points, but the file has ${cite(comma)}`;
  if (point || comma) return null;
  const noneShows = "no other number shows which";
  if (firstMark(cell.text) === ",") return noneShows;
  if (dialect === ";") return `${noneShows}. Files with semicolons often have points between thousands`;
  const whole = hundreds.get(cell.column);
  return whole && dialect !== "json" ? `${noneShows}. The same column has ${cite(whole)}` : null;
}

function cite({ text, line }: NumberCell): string {
  return `${text} (line ${line})`;
}

function refusalOf(file: string, { column, text, line }: NumberCell, doubt: string): Refusal {
  return new Refusal(
    "invalid",
    `${file}:${line}: the ${column} ${text} could be ${readingsOf(text).join(" or ")}, and ${doubt}. ` +
      `Write the numbers with one decimal mark and no separator of thousands. If this one has decimals, write ${text}0.`,
  );
}
