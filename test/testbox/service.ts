import { testRepository } from "../support/repository.ts";

/** The source of a service. `handle` is the body of a function of `url`, `body` and `response`, whose result is sent. */
export const serviceWith = (handle, startup = "") => `
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
${startup}
const handle = async (url, body, response) => { ${handle} };
createServer(async (request, response) => {
  const answer = await handle(request.url, await text(request), response);
  if (answer !== undefined) response.end(typeof answer === "string" ? answer : JSON.stringify(answer));
}).listen(process.env.PORT, "127.0.0.1");
`;

export const manifestWith = (checks, service = {}, rest = {}) => ({
  services: { app: { run: "node app.mjs", ...service } },
  checks: checks.map((check, index) => ({ claim: `Claim ${index + 1}`, ...check })),
  ...rest,
});

export const get = (path, expect, more) => ({ http: { service: "app", path }, expect, ...more });

export const serviceRepository = (source, checks, service, files) =>
  testRepository({ "app.mjs": source, "testbox.yaml": manifestWith(checks, service), ...files });

export const casesOf = (count, extra = () => ({})) =>
  Array.from({ length: count }, (_, index) =>
    JSON.stringify({
      id: `c${index}`,
      messages: [{ role: "user", content: `question ${index}` }],
      ...extra(index),
    }),
  ).join("\n");

/** A judge that gives each answer the number in it, and writes down what it was shown. */
export const NUMBER_JUDGE = `
import { appendFileSync, readFileSync } from "node:fs";
const lines = readFileSync(0, "utf8").trim().split("\\n").map((line) => JSON.parse(line));
if (process.env.SEEN) appendFileSync(process.env.SEEN, JSON.stringify(lines) + "\\n");
for (const { id, transcript } of lines) console.log(JSON.stringify({ id, score: Number(transcript.at(-1).content) }));
`;

export const replayOf = (more, check) => ({
  replay: { service: "app", path: "/chat", cases: "cases.jsonl", judge: "node judge.mjs", ...more },
  ...check,
});
