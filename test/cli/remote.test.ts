import { expect, it } from "vitest";
import { scratchFile } from "../support/files.ts";
import { withServer } from "./with-server.ts";

it("takes a rollout through its actions by the agent's name", async () => {
  const { server, run, json } = await withServer();
  const config = scratchFile("variant.yaml", "model: small\nprompt: |\n  Be brief.\n");
  const started = await run(
    "start",
    "support",
    "v2",
    "--baseline",
    "v1",
    "--variant-config",
    config,
    "--policy",
    "strict",
  );
  expect(started).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("[5] → 10 → 20 → 50 → 100, 5% on the canary"),
  });
  expect((await server.split()).canary).toEqual({
    id: "v2",
    config: { model: "small", prompt: "Be brief.\n" },
  });

  expect(await json("pause", "support")).toMatchObject({ phase: "paused" });
  expect(await json("abort", "support")).toMatchObject({ phase: "aborted" });
  expect(await run("abort", "support")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("Nothing changed."),
  });
  expect(await run("start", "support", "v2")).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("scoregate retry support v2"),
  });
  expect(await json("retry", "support")).toMatchObject({ phase: "testing" });
  expect(await json("promote", "support", "--note", "urgent")).toMatchObject({ phase: "promoted" });
  expect((await run("list")).stdout).toMatch(/support +v2 +v2 +promoted +100%/);
  expect((await run("revert", "support")).stdout).toBe(
    "support: the baseline is v1 again. v2 was rolled back.\n",
  );
  expect((await json("list", "support")).items).toHaveLength(2);
});
