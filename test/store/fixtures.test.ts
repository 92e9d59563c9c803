import { readdirSync } from "node:fs";
import { sql } from "kysely";
import { describe, expect, it, onTestFinished } from "vitest";
import { defaultPolicy } from "../../src/core/decide/policy/policy.ts";
import { toIso } from "../../src/core/time/duration.ts";
import { openStore } from "../../src/store/store.ts";
import { repliesOf, scoresOf } from "../support/api.ts";
import { testClock } from "../support/clock.ts";
import { silent } from "../support/database.ts";
import { fakeLinear } from "../support/linear.ts";
import { testServer } from "../support/server.ts";
import { FIXTURES, recordedIn, restore, runSql, stoppedAt, writeFixture } from "./fixture.ts";

const toWrite = process.env.SCOREGATE_TEST_WRITE_FIXTURE;
if (toWrite) {
  it("writes a fixture with rows in every table", async () => {
    await writeFixture(toWrite);
    const store = await openStore(await restore(toWrite), silent);
    onTestFinished(() => store.close());
    await store.write(async (db) => {
      const tables = new Set((await db.introspection.getTables()).map((table) => table.name));
      for (const name of tables)
        expect((await sql`select 1 from ${sql.table(name)}`.execute(db)).rows, name).not.toEqual([]);
    });
  });
}

/** From format 004, an agent that remembered the default rates judges its next rollout at the automatic ones. */
function withAutomaticSampling(answer) {
  if (answer.items) return { ...answer, items: answer.items.map(withAutomaticSampling) };
  const isAgent = "previousBaseline" in answer;
  return isAgent && answer.policy ? { ...answer, policy: { ...answer.policy, sampling: {} } } : answer;
}

/** Up to format 011, a pause by hand asked for no attention, and a replaced baseline was still called the new one. */
function asOnceWorded(answer, format) {
  if (format > "011") return answer;
  if (!answer.rollouts?.items)
    return JSON.parse(
      JSON.stringify(answer).replaceAll(
        "was the baseline until another took its place.",
        "is the new baseline.",
      ),
    );
  const items = answer.rollouts.items.filter(({ cause }) => cause !== "paused");
  return { ...answer, rollouts: { total: items.length, items } };
}

it("a rollout that was live before guardrails keeps its own policy, and the agent's next one gets them", async () => {
  const { time, live } = recordedIn("001");
  const server = await testServer({ database: await restore("001") }, { clock: testClock(toIso(time)) });
  await server.interactions([
    ...repliesOf("v1", 300, (index) => ({ id: `fast-${index}`, latencyMs: 100 })),
    ...repliesOf("v3", 300, (index) => ({ id: `slow-${index}`, latencyMs: 900 })),
  ]);
  expect(await server.settled({ id: live })).toMatchObject({
    phase: "testing",
    policy: { guardrails: false, sampling: { baseline: 0.1, canary: 1 } },
    guardrails: [{ name: "latencyMs", state: "unguarded" }],
  });
  const next = await server.start("v9", { policy: undefined, canary: { id: "v9", config: {} } });
  expect([next.policy.sampling, next.policy.guardrails]).toEqual([{}, defaultPolicy.guardrails]);
});

describe.each(toWrite ? [toWrite] : readdirSync(FIXTURES))("a database of format %s", (name) => {
  it("gives every answer that it gave when it was written", async () => {
    const { time, answers } = recordedIn(name);
    const server = await stoppedAt(time, await restore(name));
    for (const [path, answer] of Object.entries(answers))
      expect(asOnceWorded(await server.get(path), name), path).toMatchObject(withAutomaticSampling(answer));
  });

  it("goes on with its live rollout, on the evidence that it had", async () => {
    const { time, live, records } = recordedIn(name);
    const server = await testServer({ database: await restore(name) }, { clock: testClock(toIso(time)) });
    expect(await server.scores(records)).toMatchObject({ accepted: 0, duplicates: records.length });
    const more = [...scoresOf("v1", [3, 4], 50), ...scoresOf("v3", [1, 2], 50)];
    // The fixture has the ids and subjects that scoresOf made then, and may make again now.
    await server.scores(
      more.map((score, index) => ({ ...score, interactionId: `new-${index}`, subject: `new-${index}` })),
    );
    await server.until({ id: live }, { phase: "aborted" });
    expect(
      (await server.decisions({ id: live })).find(({ kind }) => kind === "aborted").numbers,
    ).toMatchObject({
      step: 2,
      drop: 2,
      canary: { interactions: 200 },
    });
  });
});

it("a finding's ticket that was still waiting to be filed in format 002 is filed, with its words", async () => {
  const database = await restore("002");
  await runSql(
    database,
    `update findings set identifier = null, url = null where rollout_id is null;
     update jobs set state = 'pending' where payload like '{"kind":"file"%'`,
  );
  const linear = await fakeLinear();
  const server = await testServer(
    { database, linear: linear.config },
    { clock: testClock(toIso(recordedIn("002").time)) },
  );
  await server.delivered();
  expect(linear.issues).toMatchObject([
    {
      title: expect.stringContaining("ToolError"),
      description: expect.stringContaining("scoregate.finding/v1"),
    },
  ]);
  const { items } = await server.get("/v1/findings?state=open");
  expect(items.find(({ rolloutId }) => !rolloutId).ticket.identifier).toBe("ENG-1");
});
