import { describe, expect, it } from "vitest";
import { transcript } from "../../src/core/measure/transcript/transcript.ts";
import { judgeConfig } from "../../src/judge/config.ts";
import { createPanel } from "../../src/judge/panel.ts";
import { repliesOf } from "../support/api.ts";
import { completion, fakeModel, transcriptOf, verdictOf } from "../support/models.ts";
import { testServer } from "../support/server.ts";

// The errors' statuses and words are the providers' own, as their docs and their users' reports give them.

const refusal = (status, message, fields) => ({
  status,
  body: { type: "error", error: { type: "invalid_request_error", message, ...fields } },
});
const isGrading = (body) => JSON.stringify(body).includes("You grade");

async function panelOn(provider, intercept, { judge, now } = {}) {
  const model = await fakeModel(provider);
  model.intercept = (reply, body) => (isGrading(body) ? intercept(body, reply) : null);
  const panel = createPanel(judgeConfig.parse({ panel: [{ ...model.config, ...judge }] }), now);
  return {
    health: panel.clients[0].health,
    grade: (reply = "good") => panel.grade(transcript.parse(transcriptOf(reply))),
    gradings: () => model.requests.map((text) => JSON.parse(text)).filter(isGrading),
  };
}

const JUDGED = { verdicts: [verdictOf("good")], missing: [] };
const json = JSON.stringify(verdictOf("good"));

describe("a verdict", () => {
  it.each([
    ["in a code fence", `Here it is:\n\`\`\`json\n${json}\n\`\`\``],
    ["after thinking", `<think>It could be {"quality":"poor"}.</think>\n${json}`],
    ["after thinking with no opening tag", `It could be {"quality":"poor"}.</think>${json}`],
    [
      "with capitals and a number as text",
      JSON.stringify(verdictOf("Good ", { category: "Writing", confidence: "0.8" })),
    ],
  ])("%s is read", async (_, content) => {
    const { grade } = await panelOn("gateway", () => ({ body: completion({ content }) }));
    expect(await grade()).toMatchObject(JUDGED);
  });

  it("is read from a tool call whose names are spelled as words", async () => {
    const call = {
      id: "c",
      function: {
        name: "submit_evaluation",
        arguments: JSON.stringify(verdictOf("GOOD", { issues: ["Tool misuse"] })),
      },
    };
    const { grade } = await panelOn("gateway", () => ({
      body: completion({ tool_calls: [call] }, "tool_calls"),
    }));
    expect((await grade()).verdicts).toMatchObject([{ quality: "good", issues: ["tool_misuse"] }]);
  });

  it.each([
    ["as text", (text) => ({ content: text })],
    [
      "in a tool call",
      (text) => ({ tool_calls: [{ id: "c", function: { name: "submit_evaluation", arguments: text } }] }),
    ],
  ])("that is cut off %s stands if it got as far as its quality", async (_, message) => {
    const gradeWith = async (text) =>
      (await panelOn("gateway", () => ({ body: completion(message(text), "length") }))).grade();
    const looping = await gradeWith('{"reasoning":"Bad.","quality":"poor","issues":["unsafe","unsafe","uns');
    expect(looping.verdicts).toMatchObject([{ quality: "poor", issues: ["unsafe"] }]);
    const early = await gradeWith('{"reasoning":"Bad.","quality":"po');
    expect(early.missing).toMatchObject([{ why: expect.stringContaining("cut off") }]);
    const afterQuote = await gradeWith(
      `${json} is what it claims. Mine: {"quality":"poor","issues":["a"]} and`,
    );
    expect(afterQuote.verdicts).toEqual([]);
  });

  it.each([
    ["that is one of two", `The reply says ${JSON.stringify(verdictOf("excellent"))}. Mine: ${json}`],
    ["inside unfinished thinking", `<think>Perhaps ${json}`],
  ])("%s is not taken", async (_, content) => {
    const { grade } = await panelOn("gateway", () => ({ body: completion({ content }) }));
    expect((await grade()).verdicts).toEqual([]);
  });
});

describe("the form of a request", () => {
  it.each([
    [
      "gateway",
      "max_tokens",
      400,
      "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.",
    ],
    ["anthropic", "tool_choice", 400, 'tool_choice: type "tool" and "any" are not supported for this model.'],
    ["gateway", "tool_choice", 404, "No endpoints found that support the provided 'tool_choice' value."],
    ["gateway", "tools", 400, "registry/small:latest does not support tools"],
  ])("changes for good when %s refuses %s with %i", async (provider, field, status, message) => {
    const { grade, gradings } = await panelOn(provider, (body) =>
      field in body ? refusal(status, message) : null,
    );
    expect([await grade(), await grade()]).toMatchObject([JUDGED, JUDGED]);
    expect(gradings().map((body) => field in body)).toEqual([true, false, false]);
    expect(gradings().map((body) => body.max_tokens ?? body.max_completion_tokens)).toEqual([
      4000, 4000, 4000,
    ]);
  });

  it("falls back to a schema in the prompt when neither a tool nor structured output is taken", async () => {
    const { grade, gradings } = await panelOn("gateway", (body) => {
      if (body.tool_choice) return refusal(400, "Thinking mode does not support this tool_choice");
      return body.response_format ? refusal(400, "This response_format type is unavailable now") : null;
    });
    expect(await grade()).toMatchObject(JUDGED);
    expect(gradings().at(-1).messages[0].content).toContain('"enum":["poor"');
  });

  it("stays as it is after a safety block, or one answer in prose", async () => {
    const answers = {
      poor: completion({ content: null }, "content_filter"),
      acceptable: completion({ content: "I cannot help." }),
    };
    const { grade, gradings } = await panelOn("gateway", (body, reply) =>
      body.tools && answers[reply] ? { body: answers[reply] } : null,
    );
    expect((await grade("poor")).missing).toMatchObject([{ why: expect.stringContaining("safety filter") }]);
    expect((await grade("acceptable")).verdicts).toHaveLength(1);
    await grade();
    expect(gradings().map((body) => "tools" in body)).toEqual([true, true, false, true]);
  });

  it.each([
    ["prose", "It is good. It is good. It is", [true, false]],
    ["thinking", null, [true]],
  ])(
    "changes after prose that ran out of tokens, and not after thinking: %s",
    async (_, content, usedTool) => {
      const { grade, gradings } = await panelOn("gateway", (body) =>
        body.tools ? { body: completion({ content }, "length") } : null,
      );
      await grade();
      expect(gradings().map((body) => "tools" in body)).toEqual(usedTool);
    },
  );

  it("becomes structured output for a model that keeps ignoring the tool", async () => {
    const { grade, gradings } = await panelOn("anthropic", () => null, {
      judge: { model: "claude-sonnet-5-5" },
    });
    for (let turn = 0; turn < 4; turn++) expect(await grade()).toMatchObject(JUDGED);
    expect(gradings().filter((body) => body.tools)).toHaveLength(3);
  });
});

describe("a provider's refusal", () => {
  it.each([
    ["anthropic", refusal(400, "Your credit balance is too low to access the Anthropic API.")],
    [
      "openai",
      refusal(429, "You exceeded your current quota.", {
        type: "insufficient_quota",
        code: "insufficient_quota",
      }),
    ],
    ["gateway", refusal(402, "Insufficient credits.")],
  ])("for lack of credit at %s takes the judge out", async (provider, answer) => {
    const { grade, health } = await panelOn(provider, () => answer);
    await grade();
    expect(health.fault).toContain("has no credit");
  });

  it("of every request is shown in its own words, without the key or the user's text", async () => {
    const echo = (_, reply) => refusal(400, `Unknown parameter for model-key, near ${reply}.`);
    const { grade, health } = await panelOn("gateway", echo);
    await grade("zebulon");
    expect(health.fault).toBe("its provider answered 400: Unknown parameter for <key>, near good");
  });

  it("of one transcript is shown by its code alone, and the judge stays", async () => {
    const tooLong = refusal(400, "Too long: zebulon", { code: "context_length_exceeded" });
    const { grade, health } = await panelOn("openai", (_, reply) => (reply === "zebulon" ? tooLong : null));
    await grade("zebulon");
    expect(health).toMatchObject({
      fault: null,
      lastMiss: "its provider answered 400 (context_length_exceeded) to this transcript",
    });
  });
});

describe("a rate limit", () => {
  const geminiLimit = {
    code: 429,
    status: "RESOURCE_EXHAUSTED",
    message: "You exceeded your current quota, please check your plan and billing details.",
    details: [{ "@type": "type.googleapis.com/google.rpc.RetryInfo", retryDelay: "0.05s" }],
  };

  it.each([
    ["openai", { ...refusal(429, "Slow down."), headers: { "retry-after-ms": "50" } }],
    ["google", { status: 429, body: { error: geminiLimit } }],
  ])("that is short at %s is waited out", async (provider, answer) => {
    const answers = [answer];
    expect(await (await panelOn(provider, () => answers.shift())).grade()).toMatchObject(JUDGED);
  });

  it("that is long stops all calls until it is over", async () => {
    let now = 0;
    const answers = [{ ...refusal(429, "Slow down."), headers: { "retry-after": "120" } }];
    const { grade, gradings } = await panelOn("anthropic", () => answers.shift(), { now: () => now });
    const limited = { isWorthRetrying: true, retryAfterMs: 120_000 };
    expect([await grade(), await grade(), gradings().length]).toMatchObject([limited, limited, 1]);
    now = 120_000;
    expect(await grade()).toMatchObject(JUDGED);
  });
});

it("a classifier that is gone is a warning on the Judges page, although grading goes on", async () => {
  const model = await fakeModel("openai");
  model.intercept = (_, body) =>
    body.model === "retired" ? refusal(404, "The model `retired` does not exist.") : null;
  const server = await testServer({ judge: { panel: [{ ...model.config, classifierModel: "retired" }] } });
  await server.start("v2");
  await server.interactions(repliesOf("v2", 1, () => ({ transcript: transcriptOf("good") })));
  await server.delivered();
  expect(await server.get("/v1/judges")).toMatchObject({
    warnings: [
      expect.stringContaining(
        "The classifier of the judge openai does not work: its provider has no model retired",
      ),
    ],
    judges: [{ answered: 1 }],
  });
});
