export type Mark = "." | ",";

const UNGROUPED = /^[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?$/i;
const GROUPED = /^[+-]?[1-9]\d{0,2}([.,])\d{3}(\1\d{3})*((?!\1)[.,]\d+)?$/;
const AMBIGUOUS = /^[+-]?[1-9]\d{0,2}[.,]\d{3}$/;

export function isNumeral(text: string): boolean {
  return UNGROUPED.test(text) || GROUPED.test(text);
}

/** Whether its one mark could separate thousands as well as decimals, as in `2.680`. */
export function isAmbiguous(numeral: string): boolean {
  return AMBIGUOUS.test(numeral);
}

/** A cell without the currency and the spaces or apostrophes that a spreadsheet puts in a number. */
export function bareNumeral(cell: string): string {
  return cell.replace(/[$€£'’\s]/g, "");
}

export function firstMark(numeral: string): Mark {
  return /^[^.]*,/.test(numeral) ? "," : ".";
}

export function otherMark(mark: Mark): Mark {
  return mark === "." ? "," : ".";
}

/** The decimal mark that a text must have been written with. Null if it could be either, or is no numeral. */
export function decimalMarkShownBy(text: string): Mark | null {
  if (!/[.,]/.test(text) || isAmbiguous(text)) return null;
  if (GROUPED.test(text)) return otherMark(firstMark(text));
  return UNGROUPED.test(text) ? firstMark(text) : null;
}

/** `decimalMark` decides only an ambiguous numeral. */
export function numberOf(numeral: string, decimalMark: Mark = firstMark(numeral)): number {
  const mark = decimalMarkShownBy(numeral) ?? decimalMark;
  return Number(numeral.replaceAll(otherMark(mark), "").replace(",", "."));
}

/** The two values that an ambiguous numeral may have. */
export function readingsOf(numeral: string): [asDecimals: number, asThousands: number] {
  return [numberOf(numeral), numberOf(numeral, otherMark(firstMark(numeral)))];
}
