import { type Guardrail, namedGuardrails } from "../../policy/guardrails.ts";
import type { Policy } from "../../policy/policy.ts";
import { directionOf } from "../../policy/scale.ts";
import type { ByArm } from "../../split/split.ts";
import { zeroByArm } from "../totals.ts";
import type { Loss } from "./best-case.ts";
import { CATEGORY_MIX, type MixReading, type MixShift, readCategoryMix } from "./category-mix.ts";
import { withWindow } from "./evidence.ts";
import { type Harm, limitOn } from "./harm.ts";
import {
  acceptedHarm,
  type CountedWindow,
  readLargeSubjects,
  readSeries,
  type SeriesInput,
  withHarm,
} from "./read-series.ts";
import { emptyReading, type GuardrailReading, rankOf } from "./reading.ts";
import { PER_REPLY, PER_SUBJECT } from "./score-weights.ts";
import { partsOfSeriesKey, type SeriesKind, seriesKey } from "./series-key.ts";
import { findCategoryGap, findMetricGap, type ValueGap } from "./value-gaps.ts";

/** Stands for every category, or every judge, while there is none to name. */
const ANY = "(any)";
/** The share of the gate's `alpha` that all guardrails together may spend on false trips. */
const ALPHA_SHARE = 0.2;

/** Every guardrail and every metric, the most pressing first. A harm that the `losses` could explain does not trip. */
export function readGuardrails(
  window: CountedWindow,
  policy: Policy,
  sampling: ByArm<number>,
  losses: Loss[] = [],
): GuardrailReading[] {
  const { pooled, current } = withWindow(window.earlier, window.totals, sampling, policy);
  const guardrails = guardrailsByKey([...current.keys(), ...Object.keys(pooled.series)], policy);
  const tested = [...guardrails].filter(([key, guardrail]) => guardrail && current.get(key)).length;
  // Each is tested twice: over all steps so far, and in this step alone.
  const alpha = (ALPHA_SHARE * policy.gate.alpha) / (2 * Math.max(1, tested));
  const input = { window, policy, alpha, pooled, current, losses };

  const { categories, largeSubjects } = policy.guardrails || {};
  const categoryGap = categories ? findCategoryGap(window) : null;
  const gapIn = (key: string): ValueGap | null => {
    const { kind } = partsOfSeriesKey(key);
    if (kind === "metric") return findMetricGap(key, window, sampling);
    return kind === "category" ? categoryGap : null;
  };
  let readings = [...guardrails].map(([key, guardrail]) =>
    readSeries(key, guardrail, guardrail && gapIn(key), input),
  );
  if (categories) readings = allowForMix(readings, readCategoryMix(pooled.mix, policy), categories, input);
  if (largeSubjects) readings.push(readLargeSubjects(largeSubjects, input));
  return readings.sort(
    (left, right) => rankOf(left.state) - rankOf(right.state) || (left.key < right.key ? -1 : 1),
  );
}

/** The guardrail of each series that has one or is a metric, and the guardrails that have no series yet. */
export function guardrailsByKey(keys: string[], { guardrails }: Policy): Map<string, Guardrail | null> {
  const byKey = new Map<string, Guardrail | null>();
  const keysOf = (kind: SeriesKind): string[] => [...new Set(keys.filter((key) => key.startsWith(kind)))];
  for (const key of keysOf("metric")) byKey.set(key, null);
  if (!guardrails) return byKey;

  const guardAll = (kind: SeriesKind, guardrail: Guardrail): void => {
    const known = keysOf(kind);
    for (const key of known.length > 0 ? known : [seriesKey(kind, ANY)]) byKey.set(key, guardrail);
  };
  const { categories, judges, perSubject, perReply } = guardrails;
  if (categories) guardAll("category", categories);
  // A lone judge's score is the average itself, which the rule already covers.
  if (judges && (judges.required || keysOf("judge").length > 1)) guardAll("judge", judges);
  if (perSubject) byKey.set(PER_SUBJECT, perSubject);
  if (perReply) byKey.set(PER_REPLY, perReply);
  for (const [name, guardrail] of namedGuardrails(guardrails, "issues"))
    byKey.set(seriesKey("issue", name), guardrail);
  for (const [name, guardrail] of namedGuardrails(guardrails, "metrics"))
    byKey.set(seriesKey("metric", name), guardrail);
  return byKey;
}

/** A category that may not hold the same requests in both arms can only pause. A clear shift is a reading of its own. */
function allowForMix(
  readings: GuardrailReading[],
  { shift, suspects }: MixReading,
  categories: Guardrail,
  input: SeriesInput,
): GuardrailReading[] {
  const pausing: Guardrail = { ...categories, action: "pause" };
  const allowed = readings.map((reading) => {
    const mayHaveShifted = reading.kind === "category" && (shift !== null || suspects.includes(reading.key));
    if (!mayHaveShifted || reading.state !== "tripped") return reading;
    const remark = shift
      ? `the mix of categories has shifted: ${shift.description}`
      : "its share of the replies differs too, so they may be other requests";
    return { ...reading, guardrail: pausing, remark };
  });
  return shift ? [...allowed, readShift(shift, pausing, input)] : allowed;
}

function readShift(
  { means, description }: MixShift,
  guardrail: Guardrail,
  input: SeriesInput,
): GuardrailReading {
  const direction = directionOf(input.policy.scale);
  const accepted = acceptedHarm(input.window, CATEGORY_MIX);
  const limit = limitOn("plain", means.baseline, { guardrail, direction, accepted });
  const mayHideHarm = direction * (means.baseline - means.canary) >= limit;
  const harm: Harm = {
    state: mayHideHarm ? "tripped" : "within",
    sizes: { plain: means },
    pastIn: mayHideHarm ? "plain" : null,
    isProbable: mayHideHarm,
    subjects: zeroByArm(),
    clearChange: null,
  };
  const remark = `the mix of categories has shifted: ${description}`;
  return withHarm({ ...emptyReading(CATEGORY_MIX, guardrail), remark, hasEnoughData: true }, harm, input);
}
