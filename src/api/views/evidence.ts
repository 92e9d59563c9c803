import { z } from "zod";
import { testedClusters } from "../../core/decide/gate/clusters.ts";
import { type Breakdown, HISTOGRAM_POINTS } from "../../core/decide/gate/totals.ts";
import { healthyServer, readRollout } from "../../core/decide/rollout/read-rollout.ts";
import { hasEnded, type Rollout } from "../../core/decide/rollout/rollout.ts";
import { byArm } from "../../core/decide/split/split.ts";
import { Refusal } from "../../core/refusal.ts";
import { isNewCluster } from "../../core/report/ticket/rollback-data.ts";
import { toIso } from "../../core/time/duration.ts";
import { knownClusters } from "../../store/clusters.ts";
import { loadPoints } from "../../store/points.ts";
import type { Db } from "../../store/schema.ts";
import { loadWindowState } from "../../store/windows.ts";
import { guardrailsView, viewGuardrail } from "./guardrails.ts";
import { viewNumbers } from "./records.ts";
import { numbersView } from "./schemas.ts";

const counts = z.object({ baseline: z.int(), canary: z.int() });
const part = z.object({ interactions: z.int(), mean: z.number().nullable() });
const breakdown = z.array(z.object({ name: z.string(), baseline: part, canary: part }));

/** All that was counted in one step's window. */
export const evidenceView = numbersView.extend({
  replies: counts,
  timeline: z.array(z.object({ at: z.iso.datetime(), drop: z.number(), se: z.number() })),
  histogram: z.array(counts.extend({ score: z.number() })),
  categories: breakdown,
  judges: breakdown,
  issues: breakdown,
  guardrails: guardrailsView,
  clusters: z.array(
    z.object({
      id: z.string(),
      type: z.string(),
      template: z.string().nullable(),
      isNew: z.boolean(),
      subjects: counts,
    }),
  ),
  first: z
    .object({
      replies: z.int(),
      failed: z.int(),
      judged: z.int(),
      mean: z.number().nullable(),
      errors: z.array(z.object({ id: z.string(), type: z.string(), replies: z.int() })),
    })
    .nullable()
    .describe("What the canary served to the audience's first subjects, who are in neither arm."),
});

export type EvidenceView = z.infer<typeof evidenceView>;

export async function stepEvidence(
  db: Db,
  rollout: Rollout,
  step: number,
  now: number,
): Promise<EvidenceView> {
  const atStep = { ...rollout, windows: rollout.windows.filter((window) => window.step === step) };
  const windowState = await loadWindowState(db, atStep);
  const reading = readRollout(atStep, windowState, healthyServer(now));
  if (!windowState || !reading) throw new Refusal("not-found", `Step ${step} has no window.`);
  const { totals, first } = windowState;
  const { test } = reading.comparison;
  const known = await knownClusters(db, rollout.agent, totals.clusters);
  const points = await loadPoints(db, windowState);
  const { min, max } = rollout.policy.scale;
  const closedAt =
    rollout.windows.find((window) => window.step > step)?.openedAt ??
    (hasEnded(rollout) ? rollout.since : now);
  const lastScoreAt = Math.min(
    closedAt,
    Math.max(totals.arms.baseline.lastScoreAt, totals.arms.canary.lastScoreAt),
  );

  return {
    ...viewNumbers({ step, ...reading.comparison }),
    replies: byArm((arm) => totals.arms[arm].reported),
    timeline: [
      ...points.filter(({ at }) => at < lastScoreAt),
      ...(test ? [{ ...test, at: lastScoreAt }] : []),
    ].map(({ at, drop, se }) => ({ at: toIso(at), drop, se })),
    histogram: Array.from({ length: HISTOGRAM_POINTS }, (_, point) => ({
      score: min + ((max - min) * point) / (HISTOGRAM_POINTS - 1),
      ...byArm((arm) => totals.arms[arm].histogram[point] ?? 0),
    })),
    first: first ? { ...first, mean: first.judged > 0 ? first.sum / first.judged : null } : null,
    categories: viewBreakdown(totals.categories),
    judges: viewBreakdown(totals.judges),
    issues: viewBreakdown(totals.issues),
    guardrails: reading.guardrails.map(viewGuardrail),
    clusters: testedClusters(totals)
      .filter(({ subjects }) => subjects.baseline + subjects.canary > 0)
      .map((cluster) => {
        const seen = known.find(({ id }) => id === cluster.id);
        return { ...cluster, template: seen?.template ?? null, isNew: isNewCluster(seen, rollout) };
      })
      .sort((left, right) => right.subjects.canary - left.subjects.canary),
  };
}

function viewBreakdown(list: Breakdown[]): EvidenceView["judges"] {
  return list
    .filter(({ count }) => count.baseline + count.canary > 0)
    .map(({ name, count, sum }) => ({
      name,
      ...byArm((arm) => ({ interactions: count[arm], mean: count[arm] > 0 ? sum[arm] / count[arm] : null })),
    }));
}
