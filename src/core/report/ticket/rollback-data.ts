import type { RegressionCode } from "../../decide/gate/abort-codes.ts";
import { testedClusters } from "../../decide/gate/clusters.ts";
import type { GateReading } from "../../decide/gate/decide.ts";
import { describeDetail } from "../../decide/gate/guardrails/describe-guardrail.ts";
import type { Rollout } from "../../decide/rollout/rollout.ts";
import type { VariantChange } from "../../decide/rollout/variant-changes.ts";
import { type Arm, byArm } from "../../decide/split/split.ts";
import { toIso } from "../../time/duration.ts";
import { compareCategories, risenIssues } from "./leads.ts";
import type { TicketData } from "./rollback-schema.ts";

/** Each list in a ticket has at most this many entries. The links lead to the rest. */
export const LIST_LENGTH = 10;

const MAX_CHANGES = 30;

export interface KnownCluster {
  id: string;
  template: string;
  firstSeenAt: number;
}

export interface TicketFacts {
  /** As it was aborted. */
  rollout: Rollout;
  code: RegressionCode;
  reading: GateReading;
  clusters: KnownCluster[];
  changes: VariantChange[];
  worst: TicketData["worstInteractions"];
  links: TicketData["links"];
  shareErrorText: boolean;
}

export function rollbackData(facts: TicketFacts): TicketData {
  const { rollout, reading } = facts;
  const { comparison, window } = reading;
  const { worse, isEven } = compareCategories(reading, rollout.policy);
  const summarize = (arm: Arm): TicketData["canary"] => {
    const { reported, failed } = window.totals.arms[arm];
    const { crashes } = rollout.pods ?? {};
    const ofPods = crashes && { crashes: crashes.count[arm], outOfMemory: crashes.outOfMemory[arm] };
    return { variant: rollout[arm].id, ...comparison[arm], replies: reported, failed, ...ofPods };
  };
  return {
    schema: "scoregate.ticket/v1",
    agent: rollout.agent,
    rolloutId: rollout.id,
    abortedAt: toIso(rollout.since),
    verdict: {
      code: facts.code,
      message: rollout.reason.message,
      step: window.step,
      weight: rollout.windows.at(-1)?.weight ?? 0,
      ...(window.totals.pairs && { shadow: { repliesSeen: window.totals.pairs.seen } }),
      drop: comparison.test?.drop ?? null,
      p: comparison.test?.p ?? null,
      maxDrop: rollout.policy.gate.maxDrop,
      alpha: rollout.policy.gate.alpha,
    },
    ...byArm(summarize),
    source: rollout.source,
    changes: facts.changes.slice(0, MAX_CHANGES).map(sharedChange),
    guardrails: trippedFigures(reading),
    isDropEven: facts.code === "score-drop" && isEven,
    categories: worse.slice(0, LIST_LENGTH),
    issues: risenIssues(reading, rollout.policy).slice(0, LIST_LENGTH),
    errorClusters: canaryClusters(facts),
    worstInteractions: facts.worst,
    links: facts.links,
  };
}

function sharedChange({
  path,
  baseline,
  canary,
  isPublic,
}: VariantChange): NonNullable<TicketData["changes"]>[number] {
  if (!isPublic) return { path };
  return { path, baseline: String(baseline ?? "none"), canary: String(canary ?? "none") };
}

function trippedFigures({ guardrails }: GateReading): TicketData["guardrails"] {
  const figures = guardrails.flatMap((reading) => {
    const { kind, name, state, means, guardrail } = reading;
    if (state !== "tripped" || !means || !guardrail) return [];
    const { action: _action, required: _required, ...limit } = guardrail;
    const detail = describeDetail(reading);
    return { kind, name, ...means, ...(detail && { detail }), limit, action: guardrail.action };
  });
  // Those that aborted come before those that would only have paused.
  figures.sort((left, right) => left.action.localeCompare(right.action));
  return figures.slice(0, LIST_LENGTH).map(({ action: _, ...rest }) => rest);
}

function canaryClusters({
  rollout,
  reading,
  clusters,
  shareErrorText,
}: TicketFacts): TicketData["errorClusters"] {
  const { verdict, window } = reading;
  const surgedId = verdict.kind === "abort" && verdict.code === "error-surge" ? verdict.cluster.id : null;
  return testedClusters(window.totals)
    .filter(({ subjects }) => subjects.canary > 0)
    .map((cluster) => {
      const known = clusters.find(({ id }) => id === cluster.id);
      return {
        ...cluster,
        isNew: isNewCluster(known, rollout),
        surged: cluster.id === surgedId,
        ...(shareErrorText && known && { template: known.template }),
      };
    })
    .sort(
      (left, right) =>
        Number(right.surged) - Number(left.surged) || right.subjects.canary - left.subjects.canary,
    )
    .slice(0, LIST_LENGTH);
}

export function isNewCluster(known: KnownCluster | undefined, rollout: Rollout): boolean {
  return known !== undefined && known.firstSeenAt >= (rollout.startedAt ?? 0);
}
