import { endWaits } from "../../decide/gate/count-errors.ts";
import { countArrival } from "../../decide/gate/count-replies.ts";
import { countLag } from "../../decide/gate/lag.ts";
import { isInBreak } from "../../decide/gate/pods.ts";
import { emptySubject, type SubjectTotals } from "../../decide/gate/totals.ts";
import { namedGuardrails } from "../../decide/policy/guardrails.ts";
import { isLive, type Rollout } from "../../decide/rollout/rollout.ts";
import type { UncountedReason, WindowState } from "../../decide/rollout/window-state.ts";
import { ARMS } from "../../decide/split/split.ts";
import { countInteraction, inSample } from "./count-interaction.ts";
import type { Interaction, Place } from "./interaction.ts";

/** The open window of a live rollout, with the subjects that a batch touches. */
export interface OpenWindow {
  rollout: Rollout;
  windowState: WindowState;
  subjects: Map<string, SubjectTotals>;
}

/** Gives an interaction the window that was open when it was served. `rollout` is the agent's latest. */
export function placeInWindow(before: Interaction, after: Interaction, rollout: Rollout | null): Interaction {
  if (before.variant !== null && before.servedAt === after.servedAt) return after;
  return { ...after, place: rollout && placeIn(rollout, after) };
}

/** The baseline then had the canary's subjects too, which would look like a split that is off. */
function stoodInForCanary({ baseline, pods }: Rollout, { variant, servedAt }: Interaction): boolean {
  return variant === baseline.id && isInBreak(pods, servedAt);
}

function placeIn(rollout: Rollout, interaction: Interaction): Place | null {
  if (stoodInForCanary(rollout, interaction)) return null;
  const { variant, servedAt } = interaction;
  const arm = ARMS.find((one) => rollout[one].id === variant);
  const window = rollout.windows.findLast(({ openedAt }) => openedAt <= servedAt);
  const wasOpen = isLive(rollout) || servedAt < rollout.since;
  return arm && window && wasOpen ? { rolloutId: rollout.id, step: window.step, arm } : null;
}

/** Why an interaction is not in the open window, or null if it is. */
export function whyUncounted(interaction: Interaction, open: OpenWindow | null): UncountedReason | null {
  if (!open) return "no-window";
  const { variant, place } = interaction;
  if (place?.rolloutId === open.windowState.rolloutId && place.step === open.windowState.step) return null;
  if (variant === null) return "no-interaction";
  if (stoodInForCanary(open.rollout, interaction)) return "canary-away";
  return ARMS.some((arm) => open.rollout[arm].id === variant) ? "earlier-step" : "unknown-variant";
}

/** Brings the open window up to date, in place, with one change to one interaction. */
export function updateWindow(open: OpenWindow, before: Interaction, after: Interaction, now: number): void {
  const { totals, lags } = open.windowState;
  // It is taken out as it was and added as it is, so the totals do not depend on the order of its records.
  const count = (interaction: Interaction, sign: 1 | -1): void => {
    const { place } = interaction;
    if (!place || whyUncounted(interaction, open)) return;
    countInteraction(totals, subjectOf(open, interaction), { ...interaction, place }, open.rollout, sign);
  };
  count(before, -1);
  count(after, 1);
  endWaits(totals, now);

  // Scores and failures that come too late for their step still show how long the next should wait.
  const placedScores = ({ place, scores }: Interaction): number =>
    place?.rolloutId === open.rollout.id ? inSample(scores).length : 0;
  const arrived = placedScores(after) - placedScores(before);
  const lateMetrics = scoredMetrics(after, open.rollout) - scoredMetrics(before, open.rollout);
  const isLateFailure =
    before.reported && after.failed && !before.failed && after.place?.rolloutId === open.rollout.id;
  const late = arrived + lateMetrics + Number(isLateFailure);
  for (let count = 0; count < late; count++) countLag(lags, now - after.servedAt);

  const reason = whyUncounted(after, open);
  if (reason || !after.place) {
    tallyUncounted(open, before, after, reason);
    return;
  }
  if (before.variant === null) tallyUncounted(open, before, after, null);
  const { arm } = after.place;
  if (arrived > 0) totals.arms[arm].lastScoreAt = now;

  if (after.reported && !before.reported) {
    const { openedAt = 0, weight = 0 } = open.rollout.windows.at(-1) ?? {};
    countArrival(totals, subjectOf(open, after), { arm, windowAge: after.servedAt - openedAt, weight, now });
  }
}

/** A guarded metric that a judge scores can be slow too, and a step must wait for it likewise. */
function scoredMetrics({ place, metrics }: Interaction, { id, policy }: Rollout): number {
  if (!metrics || place?.rolloutId !== id) return 0;
  return metrics.filter(({ name, judge }) => judge && namedGuardrails(policy.guardrails, "metrics").has(name))
    .length;
}

function subjectOf({ subjects }: OpenWindow, { subject }: Interaction): SubjectTotals {
  if (subject === null) return emptySubject();
  const totals = subjects.get(subject) ?? emptySubject();
  subjects.set(subject, totals);
  return totals;
}

/** Scores that came before their interaction count as `no-interaction` until it arrives, and then under its reason, if any. */
function tallyUncounted(
  open: OpenWindow,
  before: Interaction,
  after: Interaction,
  reason: UncountedReason | null,
): void {
  const { uncounted } = open.windowState;
  const records = ({ scores, metrics = [], reported, errors }: Interaction): number =>
    scores.length + metrics.filter(({ judge }) => judge).length + Number(reported || errors.length > 0);
  const wasTallied = before.heardAt >= (open.rollout.windows[0]?.openedAt ?? 0);
  const waiting = before.variant === null && wasTallied ? records(before) : 0;
  if (waiting > 0) uncounted["no-interaction"] = Math.max(0, (uncounted["no-interaction"] ?? 0) - waiting);
  if (reason) uncounted[reason] = (uncounted[reason] ?? 0) + waiting + records(after) - records(before);
}
