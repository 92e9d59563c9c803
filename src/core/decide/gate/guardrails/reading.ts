import type { Guardrail } from "../../policy/guardrails.ts";
import type { Scale } from "../../policy/policy.ts";
import { directionOf } from "../../policy/scale.ts";
import type { ByArm } from "../../split/split.ts";
import type { Share } from "../distributions.ts";
import { zeroByArm } from "../totals.ts";
import type { Harm, HarmSizes } from "./harm.ts";
import { partsOfSeriesKey, type SeriesKind } from "./series-key.ts";

export const GUARDRAIL_STATES = [
  "tripped",
  "accepted",
  "confirming",
  "collecting",
  "within",
  "no-data",
  "unguarded",
] as const;

/** One guarded or measured figure. Its numbers cover the steps so far, unless this step alone is worse. */
export interface GuardrailReading extends Omit<Harm, "state"> {
  key: string;
  kind: SeriesKind;
  name: string;
  /** Null for a metric that has none. */
  guardrail: Guardrail | null;
  state: (typeof GUARDRAIL_STATES)[number];
  /** The plain averages. */
  means: ByArm<number> | null;
  hasEnoughData: boolean;
  /** This step's values that were no finite number. */
  lost: Share;
  isOftenLost: boolean;
  /** Which of its values one arm lacks, in words. */
  gap: string | null;
  /** What else a person should know of it, in words. */
  remark: string | null;
}

/** A guardrail's harm as a person was shown it. */
export interface ShownHarm {
  key: string;
  sizes: HarmSizes;
}

export function emptyReading(key: string, guardrail: Guardrail | null): GuardrailReading {
  return {
    key,
    ...partsOfSeriesKey(key),
    guardrail,
    state: "no-data",
    means: null,
    sizes: {},
    pastIn: null,
    isProbable: false,
    subjects: zeroByArm(),
    clearChange: null,
    hasEnoughData: false,
    lost: { count: 0, of: 0 },
    isOftenLost: false,
    gap: null,
    remark: null,
  };
}

/** The most pressing state comes first. */
export function rankOf(state: GuardrailReading["state"]): number {
  return GUARDRAIL_STATES.indexOf(state);
}

/** 1 if a higher figure is better, and -1 if a lower one is. */
export function betterDirection(kind: SeriesKind, guardrail: Guardrail, scale: Scale): 1 | -1 {
  if (kind !== "metric" && kind !== "issue") return directionOf(scale);
  return guardrail.maxDrop === undefined ? -1 : 1;
}
