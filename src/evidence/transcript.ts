import { z } from "zod";
import { nestsDeeper } from "../input/fields.ts";

/** About 15,000 tokens. */
export const TRANSCRIPT_LENGTH = 60_000;
const MAX_DEPTH = 32;
/** What a message costs beside its text, so that a flood of empty ones is bounded too. */
const MESSAGE_OVERHEAD = 30;

/** Parts that are the model's own working, and not the outcome. */
const HIDDEN_PARTS = ["thinking", "redacted_thinking", "reasoning"];
const MEDIA_PARTS = ["image", "image_url", "input_image", "input_audio", "audio", "file", "document"];

export interface Message {
  role: string;
  text: string;
}

/** Messages as OpenAI's, Anthropic's or the AI SDK's APIs have them. Any other field, such as the model, is dropped. */
const message = z.object({
  role: z.string().max(40),
  content: z.unknown().optional(),
  tool_calls: z.unknown().optional(),
  toolCalls: z.unknown().optional(),
});

export const transcript = z
  .array(message)
  .min(1)
  .refine((messages) => !nestsDeeper(messages, MAX_DEPTH), `must nest at most ${MAX_DEPTH} deep`)
  .transform((messages) => shorten(messages.map(toMessage)));

function toMessage({ role, content, tool_calls, toolCalls }: z.output<typeof message>): Message {
  const parts = [content, tool_calls, toolCalls].flat().filter((part) => part !== null && part !== undefined);
  // Anthropic's API returns tools' results in the user's name.
  const isResult = parts.length > 0 && parts.every((part) => Object(part).type === "tool_result");
  return { role: isResult ? "tool" : role, text: parts.flatMap(partText).join("\n") };
}

function partText(part: unknown): string[] {
  const { type, text } = Object(part) as { type?: string; text?: unknown };
  if (typeof part === "string") return [part];
  if (HIDDEN_PARTS.includes(type ?? "")) return [];
  if (MEDIA_PARTS.includes(type ?? "")) return [`[${type}]`];
  // A call's id tells which provider made it.
  const withoutIds = (key: string, value: unknown, own: unknown): unknown =>
    own === part && /^(id|tool_use_id|toolCallId|call_id)$/.test(key) && type ? undefined : value;
  return [
    typeof text === "string"
      ? text
      : JSON.stringify(part, function (this: unknown, key: string, value: unknown): unknown {
          return withoutIds(key, value, this);
        }),
  ];
}

/** Cuts a long transcript in the middle. The first request, the last one and the final reply always stay. */
function shorten(messages: Message[]): Message[] {
  const sizeOf = ({ text }: Message): number => text.length + MESSAGE_OVERHEAD;
  if (messages.reduce((sum, one) => sum + sizeOf(one), 0) <= TRANSCRIPT_LENGTH) return messages;

  const clipped = messages.map(({ role, text }) => ({ role, text: cutMiddle(text, TRANSCRIPT_LENGTH / 4) }));
  const roles = messages.map(({ role }) => role);
  const kept = new Set(
    [roles.indexOf("user"), roles.lastIndexOf("user"), roles.lastIndexOf("assistant")].filter(
      (index) => index >= 0,
    ),
  );
  let room = TRANSCRIPT_LENGTH - [...kept].reduce((sum, index) => sum + sizeOf(clipped[index] as Message), 0);
  for (let index = clipped.length - 1; index >= 0; index--) {
    if (kept.has(index)) continue;
    room -= sizeOf(clipped[index] as Message);
    if (room < 0) break;
    kept.add(index);
  }
  const gap = { role: "note", text: "[Messages were left out here for length.]" };
  return clipped.flatMap((one, index) =>
    kept.has(index) ? one : index === 0 || kept.has(index - 1) ? gap : [],
  );
}

function cutMiddle(text: string, length: number): string {
  if (text.length <= length) return text;
  return `${text.slice(0, length / 2)}\n[Text was left out here for length.]\n${text.slice(-length / 2)}`;
}
