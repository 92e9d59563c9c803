import type { Scale } from "../../decide/policy/policy.ts";
import type { FindingKey } from "./finding-key.ts";
import { average, leadingVariant, type Measure, measure, rateOf, talliesOf } from "./measure.ts";
import type { TrafficSummary } from "./traffic-summary.ts";

/** What a ticket is about, as it was when last seen clearly. */
export type Fault = RateFault | DropFault | UnmeasuredFault;

/** An error, or poor replies of one kind, above the usual rate. */
export interface RateFault {
  kind: "rate";
  variant: string;
  findingKey: FindingKey;
  faulty: Measure;
  /** Null when no occurrence at all is normal. */
  usual: Measure | null;
  /** Its share in each hour of the day in UTC, if a whole day of it was seen. */
  profile: number[] | null;
}

/** A fall of the average score. */
export interface DropFault {
  kind: "drop";
  variant: string;
  baselineMean: number;
  maxDrop: number;
  /** Set when the drop was in one category. */
  category?: string;
  /** The scale of these figures. Without one, it is their rollout's. */
  scale?: Scale;
}

/** Crashes, or a guardrail on a figure that triage does not keep. */
interface UnmeasuredFault {
  kind: "unmeasured";
  variant: string;
  label: string;
}

/** The fault of a finding key, measured over a day of replies. */
export function rateFault(day: TrafficSummary, findingKey: FindingKey, usual: Measure | null): Fault {
  const faulty = measure(day, findingKey);
  const profile = new Array<number>(24).fill(0);
  for (const { hours, weight } of talliesOf(day, findingKey)) {
    for (const [hour, count] of Object.entries(hours)) {
      const hourOfDay = Number(hour) % 24;
      profile[hourOfDay] = Number(profile[hourOfDay]) + (count * weight) / faulty.estimate;
    }
  }
  return {
    kind: "rate",
    findingKey,
    faulty,
    usual,
    profile,
    variant: leadingVariant(day, (groups) => measure(groups, findingKey).estimate),
  };
}

/** The fault as it has come back, in a day of replies. */
export function faultAfterRelapse(fault: Fault, day: TrafficSummary): Fault {
  if (fault.kind === "rate") return rateFault(day, fault.findingKey, fault.usual);
  return { ...fault, variant: leadingVariant(day, (groups) => average(groups)?.judged ?? 0) };
}

/** Lowers the fault's rate to what is seen now. A rarer fault takes more traffic to prove gone. */
export function faultAfterPartialFix(fault: Fault, summary: TrafficSummary): Fault {
  if (fault.kind !== "rate") return fault;
  const faulty = measure(summary, fault.findingKey);
  return rateOf(faulty) < rateOf(fault.faulty) ? { ...fault, faulty } : fault;
}
