import { readdirSync } from "node:fs";
import { sql } from "kysely";
import { expect, it, onTestFinished } from "vitest";
import { stepSetup } from "../../src/core/decide/policy/ladder.ts";
import { defaultPolicy } from "../../src/core/decide/policy/policy.ts";
import { openStore } from "../../src/store/store.ts";
import { silent } from "../support/database.ts";
import { FIXTURES, restore, runSql } from "./fixture.ts";

async function readAll(database, table, column) {
  const store = await openStore(database, silent);
  onTestFinished(() => store.close());
  const { rows } = await store.read((db) =>
    sql`select ${sql.ref(column)} as state from ${sql.table(table)}`.execute(db),
  );
  return rows.map(({ state }) => JSON.parse(state));
}

it.each(readdirSync(FIXTURES))(
  "each window of format %s has the setup that its policy gave it",
  async (name) => {
    const rollouts = await readAll(await restore(name), "rollouts", "content");
    expect(rollouts.flatMap(({ windows }) => windows).length).toBeGreaterThan(3);
    for (const { policy, windows } of rollouts)
      expect(windows).toMatchObject(windows.map(({ step }) => stepSetup(policy, step)));
  },
);

it("an agent's resource becomes its driver, and any other agent is driven by its clients", async () => {
  const database = await restore("010");
  const resource = { uid: "3f2a", variant: "v3", policy: defaultPolicy };
  await runSql(
    database,
    `update agents set state = replace(state, '"resource":null', '"resource":${JSON.stringify(resource)}')
     where name = 'sales'`,
  );
  const agents = await readAll(database, "agents", "state");
  expect(Object.fromEntries(agents.map(({ name, driver }) => [name, driver]))).toEqual({
    sales: { kind: "agent-rollout", ...resource },
    support: { kind: "clients" },
  });
  expect(agents.filter((agent) => "resource" in agent)).toEqual([]);
});
