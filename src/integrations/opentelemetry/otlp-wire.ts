import { gunzipSync } from "node:zlib";
import protobuf from "protobufjs";
import { type BodySize, countValues, MAX_VALUES } from "../../core/parsing/values.ts";
import { messageOf, Refusal } from "../../core/refusal.ts";

export const PROTOBUF = "application/x-protobuf";
const UNZIPPED_LIMIT_MB = 16;

export type OtlpSignal = "logs" | "traces";

// Only the fields that are read. With lists and maps left out, nothing here can nest.
// A text that is not UTF-8, as one that was cut inside a character, must not cost the whole export.
const { root } = protobuf.parse(`
  edition = "2023";
  option features.utf8_validation = NONE;
  message logsRequest { repeated ResourceLogs resourceLogs = 1; }
  message ResourceLogs { Resource resource = 1; repeated ScopeLogs scopeLogs = 2; }
  message Resource { repeated KeyValue attributes = 1; }
  message ScopeLogs { repeated LogRecord logRecords = 2; }
  message LogRecord { fixed64 timeUnixNano = 1; repeated KeyValue attributes = 6; bytes traceId = 9; string eventName = 12; }
  message tracesRequest { repeated ResourceSpans resourceSpans = 1; }
  message ResourceSpans { Resource resource = 1; repeated ScopeSpans scopeSpans = 2; }
  message ScopeSpans { repeated Span spans = 2; }
  message Span { bytes traceId = 1; repeated KeyValue attributes = 9; repeated Event events = 11; }
  message Event { fixed64 timeUnixNano = 1; string name = 2; repeated KeyValue attributes = 3; }
  message KeyValue { string key = 1; AnyValue value = 2; }
  message AnyValue { oneof value { string stringValue = 1; bool boolValue = 2; int64 intValue = 3; double doubleValue = 4; } }
  message logsResponse { RejectedLogs partialSuccess = 1; }
  message RejectedLogs { int64 rejectedLogRecords = 1; string errorMessage = 2; }
  message tracesResponse { RejectedSpans partialSuccess = 1; }
  message RejectedSpans { int64 rejectedSpans = 1; string errorMessage = 2; }
  message Status { int32 code = 1; string message = 2; }
`);

type Nested = { [field: number]: Nested };

/** The numbers of the fields above that hold messages. */
const ATTRIBUTE: Nested = { 2: {} };
const NESTED: Record<OtlpSignal, Nested> = {
  logs: { 1: { 1: { 1: ATTRIBUTE }, 2: { 2: { 6: ATTRIBUTE } } } },
  traces: { 1: { 1: { 1: ATTRIBUTE }, 2: { 2: { 9: ATTRIBUTE, 11: { 3: ATTRIBUTE } } } } },
};

/** `admit` may refuse the body, by throwing, before it is parsed. */
export function decodeRequest(
  signal: OtlpSignal,
  body: Buffer,
  { isProtobuf, isGzip }: { isProtobuf: boolean; isGzip: boolean },
  admit: (size: BodySize) => void,
): unknown {
  try {
    // Synchronous, so that only one body at a time is unzipped without having been admitted.
    const bytes = isGzip ? gunzipSync(body, { maxOutputLength: UNZIPPED_LIMIT_MB * 1024 * 1024 }) : body;
    const values = isProtobuf
      ? countMessages(protobuf.Reader.create(bytes), bytes.length, NESTED[signal])
      : countValues(bytes);
    admit({ bytes: bytes.length, values });
    const type = root.lookupType(`${signal}Request`);
    return isProtobuf
      ? type.toObject(type.decode(bytes), { longs: String })
      : JSON.parse(new TextDecoder().decode(bytes));
  } catch (error) {
    if (error instanceof Refusal) throw error;
    if ((error as { code?: string }).code === "ERR_BUFFER_TOO_LARGE") {
      throw new Refusal("too-large", `Unzipped, the body is over the limit of ${UNZIPPED_LIMIT_MB} MB.`);
    }
    throw notOtlp(messageOf(error));
  }
}

export function notOtlp(why: string): Refusal {
  return new Refusal("invalid", `The body is not OTLP: ${why}`);
}

function countMessages(reader: protobuf.Reader, end: number, fields: Nested): number {
  let count = 0;
  while (reader.pos < end && count <= MAX_VALUES) {
    const tag = reader.uint32();
    const inner = fields[tag >>> 3];
    if (inner && tag % 8 === 2) count += 1 + countMessages(reader, reader.uint32() + reader.pos, inner);
    else reader.skipType(tag % 8);
  }
  return count;
}

export type AnswerType = `${OtlpSignal}Response` | "Status";

export function encodeAnswer(typeName: AnswerType, answer: object): Buffer {
  const type = root.lookupType(typeName);
  return Buffer.from(type.encode(type.fromObject(answer)).finish());
}
