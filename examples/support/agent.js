import { readFileSync } from "node:fs";
import { complete } from "./stand-ins/model.js";

const prompt = readFileSync(new URL("prompt.txt", import.meta.url), "utf8");

/** @type {(messages: { role: string, content: string }[]) => string} */
export function lastQuestion(messages) {
  return messages.findLast(({ role }) => role === "user").content;
}

/**
 * Looks the question up in the shared search service, and has the model answer from the best article.
 * @type {(messages: { role: string, content: string }[]) => Promise<{ content: string, article: string | null }>}
 */
export async function answer(messages) {
  const query = new URLSearchParams({ q: lastQuestion(messages) });
  const response = await fetch(`${process.env.SEARCH_URL}/search?${query}`);
  const { article } = await response.json();
  return { content: complete(prompt, article), article: article?.id ?? null };
}
