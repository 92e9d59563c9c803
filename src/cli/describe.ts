import type { GuardrailView } from "../api/views/guardrails.ts";
import type { DecisionView, FreezeView, JobView, RolloutDetail, RolloutView } from "../api/views/schemas.ts";
import { describeFreeze } from "../core/decide/rollout/freeze.ts";
import { hasEnded, isLive } from "../core/decide/rollout/rollout.ts";
import { SECOND, spellDuration } from "../core/time/duration.ts";
import { paint, progressBar } from "./output.ts";

const WAITING_FOR: Record<NonNullable<RolloutView["waitingFor"]>["what"], string> = {
  turn: "the live rollout to end",
  target: "the step to be applied",
  scores: "more scores",
  time: "time to pass",
  hold: "the hold to clear",
  approval: "a person to approve",
  resume: "a person to resume",
  unfreeze: "the freeze to end",
};

const NAMED_ON_A_LINE = 6;

function paintPhase(phase: string): string {
  if (phase === "aborted" || phase === "reverted" || phase === "regressed") return paint("red", phase);
  return phase === "promoted" ? paint("green", phase) : paint("bold", phase);
}

/** The ladder, with the current step in brackets. */
function ladder({ policy, step, phase, hadTraffic, pairs }: RolloutView): string {
  const hasStep = isLive({ phase }) || ((hadTraffic || pairs !== null) && phase !== "promoted");
  const isCurrent = (index: number): boolean => hasStep && index + 1 === step;
  return policy.steps.map((percent, index) => (isCurrent(index) ? `[${percent}]` : percent)).join(" → ");
}

function describeWait({ waitingFor }: RolloutView): string {
  if (!waitingFor) return "";
  const { what, seconds, noScoresSince } = waitingFor;
  if (noScoresSince) return `${WAITING_FOR[what]}, but none has come since ${noScoresSince.slice(0, 16)}Z`;
  return `${WAITING_FOR[what]}${seconds ? `, about ${spellDuration(seconds * SECOND)}` : ""}`;
}

export function describeRollout(rollout: RolloutDetail): string[] {
  const { agent, canary, baseline, phase, weight, reason, ticket, source, pairs } = rollout;
  const holdback = rollout.policy.steps[rollout.step - 1] === 100 && weight > 0 && weight < 100;
  const share = `${weight}% on the canary${holdback ? ", the rest held back until this step passes" : ""}`;
  const facts: [string, string | undefined][] = [
    ["Steps", hasEnded(rollout) ? ladder(rollout) : `${ladder(rollout)}, ${share}`],
    ["Waiting for", describeWait(rollout)],
    ["Pairs", pairs ? `${pairs.whole} whole, ${pairs.judged} of them judged` : ""],
    ["Left out", pairs?.leftOut.join("; ")],
    ...describeGuardrailStates(rollout.guardrails).map((line, index): [string, string] => [
      index === 0 ? "Guardrails" : "",
      line,
    ]),
    ["Watched", rollout.watchedUntil ? `for a large fall, until ${rollout.watchedUntil.slice(0, 16)}Z` : ""],
    ["Not watched", rollout.watchNote ?? ""],
    ...rollout.uncounted.map(({ records, message }): [string, string] => [
      "Not counted",
      `${records} ${records === 1 ? "record" : "records"}: ${message}`,
    ]),
    ["Source", [source?.commit, source?.title, source?.url].filter(Boolean).join("  ")],
    ["Ticket", describeTicket(ticket)],
    ...rollout.deliveries
      .filter(({ error }) => error)
      .map((job): [string, string] => ["Not sent", describeJob(job)]),
    ["Dashboard", rollout.url],
  ];
  return [
    `${agent}: ${canary.id} against ${baseline.id}, ${paintPhase(phase)}`,
    reason.message,
    ...(rollout.warning ? [paint("red", rollout.warning)] : []),
    ...facts.filter(([, value]) => value).map(([label, value]) => `  ${label.padEnd(12)} ${value}`),
  ];
}

/** A line for each guardrail that needs a look and for each metric, and one for all the others in a state. */
export function describeGuardrailStates(guardrails: GuardrailView[]): string[] {
  const hasOwnLine = ({ state, kind, required, lost }: GuardrailView): boolean => {
    if (state === "no-data") return required;
    return kind === "metric" || lost > 0 || (state !== "within" && state !== "collecting");
  };
  const lines = guardrails.filter(hasOwnLine).map(({ state, summary, lost }) => {
    const loss = lost > 0 ? `, ${lost} values lost` : "";
    return `${state}: ${summary}${loss}`;
  });
  const others = guardrails.filter((one) => !hasOwnLine(one));
  for (const state of new Set(others.map((one) => one.state))) {
    const labels = others.filter((one) => one.state === state).map(({ label }) => label);
    lines.push(`${state}: ${labels.length > NAMED_ON_A_LINE ? `${labels.length} more` : labels.join(", ")}`);
  }
  return lines;
}

function describeTicket(ticket: RolloutDetail["ticket"]): string {
  if (!ticket) return "";
  return ticket.url ? `${ticket.identifier}  ${ticket.url}` : `${ticket.title} (--ticket prints it)`;
}

function describeJob({ kind, state, attempts, error }: JobView): string {
  return `${kind} ${state} after ${attempts} ${attempts === 1 ? "attempt" : "attempts"}: ${error}`;
}

export function describeDecision({ at, kind, reason, note }: DecisionView): string {
  const padding = " ".repeat(Math.max(0, 9 - kind.length));
  return `${paint("dim", `${at.slice(11, 19)}Z`)} ${paintPhase(kind)}${padding} ${reason.message}${note ? ` Note: ${note}` : ""}`;
}

export function describeProgress(rollout: RolloutView): string {
  const { window, policy } = rollout;
  // The wait comes before the numbers, since a narrow terminal cuts the end off.
  const waiting = `${rollout.pairs ? "shadow" : `${rollout.weight}%`}, waiting for ${describeWait(rollout)}`;
  if (!window) return waiting;
  const { baseline, canary, drop } = window;
  const bar = progressBar(
    Math.min(baseline.interactions, canary.interactions) / policy.gate.minInteractions,
    10,
  );
  return `${bar} ${waiting}; ${canary.interactions} and ${baseline.interactions} judged${drop === null ? "" : `, drop ${drop.toFixed(2)}`}`;
}

export function describeFreezeView(freeze: FreezeView | null): string {
  if (!freeze) return "not frozen";
  const { since, until } = freeze;
  return describeFreeze({
    ...freeze,
    since: Date.parse(since),
    until: until === null ? null : Date.parse(until),
  });
}

export function describeProblem(agent: string, problem: string): string {
  return `${agent} cannot be gated. ${problem}`;
}
