import type { z } from "zod";

/** The one field that is prose. Every other text in an answer is a name from a list. */
const PROSE_FIELD = "reasoning";

/** A model's answer in a schema, read as its author meant it. Undefined if it is not one. */
export function readAnswer<Value>(answer: unknown, schema: z.ZodType<Value>): Value | undefined {
  const given = typeof answer === "string" ? findJson(answer) : answer;
  const fields = Object.entries(Object(given)).map(([key, value]) => {
    const name = key.toLowerCase();
    return [name, name === PROSE_FIELD ? value : normalize(value)];
  });
  return schema.safeParse(Object.fromEntries(fields)).data;
}

/** The one object in a text. Of two, one may be quoted from the transcript, so neither is taken. */
function findJson(text: string): unknown {
  // Some servers send the thinking in the text, with or without its opening tag.
  const afterThinking = text.slice(Math.max(0, text.lastIndexOf("</think")));
  const isUnfinishedThinking = /^\s*<think/.test(afterThinking);
  if (isUnfinishedThinking) return undefined;
  const candidates = /^\s*(?:```\w*\s*)?\{/.test(text) ? [text, afterThinking] : [afterThinking];
  for (const candidate of candidates) {
    try {
      return JSON.parse(candidate.slice(candidate.indexOf("{"), candidate.lastIndexOf("}") + 1));
    } catch {
      // The next may be JSON.
    }
  }
  return undefined;
}

/** "Tool misuse" is `tool_misuse`, and "0.8" is a number. */
function normalize(value: unknown): unknown {
  if (Array.isArray(value)) return value.map((item) => (typeof item === "string" ? normalize(item) : item));
  if (typeof value !== "string") return value;
  const text = value.trim().toLowerCase();
  return /^\d*\.?\d+$/.test(text) ? Number(text) : text.replace(/[\s-]+/g, "_");
}
