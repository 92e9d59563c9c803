import type { Guardrail } from "../../policy/guardrails.ts";
import type { ByArm } from "../../split/split.ts";
import { formatShare } from "../format.ts";
import { CATEGORY_MIX } from "./category-mix.ts";
import type { FigureName } from "./harm.ts";
import { LARGE_SUBJECTS } from "./large-subjects.ts";
import type { GuardrailReading } from "./reading.ts";
import { PER_REPLY, PER_SUBJECT } from "./score-weights.ts";
import { seriesKey } from "./series-key.ts";

const OWN_LABELS = new Map([
  [PER_SUBJECT, "score per subject"],
  [PER_REPLY, "score per reply"],
  [LARGE_SUBJECTS, "score of large subjects"],
  [CATEGORY_MIX, "score of relabelled replies"],
]);

const FIGURE_LABELS: Record<Exclude<FigureName, "plain">, string> = {
  trimmed: "without the most extreme subject",
  capped: "with each subject once and no extremes",
  p95: "at the 95th percentile",
};

/** What a reading is called in a sentence. */
export function guardrailLabel({ kind, name }: Pick<GuardrailReading, "kind" | "name">): string {
  return OWN_LABELS.get(seriesKey(kind, name)) ?? (kind === "metric" ? name : `${kind} ${name}`);
}

export function formatFigure({ kind }: Pick<GuardrailReading, "kind">, value: number): string {
  if (kind === "issue") return formatShare({ count: value, of: 1 });
  return value.toLocaleString(
    "en",
    Math.abs(value) >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 },
  );
}

export function describeLimit(
  { kind }: Pick<GuardrailReading, "kind">,
  { maxDrop, maxRise, maxRatio }: Partial<Guardrail>,
): string {
  if (maxRatio !== undefined) return `${maxRatio} times`;
  if (maxRise !== undefined) return `a rise of ${formatFigure({ kind }, maxRise)}`;
  return `a drop of ${formatFigure({ kind }, maxDrop ?? 0)}`;
}

/** Such as `latencyMs 2,400 against 800 (limit 2 times)`. */
export function describeGuardrail(reading: GuardrailReading): string {
  const { means, guardrail } = reading;
  const figures = means ? ` ${describeArms(reading, means)}` : "";
  const limit = guardrail && `limit ${describeLimit(reading, guardrail)}`;
  const details = [describeDetail(reading), limit].filter(Boolean).join("; ");
  return guardrailLabel(reading) + figures + (details && ` (${details})`);
}

function describeArms(reading: GuardrailReading, { canary, baseline }: ByArm<number>): string {
  return `${formatFigure(reading, canary)} against ${formatFigure(reading, baseline)}`;
}

/** What the plain averages do not show: another figure that is past the limit, or a remark. Empty if there is none. */
export function describeDetail(reading: GuardrailReading): string {
  const { pastIn, sizes, remark } = reading;
  const details = remark ? [remark] : [];
  const other = pastIn && sizes[pastIn];
  if (other && pastIn !== "plain")
    details.unshift(`${describeArms(reading, other)} ${FIGURE_LABELS[pastIn]}`);
  return details.join("; ");
}

const NAMED_AT_MOST = 5;

export function describeGuardrails(readings: GuardrailReading[]): string {
  const named = readings.slice(0, NAMED_AT_MOST).map(describeGuardrail).join("; ");
  return readings.length > NAMED_AT_MOST ? `${named}; and ${readings.length - NAMED_AT_MOST} more` : named;
}

/** What a promotion should mention: clear changes that did not stop it. A better score is no news, nor is the average again. */
export function describeToleratedChanges(readings: GuardrailReading[]): string {
  const isNews = ({ kind, clearChange }: GuardrailReading): boolean =>
    (clearChange === "worse" && kind !== "score") || (clearChange === "better" && kind === "metric");
  const accepted = readings.filter(({ state }) => state === "accepted");
  const changed = readings.filter((reading) => reading.state !== "accepted" && isNews(reading));
  const sentences: string[] = [];
  if (changed.length > 0)
    sentences.push(` Changed without tripping a guardrail: ${describeGuardrails(changed)}.`);
  if (accepted.length > 0) sentences.push(` Accepted by a person: ${describeGuardrails(accepted)}.`);
  return sentences.join("");
}
