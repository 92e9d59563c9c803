import { type Kysely, type Migration, sql } from "kysely";

// It names the stored shapes and the ladder's rules itself, so that later changes to them cannot change it.

const PAGE_SIZE = 500;

interface StoredPolicy {
  steps: number[];
  holdback: number;
  sampling: { baseline?: number; canary?: number };
}

interface StoredRollout {
  policy: StoredPolicy;
  windows: { step: number }[];
}

/** Each window gets its own setup, and each agent a driver. */
export const setupsAndDrivers: Migration = {
  async up(db: Kysely<unknown>): Promise<void> {
    await updateRollouts(db);
    await updateAgents(db);
  },
};

async function updateRollouts(db: Kysely<unknown>): Promise<void> {
  for (let after: number | undefined = 0; after !== undefined; ) {
    const rows: { seq: number; content: string }[] = await readRollouts(db, after);
    for (const { seq, content } of rows) {
      const rollout = JSON.parse(content) as StoredRollout;
      const windows = rollout.windows.map((window) => ({
        ...setupOf(rollout.policy, window.step),
        ...window,
      }));
      const next = JSON.stringify({ ...rollout, windows });
      await sql`update rollouts set content = ${next} where seq = ${seq}`.execute(db);
    }
    after = rows[PAGE_SIZE - 1]?.seq;
  }
}

async function readRollouts(db: Kysely<unknown>, after: number): Promise<{ seq: number; content: string }[]> {
  const page = sql<{ seq: number; content: string }>`
    select seq, content from rollouts where seq > ${after} order by seq limit ${PAGE_SIZE}`;
  return (await page.execute(db)).rows;
}

function setupOf({ steps, holdback, sampling }: StoredPolicy, step: number): object {
  const weights = [0, ...steps.map((percent) => (percent === 100 ? 100 - holdback : percent))];
  const weight = weights[step] ?? 100;
  const share = weight / 100;
  const rateFor = (own: number, other: number): number =>
    other === 0 ? 1 : Math.min(1, Number(((1.5 * other) / own).toPrecision(3)));
  const { baseline = rateFor(1 - share, share), canary = rateFor(share, 1 - share) } = sampling;
  const isHoldback = steps[step - 1] === 100;
  return {
    kind: isHoldback ? "holdback" : "split",
    weight,
    previousWeight: weights[step - 1],
    sampling: { baseline: isHoldback ? 1 : baseline, canary },
  };
}

async function updateAgents(db: Kysely<unknown>): Promise<void> {
  const { rows } = await sql<{ name: string; state: string }>`select name, state from agents`.execute(db);
  for (const { name, state } of rows) {
    const { resource, ...agent } = JSON.parse(state) as { resource?: object | null };
    const driver = resource ? { kind: "agent-rollout", ...resource } : { kind: "clients" };
    await sql`update agents set state = ${JSON.stringify({ ...agent, driver })} where name = ${name}`.execute(
      db,
    );
  }
}
