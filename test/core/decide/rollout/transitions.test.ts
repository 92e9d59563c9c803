import { describe, expect, it } from "vitest";
import { revert } from "../../../../src/core/decide/rollout/actions.ts";
import { trafficWarning } from "../../../../src/core/decide/rollout/withdrawal.ts";
import { HOUR } from "../../../../src/core/time/duration.ts";
import { testAgent } from "../../../support/agent.ts";
import { testWindow } from "../../../support/window.ts";

const scored = (canary) => testWindow().fill("baseline", [3, 4], 200).fill("canary", canary, 200).totals;
const [GOOD, BAD] = [scored([3, 4]), scored([1, 2])];
const servedBy = (agent) => agent.state().agent.served;

function started(policy) {
  const agent = testAgent(policy);
  agent.start("v2");
  return agent;
}

it("a healthy canary climbs every step, and becomes the baseline", () => {
  const agent = started();
  const weights = [];
  while (agent.state().live) {
    weights.push(servedBy(agent).weight);
    agent.read(GOOD);
  }
  expect(weights).toEqual([10, 5, 20, 50, 95]);
  expect(agent.state().agent).toMatchObject({
    served: { baseline: { id: "v2" }, canary: null },
    previousBaseline: { id: "v1" },
  });
});

it("an abort takes the traffic back at once, and the queued variant starts", () => {
  const agent = started();
  expect(agent.start("v3")).toEqual(["queued"]);
  expect(agent.read(BAD)).toEqual(["aborted", "started", "applied"]);
  expect(agent.rollout("v2")).toMatchObject({ phase: "aborted", weight: 0, reason: { code: "score-drop" } });
  expect(servedBy(agent)).toMatchObject({ baseline: { id: "v1" }, canary: { id: "v3" }, weight: 10 });
});

it("only the newest variant waits, and one that must go now replaces the live one", () => {
  const agent = started();
  agent.start("v3");
  expect(agent.start("v4")).toEqual(["superseded", "queued"]);
  expect(agent.start("v5", true)).toEqual(["superseded", "superseded", "started", "applied"]);
  expect(agent.state()).toMatchObject({ live: { canary: { id: "v5" } }, queued: null });
});

it("a pause blocks an advance but not an abort, and its time is kept", () => {
  const agent = started();
  agent.act("pause");
  expect(agent.read(GOOD)).toEqual([]);
  agent.now = HOUR;
  agent.act("resume");
  expect(agent.rollout("v2").pausedMs).toBe(HOUR);
  agent.act("pause");
  expect(agent.read(BAD)).toEqual(["aborted"]);
});

it("an approval lets the gate go on, and is no substitute for it", () => {
  const agent = started({ approveBefore: [5] });
  expect(agent.read(GOOD)).toEqual(["awaiting-approval"]);
  expect(() => agent.act("resume")).toThrow("approve it instead");
  expect([agent.act("approve"), servedBy(agent).weight]).toEqual([["approved"], 10]);
  expect([agent.read(GOOD), servedBy(agent).weight]).toEqual([["advanced", "applied"], 5]);
});

it("a hold is announced once, and so is its end", () => {
  const agent = started();
  const lossy = structuredClone(GOOD);
  lossy.arms.canary.refused = 50;
  expect([agent.read(lossy), agent.read(lossy), agent.read(), agent.read()]).toEqual([
    ["held"],
    [],
    ["cleared"],
    [],
  ]);
});

describe("with a target that takes time", () => {
  function advancing() {
    const agent = started({ steps: [10, 50] });
    agent.targetReport = { kind: "pending", note: "Waiting for pods." };
    agent.read(GOOD);
    return agent;
  }

  it("clients keep the old weight until the new one is applied", () => {
    const agent = advancing();
    expect(agent.state().agent).toMatchObject({ desired: { weight: 50 }, served: { weight: 10 } });
    agent.targetReport = { kind: "applied" };
    expect([agent.read(GOOD), servedBy(agent).weight]).toEqual([["applied"], 50]);
  });

  it("the step before is still watched, and an abort waits for nothing", () => {
    const agent = advancing();
    expect([agent.read(BAD), servedBy(agent).canary]).toEqual([["aborted"], null]);
    expect(trafficWarning(agent.rollout("v2"), agent.state().agent)).toContain(
      "may still be getting traffic",
    );
  });

  it("a step that is never applied is aborted", () => {
    const agent = advancing();
    agent.now = HOUR;
    agent.read(GOOD);
    expect(agent.rollout("v2").reason).toMatchObject({
      code: "not-ready",
      message: expect.stringContaining("Waiting for pods."),
    });
  });
});

it("a revert goes back one promotion, and no further", () => {
  const agent = started();
  expect(agent.act("promote")).toEqual(["gate-skipped", "promoted"]);
  const revertNow = () => agent.apply((change, context) => revert(change, agent.rollout("v2"), context));
  expect([revertNow(), servedBy(agent).baseline.id]).toEqual([["reverted"], "v1"]);
  expect(revertNow).toThrow("no earlier baseline");
});
