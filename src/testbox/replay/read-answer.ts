import { isObject } from "../../core/measure/transcript/piece.ts";
import { MAX_DEPTH } from "../../core/measure/transcript/tool-data.ts";
import { nestsDeeper } from "../../core/parsing/fields.ts";
import { parseIfJson, valueAt } from "../../core/parsing/value-at.ts";
import { type HttpAnswer, type HttpReply, isSuccess } from "../running/http.ts";
import { readEvents, readStreamText } from "./streams.ts";

/** `why` never quotes the service, whose words may be about a user's. `response` does. */
export type ReplayAnswer =
  { kind: "answered"; transcript: unknown[] } | { kind: "unanswered"; why: string; response?: string };

/** The messages that were asked, with the answer after them. `path` is where the response has the reply. */
export function readAnswer(asked: unknown[], response: HttpAnswer, path?: string): ReplayAnswer {
  if (response.kind === "none") return { kind: "unanswered", why: response.why };
  const added = isSuccess(response.status)
    ? addedMessages(asked, response, path)
    : `it answered ${response.status}`;
  if (typeof added === "string") return { kind: "unanswered", why: added, response: response.body };
  return { kind: "answered", transcript: [...asked, ...added] };
}

/** A text says why there are none. */
function addedMessages(asked: unknown[], response: HttpReply, path: string | undefined): unknown[] | string {
  const stream = readEvents(response);
  if (stream?.isCut) return "the stream broke off";
  if (stream) {
    const read = readStreamText(stream.events, path);
    return "why" in read ? read.why : [{ role: "assistant", content: read.text }];
  }
  const json = parseIfJson(response.body);
  const isPlainText =
    !isObject(json) && !path && response.headers?.["content-type"]?.startsWith("text/plain");
  if (isPlainText && response.body.trim()) return [{ role: "assistant", content: response.body }];

  const found = path ? valueAt(json, path) : json;
  const isReplyItself = path && (typeof found === "string" || Array.isArray(found));
  const added = messagesIn(asked, isReplyItself ? { content: found } : found);
  if (added.length > 0) return added;
  return path
    ? `the response has no reply at ${path}`
    : "the response is not {content}, {messages} or a chat completion. Give the reply's path as answer";
}

function messagesIn(asked: unknown[], answer: unknown): unknown[] {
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
