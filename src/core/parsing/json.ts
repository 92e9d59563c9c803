import { messageOf, Refusal } from "../refusal.ts";

export function parseJson(text: string): unknown {
  try {
    return text === "" ? undefined : JSON.parse(text);
  } catch (error) {
    throw new Refusal("invalid", `The body is not valid JSON: ${messageOf(error)}`);
  }
}
