import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { apiAt } from "../support/api.ts";
import { testServer } from "../support/server.ts";
import { fakeSlack } from "../support/slack.ts";
import { startControlPlane } from "./control-plane.ts";
import { createTeam, installChart } from "./team.ts";

export const USES_PROMPT = { pod: { volumes: [{ name: "prompt", configMap: { name: "prompt" } }] } };

/** A CRD with the names of another project's, and no schema. */
export function anyShapeCrd({ apiVersion, kind, plural }) {
  const [group, name] = apiVersion.split("/");
  const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      scope: "Namespaced",
      names: { kind, plural },
      versions: [{ name, served: true, storage: true, schema }],
    },
  };
}

/** A control plane for this file's tests, with the chart installed for the whole cluster. */
export function useCluster() {
  const cluster = {};
  beforeAll(async () => {
    Object.assign(cluster, await startControlPlane());
    cluster.chart = await installChart(cluster, "scoregate");
    cluster.startControllerManager();
  });
  afterAll(() => cluster.stop?.());
  return cluster;
}

export async function testTeam(cluster, namespace) {
  const team = await createTeam(cluster, namespace);
  onTestFinished(team.kubelet.stop);
  return team;
}

/** What a test needs to take a team's agent through rollouts. `tick` lets the controller's short waits pass. */
export function drive(team, api, tick = () => {}) {
  const untilStatus = async (shape, name) => {
    let seen = null;
    const look = async () => {
      seen = await team.status(name);
      if (seen.conditions?.[0].message.includes("Waiting a moment")) tick();
      return seen;
    };
    await expect.poll(look).toMatchObject(shape);
    return seen;
  };
  return {
    untilStatus,
    untilShares: (shares, headers) => expect.poll(() => team.shares(headers)).toEqual(shares),
    async serve(image, options) {
      await team.apply(image, options);
      const status = await untilStatus({ reason: "Serving" });
      await expect.poll(() => team.shares()).toEqual({ [image]: 100 });
      return status;
    },
    /** Applies a new image, and returns its rollout once it is in the given phase. */
    async rollOut(image, options, phase = "testing") {
      const before = (await team.status()).rolloutId;
      await team.apply(image, options);
      const { rolloutId } = await untilStatus({ phase, rolloutId: expect.toSatisfy((id) => id !== before) });
      return api.rollout({ id: rolloutId });
    },
    async climb(rollout, shape) {
      await api.sendGood(rollout);
      return api.until(rollout, shape);
    },
  };
}

/** A team, and a controller in this process that looks after it under the chart's service account. */
export async function withController(
  cluster,
  { team, kubeconfig = cluster.chart.kubeconfig, ...settings } = {},
) {
  team ??= await testTeam(cluster);
  const slack = await fakeSlack();
  const server = await testServer({
    kubernetes: { kubeconfig, namespaces: [team.namespace] },
    chat: [slack.config],
    ...settings,
  });
  const api = apiAt(server.url, { agent: team.agent });
  return { team, slack, server, api, ...drive(team, api, () => server.clock.skip("500ms")) };
}
