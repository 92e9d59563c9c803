import type { Freeze } from "../../core/decide/rollout/freeze.ts";
import { isInForce, nextFreeze } from "../../core/decide/rollout/freeze.ts";
import { freezeAuditEntry } from "../../core/operate/audit/requests.ts";
import type { Clock } from "../../core/time/clock.ts";
import { busyAgentsAfter } from "../../store/agents.ts";
import { addAuditEntry } from "../../store/audit.ts";
import { storedFreezeOfAll } from "../../store/server-state.ts";
import { removeAllSessions } from "../../store/sessions.ts";
import type { Store } from "../../store/store.ts";
import type { Caller, Controller } from "./controller.ts";

interface FreezeParts {
  store: Store;
  clock: Clock;
  controller: Controller;
}

/** The actor of what the command that runs the server asks for. */
export const SERVER_ACTOR = "server";

/** A lock's name. No agent can have it. */
const FREEZE_LOCK = "(freeze)";

const AFTER_RESTORE = "The server was started with --frozen.";

/**
 * Sets or lifts the freeze of all agents. Every transition reads it, so it is in force at once.
 * The signals only make each rollout show that soon.
 */
export async function freezeAll(
  { store, clock }: FreezeParts,
  freeze: Freeze | null,
  caller: Caller,
): Promise<void> {
  await store.transaction([FREEZE_LOCK], async ({ db }) => {
    const now = clock.now();
    const current = await storedFreezeOfAll.get(db);
    if (!freeze && !isInForce(current, now)) return;
    await storedFreezeOfAll.set(db, freeze && nextFreeze(current, freeze, now));
    await addAuditEntry(db, freezeAuditEntry(null, freeze, caller, now));
  });
  for await (const agents of busyAgents(store)) {
    await store.transaction([], async ({ signal }) => {
      for (const agent of agents) signal({ topic: "evidence", agent });
    });
  }
}

/**
 * For a database that may be behind what happened, as a restored one is. Its canaries may have been rolled back
 * since, so they end for good, and its sessions may have been signed out of.
 */
export async function freezeAfterRestore(parts: FreezeParts): Promise<void> {
  const { store, clock, controller } = parts;
  const freeze: Freeze = {
    by: SERVER_ACTOR,
    note: AFTER_RESTORE,
    since: clock.now(),
    until: null,
    isAfterRestore: true,
  };
  await freezeAll(parts, freeze, { actor: SERVER_ACTOR, note: AFTER_RESTORE });
  await store.write(removeAllSessions);
  for await (const agents of busyAgents(store)) {
    for (const agent of agents)
      await controller.withdrawCanaries(agent, AFTER_RESTORE, { actor: SERVER_ACTOR });
  }
}

/** The agents that have a live or queued rollout, a page at a time. */
async function* busyAgents(store: Store): AsyncGenerator<string[]> {
  let after: string | null = "";
  while (after !== null) {
    const from: string = after;
    const { agents, next } = await store.read((db) => busyAgentsAfter(db, from));
    yield agents;
    after = next;
  }
}
