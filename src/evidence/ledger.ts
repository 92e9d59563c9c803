import { countErrors, countReply } from "../gate/count-replies.ts";
import { countScores, type JudgeScore, meanScore } from "../gate/count-scores.ts";
import { countLag } from "../gate/lag.ts";
import { ANY_ERROR } from "../gate/surge.ts";
import { emptySubject, emptyTotals, type SubjectTotals } from "../gate/totals.ts";
import { isLive, type Rollout } from "../rollout/rollout.ts";
import type { Counted } from "../rollout/settle.ts";
import { ARMS } from "../split/split.ts";
import type { Interaction, Place } from "./interaction.ts";

const FIRST_POINT_AT = 10;

export const UNCOUNTED = {
  "no-window": "the agent had no step under test",
  "unknown-variant": "the variant is neither the baseline nor the canary",
  "earlier-step": "the reply was served before this step began",
  "no-interaction": "the score or error names no variant, and its interaction has not been reported",
} as const;

export type UncountedReason = keyof typeof UNCOUNTED;
export type Uncounted = Partial<Record<UncountedReason, number>>;

/** A window's totals, with the rollout's count so far of the records that entered no window. */
export interface Ledger extends Counted {
  uncounted: Uncounted;
  /** The size of the smaller arm at which the timeline gets its next point. */
  nextPointAt: number;
}

/** The open window of a live rollout, with the subjects that a batch touches. */
export interface OpenWindow {
  rollout: Rollout;
  ledger: Ledger;
  subjects: Map<string, SubjectTotals>;
}

export function openLedger(rolloutId: string, step: number, before: Ledger | null): Ledger {
  const earlier = before?.rolloutId === rolloutId ? before : { lags: {}, uncounted: {} };
  return {
    rolloutId,
    step,
    totals: emptyTotals(),
    nextPointAt: FIRST_POINT_AT,
    lags: earlier.lags,
    uncounted: earlier.uncounted,
  };
}

/** Gives an interaction the window that was open when it was served. `rollout` is the agent's latest. */
export function place(before: Interaction, after: Interaction, rollout: Rollout | null): Interaction {
  if (before.variant !== null && before.servedAt === after.servedAt) return after;
  return { ...after, place: rollout && placeIn(rollout, after) };
}

function placeIn(rollout: Rollout, { variant, servedAt }: Interaction): Place | null {
  const arm = ARMS.find((one) => rollout[one].id === variant);
  const window = rollout.windows.findLast(({ openedAt }) => openedAt <= servedAt);
  const wasOpen = isLive(rollout) || servedAt < rollout.since;
  return arm && window && wasOpen ? { rolloutId: rollout.id, step: window.step, arm } : null;
}

/** Why an interaction is not in the open window, or null if it is. */
export function whyUncounted(interaction: Interaction, open: OpenWindow | null): UncountedReason | null {
  if (!open) return "no-window";
  const { variant, place } = interaction;
  if (place?.rolloutId === open.ledger.rolloutId && place.step === open.ledger.step) return null;
  if (variant === null) return "no-interaction";
  return ARMS.some((arm) => open.rollout[arm].id === variant) ? "earlier-step" : "unknown-variant";
}

/** Brings the open window up to date, in place, with one change to one interaction. */
export function enter(open: OpenWindow, before: Interaction, after: Interaction, now: number): void {
  const { totals, lags } = open.ledger;
  countInteraction(open, before, -1);
  countInteraction(open, after, 1);

  // Scores that come too late for their step still show how slow the judges are.
  const placedScores = ({ place, scores }: Interaction): number =>
    place?.rolloutId === open.rollout.id ? inSample(scores).length : 0;
  const arrived = placedScores(after) - placedScores(before);
  for (let count = 0; count < arrived; count++) countLag(lags, now - after.servedAt);

  const reason = whyUncounted(after, open);
  if (reason || !after.place) {
    tallyUncounted(open, before, after, reason);
    return;
  }
  if (before.variant === null) tallyUncounted(open, before, after, null);
  const { arm } = after.place;
  if (arrived > 0) totals.arms[arm].lastScoreAt = now;

  const subject = subjectOf(open, after);
  const counted = whyUncounted(before, open) ? [] : before.errors.map(({ cluster }) => cluster.id);
  // An interaction that is its own subject remembers by its errors what it has been counted for.
  if (after.subject === null && (counted.length > 0 || (before.failed && before.reported)))
    subject.clusters.push(ANY_ERROR, ...counted);
  countErrors(
    totals,
    subject,
    arm,
    after.errors.slice(counted.length).map(({ cluster }) => cluster),
  );
  if (after.reported && !before.reported) {
    const { openedAt = 0, weight = 0 } = open.rollout.windows.at(-1) ?? {};
    countReply(totals, subject, { arm, failed: after.failed, windowAge: after.servedAt - openedAt, weight });
  }
}

function inSample(scores: JudgeScore[]): JudgeScore[] {
  return scores.filter(({ isExtra }) => !isExtra);
}

function countInteraction(open: OpenWindow, interaction: Interaction, sign: 1 | -1): void {
  const { place, reported, refused } = interaction;
  const scores = inSample(interaction.scores);
  if (!place || whyUncounted(interaction, open)) return;
  const { arm } = place;
  const subject = subjectOf(open, interaction);
  // An interaction that is its own subject needs no stored totals: they are its own score.
  if (interaction.subject === null && sign === -1 && scores.length > 0) {
    subject.scores[arm] = 1;
    subject.sum[arm] = meanScore(scores) ?? 0;
  }
  countScores(open.ledger.totals, subject, { arm, reported, scores, scale: open.rollout.policy.scale }, sign);
  const { arms, panel } = open.ledger.totals;
  arms[arm].refused += sign * refused.length;
  if (!interaction.panel?.inSample) return;
  panel.asked[arm] += sign;
  if (interaction.panel.judges === 0) panel.unanswered[arm] += sign;
}

function subjectOf({ subjects }: OpenWindow, { subject }: Interaction): SubjectTotals {
  if (subject === null) return emptySubject();
  const totals = subjects.get(subject) ?? emptySubject();
  subjects.set(subject, totals);
  return totals;
}

/** Scores that waited for their interaction stop waiting when it comes, and share its fate. */
function tallyUncounted(
  open: OpenWindow,
  before: Interaction,
  after: Interaction,
  reason: UncountedReason | null,
): void {
  const { uncounted } = open.ledger;
  const records = ({ scores, reported, errors }: Interaction): number =>
    scores.length + Number(reported || errors.length > 0);
  const wasTallied = before.heardAt >= (open.rollout.windows[0]?.openedAt ?? 0);
  const waiting = before.variant === null && wasTallied ? records(before) : 0;
  if (waiting > 0) uncounted["no-interaction"] = Math.max(0, (uncounted["no-interaction"] ?? 0) - waiting);
  if (reason) uncounted[reason] = (uncounted[reason] ?? 0) + waiting + records(after) - records(before);
}
