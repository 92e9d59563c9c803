import { exactNumberIn, wrapNumbers } from "../../parsing/exact-numbers.ts";
import { nestsDeeper } from "../../parsing/fields.ts";
import { countValues } from "../../parsing/values.ts";
import { isAttachment, readAttachment } from "./attachments.ts";
import { joined, type TextDraft } from "./draft.ts";
import { type Fields, fieldsOf, isObject, textOf } from "./piece.ts";

// A tool's input and output have whatever shape the tool gives them. Only what no judge can read is taken out.

export const MAX_DEPTH = 32;
/** JSON with more values than this could not be shown whole, and a text costs far less to cut than to parse. */
const MAX_PARSED_VALUES = 30_000;

const PROVIDER_FIELD =
  /^(?:encrypted_?(?:content|index|stdout)|provider_?(?:options|metadata)|cache_?control)$/i;
const ATTACHMENT_FIELD =
  /^(?:type|id|fileId|source|sourceType|imageUrl|fileData|base64|data|mediaType|mimeType|name|filename|title|detail|citations)$/;
const LONG_RUN = /(?<![\w+/-])[\w+/-]{500,}={0,2}/g;

/** The value of a text that is JSON, unless it is huge. Anything else stays as it is. */
export function parseToolText(value: unknown): unknown {
  if (typeof value !== "string" || !/^\s*[[{]/.test(value)) return value;
  if (value.length > MAX_PARSED_VALUES && countValues(Buffer.from(value)) > MAX_PARSED_VALUES) return value;
  try {
    const parsed: unknown = JSON.parse(wrapNumbers(value));
    return nestsDeeper(parsed, MAX_DEPTH) ? value : parsed;
  } catch {
    return value;
  }
}

/** Base64 has both cases and digits. A model that repeats one letter, which a judge must see, has not. */
export function withoutEncodedData(text: string): string {
  const isEncoded = (run: string): boolean => /[a-z]/.test(run) && /[A-Z]/.test(run) && /\d/.test(run);
  return text.replace(LONG_RUN, (run) =>
    isEncoded(run) ? `[${run.length} characters of encoded data]` : run,
  );
}

/** As JSON, without pictures, ciphertext and providers' fields, or the wrapping of a lone block of text or JSON. */
export function draftToolData(given: unknown): TextDraft {
  return draftValue(parseToolText(unwrapLoneBlock(given)));
}

function unwrapLoneBlock(given: unknown): unknown {
  const [lone] = Array.isArray(given) && given.length === 1 ? given : [given];
  const content = isObject(lone) ? (lone.text ?? lone.json) : undefined;
  if (content === undefined || content === null) return given;
  const { type = "text", text: _text, json: _json, ...others } = fieldsOf(lone);
  const isLoneBlock = /^(?:input_)?text$/.test(textOf(type)) && Object.keys(others).length === 0;
  const isWrapped = isLoneBlock && (Array.isArray(given) || "type" in Object(given));
  return isWrapped ? content : given;
}

function draftValue(value: unknown): TextDraft {
  if (typeof value === "string") return JSON.stringify(withoutEncodedData(value));
  if (Array.isArray(value)) return ["[", joined(value, ",", draftValue), "]"];
  if (!isObject(value)) return JSON.stringify(value ?? null);
  const digits = exactNumberIn(value);
  if (digits !== null) return digits;
  const attachment = attachmentIn(value);
  if (attachment !== null) return draftValue(attachment);
  const keys = Object.keys(value).filter((key) => !PROVIDER_FIELD.test(key));
  return ["{", joined(keys, ",", (key) => [JSON.stringify(key), ":", draftValue(value[key])]), "}"];
}

/** A tool's own data can have `type: "file"` too. An attachment has its content, and no field of the tool's own. */
function isAttachedPart(part: Fields): boolean {
  const hasOnlyKnownFields = Object.keys(part).every(
    (key) => ATTACHMENT_FIELD.test(key) || PROVIDER_FIELD.test(key),
  );
  const hasTypedData = typeof part.data === "string" && Boolean(part.mediaType ?? part.mimeType);
  const content = fieldsOf(part.source).type ?? part.imageUrl ?? part.fileData ?? part.base64;
  return hasOnlyKnownFields && (hasTypedData || Boolean(content));
}

function attachmentIn(value: Fields): string | null {
  const bedrockKey = ["image", "video", "document"].find(
    (key) => "bytes" in fieldsOf(fieldsOf(value[key]).source),
  );
  const isAttached = isAttachment(value.type) && isAttachedPart(fieldsOf(value));
  if (!bedrockKey && !isAttached) return null;
  const pieces = bedrockKey
    ? readAttachment(bedrockKey, fieldsOf(value[bedrockKey]))
    : readAttachment(textOf(value.type), fieldsOf(value));
  return pieces.map(({ text }) => text).join("\n");
}
