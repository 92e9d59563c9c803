import { z } from "zod";
import { type IntakeEntry, shiftTimes } from "../../core/measure/evidence/apply-records.ts";
import { parseInteractions } from "../../core/measure/evidence/parse-interactions.ts";
import { readRecord } from "../../core/measure/evidence/read-record.ts";
import type { Receipt } from "../../core/measure/evidence/receipt.ts";
import {
  interactionRecord,
  MAX_BATCH,
  metricRecord,
  refusedInteraction,
  refusedScore,
  scoreRecord,
} from "../../core/measure/evidence/records.ts";
import { parseOrRefuse } from "../../core/parsing/issues.ts";
import { Refusal } from "../../core/refusal.ts";
import { inSlices } from "../../core/time/slices.ts";
import type { App, Services } from "../context.ts";
import { agentParams } from "../requests.ts";
import { senderLag } from "../sender-clock.ts";
import { viewReceipt } from "../views/receipt.ts";
import { receiptView } from "../views/schemas.ts";

const ROUTES = [
  {
    kind: "interaction",
    schema: interactionRecord,
    described: interactionRecord,
    refusedSchema: refusedInteraction,
    summary: "Report replies: every one, judged or not.",
  },
  {
    kind: "score",
    schema: scoreRecord,
    described: z.union([scoreRecord, metricRecord]),
    refusedSchema: refusedScore,
    summary: "Report judges' scores.",
  },
] as const;

export function intakeRoutes(app: App, { intake, metrics, clock }: Services): void {
  for (const { kind, schema, described, refusedSchema, summary } of ROUTES) {
    app.post(
      `/v1/agents/:agent/${kind}s`,
      {
        config: { permission: "report", parseBody: kind === "interaction" ? parseInteractions : undefined },
        schema: {
          summary,
          params: agentParams,
          body: z.union([described, z.array(described).max(MAX_BATCH)]),
          response: { 200: receiptView },
        },
        // Records are checked one by one below, so that a bad one does not cost the good ones.
        validatorCompiler: () => (value) => ({ value }),
      },
      async (request) => {
        const { agent } = parseOrRefuse(agentParams, request.params);
        const lag = senderLag(request, clock);
        const entries: IntakeEntry[] = [];
        const malformed: Receipt["rejected"] = [];
        await inSlices(recordsIn(request.body), (given, index) => {
          const isMetric = kind === "score" && Boolean(Object(given).metric);
          const { record, fault } = readRecord(isMetric ? metricRecord : schema, given);
          if (fault === undefined) {
            entries.push({ index, kind: isMetric ? "metric" : kind, record } as IntakeEntry);
          } else {
            malformed.push({ index, message: fault });
            const refused = readRecord(refusedSchema, given).record;
            if (refused && !isMetric) entries.push({ index, kind: "refused", record: refused });
          }
        });

        shiftTimes(entries, lag);
        const { accepted, duplicates, ...receipt } = await intake(agent, entries);
        const rejected = [...malformed, ...receipt.rejected].sort((left, right) => left.index - right.index);
        metrics.countRecords(kind, { accepted, duplicate: duplicates, rejected: rejected.length });
        return viewReceipt({ accepted, duplicates, rejected, uncounted: receipt.uncounted });
      },
    );
  }
}

function recordsIn(body: unknown): unknown[] {
  if (typeof body !== "object" || body === null)
    throw new Refusal("invalid", "The body must be a record, or an array of them.");
  if (!Array.isArray(body)) return [body];
  if (body.length > MAX_BATCH) {
    throw new Refusal(
      "too-large",
      `A batch holds at most ${MAX_BATCH} records, and this one has ${body.length}.`,
    );
  }
  return body;
}
