/** Something that was said or done in a message. */
export type Piece = TextPiece | ToolCall | ToolResult;

export interface TextPiece {
  kind: "text";
  text: string;
}

export interface ToolCall {
  kind: "call";
  id?: unknown;
  tool: unknown;
  input: unknown;
}

export interface ToolResult {
  kind: "result";
  /** The id of its call. */
  id?: unknown;
  tool?: unknown;
  output?: unknown;
  error?: unknown;
}

/** A shape that is not known. A judge that was shown part of a transcript could give a wrong verdict. */
export class UnknownShape extends Error {}

export type Fields = Record<string, unknown>;

export function isObject(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** More than any library's message or part has. */
const MAX_FIELDS = 100;

/** An object's fields that are set, in camelCase, since Python's SDKs use snake_case and write null for the rest. */
export function fieldsOf(value: unknown): Fields {
  const fields: Fields = {};
  if (!isObject(value)) return fields;
  for (const key of Object.keys(value).slice(0, MAX_FIELDS)) {
    const inner = value[key];
    if (inner !== null && inner !== undefined) fields[toCamelCase(key)] = inner;
  }
  return fields;
}

/** It also renames `__proto__`, which could not be assigned. */
function toCamelCase(name: string): string {
  return name.includes("_") ? name.replace(/_([a-z])/g, (_, letter: string) => letter.toUpperCase()) : name;
}

/** A text as it is, and anything else as an empty one. `String` would throw on an object with a key named `toString`. */
export function textOf(value: unknown): string {
  return typeof value === "string" ? value : "";
}

/** The texts, calls, results and sources of one transcript. Each is read, even if it is then left out. */
export const MAX_PARTS = 50_000;

export function tooManyParts(): UnknownShape {
  return new UnknownShape(`takes the transcript past ${MAX_PARTS} parts`);
}

/** A list of parts, one part, or nothing, as a list. It is not for a tool's data, which may be of any length. */
export function listOf(value: unknown): unknown[] {
  if (value === null || value === undefined) return [];
  if (!Array.isArray(value)) return [value];
  if (value.length > MAX_PARTS) throw tooManyParts();
  return value;
}

export function textPieces(text: unknown): TextPiece[] {
  if (text === undefined || text === "") return [];
  if (typeof text !== "string") throw new UnknownShape("has a text that is not a string");
  return [{ kind: "text", text }];
}

/** A remark of ours in a transcript, such as `[image]`. */
export function remark(what: string, ...details: unknown[]): TextPiece {
  const known = details.filter((detail) => typeof detail === "string" && detail !== "");
  return { kind: "text", text: known.length > 0 ? `[${what}: ${known.join(" | ")}]` : `[${what}]` };
}

/** A type or a role, for a message that others than operators can read. Anything but a short name could be a user's words. */
export function quoteName(name: unknown): string {
  return typeof name === "string" && /^[\w.-]{1,40}$/.test(name) ? ` "${name}"` : "";
}
