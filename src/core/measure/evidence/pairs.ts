import { countLoneHalf, countWholePair, scoresOfPair } from "../../decide/gate/count-pairs.ts";
import { emptySubject, emptyTotals, type PairTotals } from "../../decide/gate/totals.ts";
import type { UncountedReason } from "../../decide/rollout/window-state.ts";
import { ARMS, type Arm, type ByArm, byArm } from "../../decide/split/split.ts";
import { type CountedAs, countKnownFacts, inSample, type Placed } from "./count-interaction.ts";
import type { Interaction } from "./interaction.ts";
import { type OpenWindow, subjectIn } from "./open-window.ts";
import { whyUncounted } from "./placement.ts";

/** The replies that a shadow window counts in its own totals, although they are in no pair. */
export const LEFT_OUT_OF_PAIRS: Partial<Record<UncountedReason, "unpaired" | "repeated" | "seen">> = {
  "no-pair": "unpaired",
  "repeated-half": "repeated",
  "seen-in-shadow": "seen",
};

/** What is not known of a half, such as the request of one that failed, does not tell them apart. */
export function areOfOneRequest({ baseline, canary }: ByArm<Interaction>): boolean {
  const differ = (left?: string | null, right?: string | null): boolean =>
    Boolean(left && right && left !== right);
  return !differ(baseline.subject, canary.subject) && !differ(baseline.pair?.request, canary.pair?.request);
}

/** Gives an interaction that has just entered the open shadow window its role in its pair. */
export function withRoleInPair(interaction: Interaction, open: OpenWindow | null): Interaction {
  const { pair, place, isShadow } = interaction;
  if (!open?.windowState.totals.pairs || !pair || pair.role || !place) return interaction;
  if (whyUncounted(interaction, open.rollout)) return interaction;
  const halves = open.pairs.get(pair.key);
  if (!halves?.[place.arm]) return { ...interaction, pair: { ...pair, role: "half" } };
  // A repeat is stored apart from its pair, so an erasure must find it by its own subject.
  const subject = interaction.subject ?? halves.baseline?.subject ?? halves.canary?.subject ?? null;
  return { ...interaction, subject, pair: { ...pair, role: "repeat" }, place: isShadow ? null : place };
}

/** The halves that the open shadow window has of an interaction's pair. */
export function halvesBeside({ pair }: Interaction, open: OpenWindow | null): Interaction[] {
  const halves = pair && open?.pairs.get(pair.key);
  return ARMS.flatMap((arm) => halves?.[arm] ?? []);
}

/** Brings the open shadow window up to date, in place, with one change to one interaction. */
export function updatePairs(
  open: OpenWindow,
  pairs: PairTotals,
  before: Interaction,
  after: Interaction,
  now: number,
): void {
  countLeftOut(open, pairs, before, -1);
  countLeftOut(open, pairs, after, 1);
  const { pair, place } = after;
  if (pair?.role !== "half" || !place || whyUncounted(after, open.rollout)) return;

  const { arms } = open.windowState.totals;
  const scoresBefore = arms.canary.scores;
  const known = open.pairs.get(pair.key) ?? {};
  const halves = { ...known, [place.arm]: { ...after, place } };
  open.pairs.set(pair.key, halves);
  countPair(open, pairs, known, -1);
  countPair(open, pairs, halves, 1);
  if (arms.canary.scores > scoresBefore) for (const arm of ARMS) arms[arm].lastScoreAt = now;
}

function countLeftOut(open: OpenWindow, pairs: PairTotals, interaction: Interaction, sign: 1 | -1): void {
  const reason = whyUncounted(interaction, open.rollout);
  const field = reason && LEFT_OUT_OF_PAIRS[reason];
  // A score that stands alone does not say whether a user saw its reply.
  if (field) pairs[interaction.reported ? field : "unpaired"] += sign;
}

function countPair(
  open: OpenWindow,
  pairs: PairTotals,
  { baseline, canary }: Partial<ByArm<Placed>>,
  sign: 1 | -1,
): void {
  const { totals } = open.windowState;
  if (!baseline || !canary) {
    const lone = baseline ?? canary;
    if (lone) countLoneHalf(totals, lone.place.arm, sign);
    return;
  }
  const halves = { baseline, canary };
  if (!areOfOneRequest(halves)) {
    pairs.mismatched += sign;
    return;
  }

  const judged = byArm((arm) => ({ failed: halves[arm].failed, scores: inSample(halves[arm].scores) }));
  const scores = scoresOfPair(judged);
  const name = baseline.subject ?? canary.subject;
  const subject = name === null ? emptySubject() : subjectIn(open, name);
  const countedAs = (arm: Arm): CountedAs => ({ subjectName: name ?? baseline.id, scores: scores[arm] });
  // A pair that is its own subject has no stored totals, so they are worked out again.
  if (name === null && sign === -1) {
    const scratch = emptyTotals();
    for (const arm of ARMS) countKnownFacts(scratch, subject, halves[arm], countedAs(arm), open.rollout, 1);
  }
  for (const arm of ARMS) countKnownFacts(totals, subject, halves[arm], countedAs(arm), open.rollout, sign);
  countWholePair(totals, judged, sign);
}
