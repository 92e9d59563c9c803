import { Refusal } from "../input/refusal.ts";
import type { Agent, AgentState } from "../rollout/agent.ts";
import { isLive, LIVE_PHASES, type Rollout } from "../rollout/rollout.ts";
import { trafficWarning } from "../rollout/withdrawal.ts";
import { toRollout } from "./rollouts.ts";
import type { Db } from "./schema.ts";

export function unknownAgent(name: string): Refusal {
  return new Refusal("not-found", `No agent is named ${name}. Its first rollout creates it.`);
}

export async function findAgents(db: Db, names: string[]): Promise<Agent[]> {
  if (names.length === 0) return [];
  const rows = await db.selectFrom("agents").select("state").where("name", "in", names).execute();
  return rows.map(({ state }) => JSON.parse(state) as Agent);
}

export async function findAgentState(db: Db, name: string): Promise<AgentState | null> {
  // One statement, so that a reader outside a transaction sees the agent and its rollouts at one moment.
  const rows = await db
    .selectFrom("agents")
    .leftJoin("rollouts", (join) =>
      join.onRef("rollouts.agent", "=", "agents.name").on("rollouts.phase", "in", ["queued", ...LIVE_PHASES]),
    )
    .select(["agents.state as agent", "rollouts.state"])
    .where("name", "=", name)
    .execute();
  if (!rows[0]) return null;
  const rollouts = rows.flatMap(({ state }) => (state ? toRollout({ state }) : []));
  return {
    agent: JSON.parse(rows[0].agent) as Agent,
    live: rollouts.find(isLive) ?? null,
    queued: rollouts.find(({ phase }) => phase === "queued") ?? null,
  };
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

export async function saveAgent(db: Db, agent: Agent): Promise<void> {
  const row = { rollout_id: agent.rolloutId, state: JSON.stringify(agent) };
  await db
    .insertInto("agents")
    .values({ name: agent.name, ...row })
    .onConflict((conflict) => conflict.column("name").doUpdateSet(row))
    .execute();
}

/** The agent's rollout that started last, live or not. */
export async function latestRollout(db: Db, name: string): Promise<Rollout | null> {
  const row = await db
    .selectFrom("agents")
    .innerJoin("rollouts", "rollouts.id", "agents.rollout_id")
    .select("rollouts.state")
    .where("name", "=", name)
    .executeTakeFirst();
  return row ? toRollout(row) : null;
}

export async function findTrafficWarning(db: Db, rollout: Rollout): Promise<string | null> {
  return rollout.withdrawnIn === null
    ? null
    : trafficWarning(rollout, (await findAgents(db, [rollout.agent]))[0]);
}
