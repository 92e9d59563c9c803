import type { JudgeScore } from "../../core/decide/gate/count-scores.ts";
import type { MetricValue } from "../../core/decide/gate/guardrails/count-series.ts";
import { readMetric } from "../../core/measure/evidence/metrics.ts";
import { type ExportRow, fold, foldedHeader } from "./columns.ts";
import { isMissing } from "./export.ts";
import type { NumberCell, ReadNumber } from "./number-format.ts";
import { bareNumeral, isNumeral } from "./numerals.ts";

// What a row says besides its score, for the guardrails.

export function labelsOf({ category, issues }: ExportRow): Pick<JudgeScore, "category" | "issues"> {
  return {
    category: isMissing(category) ? undefined : category.toLowerCase(),
    issues: issues
      ?.split(/[,;|]/)
      .map((issue) => issue.trim().toLowerCase())
      .filter((issue) => !isMissing(issue)),
  };
}

/** The row's values of the named metrics. A team's own metric is in the column of its name. */
export function metricsOf(row: ExportRow, names: string[], readNumber: ReadNumber): MetricValue[] {
  return names.flatMap((name) => {
    const cell = cellOf(row, name);
    if (isMissing(cell) && cell.toLowerCase() !== "nan") return [];
    return {
      name,
      value: readMetric(name, figureIn({ column: name, text: cell, line: row.line }, readNumber)),
    };
  });
}

/** The row's cells that can show the file's number format. Other columns may hold versions, dates or lists. */
export function numberCellsOf(row: ExportRow, metricNames: string[]): NumberCell[] {
  return ["score", ...metricNames].map((column) => ({ column, text: cellOf(row, column), line: row.line }));
}

function cellOf(row: ExportRow, name: string): string {
  if (name === "score" || name === "latencyMs" || name === "tokens" || name === "cost") return row[name];
  return row.cells[foldedHeader(row).indexOf(fold(name))] ?? "";
}

/** A number, or the cell as it is if it holds none. */
function figureIn(cell: NumberCell, readNumber: ReadNumber): number | string {
  const numeral = bareNumeral(cell.text);
  // Tokens are whole, so any separator in them is one of thousands.
  if (cell.column === "tokens" && /^[1-9]\d{0,2}([.,]\d{3})+$/.test(numeral))
    return Number(numeral.replace(/\D/g, ""));
  return isNumeral(numeral) ? readNumber({ ...cell, text: numeral }) : cell.text;
}
