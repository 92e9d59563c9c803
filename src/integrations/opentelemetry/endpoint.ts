import type { IncomingHttpHeaders } from "node:http";
import { type IntakeEntry, shiftTimes } from "../../core/measure/evidence/apply-records.ts";
import { MAX_BATCH } from "../../core/measure/evidence/records.ts";
import { Refusal } from "../../core/refusal.ts";
import { inBatches, inSlices } from "../../core/time/slices.ts";
import type { EndpointReply, EndpointRequest, HttpEndpoint } from "../endpoint.ts";
import type { ServerParts } from "../server-parts.ts";
import type { OpentelemetryConfig } from "./config.ts";
import { eventsIn } from "./events.ts";
import { type AnswerType, decodeRequest, encodeAnswer, type OtlpSignal, PROTOBUF } from "./otlp-wire.ts";
import { translate } from "./translate.ts";

const REJECTED_FIELD: Record<OtlpSignal, string> = { logs: "rejectedLogRecords", traces: "rejectedSpans" };

export function otlpEndpoint(signal: OtlpSignal, config: OpentelemetryConfig | undefined): HttpEndpoint {
  return {
    path: `/v1/${signal}`,
    summary: `OTLP/HTTP ${signal}: evaluation events become scores, and exceptions errors.`,
    permission: "report",
    contentTypes: ["application/json", PROTOBUF],
    formatError: (headers, status, message) => replyInKind(headers, status, "Status", { message }),
    async handle(request: EndpointRequest, { intake }: ServerParts): Promise<EndpointReply> {
      if (!config) throw new Refusal("not-found", "The server's config has no sources.opentelemetry.");
      const { byAgent, faults } = await readEvents(signal, request, config);
      for (const [agent, entries] of byAgent) {
        shiftTimes(entries, request.senderLagMs);
        for (const batch of inBatches(entries, MAX_BATCH)) {
          const { accepted, duplicates, rejected } = await intake(agent, batch);
          faults.push(...rejected.map(({ message }) => message));
          request.countRecords("otlp", { accepted, duplicate: duplicates });
        }
      }
      request.countRecords("otlp", { rejected: faults.length });
      const partialSuccess = { [REJECTED_FIELD[signal]]: faults.length, errorMessage: faults[0] };
      return replyInKind(
        request.headers,
        200,
        `${signal}Response`,
        faults.length > 0 ? { partialSuccess } : {},
      );
    },
  };
}

/** The entries of each agent, and a reason for each record that was meant for us and cannot be used. */
async function readEvents(
  signal: OtlpSignal,
  { headers, body, admit, reaches }: EndpointRequest,
  config: OpentelemetryConfig,
): Promise<{ byAgent: Map<string, IntakeEntry[]>; faults: string[] }> {
  const format = { isProtobuf: isProtobuf(headers), isGzip: headers["content-encoding"] === "gzip" };
  const byAgent = new Map<string, IntakeEntry[]>();
  const faults: string[] = [];
  await inSlices(eventsIn(signal, decodeRequest(signal, body, format, admit)), (event, index) => {
    if ("fault" in event) {
      faults.push(event.fault);
      return;
    }
    const translated = translate(event, config, index);
    if (translated?.agent && !reaches(translated.agent)) {
      faults.push("the token does not reach this agent");
      return;
    }
    if (translated?.fault) faults.push(translated.fault);
    if (translated?.agent === undefined) return;
    const entries = byAgent.get(translated.agent) ?? [];
    byAgent.set(translated.agent, entries);
    entries.push(translated.entry);
  });
  return { byAgent, faults };
}

function isProtobuf(headers: IncomingHttpHeaders): boolean {
  return headers["content-type"]?.startsWith(PROTOBUF) ?? false;
}

/** Answers in the encoding that the request had. */
function replyInKind(
  headers: IncomingHttpHeaders,
  status: number,
  typeName: AnswerType,
  answer: object,
): EndpointReply {
  if (!isProtobuf(headers)) return { status, body: answer };
  return { status, contentType: PROTOBUF, body: encodeAnswer(typeName, answer) };
}
