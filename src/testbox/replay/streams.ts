import { createParser } from "eventsource-parser";
import { isObject } from "../../core/measure/transcript/piece.ts";
import { parseIfJson, valueAt } from "../../core/parsing/value-at.ts";
import type { HttpReply } from "../running/http.ts";

const DONE = "[DONE]";

export interface StreamEvent {
  /** Its name in the stream, or else its `type`. */
  type: unknown;
  data: unknown;
}

export type StreamedAnswer = { text: string } | { why: string };

interface Protocol {
  /** The path of the text, in the events of each type that have some. */
  text: Record<string, string>;
  /** These begin a new paragraph, as after a tool's call. */
  starts: string[];
  ends: string[];
}

const PROTOCOLS: Record<string, Protocol> = {
  "OpenAI's Chat Completions": {
    text: { "chat completion": "choices.0.delta.content" },
    starts: [],
    ends: ["last chat completion", DONE],
  },
  "OpenAI's Responses": {
    text: { "response.output_text.delta": "delta", "response.refusal.delta": "delta" },
    starts: ["response.output_item.added"],
    ends: ["response.completed", "response.incomplete"],
  },
  Anthropic: {
    text: { content_block_delta: "delta.text" },
    starts: ["content_block_start"],
    ends: ["message_stop"],
  },
  "The AI SDK": { text: { "text-delta": "delta" }, starts: ["text-start"], ends: ["finish", DONE] },
  "The AI SDK 4": { text: { "part 0": "" }, starts: ["part f"], ends: ["part d"] },
  "AG-UI": {
    text: { TEXT_MESSAGE_CONTENT: "delta", TEXT_MESSAGE_CHUNK: "delta" },
    starts: ["TEXT_MESSAGE_START"],
    ends: ["RUN_FINISHED"],
  },
};

const FAILURES = ["error", "abort", "response.failed", "RUN_ERROR", "part 3"];

function toEvent(text: string, name?: string): StreamEvent[] {
  if (text === DONE) return [{ type: DONE, data: undefined }];
  const data = parseIfJson(text) ?? text;
  if (!isObject(data)) return [{ type: name, data }];
  if (data.error) return [{ type: "error", data }];
  if (!Array.isArray(data.choices)) return [{ type: name === "error" ? name : (data.type ?? name), data }];
  const isLast = Boolean(valueAt(data, "choices.0.finish_reason"));
  return [
    { type: "chat completion", data },
    ...(isLast ? [{ type: "last chat completion", data: undefined }] : []),
  ];
}

/** Null if the response is no stream. `isCut` if it ends in the middle of an event. */
export function readEvents({ headers, body }: HttpReply): { events: StreamEvent[]; isCut: boolean } | null {
  const lines = (): string[] => body.split("\n").filter((line) => line.trim());
  if (headers?.["x-vercel-ai-data-stream"]) {
    const events = lines().map((line) => ({ type: `part ${line[0]}`, data: parseIfJson(line.slice(2)) }));
    return { events, isCut: false };
  }
  if (/ndjson|jsonl/.test(headers?.["content-type"] ?? ""))
    return {
      events: lines().flatMap((line) => toEvent(line)),
      isCut: parseIfJson(lines().at(-1) ?? "") === undefined,
    };
  if (!headers?.["content-type"]?.includes("event-stream") && !/^(data|event):/.test(body)) return null;

  const events: StreamEvent[] = [];
  const parser = createParser({ onEvent: ({ event, data }) => events.push(...toEvent(data, event)) });
  // Many servers leave the blank line after their last event out.
  parser.feed(`${body}\n\n`);
  return { events, isCut: !/[\r\n]$/.test(body) && typeof events.at(-1)?.data === "string" };
}

/** The reply in a stream's events. `path` is where each has its piece, if the stream is of no known protocol. */
export function readStreamText(events: StreamEvent[], path: string | undefined): StreamedAnswer {
  if (events.some(({ type }) => FAILURES.includes(String(type))))
    return { why: "the stream reported an error" };
  // A service's own events can have a protocol's names, so the text has to be where that has it too.
  const protocol = Object.values(PROTOCOLS).find((one) => events.some((event) => hasTextOf(one, event)));
  if (protocol && !events.some(({ type }) => protocol.ends.includes(String(type))))
    return { why: "the stream broke off" };

  const paragraphs = [""];
  for (const { type, data } of events) {
    if (protocol?.starts.includes(String(type))) paragraphs.push("");
    const where = path ?? protocol?.text[String(type)];
    const piece = where === undefined ? undefined : valueAt(data, where);
    if (typeof piece === "string") paragraphs.push(`${paragraphs.pop()}${piece}`);
  }
  const text = paragraphs.filter(Boolean).join("\n\n");
  if (text) return { text };
  return {
    why: path
      ? `no event has a text at ${path}`
      : "the stream has no text in a known protocol. Give its path as answer",
  };
}

function hasTextOf({ text }: Protocol, { type, data }: StreamEvent): boolean {
  const path = Object.hasOwn(text, String(type)) ? text[String(type)] : undefined;
  return path !== undefined && typeof valueAt(data, path) === "string";
}
