import { spellDuration, toMs } from "../../time/duration.ts";
import type { Policy } from "../policy/policy.ts";
import { ARMS } from "../split/split.ts";
import type { Abort, Hold } from "./checks/check.ts";
import { describeSurge } from "./checks/error-surge.ts";
import { describeFloor } from "./checks/scores-at-floor.ts";
import { type GateReading, isOnlyWaiting, type Need } from "./decide.ts";
import { describeComparison, describeMinimums } from "./describe-comparison.ts";
import { formatShare } from "./format.ts";
import { describeGuardrails } from "./guardrails/describe-guardrail.ts";
import type { GuardrailReading } from "./guardrails/reading.ts";
import { describeLackOfPairs, isFullOfPairs } from "./pairs.ts";
import { describePods } from "./pods.ts";
import type { Reason } from "./reason.ts";
import { minimumDuration, stallAt } from "./step-window.ts";

/** The verdict in words, with its numbers. */
export function explain(reading: GateReading, policy: Policy, now: number): Reason {
  const { code, message } = explainVerdict(reading, policy, now);
  return { code, message: `${message} ${describePods(reading.window.pods)}`.trim() };
}

function explainVerdict(reading: GateReading, policy: Policy, now: number): Reason {
  const { verdict, comparison } = reading;
  switch (verdict.kind) {
    case "collect":
      return explainStall(verdict.need, reading, policy, now) ?? explainNeed(verdict.need, reading, policy);
    case "hold":
      return { code: verdict.holds[0]?.code ?? "held", message: describeHolds(verdict.holds) };
    case "pause":
      return { code: "guardrail", message: describeTrip(verdict.guardrails) };
    case "advance":
      return { code: "passed", message: describeComparison(comparison, policy) };
    case "abort":
      return { code: verdict.code, message: describeAbort(verdict, reading, policy) };
  }
}

/** The words that the status, the alert and the ticket give for an abort. */
function describeAbort(abort: Abort, reading: GateReading, policy: Policy): string {
  const { comparison, window } = reading;
  switch (abort.code) {
    case "score-drop":
      return describeComparison(comparison, policy) + despiteHolds(abort.holds);
    case "error-surge":
      return describeSurge(abort.cluster, window) + despiteHolds(abort.holds);
    case "guardrail":
      return `${describeTrip(abort.guardrails)} ${describeComparison(comparison, policy)}${despiteHolds(abort.holds)}`;
    case "crashes":
      return "Its containers keep crashing.";
    case "inconclusive": {
      const cause = describeHolds(abort.holds) || describeShortfall(reading, policy);
      return `No verdict by the step's deadline. ${describeLean(reading, policy)} ${cause}`;
    }
  }
}

/** Which way the evidence of a step with no verdict pointed. */
function describeLean({ comparison, guardrails }: GateReading, policy: Policy): string {
  const { test } = comparison;
  const suspects = guardrails.filter(({ state }) => state === "confirming" || state === "tripped");
  const past = suspects.length > 0 ? ` Past their limits: ${describeGuardrails(suspects)}.` : "";
  const showsNothing = !test || describeFloor(comparison, policy) !== null;
  if (showsNothing && !past) return "There was too little evidence to lean either way.";
  const isWorse = past !== "" || (test !== null && test.drop >= policy.gate.maxDrop);
  const lean = isWorse ? "toward a regression" : "against a regression";
  return `The evidence leaned ${lean}. ${describeComparison(comparison, policy)}${past}`;
}

function describeTrip(guardrails: GuardrailReading[]): string {
  const isClear = guardrails.some(({ state }) => state === "tripped");
  const what = isClear ? "tripped" : "is probably past its limit, and the step can wait no longer";
  return `A guardrail ${what}: ${describeGuardrails(guardrails)}.`;
}

function describeHolds(holds: Hold[]): string {
  return holds.map(({ message }) => message).join(" ");
}

function despiteHolds(holds: Hold[]): string {
  if (holds.length === 0) return "";
  const codes = holds.map(({ code }) => code).join(", ");
  return ` The step was also held (${codes}), which cannot explain this. ${describeHolds(holds)}`;
}

/** What is missing and, where an arm mostly fails, why it is. */
function describeShortfall({ comparison, window }: GateReading, policy: Policy): string {
  const sentences = [describeMinimums(comparison, policy), ...describeLackOfPairs(window.totals, policy)];
  for (const arm of ARMS) {
    const { failed, reported } = window.totals.arms[arm];
    if (failed > reported / 2)
      sentences.push(`${formatShare({ count: failed, of: reported })} of the ${arm}'s replies failed.`);
  }
  return sentences.join(" ");
}

function explainNeed(need: Need, reading: GateReading, policy: Policy): Reason {
  const { comparison, window } = reading;
  const numbers = describeComparison(comparison, policy);
  switch (need) {
    case "minimums":
      return { code: "collecting", message: describeShortfall(reading, policy) };
    case "confirmation":
      return { code: "confirming", message: `Abort rule met, confirming. Traffic will not grow. ${numbers}` };
    case "guardrail": {
      const suspects = describeGuardrails(reading.guardrails.filter(({ state }) => state === "confirming"));
      return {
        code: "confirming",
        message: `A guardrail is past its limit, confirming: ${suspects}. Traffic will not grow. ${numbers}`,
      };
    }
    case "clarity":
      return { code: "collecting", message: `Not clear yet, so more scores are needed. ${numbers}` };
    case "deliveries":
      return {
        code: "waiting",
        message: `The server has just started or changed leader, so clients get time to send what they kept. ${numbers}`,
      };
    case "replies":
      return {
        code: "waiting",
        message: `Errors have come before the replies that will show how common they are. ${numbers}`,
      };
    case "reports":
      return {
        code: "waiting",
        message: `One arm has more assignments that await their reports, and those may still be under way. ${numbers}`,
      };
    case "split":
      return {
        code: "waiting",
        message: `One arm has too many of the subjects, though the other's reports may still be under way. ${numbers}`,
      };
    case "time": {
      const length = minimumDuration(window, policy);
      const why =
        length > toMs(policy.step.minDuration) ? "for slow scores to arrive" : "for rare errors to show";
      return {
        code: "waiting",
        message: `The step lasts at least ${spellDuration(length)}, ${why}. ${numbers}`,
      };
    }
  }
}

function explainStall(need: Need, reading: GateReading, policy: Policy, now: number): Reason | null {
  const silent = ARMS.filter((arm) => now >= stallAt(reading.window, policy, arm));
  if (silent.length === 0 || isOnlyWaiting(need) || isFullOfPairs(reading.window.totals, policy)) return null;
  const who = silent.length === 2 ? "Neither arm has had a score" : `The ${silent[0]} has had no score`;
  const length = spellDuration(toMs(policy.step.stallAfter));
  return { code: "stalled", message: `${who} for ${length}. ${explainNeed(need, reading, policy).message}` };
}
