import { expect, it } from "vitest";
import { HOUR } from "../../../src/core/time/duration.ts";
import { ResourceProblem } from "../../../src/integrations/kubernetes/problem.ts";
import { statusOf } from "../../../src/integrations/kubernetes/status.ts";
import { testAgent } from "../../support/agent.ts";
import { testResource } from "./resource.ts";

/** The status while the resource declares `variant`. */
function statusWith(agent, variant, observed, resource = testResource()) {
  const state = { ...agent.state().agent, driver: { kind: "agent-rollout", variant } };
  const known = {
    agent: state,
    rollout: agent.rollout(variant) ?? null,
    reading: null,
    waiting: null,
    baselinePods: 4,
  };
  return statusOf(resource, { ...known, ...observed }, agent.now);
}

const trueIn = ({ conditions }) =>
  conditions.filter(({ status }) => status === "True").map(({ type, reason }) => [type, reason]);

it("a resource is Ready while the gate has its rollout, and Promoted only when its template has all the traffic", () => {
  const agent = testAgent();
  expect(trueIn(statusWith(agent, "v1"))).toEqual([
    ["Ready", "Serving"],
    ["Promoted", "Serving"],
  ]);

  agent.start("v2");
  expect(trueIn(statusWith(agent, "v2"))).toEqual([["Ready", "Collecting"]]);
  expect(trueIn(statusWith(agent, "v2", { waiting: "Waiting." }))).toEqual([["Reconciling", "Collecting"]]);
  expect(statusWith(agent, "v2")).toMatchObject({
    phase: "testing",
    weight: 10,
    canary: "v2",
    observedGeneration: 3,
  });

  agent.act("abort");
  const aborted = statusWith(agent, "v2");
  expect(trueIn(aborted)).toEqual([["Stalled", "Manual"]]);
  expect(aborted.conditions[0].message).toContain("scoregate retry support");
});

it("a problem comes before everything else, and missing pods before readiness", () => {
  const agent = testAgent();
  const problem = new ResourceProblem("NoSuchGateway", "The Gateway prod/edge does not exist.");
  expect(trueIn(statusWith(agent, "v1", { problem, waiting: "Waiting." }))).toEqual([
    ["Stalled", "NoSuchGateway"],
  ]);
  expect(trueIn(statusWith(agent, "v1", { waiting: "Waiting." }))).toEqual([["Reconciling", "Waiting"]]);
});

it("the conditions speak of the spec's template, and not of the live rollout that it follows", () => {
  const agent = testAgent();
  agent.start("v2");
  const declaring = statusWith(agent, "v2", { declaring: "Waiting a moment." });
  expect([trueIn(declaring), declaring.conditions[0].message]).toEqual([
    [["Reconciling", "Waiting"]],
    "Waiting a moment.",
  ]);
  agent.start("v3");
  const { live, queued } = agent.state();
  const status = statusWith(agent, "v3", { rollout: live, queued, waiting: "0 of 1 ready." });
  expect([trueIn(status), status.conditions[0].message]).toEqual([
    [["Ready", "Queued"]],
    "v3 waits for v2 to finish.",
  ]);
});

it("a condition keeps its time until it changes", () => {
  const agent = testAgent();
  const resource = { ...testResource(), status: statusWith(agent, "v1") };
  agent.now = HOUR;
  agent.start("v2");
  const times = statusWith(agent, "v2", {}, resource).conditions.map(
    ({ lastTransitionTime }) => lastTransitionTime,
  );
  expect(times).toEqual([...Array(3).fill("1970-01-01T00:00:00Z"), "1970-01-01T01:00:00Z"]);
});
