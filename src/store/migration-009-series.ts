// Part of migration 009. It has its own copy of how subjects are grouped, so that a later change cannot change it.

const ARMS = ["baseline", "canary"] as const;
/** The bucket of scores, issues, and metrics from zero down. Any other was named for a power of two. */
const UNCAPPED = "all";
const LEVEL_OF_ONE = 64;

type Bucket = [subjects: number, sum: number, sumOfSquares: number];
type Cell = [subjects: number, sumOfMeans: number, sumOfSquaredMeans: number, values: number, sum: number];
type Cells = Record<number, Cell>[];

export interface StoredSeries {
  buckets: Record<(typeof ARMS)[number], Record<string, Bucket>>;
}

/** By arm and series, how many values one subject has, and their sum. */
export type SubjectValues = Record<string, [count: number, sum: number]>;

interface Regrouping {
  kind: string;
  /** What has not been moved yet. */
  buckets: Record<string, Bucket>;
  cells: Cells;
}

/** A window's series with their subjects in cells. A subject that is not among `subjects` is taken to have one value. */
export async function regroupSeries(
  series: Record<string, StoredSeries>,
  subjects: AsyncIterable<SubjectValues>,
): Promise<object> {
  const places = new Map<string, Regrouping>();
  const regrouped = Object.entries(series).map(([key, { buckets, ...rest }]) => {
    const cells = { baseline: [{}, {}, {}, {}, {}], canary: [{}, {}, {}, {}, {}] };
    const [kind = ""] = key.split(":");
    for (const arm of ARMS) places.set(`${arm} ${key}`, { kind, buckets: buckets[arm], cells: cells[arm] });
    return [key, { ...rest, cells }];
  });
  if (places.size === 0) return {};

  for await (const values of subjects) {
    for (const [place, [count, sum]] of Object.entries(values)) {
      const regrouping = places.get(place);
      if (regrouping && count > 0) moveSubject(regrouping, count, sum);
    }
  }
  for (const regrouping of places.values()) moveRest(regrouping);
  return Object.fromEntries(regrouped);
}

function moveSubject(regrouping: Regrouping, count: number, sum: number): void {
  const average = sum / count;
  const isCapped = regrouping.kind === "metric" && average > 0;
  const bucket = regrouping.buckets[isCapped ? Math.ceil(Math.log2(average)) : UNCAPPED];
  if (!bucket) return;
  bucket[0] -= 1;
  bucket[1] -= average;
  bucket[2] -= average ** 2;
  const sizeClass = Math.min(4, Math.floor(Math.log2(count) / 2));
  addCell(regrouping, sizeClass, levelOf(average), [1, average, average ** 2, count, sum]);
}

function moveRest(regrouping: Regrouping): void {
  for (const [name, [subjects, sum, sumOfSquares]] of Object.entries(regrouping.buckets)) {
    if (subjects <= 0) continue;
    const level = name === UNCAPPED ? levelOfRest(subjects, sum) : Math.max(1, LEVEL_OF_ONE + Number(name));
    addCell(regrouping, 0, level, [subjects, sum, sumOfSquares, subjects, sum]);
  }
}

/** Of a metric's values from zero down. What was taken out leaves a trace of rounding. */
function levelOfRest(subjects: number, sum: number): number {
  return sum > -1e-9 ? 0 : levelOf(sum / subjects);
}

function levelOf(value: number): number {
  if (value === 0) return 0;
  return Math.sign(value) * Math.max(1, LEVEL_OF_ONE + Math.ceil(Math.log2(Math.abs(value))));
}

function addCell({ kind, cells }: Regrouping, sizeClass: number, ownLevel: number, added: Cell): void {
  if (added[0] === 0) return;
  const level = kind === "metric" ? ownLevel : 0;
  const ofSize = cells[sizeClass] as Record<number, Cell>;
  const before = ofSize[level];
  ofSize[level] = added.map((value, field) => value + (before?.[field] ?? 0)) as Cell;
}
