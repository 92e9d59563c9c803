import { expect, it, onTestFinished } from "vitest";
import { openStore } from "../../../src/store/store.ts";
import { repliesOf } from "../../support/api.ts";
import { silent } from "../../support/database.ts";
import { testServer } from "../../support/server.ts";
import { totalsOf } from "../../support/totals.ts";

const BROKE = { failed: true, status: 502, errors: [{ type: "StreamError", message: "the stream broke" }] };
const SERVED = { id: "a", variant: "v2", subject: "user", model: "big", status: 200, latencyMs: 800 };
const FAILED = { id: "a", variant: "v2", subject: "user", model: "big", ...BROKE };

it.each([
  ["after its success", [[SERVED], [FAILED]]],
  ["before its success", [[FAILED], [SERVED]]],
  ["in one batch with its success", [[SERVED, FAILED]]],
  ["after a success that named less", [[{ id: "a", variant: "v2" }], [FAILED]]],
])(
  "a failure that is reported %s makes one failed reply, however often they are sent",
  async (_, batches) => {
    const server = await testServer();
    const rollout = await server.start("v2");
    for (const batch of batches) await server.interactions(batch);
    expect(await server.interactions([SERVED, FAILED])).toMatchObject({ accepted: 0, duplicates: 2 });

    const { items } = await server.get(`/v1/rollouts/${rollout.id}/cohort?cluster=failed`);
    expect(items).toMatchObject([{ id: "a", subject: "user", failed: true, errors: BROKE.errors }]);
    const totals = await totalsOf(server, rollout);
    expect(totals).toMatchObject({
      arms: { canary: { reported: 1, failed: 1, sampled: 0 } },
      failed: { canary: 1 },
      reach: { canary: 1 },
      clusters: [{ type: "StreamError", subjects: { canary: 1 } }],
    });
    expect(totals.series["metric:latencyMs"]?.sent.canary ?? 0).toBe(0);
    expect(await rowsOf(server, "agent_hours")).toMatchObject([{ model: "big", replies: 1, failed: 1 }]);
    expect(await rowsOf(server, "traffic")).toMatchObject([{ model: "big", replies: 1 }]);
    expect(await rowsOf(server, "clusters")).toMatchObject([{ type: "StreamError" }]);
  },
);

/** Without the rows whose replies were all moved to another. */
async function rowsOf({ database }, table) {
  const store = await openStore(database, silent);
  onTestFinished(() => store.close());
  const rows = await store.read((db) => db.selectFrom(table).selectAll().execute());
  return rows.filter(({ replies }) => replies !== 0);
}

it("a canary is aborted when 20% of its replies are reported, and then reported as failed", async () => {
  const server = await testServer();
  const rollout = await server.start("v2");
  const canary = repliesOf("v2", 100);
  await server.interactions([...repliesOf("v1", 900), ...canary]);
  expect(await server.settled(rollout)).toMatchObject({ phase: "testing" });

  const failures = canary.filter((_, index) => index % 5 === 0).map((reply) => ({ ...reply, ...BROKE }));
  expect(await server.interactions(failures)).toMatchObject({ accepted: 20 });
  const { ticket } = await server.until(rollout, { phase: "aborted", reason: { code: "error-surge" } });
  expect(ticket.data.errorClusters[0]).toMatchObject({ subjects: { canary: 20 } });
});
