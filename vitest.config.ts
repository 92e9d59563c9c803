import { defineConfig } from "vitest/config";

const shared = {
  testTimeout: 30_000,
  hookTimeout: 30_000,
  expect: { poll: { timeout: 15_000, interval: 20 } },
};

/** It runs alone: beside other work, the model is several times slower. */
const REAL_MODEL = "test/judge/real-model.slow.ts";
const SIMULATIONS = "test/offline/simulation/*.slow.ts";

export default defineConfig({
  test: {
    globalSetup: "test/support/build.ts",
    maxWorkers: 3,
    projects: [
      // Its files share their imports, so that each worker loads the server once.
      { test: { ...shared, name: "main", include: ["test/**/*.test.ts"], isolate: false } },
      { test: { ...shared, name: "process", include: ["test/**/*.process.ts"] } },
      {
        test: {
          ...shared,
          name: "postgres",
          include: [
            "test/{api,engine,judge,scenarios,server,store,triage}/**/*.{test,process,postgres,data}.ts",
            "test/integrations/{chat,github,langfuse,linear,opentelemetry}/*.{test,process}.ts",
          ],
          globalSetup: "test/support/postgres.ts",
        },
      },
      {
        test: {
          name: "cluster",
          include: ["test/**/*.cluster.ts"],
          testTimeout: 120_000,
          hookTimeout: 120_000,
          expect: { poll: { timeout: 40_000, interval: 50 } },
        },
      },
      {
        test: {
          name: "controllers",
          include: ["test/**/*.controllers.ts"],
          testTimeout: 900_000,
          hookTimeout: 120_000,
          expect: { poll: { timeout: 120_000, interval: 100 } },
        },
      },
      {
        test: {
          name: "node",
          include: ["test/**/*.node.ts"],
          testTimeout: 900_000,
          hookTimeout: 1_200_000,
          expect: { poll: { timeout: 600_000, interval: 500 } },
        },
      },
      {
        test: {
          name: "faults",
          include: ["test/**/*.faults.ts"],
          testTimeout: 1_200_000,
          hookTimeout: 30_000,
          expect: { poll: { timeout: 90_000, interval: 20 } },
        },
      },
      { test: { ...shared, name: "data", include: ["test/**/*.data.ts"] } },
      { test: { ...shared, name: "browser", include: ["test/**/*.browser.ts"], testTimeout: 60_000 } },
      { test: { ...shared, name: "testbox", include: ["test/**/*.testbox.ts"], testTimeout: 240_000 } },
      { test: { ...shared, name: "model", include: [REAL_MODEL], testTimeout: 1_800_000 } },
      // In CI, they get only the time that the other suites leave.
      { test: { name: "simulations", include: [SIMULATIONS], testTimeout: 7_200_000 } },
      {
        test: {
          ...shared,
          name: "slow",
          include: ["test/**/*.slow.ts"],
          exclude: [REAL_MODEL, SIMULATIONS],
          testTimeout: 1_800_000,
          // Removing an installed package's thousands of files can take minutes.
          hookTimeout: 900_000,
        },
      },
    ],
  },
});
