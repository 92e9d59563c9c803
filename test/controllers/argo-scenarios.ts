import { expect, it } from "vitest";
import { expectProblems, sharedScenarios } from "./scenarios.ts";
import { gatedWorkload, useController } from "./setup.ts";
import { POLICY } from "./workload.ts";

const PAUSE = { pause: {} };
const withSteps = (...steps) => ({ spec: { strategy: { canary: { steps } } } });

export function argoScenarios(startArgo) {
  const cluster = useController("argo", startArgo);
  sharedScenarios(cluster);

  // The patches are those of `kubectl argo rollouts`.
  it("follows a person's promote, abort, retry and full promotion, and retries when asked", async () => {
    const team = await gatedWorkload(cluster);
    const { api } = team;
    await team.start();
    const first = await team.rollOut(() => team.setImage("agent:2"));
    await expect.poll(async () => (await team.resource()).status.pauseConditions).toHaveLength(1);
    await team.patchStatus({ pauseConditions: null });
    expect(await team.untilAt(first, 5)).toMatchObject({ skippedSteps: [1] });
    await team.patchStatus({ abort: true });
    await api.until(first, { phase: "aborted", reason: { code: "manual" }, ticket: null, warning: null });
    expect((await api.decisions(first)).slice(2)).toMatchObject(
      ["gate-skipped", "applied", "aborted"].map((kind) => ({ kind, actor: "argo" })),
    );

    const second = await team.rollOut(() => team.patchStatus({ abort: false }));
    await team.untilAt(second, 10);
    await api.fail(second);
    await api.until(second, { warning: null });
    // Other steps make Argo forget its abort.
    await team.patch(withSteps(PAUSE, { setWeight: 10 }, PAUSE));
    await expect
      .poll(async () => (await team.agentView()).last?.reason.message)
      .toContain("nobody has retried it");
    await expect.poll(async () => (await team.resource()).status.abortedAt).toBeTruthy();
    await expect.poll(async () => (await team.command("retry")).code).toBe(0);
    const third = (await team.agentView()).live;
    await team.untilAt(third, 10);

    await team.patchStatus({ promoteFull: true });
    await api.until(third, { phase: "promoted", reason: { code: "gate-skipped" } });
    expect(await team.agentView()).toMatchObject({ baseline: first.canary, live: null });
  });

  it("takes Argo through every step on a promotion by hand, and tells of a prompt that is edited in place", async () => {
    const team = await gatedWorkload(cluster);
    await team.start();
    const rollout = await team.rollOut(() => team.setImage("agent:2"));
    await expect
      .poll(async () => (await team.api.get(`/v1/rollouts/${rollout.id}/changes`)).changes)
      .toHaveLength(1);
    await team.setPrompt("Be curt.");
    await team.api.sendGood(rollout);
    expect((await team.untilAt(rollout, 5)).reason.message).toContain(
      "support-prompt changed during the rollout",
    );
    expect((await team.events()).filter(({ reason }) => reason === "ConfigMapChanged")).toHaveLength(1);
    await team.api.act(rollout, "promote", "An urgent fix");
    await team.api.until(rollout, { phase: "promoted" });
    expect((await team.resource()).status.stableRS).toBe(rollout.canary.id);
  });

  it("without a router, tests at the share of the pods, and starts again when the steps change", async () => {
    const edit = ({ spec }) => {
      spec.strategy = { canary: { steps: [{ setWeight: 30 }, PAUSE] } };
      spec.replicas = 4;
    };
    const team = await gatedWorkload(cluster, { edit });
    await team.start();
    await expect.poll(async () => (await team.resource()).status.availableReplicas).toBe(4);
    const first = await team.rollOut(() => team.setImage("agent:2"));
    const { replicas, updatedReplicas } = (await team.resource()).status;
    expect(first.weight).not.toBe(30);
    expect(first.weight).toBeCloseTo((100 * updatedReplicas) / replicas, 1);

    const second = await team.rollOut(() => team.patch(withSteps({ setWeight: 50 }, PAUSE)));
    expect([second.weight, (await team.api.rollout(first)).phase]).toEqual([50, "superseded"]);
    await team.api.fail(second);
    await team.api.until(second, { warning: null });
    expect((await team.resource()).status.updatedReplicas ?? 0).toBe(0);
  });

  it("names what is wrong with a Rollout, and lets go of one that loses its annotation", async () => {
    const team = await gatedWorkload(cluster);
    await team.start();
    const policy = (text) => ({ metadata: { annotations: { [POLICY]: text } } });
    await expectProblems(team, [
      ["InvalidPolicy", "maxDorp", policy("gate: { maxDorp: 0.1 }")],
      ["InvalidPolicy", "shadow step", policy("small-team")],
      ["NoGatedStep", "no gated step", withSteps()],
      [
        "UngatedStep",
        "setWeight: 20",
        withSteps({ setWeight: 10 }, PAUSE, { setWeight: 20 }, { pause: { duration: "1h" } }),
      ],
      ["NoBaseline", "no baseline", withSteps({ setWeight: 10 }, PAUSE, { setWeight: 100 }, PAUSE)],
    ]);
    await team.patch({ ...policy(null), ...withSteps({ setWeight: 10 }, PAUSE) });
    const rollout = await team.rollOut(() => team.setImage("agent:2"));
    expect((await team.agentView()).problem).toBe(null);

    await team.patch({ metadata: { annotations: { "scoregate.dev/gate": null } } });
    await team.api.until(rollout, { phase: "superseded" });
    await team.letControllerAct();
    expect(await team.route()).toBe(10);

    const strategy = { canary: null, blueGreen: { activeService: "support" } };
    await team.patch({ metadata: { annotations: { "scoregate.dev/gate": "true" } }, spec: { strategy } });
    await expect.poll(async () => (await team.agentView()).problem).toContain("blue-green");
    await expect.poll(team.events).toContainEqual(expect.objectContaining({ reason: "BlueGreen" }));
  });
}
