import { readFileSync } from "node:fs";
import { transcript } from "../../src/core/measure/transcript/transcript.ts";
import { localServer } from "../support/http.ts";
import { fakeModel } from "../support/models.ts";
import { testServer } from "../support/server.ts";

export const QUESTION = [{ role: "user", content: "Where is my order?" }];
export const UNDECIDED = { step: { minDuration: "1d" }, errors: { minSubjects: 10_000 } };

/** A server with a panel and a rollout of v2, behind a proxy that lists the records which a client sends. */
export async function serverFor(policy) {
  const server = await testServer({
    judge: { panel: [(await fakeModel("openai")).config], sampling: { dominant: 1, other: 1 } },
  });
  const rollout = await server.start("v2", {
    baseline: { id: "v1", config: { model: "old" } },
    canary: { id: "v2", config: { model: "new" } },
    policy: { ...UNDECIDED, sampling: { baseline: 1, canary: 1 }, ...policy },
  });
  const sent = { interactions: [], scores: [], assignments: [] };
  const { url } = await localServer(async ({ method, url: path }, body) => {
    if (body) sent[path.split("/").at(-1)].push(...[JSON.parse(body)].flat());
    const answer = await server.call(method, path.replace(/&wait=\d+/, ""), body || undefined);
    return { status: answer.status, body: answer.body };
  });
  return { server, rollout, url, sent, records: sent.interactions };
}

/** A record's outcome in a word: its error's type, what the judges get as its reply, or nothing. */
export function outcomeOf({ failed, errors, transcript }) {
  return failed ? errors[0].type : (transcript?.at(-1).content ?? null);
}

/** Results and chunks as the SDKs gave them from a loopback model, each with what the judges should be shown. */
export const SDK_REPLIES = readFileSync("test/data/replies-by-libraries.jsonl", "utf8")
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line));

/** `failed`, or the reply as the server reads it. */
export function summaryOf({ failed, transcript: given }) {
  if (failed) return "failed";
  return transcript
    .parse(given)
    .slice(QUESTION.length)
    .map(({ text }) => text)
    .join("\n");
}
