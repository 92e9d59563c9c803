import { describe, expect, it } from "vitest";
import { readArgoRollout, waitsAtGate } from "../../../src/integrations/kubernetes/argo/read-rollout.ts";
import { checksumOf } from "../../../src/integrations/kubernetes/flagger/checksum.ts";
import { readFlaggerCanary } from "../../../src/integrations/kubernetes/flagger/read-canary.ts";
import { isGated, policyFor } from "../../../src/integrations/kubernetes/outside/annotations.ts";
import { exampleObjects, POLICY } from "../../controllers/workload.ts";

const PAUSE = { pause: {} };

describe("the annotations", () => {
  const policyOf = (text, weights = [10, 50, 95]) =>
    policyFor("argo", { annotations: { [POLICY]: text } }, weights);

  it("gate a resource unless they say false", () => {
    const values = ["true", "True", "yes", " False", undefined];
    expect(values.map((value) => isGated({ annotations: { "scoregate.dev/gate": value } }))).toEqual([
      true,
      true,
      true,
      false,
      false,
    ]);
  });

  it("take a name, YAML or JSON, with the resource's steps", () => {
    expect(policyOf(" Default\n").steps).toEqual([10, 50, 100]);
    expect(policyOf('{"holdback": 10}').steps).toEqual([10, 50, 95]);
    expect(policyOf("approveBefore: [30]\r\nrouting: per-request", [30])).toMatchObject({
      steps: [30],
      approveBefore: [30],
    });
  });

  it.each([
    ["steps: [10]", "the resource's own"],
    ["approveBefore: [20]", "must name steps"],
    ["watch: { action: revert }", "cannot be revert"],
    ["audience: { never: { plan: big } }", "audience"],
    ["gate: [", "scoregate.dev/policy:1"],
  ])("refuse %s", (text, cause) => {
    expect(() => policyOf(text)).toThrow(cause);
  });
});

describe("an Argo Rollout", () => {
  function rollout(status, canary) {
    const [example] = exampleObjects("argo", "shop", "");
    Object.assign(example.spec.strategy.canary, canary);
    example.metadata.generation = 2;
    return {
      ...example,
      status: { observedGeneration: "2", stableRS: "old", currentPodHash: "new", ...status },
    };
  }
  const weighing = (weight, more) => ({
    canary: { weights: { canary: { weight, podTemplateHash: "new" }, ...more } },
  });
  const viewOf = (...parts) => readArgoRollout(rollout(...parts)).view;

  it("has a step in force only once its weight is set and verified, in its own scale", () => {
    expect(viewOf({ currentStepIndex: 3, ...weighing(10) }).progress).toMatchObject({ step: 2, share: null });
    expect(viewOf({ currentStepIndex: 4, ...weighing(5, { verified: false }) }).progress.share).toBe(null);
    const fine = {
      trafficRouting: { maxTrafficWeight: 1000 },
      steps: [{ setWeight: 5 }, PAUSE, { setWeight: 1000 }],
    };
    expect(viewOf({ currentStepIndex: 1, ...weighing(5) }, fine)).toMatchObject({
      policy: { steps: [0.5] },
      progress: { share: 0.5 },
    });
  });

  it("says nothing of its steps while its status is of another spec", () => {
    expect(viewOf({ observedGeneration: "1" }).progress).toBe(null);
    expect(viewOf({ conditions: [{ type: "InvalidSpec", status: "True" }] }).progress).toBe(null);
  });

  it("is let past its gate alone, and not past a person's pause or an inconclusive analysis", () => {
    const steps = [{ setWeight: 10 }, { pause: { duration: 0 } }, PAUSE, PAUSE];
    const waits = (currentStepIndex, ...reasons) =>
      waitsAtGate(
        rollout({ currentStepIndex, pauseConditions: reasons.map((reason) => ({ reason })) }, { steps }),
      );
    expect([1, 2, 3].map((index) => waits(index, "CanaryPauseStep"))).toEqual([false, true, false]);
    expect([waits(2), waits(2, "CanaryPauseStep", "InconclusiveAnalysisRun")]).toEqual([false, false]);
  });

  it("has its users back only when Argo has acted on the abort", () => {
    const statuses = [
      { ...weighing(0) },
      { abortedAt: "then", ...weighing(10) },
      { abortedAt: "then", ...weighing(0) },
    ];
    expect(statuses.map((status) => viewOf({ abort: true, ...status }).isWithdrawn)).toEqual([
      false,
      false,
      true,
    ]);
  });
});

describe("a Flagger Canary", () => {
  function read(status, analysis) {
    const [example] = exampleObjects("flagger", "shop", "http://scoregate");
    Object.assign(example.spec.analysis, analysis);
    const testing = { phase: "Progressing", lastAppliedSpec: "new", lastPromotedSpec: "old" };
    return readFlaggerCanary({ ...example, status: { ...testing, ...status } }, null);
  }

  it("has the checksums that Flagger's own code gives", () => {
    const configs = {
      "secret/b": "9fc3a7c76acaa7c6",
      "configmap/a-2": "11",
      "configmap/a": "484637c76acaa7c6",
    };
    const sums = [undefined, {}, configs].map((trackedConfigs) =>
      checksumOf({ status: { lastAppliedSpec: "5f56684589", trackedConfigs } }),
    );
    expect(sums).toEqual(["5c4d6696cf", "557d867f8b", "d9c87d58c"]);
  });

  it("climbs by stepWeight until it is past maxWeight, and has time for its intervals", () => {
    const { policy } = read({}, { stepWeights: [], stepWeight: 15, maxWeight: 50, interval: "1m30s" }).view;
    expect([policy.steps, policy.step.readyWithin]).toEqual([[15, 30, 45, 60], "720s"]);
    expect(read({}, { stepWeights: [], stepWeight: 10 }).problem.reason).toBe("NoBaseline");
  });

  it("keeps its last weight while it waits for a promotion, though its status says 0", () => {
    expect(read({ phase: "WaitingPromotion", canaryWeight: 0 }).view).toMatchObject({
      isWithdrawn: false,
      progress: { step: 4, share: 95 },
    });
  });

  it("is not let on from a weight that is no step, or through a hook of the wrong type", () => {
    expect(read({ canaryWeight: 30 }).view).toMatchObject({
      progress: null,
      problem: expect.stringContaining("30%"),
    });
    const webhooks = ["confirm-traffic-increase", "confirm-promotion", "rollback"].map((path) => ({
      type: "rollback",
      url: `http://scoregate/v1/flagger/${path}`,
    }));
    expect(read({}, { webhooks }).problem.reason).toBe("MissingHook");
  });
});
