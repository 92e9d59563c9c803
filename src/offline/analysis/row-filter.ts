import { Refusal } from "../../core/refusal.ts";
import { clean, type ExportRow, fold, foldedHeader, quoteAll } from "./columns.ts";

const VALUES_TO_NAME = 20;

export interface RowFilter {
  /** The columns that it looks at. */
  columns: string[];
  keeps(row: ExportRow): boolean;
  /** After the last row. Refuses a condition that no row met, and says what the file has instead. */
  checkUsed(file: string): void;
}

interface WhereCondition {
  column: string;
  /** In lower case. A row needs one of them. */
  wanted: string[];
  wasMet: boolean;
  otherValues: Set<string>;
}

/** Reads `--where column=value` options. Several values for one column are alternatives. */
export function rowFilter(options: string[]): RowFilter {
  const conditions = new Map<string, WhereCondition>();
  for (const option of options) {
    const [, column = "", value = ""] = /^([^=]*)=(.*)$/.exec(option) ?? [];
    if (!fold(column)) throw new Refusal("invalid", `--where ${option}: write it as COLUMN=VALUE.`);
    const condition = conditions.get(fold(column)) ?? {
      column,
      wanted: [],
      wasMet: false,
      otherValues: new Set(),
    };
    condition.wanted.push(clean(value).toLowerCase());
    conditions.set(fold(column), condition);
  }

  let header: string[] = [];
  return {
    columns: [...conditions.keys()],
    keeps(row: ExportRow): boolean {
      header = row.header;
      let meetsAll = true;
      for (const [name, condition] of conditions) {
        const value = row.cells[foldedHeader(row).indexOf(name)] ?? "";
        if (condition.wanted.includes(value.toLowerCase())) {
          condition.wasMet = true;
          continue;
        }
        meetsAll = false;
        if (value && condition.otherValues.size < VALUES_TO_NAME) condition.otherValues.add(value);
      }
      return meetsAll;
    },
    checkUsed(file: string): void {
      for (const { column, wanted, wasMet, otherValues } of conditions.values()) {
        if (wasMet) continue;
        const found =
          otherValues.size > 0
            ? `That column has ${quoteAll([...otherValues])}.`
            : `The columns are ${quoteAll(header.filter(Boolean))}.`;
        throw new Refusal("invalid", `${file}: no row has ${quoteAll(wanted)} under "${column}". ${found}`);
      }
    },
  };
}
