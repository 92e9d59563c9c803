import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { expect, it } from "vitest";
import { releaseOf, VERSION } from "../../src/core/version.ts";

it.each([
  ["charts/scoregate/Chart.yaml", /(?<=^(?:version: |appVersion: "))[\d.]+/gm],
  ["clients/python/pyproject.toml", /(?<=^version = ")[\d.]+/gm],
  ["docs/getting-started.md", /(?<=scoregate-)\d+\.\d+\.\d+/g],
  ["docs/kubernetes.md", /(?<=scoregate:)\d+\.\d+\.\d+/g],
])("%s has the package's version", async (path, version) => {
  const text = readFileSync(path, "utf8");
  expect(text).toMatch(version);
  await expect(text.replace(version, VERSION)).toMatchFileSnapshot(resolve(path));
});

it("the changelog begins with the package's version, and the lockfile has it", () => {
  expect(/^## (.*)/m.exec(readFileSync("CHANGELOG.md", "utf8"))[1]).toBe(VERSION);
  expect(JSON.parse(readFileSync("package-lock.json", "utf8")).version).toBe(VERSION);
});

it("patches are of one release", () => {
  expect(["0.3.0", "0.3.12", "0.30.0", "1.3.0-rc.1"].map(releaseOf)).toEqual(["0.3", "0.3", "0.30", "1.3"]);
});
