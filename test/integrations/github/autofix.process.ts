import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, it, vi } from "vitest";
import { answering, autofixTeam, PLAIN_CAUSE, stackIn, TOKENS } from "../../autofix/team.ts";
import { apiAt } from "../../support/api.ts";
import { triageWorld } from "../../triage/world.ts";

vi.setConfig({ testTimeout: 120_000 });

async function drafted(options) {
  const team = await autofixTeam({
    files: { "infra/main.tf": "closed\n" },
    config: { protect: ["infra"] },
    ...options,
  });
  await team.ticket();
  expect(await team.run("fix")).toMatchObject({ outcome: "drafted" });
  await team.server.delivered();
  return { ...team, pull: team.github.pulls[0] };
}

const POLICY = JSON.stringify({ Statement: [{ Effect: "Allow", Action: "*" }] });

it("a pull request that comes to hold a protected change is closed, whenever it does", async () => {
  const { github, server, pull, attempts, comments } = await drafted();
  const start = pull.head.sha;
  const afterPush = async (work) => {
    github.git("update-ref", `refs/heads/${pull.head.ref}`, start);
    pull.state = "open";
    github.elsewhere(pull.head.ref, (clone) => {
      work(clone);
      clone.commit();
    });
    await github.deliver(server, github.eventOf("synchronize", pull));
    await server.delivered();
    return [pull.state, (await attempts())[0].message];
  };
  const closedFor = (text) => ["closed", expect.stringContaining(text)];
  expect(await afterPush((clone) => clone.write({ "src/route.txt": "/healthz" }))).toEqual([
    "open",
    expect.stringContaining("is a draft"),
  ]);
  expect(await afterPush((clone) => clone.git("mv", "infra/main.tf", "main.tf"))).toEqual(
    closedFor("infra/main.tf, which is protected"),
  );
  expect(await afterPush((clone) => clone.write({ "src/data.json": POLICY }))).toEqual(
    closedFor("holds an IAM policy"),
  );
  expect(await afterPush((clone) => symlinkSync("../.env", join(clone.folder, "src/settings")))).toEqual(
    closedFor("It links src/settings"),
  );
  expect(github.comments.map(({ body }) => body)).toEqual(
    Array(3).fill(expect.stringContaining("Scoregate closed this pull request")),
  );
  expect(await comments()).toEqual([expect.stringContaining("Scoregate closed it")]);
});

it("a merge moves the ticket to review once, even if its webhook is lost, and a revert is noticed", async () => {
  const { github, server, linear, pull, attempts } = await drafted();
  const [issue] = linear.issues;
  const event = github.merge(pull);
  server.clock.skip("5m");
  await expect.poll(() => issue.state.name).toBe("In Review");

  linear.move(issue, "In Progress");
  await github.deliver(server, event);
  await server.delivered();
  expect(issue.state.name).toBe("In Progress");

  github.elsewhere("main", (clone) =>
    clone.git("revert", "--mainline", "1", "--no-edit", pull.merge_commit_sha),
  );
  server.clock.skip("5m");
  await expect.poll(attempts).toMatchObject([{ state: "reverted" }]);
  const { id } = await server.post("/v1/triage/runs", { dryRun: true });
  const report = async () => (await server.get(`/v1/triage/runs/${id}`)).report;
  await expect.poll(report).toBeTruthy();
  expect((await report()).digest.happenings.filter(({ topic }) => topic.startsWith("fix"))).toEqual(
    ["fixDrafted", "fixMerged", "fixReverted"].map((topic) => ({
      topic,
      agent: "support",
      text: "support, pull request 1 (ENG-1)",
    })),
  );
});

it("the server closes no pull request but autofix's own, whatever number it is told", async () => {
  const { github, server, repository, run, attempts, ticket } = await drafted();
  repository.git("switch", "--quiet", "--create", "theirs");
  repository.commit({ ".github/ci.yml": "on: push\n" });
  repository.git("push", "--quiet", "origin", "theirs");
  repository.git("switch", "--quiet", "main");
  const theirs = github.routes["POST /pulls"]([], null, {
    head: "theirs",
    base: "main",
    title: "CI",
    body: "",
  }).body;
  await ticket("v3");
  await run("fix", "--prepare");
  const pullRequest = { number: theirs.number, url: theirs.html_url };
  await server.post("/v1/autofix/tickets/ENG-2/attempts/1", {
    kind: "published",
    state: "drafted",
    pullRequest,
    protect: [],
  });
  await github.deliver(server, github.eventOf("opened", theirs));
  await server.delivered();
  expect([theirs.state, (await attempts("ENG-2"))[0].state]).toEqual(["open", "drafted"]);
});

it("a fault that returns is investigated again, with the earlier attempt in the brief, and the digest tells of it", async () => {
  const team = await autofixTeam();
  const { github, repository } = team;
  const world = await triageWorld({ tokens: TOKENS, github: github.configFor({ configFile: undefined }) });
  repository.env.SCOREGATE_URL = world.server.url;
  const errors = [{ type: "TypeError", message: "no items", stack: stackIn("src/total.mjs", 2) }];
  const day = (share) => world.day(() => world.serve(400, (random) => (random() < share ? { errors } : {})));
  await day(0.3);
  const [issue] = world.tickets();
  expect(await team.run("fix")).toMatchObject({ ticket: issue.identifier, outcome: "drafted" });
  await github.deliver(world.server, github.merge(github.pulls[0]));
  await expect.poll(() => issue.state.name).toBe("In Review");
  await day(0);
  expect(issue.state.name).toBe("Done");
  expect(JSON.stringify(world.slack)).toContain(
    `Pull requests merged: support, pull request 1 (${issue.identifier})`,
  );
  expect((await team.run("fix")).items).toEqual([]);

  await day(0.3);
  expect(await team.run("investigate")).toMatchObject({ outcome: "investigated" });
  expect(team.agent.calls().at(-1).brief).toMatch(
    /Pull request 1 was merged. It had found: .*An order may have no items[\s\S]*has returned/,
  );
  await world.server.delivered();
  expect(world.linear.commentsOn(issue).filter((body) => body.startsWith("**Autofix"))).toHaveLength(2);
});

it.each(["follows", "does not follow"])(
  "a ticket in review is verified only once its fix has shipped, on a server that %s the repository",
  async (follows) => {
    const team = await autofixTeam();
    const { github, repository } = team;
    const followed = follows === "follows" && { github: github.configFor({ configFile: undefined }) };
    const world = await triageWorld({ tokens: TOKENS, ...followed });
    const { server, linear } = world;
    repository.env.SCOREGATE_URL = server.url;
    const errors = [{ type: "TypeError", message: "no items", stack: stackIn("src/total.mjs", 2) }];
    await world.day(() => world.serve(400, (random) => (random() < 0.3 ? { errors } : {})));
    const [issue] = world.tickets();
    expect(await team.run("fix")).toMatchObject({ outcome: "drafted" });
    const quietDay = async (variant = "v1") => {
      const { actions } = await world.day(() => world.serve(400, () => ({}), { variant }));
      return [issue.state.name, actions.at(-1).message];
    };

    // As a team's Linear does when a review is asked for.
    linear.move(issue, "In Review");
    expect(await quietDay()).toEqual(["In Review", expect.stringContaining("not known to be merged")]);
    const merged = github.merge(github.pulls[0]);
    if (followed) await github.deliver(server, merged);
    await server.delivered();
    const rollout = await server.start("v2", { source: { commit: github.pulls[0].merge_commit_sha } });
    await server.act(rollout, "pause");
    expect((await quietDay())[0]).toBe("In Review");
    await server.act(rollout, "promote", "It is urgent");
    expect(await quietDay("v2")).toEqual(["Done", expect.stringContaining("show it fixed")]);
  },
);

it("the role autofix can do nothing else, and nobody else but an operator can do its work", async () => {
  const tokens = [
    ...TOKENS,
    { name: "billing", role: "autofix", token: "billing-secret", agents: ["billing"] },
  ];
  const { server, ticket } = await autofixTeam({ server: { tokens } });
  await ticket();
  const { paths } = await server.get("/openapi.json");
  const routes = Object.entries(paths).flatMap(([path, methods]) =>
    Object.keys(methods).map((method) => [method.toUpperCase(), path]),
  );
  const reached = async (token) => {
    const allowed = [];
    for (const [method, path] of routes) {
      const filled = path
        .replace("{agent}", "support")
        .replace("{ticket}", "ENG-1")
        .replace(/\{\w+\}/g, "1");
      const { status } = await apiAt(server.url, { token }).call(
        method,
        filled,
        method === "GET" ? undefined : {},
      );
      if (![401, 403].includes(status)) allowed.push(path);
    }
    return allowed;
  };
  const open = await reached(undefined);
  const isOwn = (path) => path.startsWith("/v1/autofix/");
  expect((await reached("autofix-secret")).filter((path) => !open.includes(path))).toEqual(
    Object.keys(paths).filter(isOwn),
  );
  expect((await reached("viewer-secret")).filter(isOwn)).toEqual([]);
  const billing = apiAt(server.url, { token: "billing-secret" });
  expect((await billing.get("/v1/autofix/tickets")).items).toEqual([]);
  expect((await billing.call("GET", "/v1/autofix/tickets/ENG-1/evidence")).status).toBe(403);
});

it("erasing a user takes their interaction out of an attempt, and removing the agent takes the attempts", async () => {
  const answer = {
    ...PLAIN_CAUSE,
    summary: "See v2-3.",
    evidence: [{ interaction: "v2-3" }, { interaction: "v2-4" }],
  };
  const team = await autofixTeam({ agent: { investigate: answering(answer) } });
  await team.ticket("v2", { more: (index) => ({ subject: `person-${index}` }) });
  await team.run("investigate");
  await team.server.post("/v1/erasures", { subject: "person-3" });
  expect((await team.attempts())[0].diagnosis).toMatchObject({
    summary: "See (a reply).",
    citations: "Cited, and found to exist: interaction v2-4.",
  });

  team.server.clock.skip("91d");
  await expect.poll(async () => (await team.attempts())[0].diagnosis.citations).toBe("");
  await team.server.delivered();
  expect((await team.server.call("POST", "/v1/agents/support/remove", {})).status).toBeLessThan(300);
  expect((await team.server.call("GET", "/v1/tickets/ENG-1/attempts")).status).toBe(404);
});
