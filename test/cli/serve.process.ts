import { execFileSync } from "node:child_process";
import { existsSync, rmSync, writeFileSync } from "node:fs";
import { open } from "node:fs/promises";
import { dirname, join } from "node:path";
import { expect, it } from "vitest";
import { apiAt } from "../support/api.ts";
import { cli, launchCli, serveProcess } from "../support/cli.ts";
import { scratchFile, scratchFolder } from "../support/files.ts";

const fromEnv = (name) => `\${${name}}`;

it.each([
  [
    `tokens:\n  - { name: ci, role: operator, token: "${fromEnv("UNSET_TOKEN")}" }`,
    "2: the environment variable UNSET_TOKEN is unset or empty",
  ],
  ["tokens:\n  - name: ci\n    role: admin\n    token: hunter2", "3: tokens[0].role: Invalid option"],
  [
    "port: 1\nlinear: { apikey: hunter2, team: ENG }",
    '2: unknown key "apikey" in linear. Did you mean "apiKey"?',
  ],
  ["chat:\n  - kind: slack\n    url: hunter2", "3: chat[0].url: must be an HTTP(S) URL"],
  ["linear:\n  apiKey: hunter2: x\n", "2: Nested mappings"],
])(
  "a bad config names its line and key, quotes no secret, and starts nothing (%#)",
  async (text, message) => {
    const cwd = dirname(scratchFile("scoregate.yaml", text));
    const { code, stderr } = await cli(["serve"], { cwd });
    expect([code, stderr]).toEqual([2, expect.stringContaining(`scoregate.yaml:${message}`)]);
    expect(stderr).not.toContain("hunter2");
    expect(existsSync(join(cwd, "scoregate.db"))).toBe(false);
  },
);

it("on SIGTERM it answers the clients that wait, and exits 0", async () => {
  const server = await serveProcess({ logLevel: "debug" });
  await server.start("v2");
  const { revision } = await server.split();
  const waiting = server.get(`${server.base}/split?revision=${revision}&wait=60`);
  await server.get("/metrics");
  server.child.kill("SIGTERM");
  expect([await waiting, await server.done]).toMatchObject([{ revision }, { code: 0, stderr: "" }]);
});

it("a port that is taken is a clear error", async () => {
  const { url } = await serveProcess({});
  expect(await cli(["serve", "--port", new URL(url).port])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("EADDRINUSE"),
  });
});

it("SIGHUP reloads the tokens, and a bad config keeps the old ones", async () => {
  const configWith = (token) => ({ tokens: [{ name: "ci", role: "operator", token }] });
  const server = await serveProcess(configWith("first"));
  const statusOf = async (token) => (await apiAt(server.url, { token }).call("GET", "/v1/agents")).status;
  const reload = async (text, outcome) => {
    writeFileSync(server.configFile, text);
    server.child.kill("SIGHUP");
    await expect.poll(() => server.stdout).toMatch(outcome);
  };

  await reload(JSON.stringify(configWith("second")), "The config was reloaded.");
  expect([await statusOf("first"), await statusOf("second")]).toEqual([401, 200]);
  await reload(
    "tokens:\n  - { name: ci, role: boss, token: third }",
    /stays in force.*scoregate.yaml:2: tokens\[0\].role/,
  );
  expect([await statusOf("second"), await statusOf("third")]).toEqual([200, 401]);
});

it("SIGHUP does not end a server that is still starting, and a change to the config meanwhile is applied", async () => {
  // A pipe as the config holds the start until it is written to, and says when it has been opened.
  const folder = scratchFolder();
  const config = join(folder, "scoregate.yaml");
  execFileSync("mkfifo", [config]);
  const server = launchCli(["serve", "--port", "0"], { cwd: folder });
  const pipe = await open(config, "w");
  server.child.kill("SIGHUP");
  rmSync(config);
  writeFileSync(config, "logLevel: info");
  await pipe.writeFile("{}");
  await pipe.close();
  await expect.poll(() => server.stdout).toMatch(/listening on[\s\S]*The config was reloaded/);
});

it("--frozen serves no canary from a restored database, even after the freeze is lifted", async () => {
  const config = { database: join(scratchFolder(), "backup.db") };
  const before = await serveProcess(config);
  const rollouts = [await before.start("v2"), await before.start("v3")];
  before.child.kill("SIGTERM");
  await before.done;

  const server = await serveProcess(config, { flags: ["--frozen"] });
  expect(await server.split()).toMatchObject({ baseline: { id: "v1" }, canary: null });
  await server.post("/v1/freeze", { note: "Still checking the restore" });
  const unknown = await server.start("v4");
  expect(unknown).toMatchObject({ phase: "aborted", hadTraffic: false });
  expect(await server.act(unknown, "retry")).toMatchObject({ phase: "queued" });
  await server.post("/v1/unfreeze", {});
  await expect.poll(server.split).toMatchObject({ canary: { id: "v4" } });
  expect(await Promise.all(rollouts.map(server.rollout))).toMatchObject([
    { phase: "aborted", ticket: null },
    { phase: "superseded" },
  ]);
});
