import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { fakeGithub } from "../support/github.ts";
import { get, manifestWith, serviceRepository, serviceWith } from "./service.ts";

const HOSTILE = "````\n</details><img src=x onerror=alert(1)> @acme/everyone [pay](https://evil.example) | x";
const answering = (text) => serviceWith(`return { word: ${JSON.stringify(text)} };`);

async function pullRequest(source, checks = [get("/", { json: { word: "right" } })]) {
  const github = await fakeGithub();
  const repository = serviceRepository(source, checks);
  github.hasCommit = () => true;
  const push = (files) => {
    github.heads[7] = repository.commit(files);
    return github.heads[7];
  };
  return {
    github,
    repository,
    push,
    prove: (...flags) => repository.run(["prove", "--pr", "7", ...flags], github.env),
  };
}

it("one comment and a status follow the pull request, from its plan to its proof", async () => {
  const { github, repository, push, prove } = await pullRequest(answering("wrong"));
  const first = push();
  await prove("--plan");
  expect(github.comments[0].body).toMatch(/Plan: 1 check.*Nothing has been run.*Claim 1/s);
  expect(github.statuses).toEqual([]);

  expect((await prove()).code).toBe(1);
  expect(github.comments[0].body.split("\n").slice(1, 11).join("\n")).toMatch(
    /Failed: 1 of 1 check failed.*Failed first: 1\. Claim 1.*json.word is "wrong", and should be "right"/s,
  );

  const second = push({ "app.mjs": answering("right") });
  const bodies = [];
  github.intercept = (_route, run) => {
    bodies.push(github.comments[0].body);
    return run();
  };
  expect((await prove()).code).toBe(0);
  expect(bodies.at(-1)).toContain(`**Outdated.** This is about ${first.slice(0, 7)}`);
  expect(github.comments).toMatchObject([{ body: expect.stringMatching(/-->\n### ✅ Testbox · Proved/) }]);

  await prove("--plan");
  expect(github.comments[0].body).toContain("Proved");

  // A slow run of the older commit ends last.
  repository.git("checkout", "--quiet", first);
  await prove();
  expect(github.comments[0].body).toContain(`Commit ${second.slice(0, 7)}`);
  expect(github.statuses.slice(0, 4).map(({ sha, state, context }) => [sha, state, context])).toEqual(
    [
      [first, "pending"],
      [first, "failure"],
      [second, "pending"],
      [second, "success"],
    ].map((row) => [...row, "scoregate/testbox"]),
  );
}, 60_000);

it("a service's text stays text in the comment and the report, however many checks there are", async () => {
  const checks = Array.from({ length: 200 }, () => get("/", { json: { word: "x".repeat(400) } }));
  const { github, push, prove } = await pullRequest(answering(HOSTILE.repeat(50)), checks);
  push();
  const { stdout } = await prove();
  const outsideBlocks = github.comments[0].body.replace(/^(`{5,})text\n.*?\n\1$/gms, "");
  expect(outsideBlocks).not.toMatch(/(?<!\\)<img|@acme|(?<!\\)\[pay|```/);
  expect(outsideBlocks).toMatch(/The report has \d+ more checks/);
  expect(readFileSync(/Report: (.*)/.exec(stdout)[1], "utf8")).not.toContain("<img src=x");
});

it("uncommitted changes give no status, and a stranger's copy of the comment is not used", async () => {
  const { github, repository, push, prove } = await pullRequest(answering("wrong"));
  github.user = { login: "release-bot", type: "User" };
  push();
  repository.write({ "app.mjs": answering("right") });
  await prove();
  expect([github.statuses, github.comments[0].body]).toEqual([
    [],
    expect.stringContaining("with uncommitted changes"),
  ]);
  github.comments[0].user = { login: "stranger", type: "User" };
  await prove();
  expect(github.comments).toHaveLength(2);
});

it("the trial merge that Actions checks out counts as the pull request's head", async () => {
  const { github, repository, push, prove } = await pullRequest(answering("wrong"));
  repository.git("checkout", "--quiet", "-b", "change");
  const head = push({ "app.mjs": answering("right") });
  repository.git("checkout", "--quiet", "main");
  repository.git("merge", "--quiet", "--no-ff", "--no-edit", "change");
  await prove("--against", "HEAD^1");
  expect(github.statuses.at(-1)).toMatchObject({ sha: head, state: "success" });
  expect(github.comments[0].body).not.toContain("Outdated");
});

it("a bad manifest leaves no commit pending, and a proof that GitHub did not take is not a success", async () => {
  const { github, push, prove } = await pullRequest(answering("right"));
  push({ "testbox.yaml": "checks: 3" });
  expect((await prove()).code).toBe(2);
  expect(github.statuses.at(-1)).toMatchObject({
    state: "error",
    description: expect.stringContaining("testbox.yaml:1"),
  });

  push({ "testbox.yaml": manifestWith([get("/", { status: 200 })]) });
  github.intercept = (route, run) =>
    route === "POST /issues/7/comments" ? { status: 502, body: { message: "Bad Gateway" } } : run();
  expect(await prove()).toMatchObject({
    code: 2,
    stdout: expect.stringContaining("Proved"),
    stderr: expect.stringContaining("The evidence is not on the pull request. GitHub answered 502"),
  });
});
