import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { eventually } from "../test/cluster/tools.ts";
import { freePort } from "../test/support/port.ts";

export const scratch = mkdtempSync(join(tmpdir(), "scoregate-bench-"));
process.once("exit", () => rmSync(scratch, { recursive: true, force: true }));

/** The built `scoregate serve`, as a process of its own on loopback. */
export async function serve(config) {
  const port = await freePort();
  const file = join(scratch, `${port}.yaml`);
  writeFileSync(file, JSON.stringify({ port, logLevel: "error", ...config }));
  const child = spawn(
    process.execPath,
    [...(process.env.BENCH_NODE_FLAGS?.split(" ") ?? []), "dist/cli/main.js", "serve", "--config", file],
    {
      stdio: "inherit",
    },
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
    async stop() {
      process.off("exit", kill);
      kill();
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
