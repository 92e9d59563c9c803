import type { FastifyRequest } from "fastify";
import { LRUCache } from "lru-cache";
import { ACTIONS } from "../core/decide/rollout/actions.ts";
import type { AuditEntry } from "../core/operate/audit/entry.ts";
import { agentName } from "../core/parsing/fields.ts";
import { Refusal } from "../core/refusal.ts";
import { MINUTE } from "../core/time/duration.ts";
import type { ServerParts } from "../integrations/server-parts.ts";
import { addAuditEntry } from "../store/audit.ts";
import { getRollout } from "../store/rollouts.ts";
import type { Store } from "../store/store.ts";
import type { Principal } from "./access.ts";
import { UNKNOWN_TOKEN } from "./access.ts";

/** A page polls, and a misconfigured client retries. The same entry is made at most once in this time. */
const REPEAT_MS = 10 * MINUTE;
const REMEMBERED = 10_000;
/** Bounds how fast anyone can fill the log by being refused. */
const REFUSALS_A_MINUTE = 60;

const UNKNOWN_CALLER = "(unknown)";

type Entry = Omit<AuditEntry, "at">;

/** Records what is not part of a transaction of its own: reads and refusals. */
export interface AuditLog {
  /** Leaves out a repeat. Await it before data is given out, so that nothing is read off the record. */
  recordOnce(entry: Entry): Promise<void>;
  /** Records an error if it is a refusal of access. It never throws. */
  recordRefusal(request: FastifyRequest, error: Error): Promise<void>;
}

export function createAuditLog({
  store,
  clock,
  log,
}: Pick<ServerParts, "store" | "clock" | "log">): AuditLog {
  const recordedAt = new LRUCache<string, number>({ max: REMEMBERED });
  const refusals = new LRUCache<string, { minute: number; count: number }>({ max: REMEMBERED });

  const isRepeat = (entry: Entry): boolean =>
    clock.now() - (recordedAt.get(JSON.stringify(entry)) ?? -Infinity) < REPEAT_MS;

  const record = async (entry: Entry): Promise<void> => {
    const at = clock.now();
    const locked = entry.interactionId && entry.agent ? [entry.agent] : [];
    await store.transaction(locked, ({ db }) => addAuditEntry(db, { ...entry, at }));
    recordedAt.set(JSON.stringify(entry), at);
  };

  const hasRoomForRefusal = (actor: string): boolean => {
    const minute = Math.floor(clock.now() / MINUTE);
    const last = refusals.get(actor);
    const count = last?.minute === minute ? last.count + 1 : 1;
    refusals.set(actor, { minute, count });
    return count <= REFUSALS_A_MINUTE;
  };

  return {
    async recordOnce(entry: Entry): Promise<void> {
      if (!isRepeat(entry)) await record(entry);
    },
    async recordRefusal(request: FastifyRequest, error: Error): Promise<void> {
      // A caller that sent nothing, or whose session has ended, is only being asked to sign in.
      const isRefusal =
        error instanceof Refusal && (error.kind === "forbidden" || error.message === UNKNOWN_TOKEN);
      if (!isRefusal) return;
      const principal: Principal | undefined = request.principal;
      const entry: Entry = {
        actor: principal?.name ?? UNKNOWN_CALLER,
        action: "refused",
        agent: principal ? await agentOf(store, request) : null,
        detail: `${request.method} ${routeOf(request)}: ${error.message}`,
      };
      if (isRepeat(entry) || !hasRoomForRefusal(entry.actor)) return;
      await record(entry).catch((failure: unknown) =>
        log.error({ err: failure }, "could not record a refusal"),
      );
    },
  };
}

/** The agent that a request names, itself or by one of its rollouts. */
async function agentOf(store: Store, { params, routeOptions }: FastifyRequest): Promise<string | null> {
  const { agent, id } = params as { agent?: string; id?: string };
  if (!id || !routeOptions.url?.startsWith("/v1/rollouts/")) return agentName.safeParse(agent).data ?? null;
  const rollout = await store.read((db) => getRollout(db, id)).catch(() => null);
  return rollout?.agent ?? null;
}

/** The route and not the URL, which can hold a subject's id. */
function routeOf({ routeOptions, params }: FastifyRequest): string {
  const action = ACTIONS.find((name) => name === (params as { action?: string }).action);
  const route = routeOptions.url ?? "(no route)";
  return action ? route.replace(":action", action) : route;
}
