import type { Policy } from "../policy/policy.ts";
import { ARMS } from "../split/split.ts";
import type { Abort, CheckInput, Closing, Hold } from "./checks/check.ts";
import { mayBeSurge } from "./checks/error-surge.ts";
import { trippedGuardrails } from "./checks/guardrail.ts";
import { ABORT_CHECKS, HOLD_CHECKS } from "./checks/index.ts";
import { findMissingReplies } from "./checks/replies-missing.ts";
import { isDropUnexplained } from "./checks/score-drop.ts";
import { type Comparison, compare, readRule } from "./compare.ts";
import { splitConfirmedAt } from "./count-split.ts";
import { clearAbortAlpha } from "./earlier-steps.ts";
import type { Loss } from "./guardrails/best-case.ts";
import { readGuardrails } from "./guardrails/read-guardrails.ts";
import type { GuardrailReading } from "./guardrails/reading.ts";
import { openBreak } from "./pods.ts";
import {
  deadlineOf,
  deliveredAt,
  earliestAdvanceAt,
  extendedDeadlineOf,
  latestDeadlineOf,
  type StepWindow,
  stallAt,
} from "./step-window.ts";

/** What a step that goes on collecting still needs. */
export type Need =
  | "minimums"
  | "confirmation"
  | "guardrail"
  | "clarity"
  | "time"
  | "deliveries"
  | "replies"
  | "reports"
  | "split";

/** Whether the step has the scores that it needs, and waits for time to pass. */
export function isOnlyWaiting(need: Need): boolean {
  return ["time", "deliveries", "replies", "reports", "split"].includes(need);
}

export type Verdict =
  | { kind: "collect"; need: Need }
  | { kind: "hold"; holds: Hold[] }
  /** A person must accept the harm that these show. */
  | { kind: "pause"; guardrails: GuardrailReading[] }
  | { kind: "advance"; closing: Closing }
  | Abort;

export interface GateReading {
  window: StepWindow;
  comparison: Comparison;
  guardrails: GuardrailReading[];
  verdict: Verdict;
}

export function readWindow(window: StepWindow, policy: Policy, now: number): GateReading {
  const { sampling } = window;
  const comparison = compare(window.totals, sampling, policy, clearAbortAlpha(window.earlier, policy));
  const seen = readGuardrails(window, policy);
  const asSeen = { window, comparison, guardrails: seen, losses: [], policy, now };
  const holds = HOLD_CHECKS.flatMap((check) => check(asSeen) ?? []);
  const missingShare = findMissingReplies(asSeen);
  const losses: Loss[] = missingShare ? [...holds, { missingShare, missesReplies: true }] : holds;
  // Some holds depend on the guardrails. What has tripped is then read again, with the losses allowed for.
  const mayBeExplained = losses.length > 0 && seen.some(({ state }) => state === "tripped");
  const guardrails = mayBeExplained ? readGuardrails(window, policy, losses) : seen;
  const verdict = decide({ ...asSeen, guardrails, losses }, holds);
  return { window, comparison, guardrails, verdict };
}

function decide(input: CheckInput, holds: Hold[]): Verdict {
  for (const check of ABORT_CHECKS) {
    const abort = check(input, holds);
    if (abort) return abort;
  }

  // Nobody is asked to accept a harm while the rule is about to abort anyway.
  const guardrails = trippedGuardrails(input, "pause");
  if (guardrails.length > 0 && readRule(input.comparison, input.policy) !== "abort")
    return { kind: "pause", guardrails };

  const withoutHolds = closeOrCollect(input, holds.length > 0);
  const verdict = holds.length > 0 ? applyHolds(withoutHolds, holds, input) : withoutHolds;
  if (verdict.kind === "collect" || verdict.kind === "hold") return verdict;
  // Any other way of closing a step waits for the records that are known to be on their way.
  if (input.now < deliveredAt(input.window, input.policy)) return { kind: "collect", need: "deliveries" };
  if (mayBeSurge(input)) return { kind: "collect", need: "replies" };
  const awaitsReports = holds.length === 0 && input.losses.length > 0;
  if (awaitsReports && !isDropUnexplained(input, holds)) return { kind: "collect", need: "reports" };
  if (verdict.kind !== "advance") return verdict;
  if (input.window.totals.split.suspectedAt !== undefined) return { kind: "collect", need: "split" };
  // The window is full or its time is up, so these will not become clear. A person decides.
  const probable = input.guardrails.filter(({ state, isProbable }) => state === "confirming" && isProbable);
  return probable.length > 0 ? { kind: "pause", guardrails: probable } : verdict;
}

/** A held step does not advance, and is aborted for a drop only if the flaw cannot explain it. */
function applyHolds(verdict: Verdict, holds: Hold[], input: CheckInput): Verdict {
  if (verdict.kind === "abort" && (verdict.code === "inconclusive" || isDropUnexplained(input, holds))) {
    return { ...verdict, holds };
  }
  const isAtDeadline = "closing" in verdict && verdict.closing === "deadline";
  return isAtDeadline ? { kind: "abort", code: "inconclusive", holds } : { kind: "hold", holds };
}

/** What the scores and the step's clock call for, if the evidence is sound. */
function closeOrCollect(
  { window, comparison, guardrails, policy, now }: CheckInput,
  isHeld: boolean,
): Verdict {
  const rule = readRule(comparison, policy);
  const { test, baseline, canary } = comparison;
  const close = (closing: Closing): Verdict =>
    rule === "abort"
      ? { kind: "abort", code: "score-drop", closing, holds: [] }
      : { kind: "advance", closing };

  const full = Math.min(baseline.interactions, canary.interactions) >= policy.gate.maxInteractions;
  const isConfirmingGuardrail = !full && guardrails.some(({ state }) => state === "confirming");
  const mayGoOn = (rule !== "advance" || isConfirmingGuardrail) && !isHeld;
  if (!window.paused && now >= closingTime(window, policy, mayGoOn)) {
    return rule ? close("deadline") : { kind: "abort", code: "inconclusive", holds: [] };
  }
  if (!rule || !test) return { kind: "collect", need: "minimums" };

  const clearlySafe = rule === "advance" && test.pSafe < policy.gate.alpha / 2;
  if (isConfirmingGuardrail && rule === "advance") return { kind: "collect", need: "guardrail" };
  // A pause holds up no rollback.
  const mayClose = (!window.paused || rule === "abort") && now >= earliestAdvanceAt(window, policy);
  if (mayClose && (clearlySafe || full)) return close(clearlySafe ? "clear" : "full");
  if (rule === "abort") return { kind: "collect", need: "confirmation" };
  return { kind: "collect", need: clearlySafe || full ? "time" : "clarity" };
}

/** A canary that is away holds its step, and a node's drain must not be what ends it. */
function closingTime(window: StepWindow, policy: Policy, mayGoOn: boolean): number {
  if (openBreak(window.pods)) return latestDeadlineOf(window, policy);
  return mayGoOn ? extendedDeadlineOf(window, policy) : deadlineOf(window, policy);
}

/** The next time at which the reading can change with no new evidence. */
export function nextChangeAt({ window, verdict }: GateReading, policy: Policy, now: number): number {
  const times = [
    earliestAdvanceAt(window, policy),
    deadlineOf(window, policy),
    closingTime(window, policy, true),
    ...ARMS.map((arm) => stallAt(window, policy, arm)),
    ...window.totals.awaitingReply.map(({ until }) => until),
    splitConfirmedAt(window.totals.split),
  ];
  const awaitsDeliveries = verdict.kind === "collect" && verdict.need === "deliveries";
  if (awaitsDeliveries || window.pods) times.push(deliveredAt(window, policy));
  return Math.min(...times.filter((time) => time > now));
}

/** When the step will be closed, if it stays as it is. */
export function currentDeadline({ window, verdict }: GateReading, policy: Policy, now: number): number {
  return closingTime(window, policy, now >= deadlineOf(window, policy) && verdict.kind === "collect");
}
