import { expect, it } from "vitest";
import { checksumOf } from "../../src/integrations/kubernetes/flagger/checksum.ts";
import { scoresOf } from "../support/api.ts";
import { expectProblems, sharedScenarios } from "./scenarios.ts";
import { gatedWorkload, useController } from "./setup.ts";
import { POLICY } from "./workload.ts";

const withAnalysis = (analysis) => ({ spec: { analysis } });

export function flaggerScenarios(startFlagger) {
  const cluster = useController("flagger", startFlagger);
  sharedScenarios(cluster);

  it("gates a prompt alone, answers no hook of another Canary or checksum, and lets the old prompt back", async () => {
    const team = await gatedWorkload(cluster, { edit: ({ spec }) => (spec.analysis.stepWeights = [10, 20]) });
    const { api, namespace } = team;
    await team.start();
    const old = checksumOf(await team.resource());
    const rollout = await team.rollOut(() => team.setPrompt("Be curt."));
    await expect
      .poll(async () => (await api.get(`/v1/rollouts/${rollout.id}/changes`)).changes)
      .toMatchObject([{ path: "configMap.support-prompt.prompt", values: { canary: "Be curt." } }]);

    await cluster.stopController();
    const checksum = checksumOf(await team.resource());
    const answers = async (type) => {
      const bodies = [
        {},
        { checksum: old },
        { name: "other" },
        { namespace: "default" },
        { checksum: undefined },
      ];
      const ask = (fields) =>
        api.call("POST", `/v1/flagger/${type}`, { name: "support", namespace, checksum, ...fields });
      return (await Promise.all(bodies.map(ask))).map(({ status }) => status);
    };
    const [yes, no] = [200, 409].map((first) => [first, 409, 409, 409, 400]);
    expect([await answers("confirm-traffic-increase"), await answers("rollback")]).toEqual([no, no]);
    await api.sendGood(rollout);
    await api.until(rollout, { phase: "starting", step: 2 });
    expect([await answers("confirm-traffic-increase"), await answers("confirm-promotion")]).toEqual([
      yes,
      no,
    ]);
    await api.act(rollout, "abort");
    expect([await answers("confirm-traffic-increase"), await answers("rollback")]).toEqual([no, yes]);
    await cluster.startController();
    await api.until(rollout, { warning: null });
    expect(await team.command("retry")).toMatchObject({
      stderr: expect.stringContaining("kubectl rollout restart"),
    });

    await team.setPrompt("You answer questions about orders.");
    await expect.poll(async () => (await team.resource()).status.phase).toBe("Succeeded");
    expect(await team.agentView()).toMatchObject({
      baseline: rollout.baseline,
      live: null,
      last: { id: rollout.id },
    });
  });

  it("names what is wrong with a Canary, and gives such a one no traffic", async () => {
    const team = await gatedWorkload(cluster);
    await team.start();
    const { webhooks } = (await team.resource()).spec.analysis;
    await expectProblems(team, [
      ["InvalidPolicy", "strictt", { metadata: { annotations: { [POLICY]: "strictt" } } }],
      ["MissingHook", "/v1/flagger/rollback", withAnalysis({ webhooks: webhooks.slice(0, 2) })],
      ["NoBaseline", "no baseline", withAnalysis({ webhooks, stepWeights: [10, 100] })],
      ["BlueGreen", "blue-green", withAnalysis({ stepWeights: null, iterations: 5 })],
      ["FallingWeights", "from 10 to 5", withAnalysis({ stepWeights: [10, 5, 20], iterations: null })],
    ]);
    await team.setImage("agent:2");
    await expect.poll(async () => (await team.resource()).status.phase).toBe("Progressing");
    await team.letControllerAct();
    expect([await team.route(), (await team.agentView()).live]).toEqual([0, null]);

    const mend = {
      metadata: { annotations: { [POLICY]: "strict" } },
      ...withAnalysis({ stepWeights: [10, 20] }),
    };
    await team.untilAt(await team.rollOut(() => team.patch(mend)), 10);

    const again = await team.rollOut(() => team.patch(withAnalysis({ stepWeights: [10, 30] })));
    await team.api.scores(scoresOf("support", [3], 7));
    await team.api.until(again, { weight: 10, window: { canary: { interactions: 7 } } });
  });
}
