import type { TicketStatus } from "../../core/report/ticket/ticket.ts";
import { SECOND } from "../../core/time/duration.ts";
import { JobFailure } from "../../engine/jobs/outcome.ts";
import type { Store } from "../../store/store.ts";
import { type StoredValue, storedValue } from "../../store/stored-values.ts";
import { connectLinear } from "./api.ts";
import type { LinearConfig } from "./config.ts";
import { readTicketStatuses, type Workflow } from "./workflow.ts";

/** A command is waiting for the answer. */
const TIMEOUT_MS = 5 * SECOND;

type State = TicketStatus["state"];

/** With triage off, nothing else remembers that a ticket was closed, and an outage would make it look open. */
function lastSeenState({ id, agent }: { id: string; agent: string }): StoredValue<State> {
  return storedValue("ticket-state", agent, id);
}

/** By id, the tickets' states in Linear or, if it cannot be reached, as they were last seen. */
export async function readTicketStates(
  linear: LinearConfig & Workflow,
  tickets: { id: string; agent: string }[],
  store: Store,
): Promise<Map<string, State>> {
  const request = connectLinear(linear, AbortSignal.timeout(TIMEOUT_MS), Date.now);
  const ids = tickets.map(({ id }) => id);
  const statuses = await readTicketStatuses(request, linear, ids).catch((error: unknown) => {
    if (error instanceof JobFailure) return [];
    throw error;
  });
  const states = new Map<string, State>();
  for (const [index, ticket] of tickets.entries()) {
    const lastSeen = await store.read(lastSeenState(ticket).get);
    const state = statuses[index]?.state ?? lastSeen;
    if (!state) continue;
    if (state !== lastSeen) await store.write((db) => lastSeenState(ticket).set(db, state));
    states.set(ticket.id, state);
  }
  return states;
}
