import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { expect, it } from "vitest";

/** Lowest first. Circles are the linter's to find. */
const FLOORS = [
  ["time", "input", "policy", "split", "errors", "gate", "rollout", "ticket", "simulation", "analysis"],
  ["store", "jobs", "evidence", "controller", "client"],
  ["linear", "chat", "kubernetes", "github", "judge", "sources", "triage"],
  ["api", "server", "cli", "dashboard"],
];

const floorOf = (folder) => FLOORS.findIndex((floor) => floor.includes(folder));

const imports = readdirSync("src", { recursive: true })
  .filter((file) => /\.tsx?$/.test(file))
  .flatMap((file) =>
    [
      ...readFileSync(join("src", file), "utf8").matchAll(/(import type [^"]*)?(?:from |import\()"([^"]+)"/g),
    ].map(([, types, target]) => ({
      isTypeOnly: types !== undefined,
      file,
      from: file.split(sep)[0],
      to: target.startsWith(".")
        ? relative("src", join("src", dirname(file), target)).split(sep)[0]
        : `package ${target}`,
    })),
  );

it("every folder has a floor, and imports run down or sideways", () => {
  expect(readdirSync("src").sort()).toEqual(FLOORS.flat().sort());
  expect(imports.filter(({ from, to }) => floorOf(to) > floorOf(from))).toEqual([]);
});

it("the client uses the split and no package", () => {
  const reached = imports.filter(({ from }) => from === "client" || from === "split").map(({ to }) => to);
  expect([...new Set(reached)].sort()).toEqual(["client", "split"]);
});

it("the dashboard takes only types from the rest", () => {
  const outside = imports.filter(({ from, to }) => from === "dashboard" && to !== from && floorOf(to) >= 0);
  expect(outside.filter(({ isTypeOnly }) => !isTypeOnly)).toEqual([]);
});
