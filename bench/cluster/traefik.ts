// How long a canary keeps getting requests through Traefik after the score that condemns it, and how long failover takes.

import { setTimeout as sleep } from "node:timers/promises";
import { startControlPlane } from "../../test/cluster/control-plane.ts";
import { createTeam, installChart } from "../../test/cluster/team.ts";
import { eventually } from "../../test/cluster/tools.ts";
import { startPostgres } from "../../test/support/postgres.ts";
import { scores, serve } from "../process.ts";
import { spread } from "../report.ts";

const ABORTS = 20;
const FAILOVERS = 5;
const WATCH_MS = 2000;

export async function traefik() {
  const cluster = await startControlPlane();
  const postgres = await startPostgres();
  process.once("exit", postgres.remove);
  const { kubeconfig } = await installChart(cluster, "scoregate");
  cluster.startControllerManager();
  const team = await createTeam(cluster);
  const config = { database: postgres.url, kubernetes: { kubeconfig } };
  let server = await serve(config);

  const agent = `/v1/agents/${team.agent}`;
  const options = { policy: { steps: [50] }, route: { drain: "10m" } };
  await team.apply("agent:1", options);
  await eventually(async () => (await team.status()).reason === "Serving");
  await team.apply("agent:2", options);

  /** Brings the live rollout to one score short of an abort, with the canary taking requests. */
  async function toTheBrink() {
    const live = await eventually(async () => (await server.call(agent)).live);
    await eventually(
      async () =>
        (await team.request()).image === "agent:2" && (await server.call(agent)).live.phase === "testing",
    );
    await server.call(`${agent}/scores`, [
      ...scores(live.baseline.id, 3, 200),
      ...scores(live.canary.id, 1, 199),
    ]);
    await sleep(500);
    return live;
  }

  const rollbacks = [];
  for (let run = 0; run < ABORTS; run++) {
    const live = await toTheBrink();
    const traffic = team.startTraffic(2);
    await server.call(`${agent}/scores`, scores(live.canary.id, 1, 1));
    const acknowledgedAt = performance.now();
    await sleep(WATCH_MS);
    await traffic.stop();
    if (traffic.failures.length > 0) throw new Error(`A request failed: ${traffic.failures[0]}`);
    rollbacks.push(traffic.replies.findLast(({ image }) => image === "agent:2").sentAt - acknowledgedAt);
    await server.call(`/v1/rollouts/${live.id}/retry`, {});
  }

  const failovers = [];
  for (let run = 0; run < FAILOVERS; run++) {
    const standby = await serve(config);
    const live = await toTheBrink();
    await server.stop();
    const killedAt = performance.now();
    server = standby;
    await server.call(`${agent}/scores`, scores(live.canary.id, 1, 1));
    await eventually(async () => (await team.route()).spec.rules[0].backendRefs.length === 1);
    failovers.push(performance.now() - killedAt);
    await server.call(`/v1/rollouts/${live.id}/retry`, {});
  }

  console.log(`Deciding score to last canary request: ${spread(rollbacks)}`);
  console.log(`Leader killed to the next leader's rollback: ${spread(failovers)}`);
  await Promise.all([server.stop(), team.kubelet.stop()]);
  await cluster.stop();
}
