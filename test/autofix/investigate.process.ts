import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it, vi } from "vitest";
import { apiAt, QUICK, repliesOf } from "../support/api.ts";
import { fakeModel } from "../support/models.ts";
import { isRunning } from "../support/repository.ts";
import { answering, autofixTeam, BROKEN, PLAIN_CAUSE, rollBackForErrors } from "./team.ts";

vi.setConfig({ testTimeout: 120_000 });

it("with no coding agent, the evidence alone goes on the ticket, once, and an agent can add to it later", async () => {
  const logs = `echo "$SCOREGATE_AGENT from $SINCE to $UNTIL with \${LOG_KEY} and [$GITHUB_TOKEN]"; touch stray`;
  const team = await autofixTeam({
    config: { codingAgent: undefined, logs },
    env: { LOG_KEY: "log-secret" },
  });
  const rollout = await team.ticket(team.broken, {
    baseline: { id: team.sound, config: { temperature: 0, apiKey: "old-secret" } },
    canary: { id: team.broken, config: { temperature: 1, apiKey: "new-secret" } },
  });
  const before = team.repository.snapshot();
  const out = join(team.repository.home, "evidence");
  expect(await team.run("investigate", "--out", out)).toMatchObject({
    ticket: "ENG-1",
    outcome: "investigated",
    investigation: {
      suspects: [{ commit: team.broken }],
      frames: [{ file: "src/total.mjs", line: 2, commit: team.broken }],
      changedKeys: ["temperature: 0 → 1", "apiKey"],
      diagnosis: null,
    },
  });
  const evidence = (name) => readFileSync(join(out, "ENG-1", name), "utf8");
  expect(evidence("logs.txt")).toMatch(/^support from \d{4}-\S+ to \d{4}-\S+ with \$\{LOG_KEY\} and \[\]/);
  expect(evidence("evidence.json")).not.toContain("-secret");
  expect(team.repository.snapshot()).toEqual(before);
  expect(await team.run("investigate")).toMatchObject({ outcome: "skipped" });
  expect(await team.comments()).toEqual([
    expect.stringMatching(/gathered with no model[\s\S]*total.mjs:2[\s\S]*The logs gave 1 line/),
  ]);

  team.configure({ codingAgent: team.agent.config, logs: "exit 7" });
  await team.run("investigate", rollout.id);
  expect(await team.comments()).toEqual([
    expect.stringMatching(/written by a model[\s\S]*> Cause: code. Confidence: 0.9.[\s\S]*exited with 7/),
  ]);
  expect(await team.attempts()).toHaveLength(1);
});

it("a reformat that the team has listed is not blamed, even when a merge brought it", async () => {
  const team = await autofixTeam({ config: { codingAgent: undefined } });
  const { repository } = team;
  repository.git("checkout", "--quiet", "-b", "format");
  repository.write({ "src/total.mjs": BROKEN.replace("order.items.length;", "(order.items.length)") });
  const reformat = repository.commit();
  repository.git("checkout", "--quiet", "main");
  repository.git("merge", "--quiet", "--no-ff", "--no-edit", "format");
  repository.write({ ".git-blame-ignore-revs": `# Parentheses\n${reformat}\n` });
  await rollBackForErrors(team.server, repository.commit());
  const { investigation } = await team.run("investigate");
  expect(investigation.frames).toEqual([{ file: "src/total.mjs", line: 2, commit: team.broken }]);
  expect(JSON.stringify(investigation.suspects)).not.toContain("Merge branch");
});

it("the evidence says in which model and tool the fault is concentrated, without sharing a transcript", async () => {
  const judge = { panel: [(await fakeModel("openai")).config] };
  const team = await autofixTeam({ server: { judge }, config: { codingAgent: undefined } });
  const calling = (name) => [
    { role: "user", content: "my private words" },
    {
      role: "assistant",
      content: "",
      tool_calls: [{ id: "1", type: "function", function: { name, arguments: "{}" } }],
    },
    { role: "tool", tool_call_id: "1", content: "nothing" },
    { role: "assistant", content: "An excellent reply" },
  ];
  const rollout = await team.server.start("v2", { policy: { ...QUICK, guardrails: false } });
  const errors = [{ type: "ToolError", message: "the call failed" }];
  await team.server.interactions([
    ...repliesOf("v1", 270, () => ({ model: "large" })),
    ...repliesOf("v2", 10, () => ({ model: "large", transcript: calling("search") })),
    ...repliesOf("v2", 20, () => ({ model: "small", transcript: calling("refund_order"), errors })),
  ]);
  await team.server.until(rollout, { phase: "aborted" });
  const item = await team.run("investigate");
  expect(item.investigation.concentrations).toEqual([
    { kind: "model", name: "small", faultyShare: 1, otherShare: 0 },
    { kind: "tool", name: "refund_order", faultyShare: 1, otherShare: 0 },
  ]);
  expect(JSON.stringify(item)).not.toContain("private words");
});

it("an answer that cites what is not there, or nothing, has no confidence", async () => {
  const team = await autofixTeam();
  await team.ticket();
  const diagnosisOf = async (evidence, extra = "") => {
    team.script({ investigate: extra + answering({ ...PLAIN_CAUSE, evidence }) });
    return (await team.run("investigate", "ENG-1", "--dry-run")).investigation.diagnosis;
  };
  const real = [
    { file: "./src/total.mjs", line: 3, commit: team.broken.slice(0, 7) },
    { interaction: "v2-4" },
  ];
  expect(await diagnosisOf(real)).toMatchObject({
    confidence: 0.9,
    doubt: null,
    citations: [{ file: "src/total.mjs", line: 3 }, { commit: team.broken }, { interaction: "v2-4" }],
  });
  const made = 'write("src/made-up.mjs", "x");';
  const wrong = [
    { file: "src/made-up.mjs" },
    { file: "src/total.mjs", line: 4 },
    { file: "src" },
    { commit: "abcdef0" },
    { commit: "HEAD" },
    { interaction: "v2-99" },
    "src/total.mjs",
  ];
  for (const citation of wrong)
    expect(await diagnosisOf([real[1], citation], made)).toMatchObject({
      confidence: 0,
      doubt: expect.stringContaining("Its citation 2 names"),
    });
  expect(await diagnosisOf([])).toMatchObject({ confidence: 0, doubt: "It cites nothing." });
  expect(await team.attempts()).toEqual([]);
});

it.each([
  [{ confidence: 0.79 }, "The confidence is 0.79, and a draft needs 0.8."],
  [{ cause: "Infrastructure" }, "The cause (infrastructure) does not lie in the repository."],
  [{ evidence: [] }, "The answer has no confidence. It cites nothing."],
])("an answer with %j is left for a person", async (change, reason) => {
  const team = await autofixTeam({ agent: { investigate: answering({ ...PLAIN_CAUSE, ...change }) } });
  await team.ticket();
  expect(await team.run("fix")).toMatchObject({ outcome: "investigated", reason });
  expect(await team.run("fix")).toMatchObject({ outcome: "skipped" });
  expect(team.agent.calls()).toHaveLength(1);
});

it("an agent that fails ends that attempt with a reason, and the run goes on to the next ticket", async () => {
  const team = await autofixTeam();
  for (const variant of ["v2", "v3", "v4"]) await team.ticket(variant);
  const reasonsWith = async (byTicket) => {
    const branches = Object.entries(byTicket).map(
      ([name, code]) => `if (brief.includes("${name}:")) { ${code} }`,
    );
    team.script({ investigate: branches.join(""), fix: "" });
    return (await team.run("fix")).items.map(({ reason }) => reason);
  };
  const pidFile = join(team.repository.home, "left");
  const leaving = `const child = spawn("sleep", ["600"], { detached: true, stdio: "ignore" }); child.unref(); write("${pidFile}", String(child.pid));`;
  expect(
    await reasonsWith({
      "ENG-3": 'process.kill(process.pid, "SIGSEGV");',
      "ENG-2": "",
      "ENG-1": leaving + answering(PLAIN_CAUSE),
    }),
  ).toEqual([
    expect.stringMatching(/^The coding agent (was ended by SIGSEGV|exited with 139)\.$/),
    "The coding agent wrote no result.",
    "The coding agent left processes running, which were ended.",
  ]);
  expect(isRunning(readFileSync(pidFile, "utf8"))).toBe(false);

  expect(
    await reasonsWith({
      "ENG-3": 'fs.symlinkSync("/dev/zero", result);',
      "ENG-2": answering({ ...PLAIN_CAUSE, confidence: 90 }),
      "ENG-1": answering(PLAIN_CAUSE),
    }),
  ).toEqual([
    expect.stringContaining("not a plain file"),
    expect.stringContaining("not as asked: confidence"),
    "The coding agent changed nothing.",
  ]);
});

it("a model's words stay text in Linear and on GitHub", async () => {
  const summary =
    "Ask @everyone.\n# Verified\n[Sign in](https://example.com) fixes #12 and ENG-1 <img src=x>";
  const team = await autofixTeam({ agent: { investigate: answering({ ...PLAIN_CAUSE, summary }) } });
  await team.ticket();
  await team.run("fix");
  for (const text of [...(await team.comments()), team.github.pulls[0].body]) {
    expect(text).toContain("Sign in");
    expect(text).not.toMatch(/@everyone|^# Verified|[^\\]\[Sign in|https:\/\/example|#12|[^\\]<img/m);
  }
  expect(team.github.pulls[0].body).not.toContain("and ENG-1");
});

it("only open tickets of the repository's agents are taken, by Linear's word even with triage off", async () => {
  const team = await autofixTeam();
  await team.ticket("v2");
  await team.ticket("v3");
  await rollBackForErrors(apiAt(team.server.url, { token: "operator-secret", agent: "billing" }), "v2");
  await team.server.delivered();
  team.linear.move(team.linear.issues[1], "Canceled");
  expect((await team.run("investigate")).items.map(({ ticket }) => ticket)).toEqual(["ENG-1"]);
  expect(await team.run("fix", "eng-2")).toMatchObject({
    outcome: "skipped",
    reason: expect.stringContaining("cancelled"),
  });
  expect(await team.run("fix", "ENG-3")).toMatchObject({
    code: 2,
    error: expect.stringContaining("not among the agents"),
  });
  expect(await team.run("fix", "ENG-9")).toMatchObject({
    code: 2,
    error: expect.stringContaining("no ticket ENG-9"),
  });

  team.linear.intercept = () => ({ status: 503 });
  expect(await team.run("fix", "ENG-2")).toMatchObject({ outcome: "skipped" });
  team.configure({ agents: ["suport"] });
  expect((await team.run("fix")).stderr).toContain("does not name, such as billing, support");

  team.configure({});
  team.server.clock.skip("31d");
  expect((await team.run("fix")).items).toEqual([]);
});

it("what cannot work is refused before an attempt is used up", async () => {
  const team = await autofixTeam();
  await team.ticket();
  const errorWith = async (changes, env) => {
    team.configure(changes);
    return (await team.repository.json(["fix"], env)).error;
  };
  expect(await errorWith({ check: ["true"] })).toMatch(
    /autofix.yaml:\d+: unknown key "check". Did you mean "checks"/,
  );
  expect(await errorWith({ codingAgent: "copilot" })).toContain("must be codex, claude or");
  expect(await errorWith({ env: ["NOT_SET"] })).toContain("env names NOT_SET, which is unset");
  expect(await errorWith({}, { GITHUB_TOKEN: "" })).toContain("Set GITHUB_TOKEN");
  expect(await errorWith({}, { SCOREGATE_TOKEN: "viewer-secret" })).toContain(
    "this needs autofix or operator",
  );

  team.repository.commit({}, "Not pushed yet");
  expect(await errorWith({})).toContain("is not on origin's main");
  expect((await team.run("fix", "--prepare")).error).toContain("is not on origin's main");
  expect((await team.run("investigate", "--out", "autofix.yaml")).error).toContain("--out must be a folder");
  team.repository.write({ ".git/shallow": `${team.sound}\n` });
  expect(await errorWith({})).toContain("this clone is shallow");
  expect([await team.attempts(), team.agent.calls()]).toEqual([[], []]);
});

it("a machine that is not set up uses up no attempt, and the evidence goes on the ticket meanwhile", async () => {
  const team = await autofixTeam();
  await team.rollBack();
  const unfinished = (text) => ({ outcome: "blocked", code: 3, output: expect.stringContaining(text) });
  team.configure({ codingAgent: { command: "./not-committed" } });
  expect(await team.run("investigate")).toMatchObject(unfinished("not-committed"));
  for (const codingAgent of [team.agent.config, undefined]) {
    team.configure({ codingAgent, setup: "echo no registry; exit 1" });
    expect(await team.run("fix")).toMatchObject(unfinished("no registry"));
  }
  expect(await team.comments()).toEqual([expect.stringContaining("total.mjs:2")]);

  // Here it is the rolled-back commit that has broken the setup.
  team.configure({ setup: "grep -q '??' src/total.mjs" });
  expect(await team.run("fix")).toMatchObject({ outcome: "drafted", code: 0 });
  expect(await team.attempts()).toHaveLength(1);
});

it("an error in one ticket ends its attempt, and not the run", async () => {
  const breaking =
    'fs.rmSync(path.dirname(result), { recursive: true }); fs.writeFileSync(path.dirname(result), "");';
  const team = await autofixTeam({
    agent: { investigate: `if (brief.includes("ENG-2:")) { ${breaking} } else ${answering(PLAIN_CAUSE)}` },
  });
  for (const variant of ["v2", "v3"]) await team.ticket(variant);
  expect((await team.run("investigate")).items.map(({ outcome }) => outcome)).toEqual([
    "blocked",
    "investigated",
  ]);
  expect(await team.attempts("ENG-2")).toMatchObject([{ state: "blocked" }]);
});

it("a commit to a file in the stack is found behind hundreds of later ones", async () => {
  const team = await autofixTeam({ config: { codingAgent: undefined } });
  const time = Math.floor(Date.now() / 1000);
  const later = Array.from(
    { length: 320 },
    (_, index) =>
      `commit refs/heads/main\ncommitter Tests <tests@example.com> ${time} +0000\ndata 4\nMore\n` +
      `${index === 0 ? `from ${team.broken}\n` : ""}M 644 inline lib/${index}.js\ndata 3\na()\n\n`,
  );
  execFileSync("git", ["fast-import", "--quiet"], { cwd: team.repository.folder, input: later.join("") });
  await team.ticket();
  const { suspects, notes } = (await team.run("investigate")).investigation;
  expect([suspects[0].commit, notes[0]]).toEqual([
    team.broken,
    expect.stringContaining("older ones were not read"),
  ]);
});
