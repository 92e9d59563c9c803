import { sql } from "kysely";
import type { Agent, AgentState } from "../core/decide/rollout/agent.ts";
import { isLive, type Rollout } from "../core/decide/rollout/rollout.ts";
import { trafficWarning } from "../core/decide/rollout/withdrawal.ts";
import { Refusal } from "../core/refusal.ts";
import { among } from "./database/statements.ts";
import type { JsonCodec } from "./json-cache.ts";
import { toRollout } from "./rollouts.ts";
import type { Db, WritableDb } from "./schema.ts";

// As the index rollouts_unfinished has it, since a partial index is not used for parameters.
const IS_UNFINISHED = sql<boolean>`phase in ('queued', 'starting', 'testing', 'paused')`;

export function unknownAgent(name: string): Refusal {
  return new Refusal("not-found", `No agent is named ${name}. Its first rollout creates it.`);
}

export async function findAgents(db: Db, names: string[]): Promise<Agent[]> {
  if (names.length === 0) return [];
  const rows = await db
    .selectFrom("agents")
    .select("state")
    .where(among(db, "name", names))
    .execute();
  return rows.map(({ state }) => JSON.parse(state) as Agent);
}

export async function findAgentStates(db: Db, names: string[]): Promise<Map<string, AgentState>> {
  // One statement, so that a reader outside a transaction sees an agent and its rollouts as of the same commit.
  const rows = await db
    .selectFrom("agents")
    .leftJoin("rollouts", (join) => join.onRef("rollouts.agent", "=", "agents.name").on(IS_UNFINISHED))
    .select(["name", "agents.state as agent", "rollouts.content"])
    .where(among(db, "name", names))
    .execute();
  const states = new Map<string, AgentState>();
  for (const { name, agent, content } of rows) {
    const known = states.get(name) ?? { agent: JSON.parse(agent) as Agent, live: null, queued: null };
    const rollout = content === null ? null : toRollout({ content });
    states.set(name, rollout ? { ...known, [isLive(rollout) ? "live" : "queued"]: rollout } : known);
  }
  return states;
}

export async function findAgentState(db: Db, name: string): Promise<AgentState | null> {
  return (await findAgentStates(db, [name])).get(name) ?? null;
}

export async function getAgentState(db: Db, name: string): Promise<AgentState> {
  const state = await findAgentState(db, name);
  if (!state) throw unknownAgent(name);
  return state;
}

export async function agentNames(db: Db): Promise<string[]> {
  const rows = await db.selectFrom("agents").select("name").execute();
  return rows.map(({ name }) => name).sort();
}

export async function saveAgent(db: WritableDb, agent: Agent): Promise<void> {
  const row = { rollout_id: agent.rolloutId, state: JSON.stringify(agent) };
  await db
    .insertInto("agents")
    .values({ name: agent.name, ...row })
    .onConflict((conflict) => conflict.column("name").doUpdateSet(row))
    .execute();
}

/** Each agent's rollout that started last, live or not. */
export async function latestRollouts(
  db: Db,
  names: string[],
  json: Pick<JsonCodec<Rollout>, "parse">,
): Promise<Rollout[]> {
  const rows = await db
    .selectFrom("agents")
    .innerJoin("rollouts", "rollouts.id", "agents.rollout_id")
    .select(["name", "rollouts.content"])
    .where(among(db, "name", names))
    .execute();
  return rows.map(({ name, content }) => json.parse(name, content));
}

export async function findTrafficWarning(db: Db, rollout: Rollout): Promise<string | null> {
  return rollout.withdrawnIn === null
    ? null
    : trafficWarning(rollout, (await findAgents(db, [rollout.agent]))[0]);
}

const BUSY_PAGE_SIZE = 100;

/** A page of the agents that have a live or queued rollout, by name. */
export async function busyAgentsAfter(
  db: Db,
  after: string,
): Promise<{ agents: string[]; next: string | null }> {
  const rows = await db
    .selectFrom("rollouts")
    .select("agent")
    .distinct()
    .where(IS_UNFINISHED)
    .where("agent", ">", after)
    .orderBy("agent")
    .limit(BUSY_PAGE_SIZE)
    .execute();
  const agents = rows.map(({ agent }) => agent);
  return { agents, next: agents[BUSY_PAGE_SIZE - 1] ?? null };
}
