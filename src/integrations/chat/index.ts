import { randomUUID } from "node:crypto";
import { matchGlobs } from "../../core/parsing/globs.ts";
import { type Alert, alertFor } from "../../core/report/alert/alert.ts";
import { toIso } from "../../core/time/duration.ts";
import type { Decided } from "../../engine/controller/save.ts";
import type { JobOutcome } from "../../engine/jobs/outcome.ts";
import { JobFailure } from "../../engine/jobs/outcome.ts";
import type { Store, Transaction } from "../../store/store.ts";
import type { ConfigCheck } from "../config-check.ts";
import type { Integration } from "../integration.ts";
import { alertHandler, enqueueAlert } from "./alert-job.ts";
import { type ChatConfig, type DestinationConfig, destinationFor, type PagerConfig } from "./config.ts";
import { keepDestinationNames } from "./names.ts";
import { resolve } from "./pagerduty/events.ts";
import { incidentHandler, startPaging } from "./pagerduty/incidents.ts";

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
  configured: DestinationConfig[],
  { filesTickets }: { filesTickets: boolean },
): ChatIntegration {
  let destinations = configured;
  const chats = (): ChatConfig[] => destinations.filter((destination) => destination.kind !== "pagerduty");
  const pagers = (): PagerConfig[] => destinations.filter((destination) => destination.kind === "pagerduty");
  return {
    checks: configured.map(checkOf),
    listener: {
      async onDecision(transaction: Transaction, decided: Decided, rolloutUrl: string): Promise<void> {
        const { decision, rollout, agent, ticketId } = decided;
        const alert = alertFor(decision, rollout, { rolloutUrl, baselineId: agent.desired.baseline.id });
        const awaitsTicket = filesTickets && ticketId !== null;
        if (alert) await enqueueAlert(transaction, chats(), String(decision.id), { alert, awaitsTicket });
      },
    },
    work: {
      async prepare(store: Store): Promise<void> {
        destinations = await keepDestinationNames(store, configured);
      },
      jobHandlers: (parts) => [
        ...chats().map((chat) => alertHandler(chat, parts.store, parts.clock)),
        ...pagers().map((pager) => incidentHandler(pager, parts)),
      ],
      lead: (parts) => (pagers().length > 0 ? [startPaging(pagers(), parts)] : []),
    },
    async broadcast(transaction, key, makeAlert): Promise<void> {
      for (const { agents, ...destination } of chats()) {
        const alert = makeAlert(matchGlobs(agents ?? []));
        await enqueueAlert(transaction, [destination], key, { alert, awaitsTicket: false });
      }
    },
  };
}

function checkOf(destination: DestinationConfig): ConfigCheck {
  const isPager = destination.kind === "pagerduty";
  return {
    name: `chat:${destination.name}`,
    success: isPager ? "took a test event, which pages nobody" : "took a test message",
    async attempt(signal: AbortSignal): Promise<void> {
      const outcome = await (isPager
        ? resolve(destination, "scoregate/check", signal)
        : sendTestMessage(destination, signal));
      if (outcome.kind !== "done") throw new JobFailure(outcome);
    },
  };
}

function sendTestMessage(destination: ChatConfig, signal: AbortSignal): Promise<JobOutcome> {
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
  return destinationFor(destination).send(alert, {
    id: `msg_${randomUUID()}`,
    now,
    signal,
    thread,
  });
}
