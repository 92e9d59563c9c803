import { mapTexts } from "../../core/parsing/variables.ts";

const PLACEHOLDER = /\{\{\s*([A-Za-z][\w-]*)\s*\}\}/g;

/** What a replay fills in for each request. */
export const REPLAY_NAMES = ["messages", "message", "thread", "uuid"];

/** The names in the `{{NAME}}` of a value's texts. */
export function placeholdersIn(template: unknown): string[] {
  return [...(JSON.stringify(template) ?? "").matchAll(PLACEHOLDER)].map(([, name]) => String(name));
}

/** One with no value stays as it is written, since a request may well hold a template of the service's own. */
export function fillText(
  text: string,
  values: Map<string, unknown>,
  encode = (one: string): string => one,
): string {
  return text.replace(PLACEHOLDER, (written, name: string) => {
    const value = values.get(name);
    if (value === undefined) return written;
    return encode(typeof value === "string" ? value : JSON.stringify(value));
  });
}

/** A text that is only a placeholder becomes the value itself, such as a number or a list. */
function fillValue(text: string, values: Map<string, unknown>): unknown {
  const [match] = text.matchAll(PLACEHOLDER);
  const whole = match?.[0] === text ? values.get(String(match[1])) : undefined;
  return whole ?? fillText(text, values);
}

export interface RequestTemplate {
  path: string;
  headers: Record<string, string>;
  body?: unknown;
}

export function fillRequest(
  { path, headers, body }: RequestTemplate,
  values: Map<string, unknown>,
): RequestTemplate {
  return {
    path: fillText(path, values, encodeURIComponent),
    headers: mapTexts(headers, (text) => fillText(text, values)),
    body: mapTexts(body, (text) => fillValue(text, values)),
  };
}
