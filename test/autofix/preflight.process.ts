import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { VERSION } from "../../src/core/version.ts";
import { scratchFolder } from "../support/files.ts";
import { localServer } from "../support/http.ts";
import { autofixTeam } from "./team.ts";

it("a preset that is installed but cannot run is refused, and uses up no attempt", async () => {
  const bin = join(scratchFolder(), "bin");
  mkdirSync(bin);
  writeFileSync(join(bin, "claude"), "#!/bin/sh\necho 'native binary not installed' >&2\nexit 1\n", {
    mode: 0o755,
  });
  const team = await autofixTeam({
    config: { codingAgent: "claude", env: ["ANTHROPIC_API_KEY"] },
    env: { ANTHROPIC_API_KEY: "dummy-key", PATH: `${bin}:${process.env.PATH}` },
  });
  await team.ticket();
  const { code, error } = await team.run("fix");
  expect(code).toBe(2);
  expect(JSON.stringify(error)).toMatch(
    /claude cannot run: `claude --version` exited with 1.*--allow-scripts/,
  );
  expect(await team.attempts()).toEqual([]);
});

it.each([
  ["0.2 or older", {}],
  ["99.0.0", { "scoregate-version": "99.0.0" }],
])("a server of %s is refused before anything is written to it", async (named, headers) => {
  const requests = [];
  const other = await localServer(({ method }) => {
    requests.push(method);
    return { headers, body: { items: [], next: null } };
  });
  const team = await autofixTeam({ env: { SCOREGATE_URL: other.url } });
  const { code, error } = await team.run("investigate");
  expect(code).toBe(2);
  expect(JSON.stringify(error)).toContain(
    `Scoregate ${VERSION}, and the server at ${other.url} is ${named}.`,
  );
  expect(requests).toEqual(["GET"]);
});

it("a server with another patch of the same release is accepted", async () => {
  const headers = { "scoregate-version": VERSION.replace(/\d+$/, "99") };
  const other = await localServer(() => ({ headers, body: { items: [], next: null } }));
  const team = await autofixTeam({ env: { SCOREGATE_URL: other.url } });
  expect(await team.run("investigate")).toMatchObject({ code: 0, items: [] });
});
