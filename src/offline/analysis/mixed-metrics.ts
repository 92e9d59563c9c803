import { Refusal } from "../../core/refusal.ts";
import { type Columns, type ExportRow, fold, quoteAll } from "./columns.ts";
import { addToSample, type CaseSample, emptySample, sharedAnswers, splitsAnswers } from "./repeated-cases.ts";

// An export often has a row for each metric. An average over different metrics means nothing, so it is refused.

/** A column with more values than this holds ids or prose, and not names of metrics. */
const MAX_METRICS = 50;
/** Records that use ids as keys have new columns in every row. */
const MAX_COLUMNS = 500;
const METRIC_HEADING =
  /^((metric|evaluator|criterion|criteria|dimension|scorer|rubric|aspect)(name|key|type|id)?|(score|eval|feedback)(name|key|type)|name|key)$/;
/** Decimals, dates and times name no metric. */
const MEASUREMENT = /^[+-]?\d+[-.,/:]\d/;
/** Turns, seeds and attempts are counted. They repeat a case, and score it by the same metric. */
const COUNTER = /^\d+$/;

/** A column that the analysis does not read. */
interface UnusedColumn {
  heading: string;
  /** By their lower case. Null once the column is known not to name metrics. */
  values: Map<string, string> | null;
  /** How many repeats had another value here than the first row of their interaction and judge. */
  differences: number;
  /** Its rows by value, in case it names the cases. */
  cases: CaseSample;
}

export interface MetricCheck {
  /** Takes each row that has a score. Rows with one `key` are about one interaction, from one judge. */
  add(row: ExportRow, key: string | null): void;
  /** After the last row. */
  refuseIfMixed(file: string): void;
}

export function checkMetrics({ names, required }: Columns, filtered: string[]): MetricCheck {
  const used = new Set([...Object.values(names), ...filtered].map(fold));
  // A column that only happens to be called "category" may well name the metrics.
  if (!required.includes("category")) used.delete(fold(names.category));
  if (!required.includes("pair")) used.delete(fold(names.pair));
  const columns = new Map<string, UnusedColumn>();
  const firstRows = new Map<string, (string | undefined)[]>();
  const variants = new Set<string>();
  // A column that is called "subject" holds users. One that was only named as the subject may hold cases.
  const subjects = emptySample();
  let rows = 0;
  let repeats = 0;
  let header: string[] = [];
  let positions: number[] = [];

  const readHeader = (next: string[]): void => {
    header = next;
    const folded = header.map(fold);
    for (const [position, name] of folded.entries()) {
      if (!name || used.has(name) || columns.has(name) || columns.size >= MAX_COLUMNS) continue;
      columns.set(name, {
        heading: header[position] ?? name,
        values: new Map(),
        differences: 0,
        cases: emptySample(),
      });
    }
    positions = [...columns.keys()].map((name) => folded.indexOf(name));
  };

  return {
    add(row: ExportRow, key: string | null): void {
      if (row.header !== header) readHeader(row.header);
      rows++;
      const unused = [...columns.values()];
      const cells = positions.map((position) => row.cells[position] ?? "");
      const labels = unused.map((column, index) => noteValue(column, cells[index] ?? ""));
      if (!required.includes("pair")) {
        const labelled = { variant: row.variant.toLowerCase(), judge: row.judge.toLowerCase(), labels };
        variants.add(labelled.variant);
        for (const [index, { cases }] of unused.entries()) addToSample(cases, cells[index] ?? "", labelled);
        if (required.includes("subject")) addToSample(subjects, row.subject, labelled);
      }
      if (key === null || unused.every(({ values }) => values === null)) return;
      const first = firstRows.get(key);
      if (!first) {
        firstRows.set(key, labels);
        return;
      }
      repeats++;
      for (const [index, column] of unused.entries())
        if (labels[index] !== first[index]) column.differences++;
    },
    refuseIfMixed(file: string): void {
      // Each metric is scored many times. A column with a new value on nearly every row holds ids.
      const labelled = [...columns.values()].filter(({ values }) => values && values.size <= rows / 2);
      const mixed =
        labelled.find(
          ({ heading, values }) => METRIC_HEADING.test(fold(heading)) && Number(values?.size) > 1,
        ) ??
        labelled.find(({ differences }) => differences > 0 && differences >= repeats / 2) ??
        findSplitOfCases([...columns.values()], subjects, variants.size);
      if (mixed) throw refusalOf(file, mixed);
    },
  };
}

/** The column that tells apart the rows of one case, where another column names the cases. */
function findSplitOfCases(
  columns: UnusedColumn[],
  subjects: CaseSample,
  variants: number,
): UnusedColumn | undefined {
  const mayNameMetrics = columns.map(({ values }) => {
    const labels = [...(values?.keys() ?? [])];
    return labels.length > 1 && !labels.every((label) => COUNTER.test(label));
  });
  for (const sample of [subjects, ...columns.map(({ cases }) => cases)]) {
    const answers = sharedAnswers(sample, variants);
    if (answers.every(({ rows }) => rows.length === 1)) continue;
    const found = columns.find((_, position) => mayNameMetrics[position] && splitsAnswers(answers, position));
    if (found) return found;
  }
  return undefined;
}

/** Returns the cell's value as the column first spelled it. */
function noteValue(column: UnusedColumn, value: string): string | undefined {
  if (!column.values || !value) return undefined;
  const known = column.values.get(value.toLowerCase());
  if (known) return known;
  column.values.set(value.toLowerCase(), value);
  if (column.values.size > MAX_METRICS || MEASUREMENT.test(value)) column.values = null;
  return value;
}

function refusalOf(file: string, { heading, values }: UnusedColumn): Refusal {
  const found = [...(values?.values() ?? [])];
  const option = (text: string): string => (/^[\w=.-]+$/.test(text) ? text : JSON.stringify(text));
  return new Refusal(
    "invalid",
    `${file}: the column "${heading}" tells the scores apart (${quoteAll(found)}), so they may be different metrics. ` +
      `Pick one with --where ${option(`${heading}=${found[0]}`)}. ` +
      `If they are judges of one metric, use --column ${option(`judge=${heading}`)}.`,
  );
}
