import { randomUUID } from "node:crypto";
import { digestForAgents } from "../core/report/findings/digest.ts";
import type { Tracked } from "../core/report/findings/finding.ts";
import { renderComment, wordFindingTicket } from "../core/report/findings/finding-ticket.ts";
import { type FollowedTicket, JUDGE_ALL_MS, TICKET_MOVES } from "../core/report/findings/follow-ticket.ts";
import { digestAlert, renderDigest } from "../core/report/findings/render-digest.ts";
import type { TriageReport } from "../core/report/findings/report.ts";
import type { ServerParts } from "../integrations/server-parts.ts";
import { judgeAllUntil } from "../judge/sampling.ts";
import { saveTracking } from "../store/findings.ts";
import type { Transaction } from "../store/store.ts";
import { type StoredValue, storedValue } from "../store/stored-values.ts";
import { addTicket } from "../store/tickets.ts";
import { lastDeletion, lastReport, saveReport, TRIAGE_LOCK } from "../store/triage-runs.ts";
import type { TriageSettings } from "./settings.ts";

/** `ticketId` is the ticket that holds the month's digests. */
export const lastDigest: StoredValue<{ date: string; at: number; ticketId: string }> = storedValue("digest");

export interface RunChanges {
  /** The id of the run whose results this one started from. */
  previousRunId: string | undefined;
  /** The last deletion when this one started. */
  deletion: string | null;
  report: TriageReport;
  followed: FollowedTicket[];
  filed: Tracked[];
}

/** Stores a run's changes to tickets with the jobs that deliver them: all, or none if another run or a deletion came first. */
export function commitRun(
  settings: TriageSettings,
  parts: ServerParts,
  changes: RunChanges,
): Promise<boolean> {
  const { tracker, cases } = settings;
  const { previousRunId, deletion, report, followed, filed } = changes;
  const presentation = { publicUrl: parts.publicUrl(), shareErrorText: parts.shareErrorText };
  return parts.store.transaction([TRIAGE_LOCK], async (transaction) => {
    const { db } = transaction;
    if ((await lastReport(db))?.id !== previousRunId || (await lastDeletion.get(db)) !== deletion)
      return false;

    for (const finding of filed) {
      await saveTracking(db, awaitingTracker(finding, !tracker));
      await addTicket(db, {
        id: finding.tracking.ticketId,
        rolloutId: null,
        text: wordFindingTicket(finding, presentation),
      });
      await tracker?.file(transaction, finding, report.at);
      await cases.onTicket(transaction, { id: finding.tracking.ticketId, agent: finding.agent }, report.at);
    }
    for (const { finding, newEvents } of followed) {
      const canFileNow = tracker !== null && finding.tracking.awaitsTracker;
      if (canFileNow) await tracker.file(transaction, finding, report.at);
      await saveTracking(db, canFileNow ? awaitingTracker(finding, false) : finding);
      const hasJustClosed = finding.tracking.closedAt === report.at;
      if (hasJustClosed) await judgeAllUntil(finding.agent).set(db, report.at + JUDGE_ALL_MS);
      for (const event of newEvents) {
        const move = TICKET_MOVES[event.kind];
        if (move === undefined) continue;
        await tracker?.comment(
          transaction,
          finding,
          { body: renderComment(finding, event, presentation), move },
          report.at,
        );
      }
    }
    await sendDigest(transaction, settings, report, presentation.publicUrl);
    await saveReport(db, report);
    return true;
  });
}

function awaitingTracker(finding: Tracked, awaits: boolean): Tracked {
  return { ...finding, tracking: { ...finding.tracking, awaitsTracker: awaits || undefined } };
}

/** Only the first run of a cycle sends one. What later runs do is in the next. */
async function sendDigest(
  transaction: Transaction,
  { tracker, chat }: TriageSettings,
  { digest, problems, at }: TriageReport,
  publicUrl: string,
): Promise<void> {
  const { date } = digest;
  const last = await lastDigest.get(transaction.db);
  if (last && last.date >= date) return;
  const month = date.slice(0, 7);
  const ticketId = last?.date.startsWith(month) ? last.ticketId : randomUUID();
  await lastDigest.set(transaction.db, { date, at, ticketId });

  await tracker?.postDigest(
    transaction,
    { ticketId, month, body: renderDigest(digest, problems, publicUrl) },
    at,
  );
  await chat.broadcast(transaction, `digest ${date}`, (reaches) =>
    digestAlert(digestForAgents(digest, reaches), problems, publicUrl, at),
  );
}
