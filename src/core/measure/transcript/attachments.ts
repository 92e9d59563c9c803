import { type Fields, fieldsOf, isObject, listOf, remark, type TextPiece, textOf } from "./piece.ts";

const ATTACHMENT_TYPE =
  /^(?:input_|output_)?(?:image|audio|video|file|document|media|blob|uri)(?:[_-](?:url|data|id))?$|^(?:text-plain|computer_screenshot|container_upload)$/;
const TEXT_MEDIA_TYPE = /^(?:text\/|application\/(?:json|xml|x?-?yaml)\b|(?:txt|md|csv|html)$)/;
const DATA_URL = /^data:([^,;]*)(?:;[^,]*)?,/;
const BASE64 = /^[\w+/-]+={0,2}$/;

export function isAttachment(type: unknown): boolean {
  return typeof type === "string" && ATTACHMENT_TYPE.test(type);
}

/** A text document's text, and only the name of anything else. */
export function readAttachment(type: string, part: Fields): TextPiece[] {
  // Each library nests the details in a field of its own.
  const details = { ...part, ...fieldsOf(part.file), ...fieldsOf(part.source) };
  const name = details.title ?? details.filename ?? details.name;
  const mediaType = details.mediaType ?? details.mimeType ?? details.contentType ?? details.format;
  const text = writtenText(details) ?? encodedText(details, mediaType);
  if (text !== null) return [remark("document", name), { kind: "text", text }];
  const medium = /image|audio|video|screenshot/.exec(`${type} ${textOf(mediaType ?? details.modality)}`)?.[0];
  return [remark(medium ?? "file", name)];
}

/** The text of a document that was sent as text: Anthropic's, Bedrock's or LangChain's. */
function writtenText({ type, text, data, content }: Fields): string | null {
  if (typeof text === "string") return text;
  if (type === "text" && typeof data === "string") return data;
  if (type === "content" && typeof content === "string") return content;
  const blocks = listOf(content).filter(isObject);
  return blocks.length > 0 ? blocks.map((block) => textOf(block.text ?? "[image]")).join("\n") : null;
}

function encodedText(details: Fields, statedType: unknown): string | null {
  const data =
    details.data ?? details.fileData ?? details.base64 ?? details.bytes ?? details.content ?? details.url;
  if (typeof data !== "string") return null;
  const [prefix = "", mediaType = statedType] = DATA_URL.exec(data) ?? [];
  const encoded = data.slice(prefix.length);
  const isText = TEXT_MEDIA_TYPE.test(textOf(mediaType)) && BASE64.test(encoded);
  return isText ? Buffer.from(encoded, "base64").toString() : null;
}

/** The sources that a text cites, with the words that it relies on. */
export function readCitations(citations: unknown): TextPiece[] {
  return listOf(citations).map((given) => {
    const citation = { ...fieldsOf(given), ...fieldsOf(fieldsOf(given).urlCitation) };
    const quoted = listOf(citation.sourceContent).map((block) => fieldsOf(block).text);
    const title = citation.title ?? citation.documentTitle ?? citation.filename;
    return remark("source", title, citation.url, citation.citedText, ...quoted);
  });
}
