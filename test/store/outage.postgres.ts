import { expect, it, onTestFinished } from "vitest";
import { scoresOf } from "../support/api.ts";
import { startPostgres } from "../support/postgres.ts";
import { testServer } from "../support/server.ts";

it("while PostgreSQL is down intake answers 503, and once it is back the rollout goes on", async () => {
  const postgres = await startPostgres();
  onTestFinished(postgres.remove);
  const server = await testServer({ database: postgres.url });
  const rollout = await server.start("v2");
  const statusOf = async (...call) => (await server.call(...call)).status;
  const scores = scoresOf("v2", [1], 5);

  postgres.halt();
  expect(await statusOf("POST", `${server.base}/scores`, scores)).toBe(503);
  expect([await statusOf("GET", "/readyz"), await statusOf("GET", "/healthz")]).toEqual([503, 200]);
  expect(await server.get("/metrics")).toContain("scoregate_database_up 0");

  postgres.start();
  await expect.poll(() => statusOf("GET", "/readyz")).toBe(200);
  expect(await server.scores(scores)).toMatchObject({ accepted: 5, duplicates: 0 });
  expect(await server.fail(rollout)).toMatchObject({ reason: { code: "score-drop" } });
});
