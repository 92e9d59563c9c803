import { execSync } from "node:child_process";
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";

const changedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

function buildIfStale(script, output, sources) {
  const inputs = [...sources, "tsconfig.json", "package-lock.json"];
  if (inputs.some((path) => changedAt(path) >= changedAt(output)))
    execSync(`npm run --silent ${script}`, { stdio: "inherit" });
}

/** Tests of the command line run the built program. Folders count as sources, since they change when a file goes. */
export function setup() {
  const sources = readdirSync("src", { recursive: true }).map((path) => join("src", path));
  const isOfDashboard = (path) => path.startsWith("src/dashboard");
  buildIfStale(
    "build:server",
    "dist/cli/main.js",
    sources.filter((path) => !isOfDashboard(path)),
  );
  buildIfStale("build:dashboard", "dist/dashboard/index.html", sources.filter(isOfDashboard));
}
