import { promisify } from "node:util";
import { gunzip } from "node:zlib";
import protobuf from "protobufjs";
import { z } from "zod";
import { describeIssues } from "../input/issues.ts";
import { messageOf, Refusal } from "../input/refusal.ts";

export const PROTOBUF = "application/x-protobuf";
const UNZIPPED_LIMIT_MB = 16;

// Only the fields that are read. With lists and maps left out, nothing here can nest.
const { root } = protobuf.parse(`
  syntax = "proto3";
  message Request { repeated ResourceLogs resourceLogs = 1; }
  message ResourceLogs { Resource resource = 1; repeated ScopeLogs scopeLogs = 2; }
  message Resource { repeated KeyValue attributes = 1; }
  message ScopeLogs { repeated LogRecord logRecords = 2; }
  message LogRecord { fixed64 timeUnixNano = 1; repeated KeyValue attributes = 6; bytes traceId = 9; string eventName = 12; }
  message KeyValue { string key = 1; AnyValue value = 2; }
  message AnyValue { oneof value { string stringValue = 1; bool boolValue = 2; int64 intValue = 3; double doubleValue = 4; } }
  message Response { PartialSuccess partialSuccess = 1; }
  message PartialSuccess { int64 rejectedLogRecords = 1; string errorMessage = 2; }
  message Status { int32 code = 1; string message = 2; }
`);

// 64-bit integers, and doubles such as NaN, may come as text.
const numeric = z.union([z.number(), z.nan(), z.string().transform(Number)]);
const value = z
  .object({ stringValue: z.string(), boolValue: z.boolean(), intValue: numeric, doubleValue: numeric })
  .partial();

const attributes = z
  .array(z.object({ key: z.string().default(""), value: value.nullish() }))
  .default([])
  .transform((list) => new Map(list.map(({ key, value }) => [key, Object.values(value ?? {})[0]])));

const logRecord = z.object({
  eventName: z.string().optional(),
  timeUnixNano: numeric.optional(),
  traceId: z
    .union([
      z.string().toLowerCase(),
      z.instanceof(Uint8Array).transform((bytes) => Buffer.from(bytes).toString("hex")),
    ])
    .optional(),
  attributes,
});

const request = z.object({
  resourceLogs: z
    .array(
      z.object({
        resource: z.object({ attributes }).prefault({}),
        scopeLogs: z.array(z.object({ logRecords: z.array(logRecord).default([]) })).default([]),
      }),
    )
    .default([]),
});

export interface LogEvent extends Omit<z.output<typeof logRecord>, "attributes"> {
  /** The record's attribute, or else its resource's. */
  attribute(key: string): string | number | boolean | undefined;
}

export async function decodeLogs(
  body: Buffer,
  { isProtobuf, isGzip }: { isProtobuf: boolean; isGzip: boolean },
): Promise<LogEvent[]> {
  let decoded: unknown;
  try {
    const bytes = isGzip
      ? await promisify(gunzip)(body, { maxOutputLength: UNZIPPED_LIMIT_MB * 1024 * 1024 })
      : body;
    const type = root.lookupType("Request");
    decoded = isProtobuf
      ? type.toObject(type.decode(bytes), { longs: String })
      : JSON.parse(new TextDecoder().decode(bytes));
  } catch (error) {
    if ((error as { code?: string }).code === "ERR_BUFFER_TOO_LARGE") {
      throw new Refusal("too-large", `Unzipped, the body is over the limit of ${UNZIPPED_LIMIT_MB} MB.`);
    }
    throw new Refusal("invalid", `The body is not OTLP logs: ${messageOf(error)}`);
  }
  const result = request.safeParse(decoded);
  if (!result.success)
    throw new Refusal("invalid", `The body is not OTLP logs: ${describeIssues(result.error)}`);
  return result.data.resourceLogs.flatMap(({ resource, scopeLogs }) =>
    scopeLogs.flatMap(({ logRecords }) =>
      logRecords.map(({ attributes: own, ...record }) => ({
        ...record,
        attribute: (key: string) => own.get(key) ?? resource.attributes.get(key),
      })),
    ),
  );
}

export function encodeAnswer(typeName: "Response" | "Status", answer: object): Buffer {
  const type = root.lookupType(typeName);
  return Buffer.from(type.encode(type.fromObject(answer)).finish());
}
