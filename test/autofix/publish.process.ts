import { expect, it, vi } from "vitest";
import { isRunning } from "../support/repository.ts";
import {
  answering,
  autofixTeam,
  BROKEN,
  FIXING,
  PLAIN_CAUSE,
  rollBackForErrors,
  SOUND,
  writing,
} from "./team.ts";

vi.setConfig({ testTimeout: 120_000 });

const NO_AGENT = { config: { codingAgent: undefined } };
const DOWN = () => ({ status: 503, body: { message: "Unavailable" } });

it("a rolled-back commit is reverted with no model, with the test that it added, over HTTP with the token", async () => {
  const team = await autofixTeam(NO_AGENT);
  const { repository, github } = team;
  repository.git("switch", "--quiet", "--create", "feature");
  repository.commit(
    { "src/total.mjs": BROKEN.replace("items", "lines"), "test/lines.test.mjs": "" },
    "Count lines",
  );
  repository.git("switch", "--quiet", "main");
  repository.git("merge", "--no-ff", "--message", "Merge the lines", "feature");
  const merge = repository.git("rev-parse", "HEAD");
  team.push({ "NOTES.txt": "Later work\n" });
  repository.git("remote", "set-url", "origin", await github.serveGit());
  github.elsewhere("main", (clone) => clone.commit({ "more.txt": "Not fetched yet\n" }));
  await team.rollBack(merge, team.broken);

  const before = repository.snapshot();
  const dry = await repository.json(["fix", "--dry-run"], { GITHUB_TOKEN: "" });
  expect(dry.items).toMatchObject([
    { outcome: "drafted", diff: expect.stringContaining("+  return order.items.length;") },
  ]);
  expect([github.branches(), await team.attempts(), await team.comments()]).toEqual([["main"], [], []]);

  expect(await team.run("fix")).toMatchObject({ outcome: "drafted" });
  expect(github.pulls).toMatchObject([
    { title: 'Revert "Merge the lines"', draft: true, base: { ref: "main" } },
  ]);
  expect(github.filesOf(github.pulls[0])).toEqual(["src/total.mjs", "test/lines.test.mjs"]);
  expect(github.pulls[0].body).toContain("deletes lines of tests**, in test/lines.test.mjs");
  expect(repository.snapshot()).toEqual(before);
});

it("a commit is not reverted if it has been undone, conflicts, is protected, or is not the likeliest cause", async () => {
  const team = await autofixTeam(NO_AGENT);
  const reasonFor = async (commit, baseline) => {
    const { id } = await team.rollBack(commit, baseline);
    return (await team.run("fix", id)).reason;
  };
  const harmless = team.push({ "README.md": "Totals\n" });
  expect(await reasonFor(harmless)).toContain(
    `since ${team.broken.slice(0, 7)} went out with it and is the likelier cause`,
  );
  const workflow = team.push({
    "src/total.mjs": BROKEN.replace("length", "length ?? 0"),
    ".github/ci.yml": "on: push\n",
  });
  expect(await reasonFor(workflow)).toContain(".github/ci.yml, which is protected");
  expect(await reasonFor(team.broken)).toContain("cannot be reverted without a conflict");
  team.push({ "src/total.mjs": SOUND });
  expect((await team.run("fix", "ENG-3")).reason).toContain("has already been undone");
  expect(team.github.branches()).toEqual(["main"]);
});

it("the revert does not wait for an agent that crashes, and two tickets about one commit share it", async () => {
  const team = await autofixTeam({ agent: { investigate: "process.exit(1);" } });
  await team.rollBack();
  await team.ticket("rebuilt", { source: { commit: team.broken.slice(0, 9) } });
  expect((await team.run("fix")).items.map(({ outcome }) => outcome)).toEqual(["drafted", "skipped"]);
  expect(team.github.pulls).toHaveLength(1);
  await team.github.deliver(team.server, team.github.merge(team.github.pulls[0]));
  await expect
    .poll(() => team.linear.issues.map(({ state }) => state.name))
    .toEqual(["In Review", "In Review"]);
});

it.each(["before", "after"])(
  "a run killed %s GitHub takes its pull request is finished by the next, which makes no second one",
  async (when) => {
    const team = await autofixTeam({ server: { github: undefined } });
    await team.ticket();
    const run = team.repository.launch(["fix"]);
    team.github.intercept = (route, answer) => {
      if (route !== "POST /pulls") return answer();
      if (when === "after") answer();
      run.child.kill("SIGKILL");
      return "drop";
    };
    await run.done;
    expect(team.github.branches()).toHaveLength(2);
    expect(await team.attempts()).toMatchObject([{ state: "ready" }]);

    team.github.intercept = (_route, answer) => answer();
    await Promise.all([team.run("fix"), team.run("fix")]);
    expect([team.github.pulls.length, team.github.branches().length, team.agent.calls().length]).toEqual([
      1, 2, 2,
    ]);
    expect(await team.attempts()).toMatchObject([{ state: "drafted", pullRequest: { number: 1 } }]);
    await expect.poll(team.repository.scratches).toEqual([]);
  },
);

it("an interrupted run gives its ticket back, and a killed one's claim lapses", async () => {
  const team = await autofixTeam({ agent: { investigate: "setInterval(() => {}, 1000);" } });
  await team.ticket();
  const stopWith = async (signal, calls) => {
    const run = team.repository.launch(["fix"]);
    await expect.poll(team.agent.calls).toHaveLength(calls);
    run.child.kill(signal);
    await run.done;
    await expect.poll(() => isRunning(team.agent.calls().at(-1).pid)).toBe(false);
  };
  await stopWith("SIGINT", 1);
  expect(await team.attempts()).toEqual([]);
  await stopWith("SIGKILL", 2);
  team.script({});
  expect(await team.run("fix")).toMatchObject({
    outcome: "skipped",
    reason: expect.stringContaining("Another run is working on it."),
  });
  team.server.clock.skip("6m");
  expect(await team.run("fix")).toMatchObject({ outcome: "drafted" });
  expect((await team.attempts()).map(({ state }) => state)).toEqual(["blocked", "drafted"]);
});

it("with GitHub and Linear down, nothing is lost and no work is done twice", async () => {
  const team = await autofixTeam();
  const { github, linear, server, repository } = team;
  linear.intercept = DOWN;
  github.intercept = DOWN;
  const rollout = await rollBackForErrors(server, "v2");
  expect(await team.run("fix")).toMatchObject({
    outcome: "blocked",
    code: 3,
    reason: expect.stringMatching(/503.*The draft is kept/),
  });
  const noDrafts = {
    status: 422,
    body: { message: "Draft pull requests are not supported in this repository." },
  };
  github.intercept = (route, answer) => (route === "POST /pulls" ? noDrafts : answer());
  expect((await team.run("fix")).reason).toContain("until that is mended");
  expect((await team.attempts(rollout.id))[0].message).toContain("Draft pull requests are not supported");
  github.intercept = (_route, answer) => answer();
  repository.git("remote", "set-url", "origin", `${github.remote}.moved`);
  expect(await team.run("fix")).toMatchObject({ outcome: "blocked", code: 3 });

  repository.git("remote", "set-url", "origin", github.remote);
  expect(await team.run("fix")).toMatchObject({ outcome: "drafted", code: 0 });
  expect(team.agent.calls()).toHaveLength(2);
  linear.intercept = (_query, answer) => answer();
  server.clock.skip("1m");
  await server.delivered();
  expect(await team.comments()).toEqual([
    expect.stringMatching(/Pull request 1 is a draft[\s\S]*An order may have no items/),
  ]);
});

it("a variant that is a config file is reverted, however risky the commits before it look", async () => {
  const team = await autofixTeam(NO_AGENT);
  const commit = team.push({ "agents/support.yaml": "tone: curt\n" });
  const [baseline, canary] = [
    { id: team.sound, config: {} },
    { id: commit, config: { tone: "curt" } },
  ];
  await team.ticket(commit, { baseline, canary });
  await team.run("fix");
  expect(team.github.filesOf(team.github.pulls[0])).toEqual(["agents/support.yaml"]);
});

it("a ticket whose commit this clone lacks is taken up once it has it, and failed investigations do not cost its revert", async () => {
  const team = await autofixTeam(NO_AGENT);
  const { repository, github } = team;
  const commit = github.elsewhere("main", (clone) =>
    clone.commit({ "src/total.mjs": BROKEN.replace("items", "lines") }),
  );
  await team.rollBack(commit, team.broken);
  expect((await team.run("fix")).reason).toContain("is not on this branch");
  expect(await team.run("fix")).toMatchObject({ outcome: "skipped" });
  repository.git("pull", "--quiet", "origin", "main");
  expect(await team.run("fix", "--dry-run")).toMatchObject({ outcome: "drafted" });

  team.configure({ codingAgent: team.agent.config });
  team.script({ investigate: "process.exit(1);" });
  for (const _attempt of [1, 2, 3])
    expect(await team.run("investigate")).toMatchObject({ outcome: "blocked" });
  expect(await team.run("fix")).toMatchObject({ outcome: "drafted" });
  expect([(await team.attempts()).length, team.agent.calls().length]).toEqual([3, 3]);
});

it("a revert that was itself reverted is drafted anew when its ticket is named", async () => {
  const team = await autofixTeam(NO_AGENT);
  const { repository, github, server } = team;
  await team.rollBack();
  await team.run("fix");
  await github.deliver(server, github.merge(github.pulls[0]));
  await expect.poll(() => team.linear.issues[0].state.name).toBe("In Review");
  github.elsewhere("main", (clone) =>
    clone.git("revert", "--mainline", "1", "--no-edit", github.pulls[0].merge_commit_sha),
  );
  server.clock.skip("5m");
  await expect.poll(team.attempts).toMatchObject([{ state: "reverted" }]);
  repository.git("pull", "--quiet", "origin", "main");
  expect((await team.run("fix")).items).toEqual([]);
  expect(await team.run("fix", "ENG-1")).toMatchObject({ outcome: "drafted" });
  expect(github.pulls.map(({ state }) => state)).toEqual(["closed", "open"]);
});

it("a commit that is served now is not reverted, and the coding agent may still fix it", async () => {
  const team = await autofixTeam();
  await team.ticket("v2", { baseline: { id: team.broken }, source: { commit: team.broken } });
  expect(await team.run("fix")).toMatchObject({ outcome: "drafted" });
  expect(team.github.pulls[0].title).toMatch(/^Fix the cause/);
});

it("a model's summaries bring no interaction's id to a pull request, and close no issue", async () => {
  const summary =
    "See alice@example.com:3 and (alice@example.com:4). Closes GH-7, fixes #8 and resolves OPS-9.";
  const team = await autofixTeam({
    agent: {
      investigate: answering({ ...PLAIN_CAUSE, summary }),
      fix: FIXING + answering({ summary }),
    },
  });
  await team.ticket("v2", { more: (index) => ({ id: `alice@example.com:${index}` }) });
  expect(await team.run("fix")).toMatchObject({ outcome: "drafted" });
  const [{ body }] = team.github.pulls;
  expect(body).toMatch(/^Related to \[ENG-1\]/);
  expect(body.match(/See \(a reply\) and \(\(a reply\)\)\. Closes GH/g)).toHaveLength(2);
  expect(await team.published()).not.toContain("alice");
  expect(body).not.toMatch(/GH-7|#8|OPS-9/);
});

it("a change that holds an interaction's id is thrown away", async () => {
  const fix = writing({ "src/total.mjs": `${SOUND}// For alice@example.com:3\n` });
  const team = await autofixTeam({ agent: { fix } });
  await team.ticket("v2", { more: (index) => ({ id: `alice@example.com:${index}` }) });
  expect(await team.run("fix")).toMatchObject({ outcome: "blocked", reason: expect.stringContaining("id") });
  expect(await team.published()).not.toContain("alice");
});
