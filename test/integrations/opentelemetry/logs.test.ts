import { gzipSync } from "node:zlib";
import { OTLPLogExporter as JsonExporter } from "@opentelemetry/exporter-logs-otlp-http";
import { OTLPLogExporter as ProtobufExporter } from "@opentelemetry/exporter-logs-otlp-proto";
import { BatchLogRecordProcessor, LoggerProvider } from "@opentelemetry/sdk-logs";
import fc from "fast-check";
import protobuf from "protobufjs";
import { describe, expect, it } from "vitest";
import { configSchema } from "../../../src/server/config.ts";
import { repliesOf } from "../../support/api.ts";
import { withOddField } from "../../support/odd-json.ts";
import { testServer } from "../../support/server.ts";

const tokens = [{ name: "agent", role: "operator", token: "secret", agents: ["support"] }];

async function withSource(scale = { min: 0, max: 1 }) {
  const server = await testServer({
    tokens,
    sources: { opentelemetry: { score: "helpfulness", scale, metrics: { toxic: "toxicity" } } },
  });
  return { server, rollout: await server.start("v2") };
}

const evaluation = (id, attributes) => ({
  eventName: "gen_ai.evaluation.result",
  attributes: {
    "scoregate.agent": "support",
    "gen_ai.evaluation.name": "helpfulness",
    "gen_ai.response.id": id,
    ...attributes,
  },
});
const valued = (id, value) => evaluation(id, { "gen_ai.evaluation.score.value": value });

describe.each([
  ["JSON", JsonExporter, "none"],
  ["JSON with gzip", JsonExporter, "gzip"],
  ["protobuf", ProtobufExporter, "none"],
  ["protobuf with gzip", ProtobufExporter, "gzip"],
])("the official exporter for %s", (_, Exporter, compression) => {
  const emit = async ({ url }, events) => {
    const exporter = new Exporter({
      url: `${url}/v1/logs`,
      compression,
      headers: { authorization: "Bearer secret" },
    });
    const provider = new LoggerProvider({ processors: [new BatchLogRecordProcessor({ exporter })] });
    for (const event of events) provider.getLogger("test").emit(event);
    await provider.shutdown();
  };

  it("turns evaluations into scores on the policy's scale, and shows those that find no interaction", async () => {
    const { server, rollout } = await withSource();
    const replies = repliesOf("v2", 3);
    await server.interactions(replies);
    const scores = [0, 0.5, 1].map((value, index) => valued(replies[index].id, value));
    const others = [
      { body: "a plain log line" },
      evaluation("x", { "gen_ai.evaluation.name": "tone" }),
      evaluation("y", { "error.type": "timeout" }),
    ];
    await emit(server, [...scores, ...scores, ...others, valued("stray", 1)]);

    expect((await server.get(`/v1/rollouts/${rollout.id}/cohort`)).items.map(({ score }) => score)).toEqual([
      1, 2.5, 4,
    ]);
    expect((await server.rollout(rollout)).uncounted).toMatchObject([
      { reason: "no-interaction", records: 1 },
    ]);
  });

  it("turns a mapped evaluation into a metric, and keeps a score's explanation", async () => {
    const { server } = await withSource();
    await emit(server, [
      evaluation("one", { "gen_ai.evaluation.score.value": 1, "gen_ai.evaluation.explanation": "It helps." }),
      evaluation("one", { "gen_ai.evaluation.score.value": 7.5, "gen_ai.evaluation.name": "toxic" }),
    ]);
    expect(await server.get(`${server.base}/interactions/one`)).toMatchObject({
      scores: [{ score: 4, reasoning: "It helps." }],
      metrics: [{ name: "toxicity", value: 7.5 }],
    });
  });

  it("turns exceptions into errors, before or after their interaction, and counts a resent one once", async () => {
    const { server, rollout } = await withSource();
    server.clock.skip("1ms");
    const replies = repliesOf("v2", 6, (index) => (index % 2 ? { subject: null } : {}));
    const exceptions = replies.map(({ id }) => ({
      eventName: "exception",
      attributes: {
        "scoregate.agent": "support",
        "scoregate.interaction.id": id,
        "exception.type": "ToolError",
        "exception.message": `order ${id}0`,
      },
    }));
    await server.act(rollout, "pause");
    await server.interactions(replies.slice(0, 2));
    await emit(server, [...exceptions, ...exceptions]);
    await server.interactions(replies.slice(2));

    const { ticket } = await server.until(rollout, { reason: { code: "error-surge" } });
    expect(ticket.data.errorClusters).toMatchObject([
      { type: "ToolError", subjects: { canary: 6 } },
      { id: "any-error", subjects: { canary: 6 } },
    ]);
  });
});

describe("the receiver", () => {
  const post = async ({ url }, body, headers) => {
    const response = await fetch(`${url}/v1/logs`, {
      method: "POST",
      body,
      headers: { authorization: "Bearer secret", "content-type": "application/json", ...headers },
    });
    return [response.status, await response.text()];
  };
  const logs = (agent, ...records) =>
    JSON.stringify({
      resourceLogs: [
        {
          resource: { attributes: [{ key: "service.name", value: { stringValue: agent } }] },
          scopeLogs: [{ logRecords: records }],
        },
      ],
    });
  const labelled = (traceId, label) => ({
    eventName: "gen_ai.evaluation.result",
    traceId,
    attributes: Object.entries({
      "gen_ai.evaluation.name": "helpfulness",
      "gen_ai.evaluation.score.label": label,
      "scoregate.variant": "v2",
    }).map(([key, stringValue]) => ({ key, value: { stringValue } })),
  });

  it("maps pass and fail, joins by trace id, and answers a partial success for the rest", async () => {
    const { server, rollout } = await withSource(["fail", "pass"]);
    expect(
      await post(
        server,
        logs("support", labelled("AA", "PASS"), labelled("bb", "fail"), labelled("cc", "maybe")),
      ),
    ).toEqual([
      200,
      '{"partialSuccess":{"rejectedLogRecords":1,"errorMessage":"the score is off the scale that the config states"}}',
    ]);
    expect((await server.get(`/v1/rollouts/${rollout.id}/cohort`)).items).toMatchObject([
      { id: "bb", score: 1 },
      { id: "aa", score: 4 },
      { score: null },
    ]);
    expect((await post(server, logs("billing", labelled("dd", "pass"))))[1]).toContain(
      "does not reach this agent",
    );
  });

  it("lets no JSON value in any field of a record, a scope or a resource cost the others", async () => {
    const { server } = await withSource(["fail", "pass"]);
    const resourceOf = (...records) => JSON.parse(logs("support", ...records)).resourceLogs[0];
    const exception = {
      eventName: "exception",
      timeUnixNano: "1700000000000000000",
      traceId: "ee",
      attributes: [{ key: "exception.message", value: { stringValue: "boom" } }],
    };
    const oddRecords = fc.array(fc.oneof(withOddField(exception), withOddField(labelled("ff", "pass"))), {
      minLength: 30,
    });
    const oddResources = fc.array(withOddField(resourceOf(exception)), { minLength: 30 });
    let made = 0;
    const costsNoOther = async (records, resources) => {
      const id = `good-${++made}`;
      const resourceLogs = [...resources, resourceOf(...records, labelled(id, "pass"))];
      expect((await post(server, JSON.stringify({ resourceLogs })))[0]).toBe(200);
      expect(await server.get(`${server.base}/interactions/${id}`)).toMatchObject({ score: 4 });
    };
    await fc.assert(fc.asyncProperty(oddRecords, oddResources, costsNoOther), {
      seed: 1,
      numRuns: 20,
      endOnFailure: true,
    });
  });

  it("keeps an export in protobuf that holds a text that is not UTF-8", async () => {
    const { server } = await withSource(["fail", "pass"]);
    const field = (number, ...parts) => {
      const bytes = Buffer.concat(parts.map((part) => Buffer.from(part)));
      return protobuf.Writer.create()
        .uint32(8 * number + 2)
        .bytes(bytes)
        .finish();
    };
    const attributes = Object.entries({
      "scoregate.agent": "support",
      "scoregate.interaction.id": "one",
      "exception.message": [0x61, 0xf0, 0x9f],
    }).map(([key, text]) => field(6, field(1, key), field(2, field(1, text))));
    const body = field(1, field(2, field(2, ...attributes)));
    expect((await post(server, body, { "content-type": "application/x-protobuf" }))[0]).toBe(200);
    expect((await server.get(`${server.base}/interactions/one`)).errors).toHaveLength(1);
  });

  it("refuses what it cannot decode, and a gzip bomb", async () => {
    const { server } = await withSource();
    expect(await post(server, "\u00ff\u00ff", { "content-type": "application/x-protobuf" })).toEqual([
      400,
      expect.stringContaining("not OTLP"),
    ]);
    expect(await post(server, gzipSync(Buffer.alloc(40_000_000)), { "content-encoding": "gzip" })).toEqual([
      413,
      expect.stringContaining("16 MB"),
    ]);
  });

  it.each([
    [["hallucinated", "factual"], "its label"],
    [{ min: 1, max: 0 }, "a scale on which lower is better"],
  ])(
    "reads a hallucination of 1 as the worst score on %j, by %s, and prefers the trace id",
    async (scale) => {
      const { server, rollout } = await withSource(scale);
      const event = labelled("aa", "hallucinated");
      event.attributes.push(
        { key: "gen_ai.evaluation.score.value", value: { intValue: 1 } },
        { key: "gen_ai.response.id", value: { stringValue: "chat-1" } },
      );
      await post(server, logs("support", event));
      expect((await server.get(`/v1/rollouts/${rollout.id}/cohort`)).items).toMatchObject([
        { id: "aa", score: 1 },
      ]);
    },
  );

  it("does not start without the score's scale", () => {
    expect(
      configSchema.safeParse({ sources: { opentelemetry: { score: "a" } } }).error.issues[0].message,
    ).toContain("must state the score's scale");
  });
});
