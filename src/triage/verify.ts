import jStat from "jstat";
import { formatScore } from "../gate/explain.ts";
import { MIN_SUBJECTS, RISE, RISE_ALPHA } from "./detect.ts";
import { average, type Measure, measure, rateOf, riseP } from "./measure.ts";
import { partsOf, type Sign } from "./signs.ts";
import type { Survey } from "./survey.ts";
import { percent } from "./urgency.ts";

/** A fix is verified when a fault that was still there would look this good less often than this. */
const FIX_ALPHA = 0.01;
/** The same, and {@link RISE_ALPHA}, in standard errors. */
const FIX_Z = 2.33;
const RISE_Z = 4.26;
const MIN_JUDGED = 30;

/** What a ticket is about, as it was measured when the ticket was opened. */
export type Fault =
  /** `usual` is null when no occurrence at all is normal. */
  | { kind: "rate"; sign: Sign; faulty: Measure; usual: Measure | null }
  | { kind: "drop"; baselineMean: number; maxDrop: number };

export interface Examined {
  /** `returned` is an occurrence clear enough to reopen a ticket. */
  result: "gone" | "unproven" | "occurs" | "returned";
  /** The numbers, as a sentence. */
  evidence: string;
}

export function examine(fault: Fault, survey: Survey): Examined {
  return fault.kind === "rate" ? examineRate(fault, survey) : examineDrop(fault, survey);
}

function examineRate({ sign, faulty, usual }: Fault & { kind: "rate" }, survey: Survey): Examined {
  const now = measure(survey, sign);
  const checked = `${now.checked} ${partsOf(sign).kind === "poor" ? "judged replies of its kind" : "replies"}`;
  const expected = rateOf(faulty) * now.checked;
  const normal = usual?.seen ? ` The usual rate is ${percent(rateOf(usual))}.` : "";
  const evidence =
    `It occurred ${now.seen} ${now.seen === 1 ? "time" : "times"} in ${checked}, ` +
    `where the faulty rate of ${percent(rateOf(faulty))} would give about ${Math.round(expected)}.${normal}`;

  if (rateOf(now) > RISE * (usual ? rateOf(usual) : 0)) {
    const isClear = now.subjects >= MIN_SUBJECTS && (!usual || riseP(now, usual) < RISE_ALPHA);
    return { result: isClear ? "returned" : "occurs", evidence };
  }
  // A fault that came many times to each subject is easier to miss.
  const worth = faulty.seen === 0 ? 0 : faulty.evidence / faulty.seen;
  const chance = expected * worth > 0 ? 1 - jStat.lowRegGamma(now.seen * worth + 1, expected * worth) : 1;
  return { result: chance < FIX_ALPHA ? "gone" : "unproven", evidence };
}

function examineDrop({ baselineMean, maxDrop }: Fault & { kind: "drop" }, survey: Survey): Examined {
  const now = average(survey);
  if (!now || now.judged < MIN_JUDGED)
    return { result: "unproven", evidence: `Only ${now?.judged ?? 0} replies were judged.` };
  const show = (score: number): string => formatScore(score, maxDrop);
  const evidence = `${now.judged} judged replies average ${show(now.mean)}, and the baseline at the rollback averaged ${show(baselineMean)}.`;
  const drop = baselineMean - now.mean;
  if (drop >= maxDrop) return { result: drop > RISE_Z * now.se ? "returned" : "occurs", evidence };
  return { result: drop + FIX_Z * now.se < maxDrop ? "gone" : "unproven", evidence };
}
