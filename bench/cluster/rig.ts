import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { startControlPlane } from "../../test/cluster/control-plane.ts";
import { installChart } from "../../test/cluster/team.ts";
import { toolPath } from "../../test/cluster/tools.ts";
import { markPodsReady } from "../../test/controllers/ready-pods.ts";
import { installCrds } from "../../test/controllers/workload.ts";
import { scratch, serve } from "../process.ts";

/** `test/controllers/run` gives this process a /run of its own. */
const ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount";

/** A new control plane, with Scoregate on SQLite as the chart's pod runs it: with a service account, on the image's Node 24. */
export async function startRig(driver) {
  if (!process.env.SCOREGATE_TEST_ISOLATED) throw new Error("Run this as npm run bench:cluster.");
  const cluster = await startControlPlane();
  await cluster.stopTraefik();
  await installCrds(cluster);
  const { token, config } = await installChart(cluster, "scoregate", { "kubernetes.controllers": [driver] });
  cluster.startControllerManager();
  const stopPods = markPodsReady(cluster);

  mkdirSync(ACCOUNT, { recursive: true });
  writeFileSync(join(ACCOUNT, "token"), token);
  writeFileSync(join(ACCOUNT, "ca.crt"), Buffer.from(cluster.admin.getCurrentCluster().caData, "base64"));
  const { hostname, port } = new URL(cluster.admin.getCurrentCluster().server);
  const server = await serve(
    { database: join(scratch, `${port}.db`), kubernetes: config.kubernetes },
    { KUBERNETES_SERVICE_HOST: hostname, KUBERNETES_SERVICE_PORT: port, KUBECONFIG: undefined },
    { hasProbe: false, node: toolPath("node") },
  );
  return {
    cluster,
    server,
    async stop() {
      stopPods();
      await server.stop("SIGTERM");
      await cluster.stop();
    },
  };
}
