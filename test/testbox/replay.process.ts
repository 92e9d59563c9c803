import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { readAnswer } from "../../src/testbox/replay/read-answer.ts";
import { completion, fakeModel } from "../support/models.ts";
import { casesOf, manifestWith, NUMBER_JUDGE, replayOf, serviceRepository, serviceWith } from "./service.ts";

const answering = (content) => serviceWith(`return { content: "${content}" };`);
const files = { "cases.jsonl": casesOf(40), "judge.mjs": NUMBER_JUDGE };
const PROVE = ["prove", "--against", "main"];

const asked = [{ role: "user", content: "Hi" }];
const reply = { role: "assistant", content: "Hello" };

it.each([
  ["content", { content: "Hello" }],
  ["new messages", { messages: [reply] }],
  ["the whole conversation", { messages: [{ role: "system", content: "You are v2" }, ...asked, reply] }],
  ["a chat completion", { model: "v2", ...completion({ content: "Hello" }) }],
])("an answer as %s gives the same transcript", (_, body) => {
  const answer = readAnswer(asked, { kind: "answered", status: 200, body: JSON.stringify(body) });
  expect(answer).toEqual({ kind: "answered", transcript: [...asked, reply] });
});

it.each(['{"error":"no"}', "Hello", JSON.stringify({ messages: asked })])("%s is no answer", (body) => {
  expect(readAnswer(asked, { kind: "answered", status: 200, body }).kind).toBe("unanswered");
});

it("the judge cannot tell the sides, and the old scores are cached until the case or the judge changes", async () => {
  const repository = serviceRepository(answering(4), [], {}, files);
  const seenFile = join(repository.home, "seen");
  repository.write({
    "app.mjs": answering(3),
    "testbox.yaml": manifestWith([replayOf({}, { env: { SEEN: seenFile } })]),
  });
  const runs = () =>
    readFileSync(seenFile, "utf8")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
  const oldAnswersJudged = async () => {
    const proof = await repository.json(PROVE);
    expect(proof).toMatchObject({ code: 1, checks: [{ replay: { test: { pairs: 40, drop: 1 } } }] });
    return runs()
      .flat()
      .filter(({ transcript }) => transcript[1].content === "4").length;
  };

  expect(await oldAnswersJudged()).toBe(40);
  for (const run of runs()) {
    expect(Object.keys(run[0])).toEqual(["id", "transcript"]);
    expect(new Set(run.map(({ transcript }) => transcript[1].content))).toEqual(new Set(["3", "4"]));
  }
  expect(await oldAnswersJudged()).toBe(40);
  repository.replace("cases.jsonl", "question 7", "another question");
  expect(await oldAnswersJudged()).toBe(41);
  repository.write({ "judge.mjs": `${NUMBER_JUDGE}// stricter` });
  expect(await oldAnswersJudged()).toBe(81);
});

it("the cache does not make a flaky old commit look reliable", async () => {
  const source = serviceWith(
    `if (existsSync(process.env.FLAKY) && /question 1/.test(body)) response.statusCode = 503; return { content: "4" };`,
    'import { existsSync } from "node:fs";',
  );
  const repository = serviceRepository(source, [], {}, files);
  repository.commit({
    "testbox.yaml": manifestWith([replayOf()], { env: { FLAKY: join(repository.home, "flaky") } }),
  });
  expect((await repository.json(PROVE)).verdict).toBe("proved");
  repository.write({ "../flaky": "" });
  expect((await repository.json(PROVE)).verdict).toBe("unclear");
});

it("a replay that cannot be judged or compared is no pass", async () => {
  const checks = [
    replayOf({ judge: "echo no key; exit 3" }),
    replayOf({ judge: `echo '{"id":"c0","score":9}'` }),
    replayOf({ judge: "true" }),
    replayOf({ judge: undefined }),
    replayOf({ judge: "sleep 600" }, { timeout: "300ms" }),
    replayOf({ cases: "limited.jsonl" }),
  ];
  const repository = serviceRepository(
    "process.exit(1)",
    checks,
    {},
    { ...files, "limited.jsonl": casesOf(40, () => ({ atLeast: 3 })) },
  );
  repository.write({ "app.mjs": answering(4) });
  const proof = await repository.json(PROVE);
  expect(proof.checks.map(({ outcome, seen }) => `${outcome}: ${seen}`)).toEqual([
    "could-not-run: The judge exited with 3. no key",
    expect.stringMatching(/^could-not-run: .* 9 is off .* 1 to 4/),
    expect.stringMatching(/^could-not-run: 40 cases got no answer or no score/),
    expect.stringMatching(/^could-not-run: The replay has no judge/),
    expect.stringMatching(/^could-not-run: It did not finish/),
    "unclear: app does not run at main, so there is nothing to compare with.",
  ]);
  expect(proof.against.problem.message).toBe("app exited with 1 before it was ready.");
});

it("without a judge of its own the panel judges, and needs none of the config's other secrets", async () => {
  const model = await fakeModel("openai");
  const variable = (name) => `\${${name}}`;
  const config = {
    linear: { apiKey: variable("LINEAR_KEY"), team: "ENG" },
    judge: { panel: [{ ...model.config, apiKey: variable("JUDGE_KEY") }] },
  };
  const more = { "cases.jsonl": casesOf(30), "scoregate.yaml": config };
  const repository = serviceRepository(
    answering("reply=excellent"),
    [replayOf({ judge: undefined })],
    {},
    more,
  );
  repository.write({ "app.mjs": answering("reply=good") });
  expect(await repository.json(PROVE, { JUDGE_KEY: model.config.apiKey })).toMatchObject({
    code: 1,
    checks: [{ seen: expect.stringContaining("Average 3.00 against 4.00 over 30 cases") }],
  });
});
