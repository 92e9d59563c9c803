import { spawn } from "node:child_process";
import { once } from "node:events";
import { openSync } from "node:fs";
import { devNull } from "node:os";
import { freePort } from "../support/port.ts";

/** A controller's own program. `SCOREGATE_TEST_CONTROLLER_LOG` names a file for what it prints. */
function startProgram(variable, args) {
  if (!process.env.SCOREGATE_TEST_ISOLATED)
    throw new Error("Run the real controllers through test/controllers/run.");
  const log = openSync(process.env.SCOREGATE_TEST_CONTROLLER_LOG ?? devNull, "a");
  const child = spawn(process.env[variable], args, { stdio: ["ignore", log, log], env: {} });
  const exited = once(child, "exit");
  const kill = () => child.kill("SIGKILL");
  process.once("exit", kill);
  return {
    pid: child.pid,
    async stop() {
      process.off("exit", kill);
      kill();
      await exited;
    },
  };
}

export const REAL = {
  async argo(cluster, flags = []) {
    const ports = [`--metricsPort=${await freePort()}`, `--healthzPort=${await freePort()}`];
    const connection = [`--kubeconfig=${cluster.kubeconfig}`, "--leader-elect=false"];
    return startProgram("SCOREGATE_TEST_ARGO", [...connection, ...ports, ...flags]);
  },
  async flagger(cluster, flags = []) {
    const connection = [`-kubeconfig=${cluster.kubeconfig}`, `-port=${await freePort()}`];
    const rest = ["-mesh-provider=nginx", "-metrics-server=http://127.0.0.1:1", "-log-level=info"];
    return startProgram("SCOREGATE_TEST_FLAGGER", [...connection, ...rest, ...flags]);
  },
};
