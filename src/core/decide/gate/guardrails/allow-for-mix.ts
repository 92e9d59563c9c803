import type { Guardrail } from "../../policy/guardrails.ts";
import { directionOf } from "../../policy/scale.ts";
import { zeroByArm } from "../totals.ts";
import { CATEGORY_MIX, type MixReading, type MixShift } from "./category-mix.ts";
import { type Harm, limitOn } from "./harm.ts";
import { acceptedHarm, type SeriesInput, withHarm } from "./read-series.ts";
import { emptyReading, type GuardrailReading } from "./reading.ts";

/** A category that may not hold the same requests in both arms can only pause. A clear shift is a reading of its own. */
export function allowForMix(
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
