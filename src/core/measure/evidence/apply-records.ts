import { defaultPolicy, type Scale } from "../../decide/policy/policy.ts";
import type { Rollout } from "../../decide/rollout/rollout.ts";
import type { ByArm } from "../../decide/split/split.ts";
import type { Message } from "../transcript/message.ts";
import { type AssignmentsRecord, countAssignments, whyAssignmentsUncounted } from "./assignments.ts";
import {
  type Interaction,
  type MergeResult,
  mergeErrors,
  mergeMetric,
  mergeRefused,
  mergeReply,
  mergeScore,
  newInteraction,
} from "./interaction.ts";
import { mergePanel, type PanelRecord } from "./merge-panel.ts";
import type { OpenWindow } from "./open-window.ts";
import { halvesBeside, withRoleInPair } from "./pairs.ts";
import { placeInWindow, whyUncounted } from "./placement.ts";
import { variantBehind } from "./pod-labels.ts";
import { emptyReceipt, noteUncounted, type Receipt } from "./receipt.ts";
import type { ErrorRecord, InteractionRecord, MetricRecord, RefusedRecord, ScoreRecord } from "./records.ts";
import { updateWindow } from "./update-window.ts";

/** A record, with its index in the request. */
export type IntakeEntry =
  InteractionEntry | { index: number; kind: "assignments"; record: AssignmentsRecord };

/** One that is about one interaction. */
type InteractionEntry = { index: number } & (
  | { kind: "interaction"; record: InteractionRecord }
  | { kind: "score"; record: ScoreRecord }
  | { kind: "metric"; record: MetricRecord }
  | { kind: "error"; record: ErrorRecord }
  | { kind: "panel"; record: PanelRecord }
  | { kind: "refused"; record: RefusedRecord }
);

/** What a commit has loaded of one agent, and changes in place. */
export interface IntakeBatch {
  agent: string;
  /** The rollout that started last. */
  rollout: Rollout | null;
  open: OpenWindow | null;
  interactions: Map<string, Interaction>;
  changed: Map<string, Interaction>;
  /** Of the ids and subjects that its records name, those that were erased. Each subject has the time of that. */
  erased: { ids: Set<string>; subjects: Map<string, number> };
  /** The ids that its records have shown to be of a subject that was erased since they were served. */
  lateIds: Set<string>;
  /** The transcripts that came with newly reported interactions. */
  transcripts: { interaction: Interaction; messages: Message[] }[];
  /** By sender, its counts of assignments at the open window's weight: as they were stored, and those that rose. */
  senders: Map<string, ByArm<number>>;
  changedSenders: Map<string, ByArm<number>>;
}

export function interactionIdOf(entry: InteractionEntry): string {
  return entry.kind === "interaction" ? entry.record.id : entry.record.interactionId;
}

/** Moves the records' times, in place. None is ever taken as later than the arrival of its interaction. */
export function shiftTimes(entries: IntakeEntry[], ms: number): void {
  for (const { record } of entries) {
    if ("at" in record && typeof record.at === "number") record.at += ms;
  }
}

/** Applies one request's records to the batch. `now` is when the request arrived. */
export function applyRecords(batch: IntakeBatch, entries: IntakeEntry[], now: number): Receipt {
  const receipt = emptyReceipt();
  const { scale } = batch.rollout?.policy ?? defaultPolicy;
  for (const entry of entries) {
    if (entry.kind === "assignments") {
      applyAssignments(batch, entry.record, receipt);
      continue;
    }
    const id = interactionIdOf(entry);
    const known = batch.changed.get(id) ?? batch.interactions.get(id);
    const before = known ?? newInteraction(id, now);
    // The panel only grades what was reported, so its verdict brings back nothing that has gone since.
    const isGone = entry.kind === "panel" && !known;
    if (isGone || before.isErased || batch.erased.ids.has(id) || batch.lateIds.has(id)) {
      if (entry.kind !== "refused") receipt.duplicates++;
      continue;
    }
    replacePodLabel(entry, known, batch.rollout, now);
    if (entry.kind === "refused") {
      const withRefusal = mergeRefused(before, entry.record, scale);
      if (withRefusal) recordChange(batch, before, withRefusal, now);
      continue;
    }
    const result = mergeEntry(before, entry, scale);
    if (result.kind === "duplicate") {
      receipt.duplicates++;
    } else if (result.interaction && isOfErasedSubject(result.interaction, batch)) {
      batch.lateIds.add(id);
      for (const half of halvesBeside(result.interaction, batch.open))
        if (half.subject === null) batch.lateIds.add(half.id);
      receipt.duplicates++;
    } else if (result.kind === "rejected") {
      receipt.rejected.push({ index: entry.index, message: result.message });
      if (result.interaction) recordChange(batch, before, result.interaction, now);
    } else {
      receipt.accepted++;
      const interaction = recordChange(batch, before, result.interaction, now);
      if (entry.kind === "interaction" && entry.record.transcript) {
        batch.transcripts.push({ interaction, messages: entry.record.transcript });
        if (batch.open) batch.open.windowState.totals.panel.isUsed = true;
      }
      const reason = whyUncounted(interaction, batch.open?.rollout);
      if (reason) noteUncounted(receipt, reason);
    }
  }
  return receipt;
}

/** In place. All records of one reply get the variant of the time at which it was served. */
function replacePodLabel(
  { record }: InteractionEntry,
  known: Interaction | undefined,
  rollout: Rollout | null,
  now: number,
): void {
  if (!rollout?.podLabels || !("variant" in record) || !record.variant) return;
  const stated = "at" in record ? record.at : undefined;
  const servedAt = known?.variant ? known.servedAt : Math.min(stated ?? now, now);
  record.variant = variantBehind(record.variant, servedAt, rollout);
}

function isOfErasedSubject(interaction: Interaction, { erased, open }: IntakeBatch): boolean {
  const { subject, servedAt } = interaction;
  // A pair's second half can be answered after the erasure, or name no subject, and holds the same request.
  if (halvesBeside(interaction, open).some(({ isErased }) => isErased))
    return subject === null || erased.subjects.has(subject);
  return subject !== null && servedAt < (erased.subjects.get(subject) ?? -Infinity);
}

function applyAssignments(batch: IntakeBatch, record: AssignmentsRecord, receipt: Receipt): void {
  const reason = whyAssignmentsUncounted(record, batch.open);
  if (reason) noteUncounted(receipt, reason);
  if (reason || !batch.open) return;
  const { sender, assigned } = record;
  const last = batch.changedSenders.get(sender) ?? batch.senders.get(sender);
  const counts = countAssignments(batch.open, assigned, last);
  if (counts) batch.changedSenders.set(sender, counts);
  receipt[counts ? "accepted" : "duplicates"]++;
}

function mergeEntry(
  known: Interaction,
  entry: Exclude<InteractionEntry, { kind: "refused" }>,
  scale: Scale,
): MergeResult {
  switch (entry.kind) {
    case "interaction":
      return mergeReply(known, entry.record);
    case "score":
      return mergeScore(known, entry.record, scale);
    case "metric":
      return mergeMetric(known, entry.record);
    case "error":
      return mergeErrors(known, entry.record);
    case "panel":
      return mergePanel(known, entry.record, scale);
  }
}

function recordChange(
  batch: IntakeBatch,
  before: Interaction,
  merged: Interaction,
  now: number,
): Interaction {
  const after = withRoleInPair(placeInWindow(before, merged, batch.rollout), batch.open);
  batch.changed.set(after.id, after);
  if (batch.open) updateWindow(batch.open, before, after, now);
  return after;
}
