import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { createClient } from "../../src/client/index.ts";
import { seeded } from "../../src/offline/simulation/random.ts";
import { startControlPlane } from "../cluster/control-plane.ts";
import { installChart } from "../cluster/team.ts";
import { apiAt } from "../support/api.ts";
import { cli, serveProcess } from "../support/cli.ts";
import { realReplies } from "../support/data.ts";
import { scratchFolder } from "../support/files.ts";
import { freePort } from "../support/port.ts";

import { markPodsReady } from "./ready-pods.ts";
import { createWorkload, installCrds } from "./workload.ts";

/** A control plane with one controller, and the chart installed with rights for that one alone. */
export function useController(driver, startController) {
  const cluster = { driver };
  let controller = null;
  let stopPods = null;
  beforeAll(async () => {
    Object.assign(cluster, await startControlPlane());
    await installCrds(cluster);
    cluster.chart = await installChart(cluster, "scoregate", { "kubernetes.controllers": [driver] });
    cluster.startControllerManager();
    stopPods = markPodsReady(cluster);
    controller = await startController(cluster);
  });
  afterAll(async () => {
    stopPods?.();
    await controller?.stop();
    await cluster.stop?.();
  });
  return Object.assign(cluster, {
    stopController: () => controller.stop(),
    async startController() {
      controller = await startController(cluster);
    },
  });
}

let teams = 0;

/** The controller's example, and a Scoregate process that looks after it under the chart's service account. */
export async function gatedWorkload(cluster, { edit, ...config } = {}) {
  const namespace = `team-${++teams}`;
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const kubernetes = {
    ...cluster.chart.config.kubernetes,
    kubeconfig: cluster.chart.kubeconfig,
    namespaces: [namespace],
  };
  const settings = { database: join(scratchFolder(), "scoregate.db"), kubernetes, ...config };
  const serve = (at = port) => serveProcess(settings, { flags: ["--port", String(at)] });
  const workload = await createWorkload(cluster, cluster.driver, namespace, url, edit);
  onTestFinished(() => cluster.kubectl(["delete", "namespace", namespace, "--wait=false"]));
  const api = apiAt(url, { agent: workload.agent });
  const agent = () => api.get(api.base);

  const team = {
    ...workload,
    api,
    serve,
    agentView: agent,
    command: (name, ...args) => cli([name, workload.agent, ...args, "--url", url]),
    /** Starts Scoregate, and waits until it knows the agent. */
    async start() {
      const server = await serve();
      await expect.poll(async () => (await api.call("GET", api.base)).status).toBe(200);
      return server;
    },
    /** Makes a change, and returns the rollout that follows from it once that has a shape. */
    async rollOut(change, shape = { phase: "testing" }) {
      const { live, last } = await agent();
      await change();
      await expect
        .poll(async () => (await agent()).live?.id)
        .toSatisfy((id) => id && id !== (live ?? last)?.id);
      return api.until((await agent()).live, shape);
    },
    /** Waits until both Scoregate and the router are on a weight. */
    async untilAt(rollout, weight, phase = "testing") {
      const found = await api.until(rollout, { phase, weight });
      await expect.poll(workload.route).toBe(weight);
      return found;
    },
    /** Waits until the controller has had its chances to move. */
    async letControllerAct() {
      for (let round = 0; round < 2; round++) await NEXT_ROUND[cluster.driver](workload, cluster);
    },
  };
  return team;
}

const NEXT_ROUND = {
  async argo({ resource, patch }) {
    const { spec } = await resource();
    const { metadata } = await patch({
      spec: { revisionHistoryLimit: (spec.revisionHistoryLimit ?? 10) + 1 },
    });
    await expect
      .poll(async () => (await resource()).status.observedGeneration)
      .toBe(String(metadata.generation));
  },
  async flagger({ resource, kubectl }) {
    const activity = async () => {
      const events = await kubectl(
        "get",
        "events",
        "--field-selector",
        "source=flagger",
        "--output",
        "jsonpath={..count}",
      );
      return `${(await resource()).status.lastTransitionTime} ${events}`;
    };
    await expect.poll(activity, { interval: 200 }).not.toBe(await activity());
  },
};

/** Answers requests in the route's shares through the real client, with real scores, until the rollout leaves its step. */
export async function serveRealScores(team, rollout, models) {
  const { step } = await team.api.rollout(rollout);
  const weight = await team.route();
  const random = seeded(step);
  const arms = {};
  for (const arm of ["baseline", "canary"]) {
    const [{ variant }] = await team.pods(rollout, arm);
    arms[arm] = { variant, replies: realReplies(models[arm]) };
  }
  const gate = createClient({ url: team.api.url, agent: team.agent, fallback: { id: "unused" } });
  await gate.ready();
  const isOpen = ({ phase, window }) => phase === "testing" && window.step === step;
  for (let batch = 0; batch < 100 && isOpen(await team.api.settled(rollout)); batch++) {
    for (let request = 0; request < 1000; request++) {
      const { variant, replies } = random() * 100 < weight ? arms.canary : arms.baseline;
      const { scores } = replies[Math.floor(random() * replies.length)];
      const id = `${models.canary}-${step}-${batch}-${request}`;
      await gate.run({ subject: id, id, variant }, ({ isSampled }) => {
        if (isSampled) for (const score of scores) gate.score({ interactionId: id, ...score });
        return "An answer.";
      });
    }
    expect(await gate.flush(30_000)).toBe(true);
  }
  await gate.close();
}
