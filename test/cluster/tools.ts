import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

export const TOOLS = process.env.SCOREGATE_TEST_TOOLS ?? join(homedir(), ".cache/scoregate/tools");
const folder = join(TOOLS, "bin");

export function toolPath(name) {
  if (!existsSync(join(folder, name))) throw new Error(`${name} is not in ${folder}. Run .ci/install-tools.`);
  return join(folder, name);
}

/** Runs a tool to its end. A failure's message is what the tool printed. */
export function runTool(name, args, input) {
  return new Promise((resolve, reject) => {
    const child = execFile(toolPath(name), args, { maxBuffer: 1e8 }, (error, stdout, stderr) =>
      error ? reject(new Error(`${name}: ${stderr}${stdout}`)) : resolve(stdout),
    );
    child.stdin.on("error", () => {}).end(input);
  });
}

/** Waits until a check is truthy, and returns its value. A check that throws is tried again. */
export async function eventually(check, timeoutMs = 60_000, gapMs = 50) {
  const deadline = Date.now() + timeoutMs;
  for (;;) {
    const { value, error } = await Promise.resolve()
      .then(check)
      .then(
        (value) => ({ value }),
        (error) => ({ error }),
      );
    if (value) return value;
    if (Date.now() > deadline) throw error ?? new Error(`Never came true: ${check}`);
    await sleep(gapMs);
  }
}
