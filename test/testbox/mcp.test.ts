import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { expect, it, onTestFinished } from "vitest";
import { PROGRAM } from "../support/cli.ts";
import { exampleRepository } from "../support/example.ts";
import { testServer } from "../support/server.ts";

async function connectTo(repository, env) {
  const client = new Client({ name: "test", version: "1" });
  const options = {
    command: process.execPath,
    args: [PROGRAM, "mcp"],
    cwd: repository.folder,
    env: { ...repository.env, ...env },
  };
  await client.connect(new StdioClientTransport(options));
  onTestFinished(() => client.close());
  const call = async (name, given = {}) => {
    const { content, isError } = await client.callTool({ name, arguments: given });
    return `${isError ? "Error: " : ""}${content[0].text}`;
  };
  return { client, call };
}

it("a client brings a testbox up, sees a check fail, edits the service, checks again in the same one, and takes it down", async () => {
  const repository = await exampleRepository();
  repository.replace("server.js", "{ content, article };", "{ content, articleId: article };");
  const { call } = await connectTo(repository);

  const [, id] = /Testbox (\w+) is up/.exec(await call("testbox_up"));
  expect(await call("testbox_check", { only: [2] })).toMatch(
    /json.article is missing.*Failed: 1 of 1 check/s,
  );
  expect(await call("testbox_logs")).toContain("answered from refund");
  repository.replace("server.js", "articleId: article", "article");
  expect(await call("testbox_check")).toContain("Proved: 5 checks passed");
  expect(await call("testbox_exec", { command: "echo $SUPPORT_URL" })).toMatch(/exited with 0.\nhttp:/);
  expect(await call("testbox_status")).toContain(id);

  expect(await call("testbox_down")).toBe(`Testbox ${id} is down.`);
  expect(repository.scratches()).toEqual([]);
  expect(await call("testbox_check")).toMatch(/^Error: No testbox is up/);
  expect(await call("prove")).toContain("Proved");
}, 60_000);

it("its tools for a server only read, and its testboxes stop when the client leaves", async () => {
  const server = await testServer();
  const rollout = await server.fail(await server.start("v2"));
  const repository = await exampleRepository();
  const { client, call } = await connectTo(repository, { SCOREGATE_URL: server.url });

  const { tools } = await client.listTools();
  const forServer = tools.filter(({ name }) => /^(list|get)_/.test(name));
  expect(forServer.map(({ annotations }) => annotations.readOnlyHint)).toEqual(Array(6).fill(true));
  const [ticket] = JSON.parse(await call("list_tickets", { agent: "support" })).items;
  expect(JSON.parse(await call("get_ticket", { id: ticket.id })).body).toContain("scoregate.ticket/v1");
  expect(JSON.parse(await call("get_rollout", { id: rollout.id })).phase).toBe("aborted");
  expect(await call("get_finding", { id: "none" })).toBe("Error: No finding has the id none.");

  await call("testbox_up");
  expect(repository.scratches()).toHaveLength(1);
  await client.close();
  await expect.poll(repository.scratches).toEqual([]);
});

it("a long tool reports progress, so that a client goes on waiting", async () => {
  const { client } = await connectTo(await exampleRepository());
  const told = [];
  await client.callTool({ name: "testbox_up", arguments: {} }, { onprogress: (one) => told.push(one) });
  expect(told[0]).toEqual({ progress: 0 });
});
