import { cli } from "../../support/cli.ts";

export async function simulate(flags) {
  const { stdout, stderr } = await cli(["simulate", "--json", ...flags.split(" ")]);
  return { cases: JSON.parse(stdout).cases, stderr };
}
