import { endWaits } from "../../decide/gate/count-errors.ts";
import { countArrival } from "../../decide/gate/count-replies.ts";
import { countLag } from "../../decide/gate/lag.ts";
import { emptySubject, type SubjectTotals } from "../../decide/gate/totals.ts";
import { namedGuardrails } from "../../decide/policy/guardrails.ts";
import type { Rollout } from "../../decide/rollout/rollout.ts";
import type { UncountedReason } from "../../decide/rollout/window-state.ts";
import { countInteraction, inSample } from "./count-interaction.ts";
import { countInFirstGroup } from "./first-group.ts";
import type { Interaction } from "./interaction.ts";
import { type OpenWindow, subjectIn } from "./open-window.ts";
import { LEFT_OUT_OF_PAIRS, updatePairs } from "./pairs.ts";
import { whyUncounted } from "./placement.ts";

/** An interaction's own record can still come, and end one of these. */
const PROVISIONAL: (UncountedReason | null)[] = ["no-interaction", "no-audience"];

/** Brings the open window up to date, in place, with one change to one interaction. */
export function updateWindow(open: OpenWindow, before: Interaction, after: Interaction, now: number): void {
  const { totals, lags } = open.windowState;
  // It is taken out as it was and added as it is, so the totals do not depend on the order of its records.
  const count = (interaction: Interaction, sign: 1 | -1): void => {
    const { place } = interaction;
    if (!place) return;
    const reason = whyUncounted(interaction, open.rollout);
    if (reason === "audience-first") countInFirstGroup(open.windowState, interaction, sign);
    if (reason) return;
    countInteraction(totals, subjectOf(open, interaction), { ...interaction, place }, open.rollout, sign);
  };
  if (totals.pairs) {
    updatePairs(open, totals.pairs, before, after, now);
  } else {
    count(before, -1);
    count(after, 1);
  }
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

  const reason = whyUncounted(after, open.rollout);
  tallyUncounted(open, before, after, reason);
  if (reason || !after.place || totals.pairs) return;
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

function subjectOf(open: OpenWindow, { subject }: Interaction): SubjectTotals {
  return subject === null ? emptySubject() : subjectIn(open, subject);
}

/** Scores that came before their interaction count under a provisional reason until it arrives, and then under its reason, if any. */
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
  const reasonBefore = whyUncounted(before, open.rollout);
  const waiting = PROVISIONAL.includes(reasonBefore) && wasTallied ? records(before) : 0;
  if (reasonBefore && waiting > 0)
    uncounted[reasonBefore] = Math.max(0, (uncounted[reasonBefore] ?? 0) - waiting);
  if (reason && !LEFT_OUT_OF_PAIRS[reason])
    uncounted[reason] = (uncounted[reason] ?? 0) + waiting + records(after) - records(before);
}
