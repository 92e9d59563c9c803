import fc from "fast-check";
import { expect, it } from "vitest";
import { repliesOf } from "../../support/api.ts";
import { localServer } from "../../support/http.ts";
import { withOddField } from "../../support/odd-json.ts";
import { testServer } from "../../support/server.ts";

/** Stands in for the v3 scores API: newest first, by cursor, with a trace id only when the subject is asked for. */
async function fakeLangfuse() {
  const langfuse = { scores: [], script: [] };
  const { url } = await localServer(({ url: target, headers }) => {
    const { pathname, searchParams: query } = new URL(target, "http://langfuse");
    if (headers.authorization !== `Basic ${btoa("pk:sk")}`) return { status: 401, body: {} };
    if (pathname !== "/api/public/v3/scores" || query.get("limit") > 100) return { status: 400, body: {} };
    if (query.has("cursor") && langfuse.script.length > 0) return langfuse.script.shift();
    const matching = langfuse.scores
      .filter(
        ({ name, timestamp }) =>
          name === query.get("name") &&
          timestamp >= query.get("fromTimestamp") &&
          timestamp < query.get("toTimestamp"),
      )
      .reverse()
      .map((score) => (query.get("fields").includes("subject") ? score : { ...score, subject: undefined }));
    const start = Number(query.get("cursor"));
    const end = start + Number(query.get("limit"));
    return {
      body: {
        data: matching.slice(start, end),
        meta: { limit: 100, cursor: end < matching.length ? String(end) : undefined },
      },
    };
  });
  const config = {
    agent: "support",
    baseUrl: url,
    publicKey: "pk",
    secretKey: "sk",
    score: "helpful",
    scale: ["fail", "pass"],
  };
  return Object.assign(langfuse, { config });
}

it("polls every page, through a rate limit and a restart, and catches a score that shows up late", async () => {
  const langfuse = await fakeLangfuse();
  const server = await testServer({ sources: { langfuse: [langfuse.config] } });
  const rollout = await server.start("v2");
  const replies = repliesOf("v2", 251);
  await server.interactions(replies);
  const timestamp = new Date(server.clock.now()).toISOString();
  const scoreOf = (subject, extra) => ({
    name: "helpful",
    value: true,
    source: "EVAL",
    timestamp,
    subject,
    ...extra,
  });
  langfuse.scores.push(
    ...replies.slice(1).map(({ id }) => scoreOf({ kind: "trace", id })),
    scoreOf({ kind: "trace", id: "unreported" }),
    scoreOf({ kind: "trace", id: replies[0].id }, { source: "ANNOTATION" }),
    scoreOf({ kind: "session", id: "a-session" }),
  );
  langfuse.script.push({ status: 429, headers: { "retry-after": "30" }, body: {} });
  const asTimePasses = (own, read) => () => {
    own.clock.skip("5s");
    return read();
  };
  await expect
    .poll(asTimePasses(server, () => server.get("/v1/judges")))
    .toMatchObject({ sources: [{ error: "Langfuse answered 429" }] });

  const restarted = await server.restart();
  const status = asTimePasses(restarted, () => restarted.rollout(rollout));
  await expect.poll(status).toMatchObject({
    window: { canary: { interactions: 250, mean: 4 } },
    uncounted: [{ reason: "no-interaction", records: 2 }],
  });
  langfuse.scores.push(
    scoreOf({ kind: "observation", id: "span", traceId: replies[0].id }, { value: false }),
  );
  await expect
    .poll(status)
    .toMatchObject({ window: { canary: { interactions: 251, mean: expect.closeTo(1001 / 251, 9) } } });
});

it("polls a mapped score as a metric", async () => {
  const langfuse = await fakeLangfuse();
  const server = await testServer({
    sources: { langfuse: [{ ...langfuse.config, metrics: { toxic: "toxicity" } }] },
  });
  await server.start("v2");
  await server.interactions([{ id: "one", variant: "v2" }]);
  const timestamp = new Date(server.clock.now()).toISOString();
  langfuse.scores.push({ name: "toxic", value: 0.3, timestamp, subject: { kind: "trace", id: "one" } });
  const asTimePasses = () => {
    server.clock.skip("20s");
    return server.get(`${server.base}/interactions/one`);
  };
  await expect.poll(asTimePasses).toMatchObject({ scores: [], metrics: [{ name: "toxicity", value: 0.3 }] });
});

it("no JSON value in any field of a score costs the others on its page", async () => {
  const listed = (id) => ({ value: "pass", source: "EVAL", subject: { kind: "span", id: "a", traceId: id } });
  const data = [...fc.sample(withOddField(listed("odd")), { seed: 1, numRuns: 500 }), listed("good")];
  const { url } = await localServer(() => ({ body: { data, meta: {} } }));
  const server = await testServer({
    sources: { langfuse: [{ ...(await fakeLangfuse()).config, baseUrl: url }] },
  });
  await expect.poll(() => server.get(`${server.base}/interactions/good`)).toMatchObject({ score: 4 });
});

it("says which version it needs when the API is not there", async () => {
  const { url } = await localServer(() => ({ status: 404, body: "<html>404</html>" }));
  const server = await testServer({
    sources: { langfuse: [{ ...(await fakeLangfuse()).config, baseUrl: url }] },
  });
  await expect
    .poll(() => server.get("/v1/judges"))
    .toMatchObject({ warnings: [expect.stringContaining("Langfuse 3.180 or newer")] });
});
