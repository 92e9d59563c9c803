import { suggest } from "../../core/parsing/issues.ts";
import type { TicketStatus } from "../../core/report/ticket/ticket.ts";
import type { Decided } from "../../engine/controller/save.ts";
import type { Store, Transaction } from "../../store/store.ts";
import type { ConfigCheck } from "../config-check.ts";
import type { Integration } from "../integration.ts";
import { connectLinear, loadLinearSdk } from "./api.ts";
import { attemptHandler, enqueueAttemptReport } from "./attempt-job.ts";
import type { LinearConfig } from "./config.ts";
import { findTeam } from "./issues.ts";
import { ticketHandler, ticketJob } from "./ticket-job.ts";
import { readTicketStates } from "./ticket-states.ts";
import { createTracker, type Tracker } from "./tracker.ts";
import { updateHandler } from "./update-job.ts";
import { readStates, type Workflow } from "./workflow.ts";

export interface LinearIntegration extends Integration {
  tracker: Tracker | null;
  /** By id, the states of filed tickets, now or as they were last seen. */
  readTicketStates(
    tickets: { id: string; agent: string }[],
    store: Store,
  ): Promise<Map<string, TicketStatus["state"]>>;
}

export function linearIntegration(
  given: LinearConfig | undefined,
  triage: { enabled: boolean; reviewState: string },
): LinearIntegration {
  if (!given) return { tracker: null, readTicketStates: async () => new Map() };
  const config = { ...given, reviewState: triage.reviewState };
  return {
    tracker: createTracker(config),
    readTicketStates: (tickets, store) => readTicketStates(config, tickets, store),
    checks: triage.enabled ? [teamCheck(config), reviewStateCheck(config)] : [teamCheck(config)],
    listener: {
      async onDecision(transaction: Transaction, { decision, ticketId }: Decided): Promise<void> {
        if (!ticketId) return;
        const { agent, rolloutId, at } = decision;
        await ticketJob.enqueue(
          transaction,
          { key: ticketId, lane: rolloutId, agent, rolloutId, payload: null },
          at,
        );
      },
      onAttempt: enqueueAttemptReport,
    },
    work: {
      async load(): Promise<void> {
        await loadLinearSdk();
      },
      jobHandlers: (parts) => [
        ticketHandler(config, parts),
        attemptHandler(config, parts),
        ...(triage.enabled ? [updateHandler(config, parts)] : []),
      ],
    },
  };
}

function teamCheck(config: LinearConfig): ConfigCheck {
  return {
    name: "linear",
    success: `has the team ${config.team}`,
    attempt: (signal) => findTeam(connectLinear(config, signal, Date.now), config.team),
  };
}

function reviewStateCheck(config: LinearConfig & Workflow): ConfigCheck {
  const { team, reviewState } = config;
  return {
    name: "triage",
    success: `finds the state ${reviewState}`,
    async attempt(signal: AbortSignal): Promise<void> {
      const states = await readStates(connectLinear(config, signal, Date.now), team);
      const names = states.map(({ name }) => name);
      if (names.some((name) => name.toLowerCase() === reviewState.toLowerCase())) return;
      throw new Error(`the team has no state named ${reviewState}. ${suggest(reviewState, names)}`);
    },
  };
}
