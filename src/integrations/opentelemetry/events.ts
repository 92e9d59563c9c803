import { z } from "zod";
import { readRecord } from "../../core/measure/evidence/read-record.ts";
import { notOtlp, type OtlpSignal } from "./otlp-wire.ts";

const MAX_ATTRIBUTES = 1000;

/** On a span these say that the operation failed, or what it was. They are not about its events. */
const NOT_INHERITED = ["error.type", "event.name"];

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
});

export interface OtlpEvent extends z.output<typeof logRecord> {
  /** The event's attribute, or else its span's, or else its resource's. */
  attribute(key: string): string | number | boolean | undefined;
}

type Attributes = z.output<typeof attributes>;
type Events = Iterable<OtlpEvent | Malformed>;

/** A record that is not OTLP. It costs only the events that are inside it. */
export interface Malformed {
  fault: string;
}

/** Checks each event only when it is asked for, so that the caller can pause between them. */
export function* eventsIn(signal: OtlpSignal, decoded: unknown): Events {
  const key = signal === "logs" ? "resourceLogs" : "resourceSpans";
  const resources = listAt(decoded, key);
  if (!resources) throw notOtlp(`${key} must be a list`);
  for (const resource of resources) {
    const ofResource = attributesOf(Object(resource).resource);
    if ("fault" in ofResource) yield ofResource;
    else if (signal === "logs") yield* logEvents(resource, ofResource);
    else yield* spanEvents(resource, ofResource);
  }
}

function logEvents(resourceLogs: unknown, ofResource: Attributes): Events {
  return eventsUnder(resourceLogs, "scopeLogs", (scopeLogs) =>
    eventsUnder(scopeLogs, "logRecords", (record) => [toEvent(record, [ofResource])]),
  );
}

function spanEvents(resourceSpans: unknown, ofResource: Attributes): Events {
  return eventsUnder(resourceSpans, "scopeSpans", (scopeSpans) =>
    eventsUnder(scopeSpans, "spans", (span) => eventsOfSpan(span, ofResource)),
  );
}

function eventsOfSpan(span: unknown, ofResource: Attributes): Events {
  if (listAt(span, "events")?.length === 0) return [];
  const ofSpan = attributesOf(span);
  if ("fault" in ofSpan) return [ofSpan];
  for (const key of NOT_INHERITED) ofSpan.delete(key);
  return eventsUnder(span, "events", (event) => {
    const { name: eventName, timeUnixNano, attributes } = Object(event);
    const record = { eventName, timeUnixNano, attributes, traceId: Object(span).traceId };
    return [toEvent(record, [ofSpan, ofResource])];
  });
}

function* eventsUnder(parent: unknown, key: string, eventsOf: (child: unknown) => Events): Events {
  const children = listAt(parent, key);
  if (!children) yield malformed(`${key} must be a list`);
  for (const child of children ?? []) yield* eventsOf(child);
}

function toEvent(given: unknown, inherited: Attributes[]): OtlpEvent | Malformed {
  const own = attributesOf(given);
  if ("fault" in own) return own;
  const { record, fault } = readRecord(logRecord, Object(given));
  if (fault !== undefined) return malformed(fault);
  const layers = [own, ...inherited];
  const attribute: OtlpEvent["attribute"] = (key) =>
    layers.find((layer) => layer.get(key) !== undefined)?.get(key);
  return { ...record, attribute };
}

function attributesOf(holder: unknown): Attributes | Malformed {
  const list = listAt(holder, "attributes");
  if (!list) return malformed("attributes must be a list");
  const { record, fault } = readRecord(attributes, list.slice(0, MAX_ATTRIBUTES));
  return fault === undefined ? record : malformed(fault);
}

/** Null if what is there is no list. */
function listAt(parent: unknown, key: string): unknown[] | null {
  const list: unknown = Object(parent)[key] ?? [];
  return Array.isArray(list) ? list : null;
}

function malformed(why: string): Malformed {
  return { fault: `a record is not OTLP: ${why}` };
}
