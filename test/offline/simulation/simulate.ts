import { constants, setPriority } from "node:os";
import { launchCli } from "../../support/cli.ts";

/** Runs `simulate` at the lowest priority, so that other suites can run beside it at their own speed. */
export async function simulate(flags) {
  const { child, done } = launchCli(["simulate", "--json", ...flags.split(" ")]);
  setPriority(child.pid, constants.priority.PRIORITY_LOW);
  const { stdout, stderr } = await done;
  return { cases: JSON.parse(stdout).cases, stderr };
}
