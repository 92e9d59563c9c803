import { execSync } from "node:child_process";

/** Tests of the command line run the built program. */
export function setup() {
  execSync("npm run --silent build", { stdio: "inherit" });
}
