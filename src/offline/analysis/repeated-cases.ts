// Finds, with no id to go by, a column that scores each case several times: once under each of its values.

/** A column's first values stand for the rest, which bounds the memory. Their rows can be anywhere in the file. */
const CASES_SAMPLED = 1000;
/** A value that has more rows than this names a group of cases. */
const MAX_ROWS_OF_CASE = 500;
const MIN_CASES = 3;
/** Two replies that each take one of two values at random have both only half of the time. */
const MIN_SHARE = 0.75;

export interface LabelledRow {
  variant: string;
  judge: string;
  /** Its value in each column that might name metrics. */
  labels: (string | undefined)[];
}

/** The rows of each value of a column that might name cases. It is emptied once the column is known not to. */
export interface CaseSample {
  rows: Map<string, LabelledRow[]>;
  isRuledOut: boolean;
}

export function emptySample(): CaseSample {
  return { rows: new Map(), isRuledOut: false };
}

export function addToSample(sample: CaseSample, value: string, row: LabelledRow): void {
  if (sample.isRuledOut || !value) return;
  const rows = sample.rows.get(value);
  if (!rows) {
    if (sample.rows.size < CASES_SAMPLED) sample.rows.set(value, [row]);
    return;
  }
  rows.push(row);
  if (rows.length <= MAX_ROWS_OF_CASE) return;
  sample.isRuledOut = true;
  sample.rows.clear();
}

/** The rows that one judge gave one variant's answer to a case. */
export interface Answer {
  caseName: string;
  rows: LabelledRow[];
}

/** The answers to the cases that every variant has. A user stays with one variant, so users are not among them. */
export function sharedAnswers({ rows: byCase }: CaseSample, variants: number): Answer[] {
  return [...byCase].flatMap(([caseName, rows]) => {
    if (new Set(rows.map(({ variant }) => variant)).size < variants) return [];
    const answers = new Map<string, Answer>();
    for (const row of rows) {
      const key = `${row.variant}\n${row.judge}`;
      const answer = answers.get(key) ?? { caseName, rows: [] };
      answer.rows.push(row);
      answers.set(key, answer);
    }
    return [...answers.values()];
  });
}

/** Whether some of the labels in the column at `position` nearly always come together, once each, in one answer. */
export function splitsAnswers(answers: Answer[], position: number): boolean {
  const rowsByLabel = new Map<string, number>();
  const sets = new Map<string, { labels: string[]; answers: number; cases: Set<string> }>();
  for (const { caseName, rows } of answers) {
    const labels = rows.flatMap((row) => row.labels[position] ?? []).sort();
    for (const label of labels) rowsByLabel.set(label, (rowsByLabel.get(label) ?? 0) + 1);
    if (labels.length < 2 || new Set(labels).size < labels.length) continue;
    const key = labels.join("\n");
    const set = sets.get(key) ?? { labels, answers: 0, cases: new Set() };
    set.answers++;
    set.cases.add(caseName);
    sets.set(key, set);
  }
  return [...sets.values()].some(({ labels, answers: together, cases }) => {
    const comeTogether = labels.every((label) => together >= MIN_SHARE * Number(rowsByLabel.get(label)));
    return comeTogether && cases.size >= Math.max(MIN_CASES, labels.length);
  });
}
