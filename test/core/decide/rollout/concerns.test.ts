import { expect, it } from "vitest";
import { concernsOf } from "../../../../src/core/decide/rollout/concerns.ts";
import { testWindow } from "../../../support/window.ts";

it("a guardrail that a rollout is paused for is a concern, even once its figure has recovered", () => {
  const window = testWindow().serveBoth(300, () => ({ latencyMs: 500 }));
  const reason = { code: "awaiting-approval", message: "A guardrail tripped." };
  const paused = { phase: "paused", policy: window.policy, reason, tripped: [{ key: "metric:latencyMs" }] };
  expect(concernsOf(paused, window.read())).toEqual([
    { key: "tripped metric:latencyMs", message: reason.message },
  ]);
  expect(concernsOf({ ...paused, tripped: [] }, window.read())).toEqual([]);
});
