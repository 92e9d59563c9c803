import type { JudgeScore } from "../../core/decide/gate/count-scores.ts";
import type { MetricValue } from "../../core/decide/gate/guardrails/count-series.ts";
import type { Scale } from "../../core/decide/policy/policy.ts";
import { Refusal } from "../../core/refusal.ts";
import { clean, type ExportRow, quoteAll } from "./columns.ts";
import { labelsOf, metricsOf, numberCellsOf } from "./details.ts";
import { type Export, isMissing, readExport, scoreOf } from "./export.ts";
import { checkMetrics } from "./mixed-metrics.ts";
import { numberFormat, type ReadNumber } from "./number-format.ts";
import { numberOf } from "./numerals.ts";
import { rowFilter } from "./row-filter.ts";

const VARIANTS_TO_NAME = 100;

export interface ExportedInteraction {
  subject: string | null;
  /** The case that it answers, in lower case. Empty unless the file is read in pairs. */
  pair: string;
  scores: JudgeScore[];
  metrics: MetricValue[];
}

/** Rows that were left out, by reason. */
export interface Skipped {
  noScore: number;
  noVariant: number;
  otherVariant: number;
  duplicate: number;
  filteredOut: number;
  noPair?: number;
}

interface Interactions {
  byVariant: ExportedInteraction[][];
  skipped: Skipped;
}

/** The judged interactions of each variant in `variants`. A lone null stands for every row of the file. */
export function readInteractions(
  file: Export,
  variants: (string | null)[],
  scale: Scale,
  metricNames: string[] = [],
): Interactions {
  const wanted = { variants: variants.map((variant) => variant && clean(variant)), scale, metricNames };
  if (variants.length > 1 && wanted.variants[0] === wanted.variants[1])
    throw new Refusal("invalid", "--baseline and --canary must differ.");

  const format = numberFormat();
  let collector = collectInteractions(file, wanted, format.read);
  const dialect = readExport(file, (row) => {
    for (const cell of numberCellsOf(row, metricNames)) format.note(cell);
    collector.add(row);
  });
  const decimalMark = format.correction(file.name, dialect);
  if (decimalMark) {
    collector = collectInteractions(file, wanted, ({ text }) => numberOf(text, decimalMark));
    readExport(file, collector.add);
  }
  return collector.finish();
}

function collectInteractions(
  file: Export,
  { variants, scale, metricNames }: { variants: (string | null)[]; scale: Scale; metricNames: string[] },
  readNumber: ReadNumber,
): { add(row: ExportRow): void; finish(): Interactions } {
  const groups = variants.map(() => new Map<string | number, ExportedInteraction>());
  const skipped: Skipped = { noScore: 0, noVariant: 0, otherVariant: 0, duplicate: 0, filteredOut: 0 };
  const others = new Set<string>();
  const folded = variants.map((variant) => variant?.toLowerCase());
  const groupOf = (variant: string): Map<string | number, ExportedInteraction> | undefined =>
    variants[0] === null
      ? groups[0]
      : (groups[variants.indexOf(variant)] ?? groups[folded.indexOf(variant.toLowerCase())]);

  const isPaired = file.columns.required.includes("pair");
  const filter = rowFilter(file.where ?? []);
  const metrics = checkMetrics(file.columns, [...filter.columns, ...metricNames]);

  const add = (row: ExportRow): void => {
    if (!filter.keeps(row)) {
      if (row.score) skipped.filteredOut++;
      return;
    }
    const group = groupOf(row.variant);
    if (!group) {
      if (row.score) skipped[row.variant ? "otherVariant" : "noVariant"]++;
      if (row.variant && others.size < VARIANTS_TO_NAME) others.add(row.variant);
      return;
    }
    const score = scoreOf(row, file, scale, readNumber);
    if (score === null) {
      skipped.noScore++;
      return;
    }
    if (isPaired && !row.pair) {
      skipped.noPair = (skipped.noPair ?? 0) + 1;
      return;
    }
    const pair = row.pair.toLowerCase();
    // A row with no id and no case is an interaction of its own, so it gets a number that no other has.
    const isOnItsOwn = isMissing(row.interactionId) && !isPaired;
    const key = isOnItsOwn ? group.size : `${row.variant.toLowerCase()}\n${pair}\n${row.interactionId}`;
    const interaction = group.get(key) ?? { subject: null, pair, scores: [], metrics: [] };
    group.set(key, interaction);
    interaction.subject ??= isMissing(row.subject) ? null : row.subject;
    // As on the server, a judge's first score wins. Rows that name no judge are taken as different judges.
    const judge = row.judge.toLowerCase();
    metrics.add(row, typeof key === "string" ? `${key}\n${judge}` : null);
    if (judge && interaction.scores.some((one) => one.judge === judge)) skipped.duplicate++;
    else interaction.scores.push({ judge, score, ...labelsOf(row) });
    const unknown = metricNames.filter((name) => !interaction.metrics.some((one) => one.name === name));
    interaction.metrics.push(...metricsOf(row, unknown, readNumber));
  };

  const finish = (): Interactions => {
    filter.checkUsed(file.name);
    metrics.refuseIfMixed(file.name);
    const empty = groups.findIndex((group) => group.size === 0);
    if (empty >= 0) {
      const whose = variants[empty] === null ? "" : ` of the variant ${JSON.stringify(variants[empty])}`;
      const hint = others.size > 0 ? ` The file also has ${quoteAll([...others])}.` : "";
      throw new Refusal("invalid", `${file.name}: no row has a score${whose}.${hint}`);
    }
    return { byVariant: groups.map((group) => [...group.values()]), skipped };
  };
  return { add, finish };
}
