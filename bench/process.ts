import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { eventually } from "../test/cluster/tools.ts";
import { freePort } from "../test/support/port.ts";

export const scratch = mkdtempSync(join(tmpdir(), "scoregate-bench-"));
process.once("exit", () => rmSync(scratch, { recursive: true, force: true }));

/** The built `scoregate serve`, as a process of its own on loopback. The probe's timer takes CPU time of its own. */
export async function serve(config, env, { hasProbe = true, node = process.execPath } = {}) {
  const port = await freePort();
  const file = join(scratch, `${port}.yaml`);
  writeFileSync(file, JSON.stringify({ port, logLevel: "error", ...config }));
  const child = spawn(
    node,
    [
      ...(process.env.BENCH_NODE_FLAGS?.split(" ") ?? []),
      ...(hasProbe ? ["--import", "./bench/probe.mjs"] : []),
      "dist/cli/main.js",
      "serve",
      "--config",
      file,
    ],
    { stdio: ["inherit", "inherit", "inherit", "ipc"], env: { ...process.env, ...env } },
  );
  const exited = once(child, "exit");
  const kill = () => child.kill("SIGKILL");
  process.once("exit", kill);
  const url = `http://127.0.0.1:${port}`;
  const call = async (path, body) => {
    const request = body && {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify(body),
    };
    const response = await fetch(url + path, request);
    if (!response.ok) throw new Error(`${path}: ${await response.text()}`);
    return response.json();
  };
  await eventually(() => call("/readyz"));
  return {
    url,
    child,
    call,
    /** The longest pause since the last call, and the peak of memory since the start. */
    async probe() {
      child.send("report");
      return (await once(child, "message"))[0];
    },
    async stop(signal = "SIGKILL") {
      process.off("exit", kill);
      child.disconnect();
      child.kill(signal);
      await exited;
    },
  };
}

let made = 0;

/** Stand-alone scores that alternate between `low` and one more. */
export function scores(variant, low, count) {
  return Array.from({ length: count }, (_, index) => ({
    interactionId: `b${++made}`,
    variant,
    score: low + (index % 2),
  }));
}
