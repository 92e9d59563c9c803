import { alertFor } from "../chat/alert.ts";
import { type AlertPayload, alertJobKind } from "../chat/alert-job.ts";
import type { FollowUp } from "../controller/save.ts";
import { storeTicket } from "../controller/ticketing.ts";
import { enqueue } from "../jobs/queue.ts";
import { eventJob } from "../kubernetes/events.ts";
import { isRegression } from "../rollout/rollout.ts";
import { TICKET_JOB } from "../ticket/ticket.ts";
import type { Config } from "./config.ts";

/** What a decision sets going: its ticket, and a job for each place that should hear of it. */
export function followUps(config: Config, publicUrl: () => string): FollowUp {
  return async (transaction, { decision, rollout, reading, agent: { resource } }) => {
    const { id: rolloutId, agent } = rollout;
    const page = `${publicUrl()}/v1/rollouts/${rolloutId}`;
    const links = { rollout: page, cohort: `${page}/cohort` };

    if (resource) await enqueue(transaction, eventJob(decision, resource.uid), decision.at);

    const hasTicket = decision.kind === "aborted" && isRegression(decision.reason) && reading !== null;
    if (hasTicket)
      await storeTicket(transaction.db, rollout, reading, { links, shareErrorText: config.shareErrorText });
    const awaitsTicket = hasTicket && config.linear !== undefined;
    if (awaitsTicket) {
      const job = { kind: TICKET_JOB, key: rolloutId, lane: rolloutId, agent, rolloutId, payload: null };
      await enqueue(transaction, job, decision.at);
    }

    const alert = alertFor(decision, rollout, links.rollout);
    if (!alert) return;
    const payload: AlertPayload = { alert, awaitsTicket };
    for (const destination of config.chat) {
      const job = {
        kind: alertJobKind(destination),
        key: String(decision.id),
        lane: agent,
        agent,
        rolloutId,
        payload,
      };
      await enqueue(transaction, job, decision.at);
    }
  };
}
