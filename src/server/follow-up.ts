import { linksOf } from "../api/links.ts";
import { alertFor } from "../chat/alert.ts";
import { enqueueAlert } from "../chat/alert-job.ts";
import type { FollowUp } from "../controller/save.ts";
import { storeTicket } from "../controller/ticketing.ts";
import { reportJob } from "../github/report-job.ts";
import { enqueue } from "../jobs/queue.ts";
import { eventJob } from "../kubernetes/events.ts";
import { isRegression } from "../rollout/rollout.ts";
import { TICKET_JOB } from "../ticket/ticket.ts";
import type { Config } from "./config.ts";

/** What a decision sets going: its ticket, and a job for each place that should hear of it. */
export function followUps(
  { linear, github, chat, shareErrorText }: Config,
  publicUrl: () => string,
): FollowUp {
  return async (transaction, { decision, rollout, reading, agent: { resource, desired } }) => {
    const { id: rolloutId, agent } = rollout;
    const links = linksOf(publicUrl(), rolloutId);
    const key = String(decision.id);

    const hasTicket = decision.kind === "aborted" && isRegression(decision.reason) && reading !== null;
    if (hasTicket) await storeTicket(transaction.db, rollout, reading, { links, shareErrorText });
    const awaitsTicket = hasTicket && linear !== undefined;

    const jobs = [
      awaitsTicket && { kind: TICKET_JOB, key: rolloutId, lane: rolloutId, agent, rolloutId, payload: null },
      github && reportJob(github, rollout, key, links.rollout),
      resource && eventJob(decision, resource.uid),
    ];
    for (const job of jobs) if (job) await enqueue(transaction, job, decision.at);
    const alert = alertFor(decision, rollout, { rolloutUrl: links.rollout, baselineId: desired.baseline.id });
    if (alert) await enqueueAlert(transaction, chat, key, { alert, awaitsTicket });
  };
}
