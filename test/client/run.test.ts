import { Readable } from "node:stream";
import { setImmediate } from "node:timers/promises";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { generateText, streamText } from "ai";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { createClient } from "../../src/client/index.ts";
import { localServer } from "../support/http.ts";
import { completion } from "../support/models.ts";
import { outcomeOf, QUESTION, SDK_REPLIES, serverFor, summaryOf } from "./running.ts";

const request = { subject: "ann", messages: QUESTION };
const never = () => new Promise(() => {});
const SHADOW = { steps: ["shadow", 50] };

async function clientFor(policy = { steps: [50] }) {
  const served = await serverFor(policy);
  const errors = [];
  const onError = ({ message }) => errors.push(message);
  const gate = createClient({ url: served.url, agent: "support", fallback: { id: "v0" }, onError });
  onTestFinished(() => gate.close(0));
  await gate.ready();
  const outcomes = async () => {
    await gate.flush(20_000);
    return served.records.map(outcomeOf);
  };
  return { ...served, gate, errors, outcomes };
}

async function readAll(stream) {
  const chunks = [];
  for await (const chunk of stream) chunks.push(chunk);
  return chunks;
}

describe("run", () => {
  it("returns the handler's reply, and reports it with its figures and transcript", async () => {
    const { gate, records, sent } = await clientFor();
    const reply = await gate.run({ ...request, id: "r1" }, ({ config, note }) => {
      note({ tokens: 9, metrics: { cited: true } });
      note({ cost: 0.5, metrics: { steps: 2 } });
      return `from ${config.model}`;
    });
    await gate.flush();
    const { model } = records[0];
    expect([reply, sent.assignments.length]).toEqual([`from ${model}`, 1]);
    expect(records).toEqual([
      {
        id: "r1",
        subject: "ann",
        variant: model === "old" ? "v1" : "v2",
        at: expect.any(String),
        model,
        latencyMs: expect.toSatisfy((ms) => ms >= 10),
        tokens: 9,
        cost: 0.5,
        metrics: { cited: true, steps: 2 },
        transcript: [...QUESTION, { role: "assistant", content: reply }],
      },
    ]);
  });

  it("throws what the handler throws, and counts an empty reply or one that never ends as failed", async () => {
    const { gate, outcomes } = await clientFor();
    const error = new RangeError("no");
    const fail = () => {
      throw error;
    };
    await expect(gate.run(request, fail)).rejects.toBe(error);
    for (const empty of [" \n", undefined, completion({ content: null })])
      expect(await gate.run(request, () => empty)).toBe(empty);
    const afterTimeout = ({ signal }) =>
      new Promise((resolve) => signal.addEventListener("abort", () => resolve("late")));
    expect(await gate.run(request, afterTimeout, { timeoutMs: 1 })).toBe("late");
    expect(await outcomes()).toEqual([
      "RangeError",
      "EmptyReply",
      "EmptyReply",
      "EmptyReply",
      "ReplyTimeout",
    ]);
  });

  it("takes a noted reply or plain data, and says when it finds no text", async () => {
    const { gate, outcomes, errors } = await clientFor();
    await gate.run(request, ({ note }) => note({ reply: "sent by hand" }));
    await gate.run(request, () => ({ order: 7 }));
    await gate.run(request, () => new Response("hidden"));
    expect(await outcomes()).toEqual(["sent by hand", '{"order":7}', null]);
    expect(errors).toEqual([expect.stringContaining("found no text")]);
  });

  it("reports a stream when it ends, breaks, is left or is never read", async () => {
    const { gate, outcomes, records } = await clientFor();
    let cleanedUp = 0;
    async function* words(error) {
      try {
        yield* ["It ", "ships."];
        if (error) throw error;
      } finally {
        cleanedUp++;
      }
    }
    const whole = await gate.run(request, () => words());
    expect(await outcomes()).toEqual([]);
    expect(await readAll(whole)).toEqual(["It ", "ships."]);
    await expect(readAll(await gate.run(request, () => words(new TypeError("cut"))))).rejects.toThrow("cut");
    for await (const _ of await gate.run(request, () => words())) break;
    const bytes = await gate.run(request, () => new Response("Grüße").body);
    expect(await new Response(bytes).text()).toBe("Grüße");
    await readAll(await gate.run(request, async function* () {}));
    await gate.run(request, () => words(), { timeoutMs: 1 });
    await expect
      .poll(outcomes)
      .toEqual(["It ships.", "TypeError", null, "Grüße", "EmptyReply", "ReplyTimeout"]);
    expect([cleanedUp, records[2].latencyMs]).toEqual([3, undefined]);
  });

  it("counts a reader who gives up waiting as a failure, and stops the handler", async () => {
    const { gate, outcomes } = await clientFor();
    let given = null;
    const handler = ({ signal }) => {
      given = signal;
      return new ReadableStream({ pull: never });
    };
    const reader = (await gate.run(request, handler)).getReader();
    const reading = reader.read();
    await setImmediate();
    await Promise.all([reader.cancel(), reading]);
    expect([await outcomes(), given.aborted]).toEqual([["ReplyCancelled"], true]);
  });

  it("leaves the time in which a stream waits for its reader out of the latency", async () => {
    const { gate, records } = await clientFor();
    let now = performance.now();
    const clock = vi.spyOn(performance, "now").mockImplementation(() => now);
    async function* slowly() {
      for (const word of ["It ", "ships."]) {
        now += 10;
        yield word;
      }
    }
    for await (const _ of await gate.run(request, slowly)) now += 500;
    clock.mockRestore();
    await gate.flush();
    expect(records[0].latencyMs).toBe(20);
  });

  it("reads what the SDKs of OpenAI and Anthropic give", async () => {
    const { gate, records } = await clientFor();
    for (const { chunks, result } of SDK_REPLIES) {
      if (result) await gate.run(request, () => result);
      else await readAll(await gate.run(request, () => Readable.from(chunks)));
    }
    await gate.flush();
    expect(records.map(summaryOf)).toEqual(SDK_REPLIES.map(({ expected }) => expected));
  });

  it("reads the AI SDK's results and streams", async () => {
    const event = (delta, finish_reason) =>
      `data: ${JSON.stringify({ choices: [{ delta, finish_reason }] })}\n\n`;
    const events = [
      event({ reasoning_content: "Hm." }),
      event({ content: "It " }),
      event({ content: "ships." }, "stop"),
    ];
    const { url } = await localServer((_request, body) =>
      JSON.parse(body).stream
        ? { headers: { "content-type": "text/event-stream" }, body: events.join("") }
        : { body: completion({ content: "It ships." }) },
    );
    const model = createOpenAICompatible({ name: "local", baseURL: url })("small");
    const busy = await localServer(() => ({ status: 429 }));
    const unreachable = createOpenAICompatible({ name: "busy", baseURL: busy.url })("small");
    const { gate, outcomes } = await clientFor();
    await gate.run(request, ({ messages }) => generateText({ model, messages }));
    for (const part of ["textStream", "fullStream"])
      await readAll(await gate.run(request, ({ messages }) => streamText({ model, messages })[part]));
    const failing = streamText({ model: unreachable, messages: QUESTION, maxRetries: 0, onError() {} });
    await readAll(await gate.run(request, () => failing.fullStream));
    expect(await outcomes()).toEqual([
      [expect.objectContaining({ text: "It ships." })],
      "It ships.",
      "It ships.",
      "AI_APICallError",
    ]);
  });

  it("assigns nothing in a process that is one variant", async () => {
    const { gate, records, sent } = await clientFor();
    for (let user = 0; user < 20; user++)
      await gate.run({ subject: `u${user}`, variant: "v2" }, () => "Yes.");
    await gate.flush();
    expect([new Set(records.map(({ variant }) => variant)), sent.assignments]).toEqual([new Set(["v2"]), []]);
  });

  it.each([[["shadow", 50]], [["shadow"]], [[50]], [[100]]])(
    "calls a handler with no shadow option once for each request, under the steps %j",
    async (steps) => {
      const { gate, records } = await clientFor({ steps });
      const mails = [];
      const options = [undefined, {}, { shadow: false }, { shadow: "false" }];
      for (let user = 0; user < 40; user++)
        await gate.run({ subject: `u${user}` }, () => mails.push(user), options[user % 4]);
      await gate.close();
      expect([mails, records.length]).toEqual([[...Array(40).keys()], 40]);
    },
  );
});

describe("run in a shadow step", () => {
  it("answers the user first, and pairs that reply with the canary's to the same messages", async () => {
    const { gate, records, server, rollout } = await clientFor(SHADOW);
    const history = [...QUESTION];
    const calls = [];
    const handler = ({ variant, messages, isShadow, isSampled }) => {
      calls.push([variant, messages.length, isShadow, isSampled]);
      return variant;
    };
    const reply = await gate.run({ subject: "ann", messages: history }, handler, { shadow: true });
    history.push({ role: "assistant", content: reply });
    expect([reply, calls.length]).toEqual(["v1", 1]);
    await gate.flush();
    expect(calls).toEqual([
      ["v1", 1, false, true],
      ["v2", 1, true, true],
    ]);
    expect(records.map(({ shadow, model, transcript }) => [shadow, model, transcript.length])).toEqual([
      [undefined, "old", 2],
      [true, "new", 2],
    ]);
    await server.until(rollout, { pairs: { whole: 1, judged: 1, halves: 0 } });
  });

  it("lets no answer change the messages of another, or of the user", async () => {
    const { gate, outcomes } = await clientFor(SHADOW);
    const messages = structuredClone(QUESTION);
    const handler = ({ variant, ...rest }) => (rest.messages[0].content += ` ${variant}`);
    await gate.run({ subject: "ann", messages }, handler, { shadow: true });
    expect(await outcomes()).toEqual(["Where is my order? v1", "Where is my order? v2"]);
    expect(messages[0].content).toBe("Where is my order? v1");
  });

  it("sends both variants through a dry run, and the handler only once", async () => {
    const { gate, records, outcomes } = await clientFor(SHADOW);
    await gate.run(request, () => "mailed", { shadow: ({ variant }) => `dry ${variant}` });
    expect(await outcomes()).toEqual(["mailed", "dry v1", "dry v2"]);
    const { pair } = records[1];
    expect(records.map((record) => [record.pair, record.shadow])).toEqual([
      [undefined, undefined],
      [pair, true],
      [pair, true],
    ]);
  });

  it("leaves the canary out when the handler would answer the caller's changed list", async () => {
    const { gate, records, errors } = await clientFor(SHADOW);
    const messages = [...QUESTION];
    messages.push(await gate.run({ subject: "ann", messages }, () => ({ ...messages[0] }), { shadow: true }));
    messages.shift();
    await gate.flush();
    expect(records.map(({ variant }) => variant)).toEqual(["v1"]);
    expect(errors).toEqual([expect.stringContaining("the messages changed")]);
  });

  it.each([
    ["throws", "URIError", () => decodeURI("%")],
    ["hangs", "ReplyTimeout", never, 5],
    ["sends too much", "ReplyTooLong", () => "x".repeat(1_000_001)],
    [
      "floods",
      "ReplyTooLong",
      async function* () {
        for (;;) yield "x".repeat(99);
      },
    ],
  ])("counts a shadow that %s against the canary", async (_, type, misbehave, timeoutMs) => {
    const { gate, outcomes } = await clientFor(SHADOW);
    // More than it has room for at once, so each must have given its room back.
    for (let count = 0; count < 5; count++) {
      const handler = ({ isShadow }) => (isShadow ? misbehave() : "Yes.");
      expect(await gate.run(request, handler, { shadow: true, timeoutMs })).toBe("Yes.");
      expect((await outcomes()).slice(2 * count)).toEqual(["Yes.", type]);
    }
  });

  it("has four pairs under way at most, and blames nobody for those that a close cuts short", async () => {
    const { gate, records } = await clientFor(SHADOW);
    const signals = [];
    const handler = ({ isShadow, signal }) => (isShadow ? signals.push(signal) && never() : "Yes.");
    for (let count = 0; count < 30; count++) await gate.run(request, handler, { shadow: true });
    await expect.poll(() => records.length).toBe(30);
    await gate.close(0);
    expect(signals.map(({ aborted }) => aborted)).toEqual([true, true, true, true]);
    expect(records.filter(({ failed }) => failed)).toEqual([]);
  });
});

describe("under an audience", () => {
  const audience = { first: { staff: true }, never: { plan: "enterprise" } };

  it.each([[["shadow", 50]], [[99]]])(
    "no request of a subject that never names reaches the canary, in %j",
    async (steps) => {
      const { gate, sent } = await clientFor({ steps, audience });
      const answeredBy = new Set();
      const handler = ({ variant }) => answeredBy.add(variant) && "Yes.";
      for (const attributes of [{ plan: "enterprise", staff: true }, { staff: true }, undefined, null])
        for (let user = 0; user < 10; user++)
          await gate.run({ subject: `u${user}`, attributes }, handler, { shadow: true });
      await gate.close();
      expect([[...answeredBy], sent.assignments]).toEqual([["v1"], []]);
      expect(JSON.stringify(sent)).not.toContain("enterprise");
    },
  );

  it("report and score name the group that assign gave", async () => {
    const { gate, sent } = await clientFor({ steps: [1], audience });
    const { variant } = gate.assign("ann", { plan: "free", staff: true });
    gate.assign("bob", { plan: "free" });
    gate.report({ id: "a", variant, subject: "ann" });
    gate.report({ id: "b", variant: "v1", subject: "never assigned" });
    gate.score({ interactionId: "c", variant: "v1", subject: "bob", score: 3 });
    await gate.flush();
    const groups = [...sent.interactions, ...sent.scores].map((record) => record.audience);
    expect([variant, groups]).toEqual(["v2", ["first", undefined, "drawn"]]);
  });
});
