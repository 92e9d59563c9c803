import { expect, it } from "vitest";
import { regroupSeries } from "../../src/store/migration-009-series.ts";
import { testWindow } from "../support/window.ts";

it("a stored metric is regrouped into the cells that counting its values again would give", async () => {
  const values = { busy: [8, 8, 8, 16, 20], brief: [3], idle: [0, 0] };
  const unnamed = [12, 0];
  const window = testWindow({ guardrails: false });
  for (const [subject, own] of Object.entries(values))
    for (const value of own) window.measure("canary", "cost", value, subject);
  for (const value of unnamed) window.measure("canary", "cost", value);

  // Format 008 kept each subject's average under the power of two that it reached up to.
  const canary = { 4: [2, 24, 288], 2: [1, 3, 9], all: [2, 0, 0] };
  const rows = [
    [5, 60],
    [1, 3],
    [2, 0],
  ].map((sums) => ({ "canary metric:cost": sums }));
  const { sent, lost } = window.totals.series["metric:cost"];
  const stored = { "metric:cost": { buckets: { baseline: {}, canary }, sent, lost } };
  expect(await regroupSeries(stored, rows)).toEqual(window.totals.series);
});
