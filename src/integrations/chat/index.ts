import { randomUUID } from "node:crypto";
import { matchGlobs } from "../../core/parsing/globs.ts";
import { type Alert, alertFor } from "../../core/report/alert/alert.ts";
import { toIso } from "../../core/time/duration.ts";
import type { Decided } from "../../engine/controller/save.ts";
import { JobFailure } from "../../engine/jobs/outcome.ts";
import type { Store, Transaction } from "../../store/store.ts";
import type { Integration } from "../integration.ts";
import { alertHandler, enqueueAlert } from "./alert-job.ts";
import { type ChatConfig, destinationFor } from "./config.ts";
import { keepDestinationNames } from "./names.ts";

export interface ChatIntegration extends Integration {
  /** Queues an alert for each destination that wants it, made for the agents that the destination is set up for. */
  broadcast(
    transaction: Transaction,
    key: string,
    makeAlert: (reaches: (agent: string) => boolean) => Alert,
  ): Promise<void>;
}

/** With `filesTickets`, a rollback's alert waits briefly for its ticket's link. */
export function chatIntegration(
  configured: ChatConfig[],
  { filesTickets }: { filesTickets: boolean },
): ChatIntegration {
  let destinations = configured;
  return {
    checks: configured.map((destination) => ({
      name: `chat:${destination.name}`,
      success: "took a test message",
      attempt: (signal) => sendTestMessage(destination, signal),
    })),
    listener: {
      async onDecision(transaction: Transaction, decided: Decided, rolloutUrl: string): Promise<void> {
        const { decision, rollout, agent, ticketId } = decided;
        const alert = alertFor(decision, rollout, { rolloutUrl, baselineId: agent.desired.baseline.id });
        const awaitsTicket = filesTickets && ticketId !== null;
        if (alert)
          await enqueueAlert(transaction, destinations, String(decision.id), { alert, awaitsTicket });
      },
    },
    work: {
      async prepare(store: Store): Promise<void> {
        destinations = await keepDestinationNames(store, configured);
      },
      jobHandlers: ({ store, clock }) =>
        destinations.map((destination) => alertHandler(destination, store, clock)),
    },
    async broadcast(transaction, key, makeAlert): Promise<void> {
      for (const { agents, ...destination } of destinations) {
        const alert = makeAlert(matchGlobs(agents ?? []));
        await enqueueAlert(transaction, [destination], key, { alert, awaitsTicket: false });
      }
    },
  };
}

async function sendTestMessage(destination: ChatConfig, signal: AbortSignal): Promise<void> {
  const now = Date.now();
  const alert: Alert = {
    event: "test",
    at: toIso(now),
    agent: "",
    rolloutId: null,
    headline: "This is a test by `scoregate check`. Alerts will arrive here.",
    details: [],
    links: [],
  };
  const thread = { get: async () => null, set: async () => {} };
  const outcome = await destinationFor(destination).send(alert, {
    id: `msg_${randomUUID()}`,
    now,
    signal,
    thread,
  });
  if (outcome.kind !== "done") throw new JobFailure(outcome);
}
