import pLimit from "p-limit";
import { isObject } from "../../core/measure/transcript/piece.ts";
import { MAX_DEPTH } from "../../core/measure/transcript/tool-data.ts";
import { nestsDeeper } from "../../core/parsing/fields.ts";
import { Refusal } from "../../core/refusal.ts";
import { toMs } from "../../core/time/duration.ts";
import type { CheckOf } from "../manifest/manifest.ts";
import { type HttpAnswer, isSuccess, send } from "../running/http.ts";
import type { Testbox } from "../running/testbox.ts";
import type { Case } from "./cases.ts";

const CASES_AT_ONCE = 4;
const MAX_ANSWERS_MB = 100;

/** `why` never quotes the service, whose words may be about a user's. */
export type ReplayAnswer = { kind: "answered"; transcript: unknown[] } | { kind: "unanswered"; why: string };

/** Posts each case to a testbox, and returns the answers by the cases' ids. */
export async function askCases(
  cases: Case[],
  { service, path, headers, answerWithin }: CheckOf<"replay">["action"],
  { runtime }: Testbox,
  signal: AbortSignal,
): Promise<Map<string, ReplayAnswer>> {
  const request = {
    url: `${runtime.aliases[service]}${path}`,
    method: "POST",
    headers,
    timeoutMs: toMs(answerWithin),
    signal,
  };
  let characters = 0;
  const ask = async ({ id, messages }: Case): Promise<[string, ReplayAnswer]> => {
    if (characters > MAX_ANSWERS_MB * 1024 * 1024)
      throw new Refusal("too-large", `The answers are over ${MAX_ANSWERS_MB} MB in all, which is the limit.`);
    const response = await send({ ...request, body: { messages } });
    if (response.kind === "answered") characters += response.body.length;
    return [id, readAnswer(messages, response)];
  };
  return new Map(await pLimit(CASES_AT_ONCE).map(cases, ask));
}

/** A case's messages with its answer after them. */
export function readAnswer(asked: unknown[], response: HttpAnswer): ReplayAnswer {
  if (response.kind === "none") return { kind: "unanswered", why: response.why };
  if (!isSuccess(response.status)) return { kind: "unanswered", why: `it answered ${response.status}` };
  const added = addedMessages(asked, response.body);
  if (added.length > 0) return { kind: "answered", transcript: [...asked, ...added] };
  return { kind: "unanswered", why: "the response is not {content}, {messages} or a chat completion" };
}

function addedMessages(asked: unknown[], body: string): unknown[] {
  let answer: unknown;
  try {
    answer = JSON.parse(body);
  } catch {
    return [];
  }
  if (!isObject(answer) || nestsDeeper(answer, MAX_DEPTH)) return [];
  const { content, messages, choices } = answer;
  if (Array.isArray(messages)) return afterRequest(asked, messages);
  // A completion's own id and model are left out, since they would tell the judge which side answered.
  if (Array.isArray(choices)) return isObject(choices[0]?.message) ? [choices[0].message] : [];
  return typeof content === "string" || Array.isArray(content) ? [{ role: "assistant", content }] : [];
}

/** A service may give the whole conversation back, with its own system prompt, which would show the side. */
function afterRequest(asked: unknown[], given: unknown[]): unknown[] {
  const roleOf = (message: unknown): unknown => (isObject(message) ? message.role : undefined);
  const spoken = (messages: unknown[]): unknown[] =>
    messages.filter((one) => !["system", "developer"].includes(String(roleOf(one))));
  const [request, answer] = [spoken(asked), spoken(given)];
  const repeatsRequest = request.every((message, index) => roleOf(message) === roleOf(answer[index]));
  return repeatsRequest ? answer.slice(request.length) : answer;
}
