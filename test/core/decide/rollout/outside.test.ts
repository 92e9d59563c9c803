import { expect, it } from "vitest";
import { policySchema } from "../../../../src/core/decide/policy/policy.ts";
import { revert } from "../../../../src/core/decide/rollout/actions.ts";
import { adopt } from "../../../../src/core/decide/rollout/declared.ts";
import { follow } from "../../../../src/core/decide/rollout/outside/follow.ts";
import { mayGoOn, mustAbort } from "../../../../src/core/decide/rollout/outside/instruction.ts";
import { healthyServer } from "../../../../src/core/decide/rollout/read-rollout.ts";
import { trafficWarning } from "../../../../src/core/decide/rollout/withdrawal.ts";
import { variantBehind } from "../../../../src/core/measure/evidence/pod-labels.ts";
import { HOUR, MINUTE } from "../../../../src/core/time/duration.ts";
import { testAgent } from "../../../support/agent.ts";
import { testWindow } from "../../../support/window.ts";

const scored = (canary) => testWindow().fill("baseline", [3, 4], 200).fill("canary", canary, 200).totals;
const [GOOD, BAD] = [scored([3, 4]), scored([1, 2])];
const at = (step, share, waitsForItself = false) => ({ progress: { step, share, waitsForItself } });

/** An agent whose controller has v2 at its first step. `see` shows it a changed view, and gives the decisions. */
function followed(fields, first = at(1, 10)) {
  const agent = testAgent();
  agent.targetReport = { kind: "pending", note: null };
  const policy = policySchema.parse({ steps: [10, 20, 50], step: { minDuration: "0s" }, ...fields });
  const variants = { baseline: "v1", canary: "v2", isAborted: false, isWithdrawn: false };
  let view = { kind: "argo", uid: "u", problem: null, note: "Busy.", source: null, policy, ...variants };
  let ids = 0;
  const followView = (change, context) =>
    follow(change, view, agent.rollout(view.canary) ?? null, () => `rollout-${++ids}`, context);
  Object.assign(agent, {
    see(news) {
      view = { ...view, ...news };
      const kinds = agent.apply(followView);
      expect(agent.apply(followView), "the same view again").toEqual([]);
      return kinds;
    },
    mayGoOn: (server) => mayGoOn(agent.state(), view, { ...healthyServer(agent.now), ...server }),
    mustAbort: () => mustAbort(agent.state(), view),
    warning: (variant) => trafficWarning(agent.rollout(variant), agent.state().agent),
  });
  agent.see(first);
  return agent;
}

it("one pass lets the controller take one step", () => {
  const agent = followed();
  expect(agent.mayGoOn()).toBe(false);
  expect([agent.read(GOOD), agent.mayGoOn()]).toEqual([["advanced"], true]);
  expect(agent.mayGoOn({ freezeOfAll: { until: null } })).toBe(false);
  expect([agent.see(at(2, null)), agent.mayGoOn()]).toEqual([[], false]);
  expect([agent.see(at(2, 20)), agent.mayGoOn()]).toEqual([["applied"], false]);
});

it("a verdict is kept off a newer canary, a new resource, and a status that is behind its spec", () => {
  for (const news of [{ canary: "v3" }, { uid: "other" }, { progress: null }]) {
    const agent = followed();
    agent.read(GOOD);
    const { live } = agent.state();
    const view = { uid: "u", canary: "v2", policy: live.policy, ...at(1, 10), ...news };
    expect(mayGoOn(agent.state(), view, healthyServer(0))).toBe(false);
    agent.act("abort");
    expect(mustAbort(agent.state(), view)).toBe("progress" in news);
  }
});

it("a canary that was rolled back is aborted until the controller has it so, and only then is it a retry", () => {
  const agent = followed();
  expect([agent.read(BAD), agent.see({}), agent.mustAbort()]).toEqual([["aborted"], [], true]);
  agent.see({ isAborted: true });
  expect([agent.mustAbort(), agent.warning("v2")]).toEqual([false, expect.stringContaining("may still")]);
  agent.see({ isWithdrawn: true, ...at(1, null) });
  expect(agent.warning("v2")).toBe(null);
  expect(agent.see({ isAborted: false })).toEqual(["started"]);
});

it("a variant that the controller promotes after its rollback is on record as having skipped the gate", () => {
  const agent = followed();
  agent.read(BAD);
  expect(agent.see({ baseline: "v2", canary: null })).toEqual(["started", "gate-skipped", "promoted"]);
  expect(agent.rollout("v2").skippedSteps).toEqual([1, 2, 3]);
  expect(() => agent.apply((change, context) => revert(change, agent.rollout("v2"), context))).toThrow(
    "promote --full",
  );
});

it("a step that a pause took back too late is watched, stays paused, and is not called skipped", () => {
  const agent = followed();
  agent.read(GOOD);
  agent.act("pause");
  expect([agent.mayGoOn(), agent.see(at(2, 20))]).toEqual([false, ["applied", "paused"]]);
  expect(agent.read(BAD)).toEqual(["aborted"]);
});

it("a rollout that is met midway is tested where it is, and approves the step after that", () => {
  const agent = followed({ approveBefore: [50] }, at(2, 20));
  expect(agent.state().live).toMatchObject({ step: 2, weight: 20, skippedSteps: [1] });
  expect([agent.read(GOOD), agent.act("approve"), agent.read(GOOD)]).toEqual([
    ["awaiting-approval"],
    ["approved"],
    ["advanced"],
  ]);
  agent.see(at(3, 50));
  agent.read(GOOD);
  expect(agent.state().live.reason.message).not.toContain("Every step");
});

it("the controller's own pause stops the step's deadline, and its silence does not", () => {
  const agent = followed();
  agent.read(GOOD);
  agent.see(at(1, 10, true));
  agent.now = HOUR;
  expect(agent.see(at(2, null))).toEqual([]);
  agent.now += 10 * MINUTE;
  expect([agent.see({}), agent.rollout("v2").reason.code]).toEqual([["aborted"], "not-ready"]);
});

it("a share that moves keeps its window, and one with no baseline opens none", () => {
  const agent = followed({}, at(1, 100));
  expect(agent.state().live.windows).toEqual([]);
  agent.see(at(1, 25));
  expect(agent.see(at(1, 12.5))).toEqual([]);
  expect(agent.state().live).toMatchObject({ weight: 12.5, windows: [{ weight: 12.5, previousWeight: 25 }] });
});

it("two resources of one name do not share an agent", () => {
  const agent = followed();
  expect(() => agent.see({ kind: "flagger" })).toThrow("by Argo Rollouts already");
  expect(() => agent.apply((change, context) => adopt(change, {}, context))).toThrow(
    "by Argo Rollouts already",
  );
});

it("a pod's label stands for the variant that it had when the reply was served", () => {
  const agent = followed({}, { canary: null, progress: null });
  agent.now = HOUR;
  agent.see({ canary: "v2", podLabels: { baseline: "app-primary", canary: "app" }, ...at(1, 10) });
  agent.now = 2 * HOUR;
  agent.see({ baseline: "v2", canary: null });
  const behind = (label) =>
    [0, HOUR, 2 * HOUR].map((time) => variantBehind(label, time, agent.rollout("v2")));
  expect([behind("app-primary"), behind("app"), behind("v1")]).toEqual([
    ["v1", "v1", "v2"],
    ["app", "v2", "v2"],
    ["v1", "v1", "v1"],
  ]);
});

it.each([
  ["gets other steps", [{ checksum: "other", isAborted: false }]],
  ["is applied again", [{ canary: null, isAborted: false }, { canary: "v2" }]],
])("a rejected template that %s is aborted again", (_, views) => {
  const agent = followed({}, { checksum: "steps", ...at(1, 10) });
  agent.read(BAD);
  agent.see({ isAborted: true, isWithdrawn: true, ...at(0, null) });
  expect(views.flatMap(agent.see)).toEqual(["started", "aborted"]);
  expect([agent.mayGoOn(), agent.mustAbort()]).toEqual([false, true]);
});

it("a new template does not bring the users of the last one back", () => {
  const agent = followed();
  agent.read(BAD);
  agent.see({ canary: "v3", ...at(1, null) });
  expect(agent.warning("v2")).toContain("may still");
  agent.see(at(1, 10));
  expect(agent.warning("v2")).toBe(null);
});

it("a mistake in the resource holds a passed step, and does not abort it", () => {
  const agent = followed();
  agent.read(GOOD);
  agent.see({ problem: "A typo.", policy: null, progress: null });
  agent.now = HOUR;
  expect([agent.see({}), agent.mayGoOn(), agent.read(BAD)]).toEqual([[], false, ["aborted"]]);
});
