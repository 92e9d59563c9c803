// From sending the deciding score to the other controller's write of its route.

import { setTimeout as sleep } from "node:timers/promises";
import { median } from "simple-statistics";
import { pathOf } from "../../src/integrations/kubernetes/kinds.ts";
import { watchUntil } from "../../src/integrations/kubernetes/watch.ts";
import { eventually } from "../../test/cluster/tools.ts";
import { REAL } from "../../test/controllers/real.ts";
import { INGRESS, WEIGHT } from "../../test/controllers/stand-ins/route.ts";
import { createWorkload } from "../../test/controllers/workload.ts";
import { scores } from "../process.ts";
import { report, spread } from "../report.ts";
import { startRig } from "./rig.ts";

const INTERVAL_MS = 10_000;

export async function argo() {
  const times = await timeRollbacks("argo", Array(20).fill(1000));
  report(`Deciding score to Argo's route: ${spread(times)}`, median(times), { atMost: 250, unit: " ms" });
}

/** A step begins at one of Flagger's intervals, so the scores are spread over the next. */
export async function flagger() {
  const times = await timeRollbacks("flagger", [500, 2500, 4500, 6500, 8500]);
  const target = { atMost: INTERVAL_MS, unit: " ms" };
  report(`Deciding score to Flagger's route: ${spread(times)}`, Math.max(...times), target);
}

/** One rollback for each wait, which is the time between a step's start and its deciding score. */
async function timeRollbacks(driver, waits) {
  const { cluster, server, stop } = await startRig(driver);
  const controller = await REAL[driver](cluster);
  const workload = await createWorkload(cluster, driver, "bench", server.url);
  const agent = `/v1/agents/${workload.agent}`;
  await eventually(() => server.call(agent));

  let withdrawnAt = null;
  const watching = new AbortController();
  const onChange = ({ annotations }) => {
    if (annotations?.[WEIGHT] === "0") withdrawnAt ??= performance.now();
  };
  void watchUntil(
    cluster.access,
    { path: pathOf(INGRESS), onChange, onConnect() {}, onFailure() {} },
    watching.signal,
  );

  const times = [];
  for (const [run, waitMs] of waits.entries()) {
    await workload.setImage(`agent:${run}`);
    await eventually(async () => (await server.call(agent)).live?.phase === "testing", 120_000);
    const { live } = await server.call(agent);
    await server.call(`${agent}/scores`, [
      ...scores(live.baseline.id, 3, 200),
      ...scores(live.canary.id, 1, 199),
    ]);
    await sleep(waitMs);
    if ((await workload.route()) !== 10) throw new Error("The canary has no traffic to lose.");
    withdrawnAt = null;
    const sentAt = performance.now();
    await server.call(`${agent}/scores`, scores(live.canary.id, 1, 1));
    times.push((await eventually(() => withdrawnAt)) - sentAt);
    await eventually(async () => (await server.call(agent)).last?.warning === null);
  }
  watching.abort();
  await controller.stop();
  await stop();
  return times;
}
