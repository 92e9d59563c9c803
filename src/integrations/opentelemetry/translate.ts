import type { IntakeEntry } from "../../core/measure/evidence/apply-records.ts";
import { readRecord } from "../../core/measure/evidence/read-record.ts";
import { errorRecord } from "../../core/measure/evidence/records.ts";
import { toMetricEntry, toScoreEntry } from "../../core/measure/evidence/source-score.ts";
import { agentName } from "../../core/parsing/fields.ts";
import type { OpentelemetryConfig } from "./config.ts";
import type { OtlpEvent } from "./events.ts";

export type Translated =
  { agent: string; entry: IntakeEntry; fault?: string } | { agent?: undefined; fault: string };

/** What a log record or a span's event means for intake. Null for the many that mean nothing. */
export function translate(event: OtlpEvent, config: OpentelemetryConfig, index: number): Translated | null {
  const { attribute, traceId } = event;
  const name = event.eventName || String(attribute("event.name") ?? "");
  const evaluation = String(attribute("gen_ai.evaluation.name"));
  const metric = Object.hasOwn(config.metrics, evaluation) ? config.metrics[evaluation] : undefined;
  // An evaluation with error.type failed itself, which is a missing score.
  const isScore =
    name === "gen_ai.evaluation.result" &&
    (evaluation === config.score || metric !== undefined) &&
    !attribute("error.type");
  const isException =
    /(^|\.)exception$/.test(name) ||
    (!name && (attribute("exception.type") ?? attribute("exception.message")) !== undefined);
  const trace = traceId || undefined;
  const response = attribute("gen_ai.response.id");
  const joinId = config.joinBy === "trace" ? (trace ?? response) : (response ?? trace);
  const interactionId = attribute("scoregate.interaction.id") ?? joinId;
  // An exception outside any request, say at start-up, belongs to no reply.
  if (!isScore && !(isException && interactionId !== undefined)) return null;

  const agent = agentName.safeParse(attribute("scoregate.agent") ?? attribute("service.name")).data;
  if (!agent) return { fault: "scoregate.agent or service.name must name the agent" };
  const fields = {
    interactionId,
    variant: attribute("scoregate.variant") ?? attribute("feature_flag.result.variant"),
    subject: attribute("scoregate.subject") ?? attribute("gen_ai.conversation.id"),
    audience: attribute("scoregate.audience"),
  };
  const unjoined = {
    fault: "scoregate.interaction.id, gen_ai.response.id or the trace id must name the interaction",
  };

  if (!isScore) {
    const error = {
      type: attribute("exception.type"),
      message: attribute("exception.message"),
      stack: attribute("exception.stacktrace"),
    };
    // An exception happens while the reply is served, unlike an evaluation, so its time dates the interaction.
    const { timeUnixNano = 0 } = event;
    const isTime = timeUnixNano > 0 && timeUnixNano < 1e19;
    const at = isTime ? new Date(timeUnixNano / 1e6).toISOString() : undefined;
    const { record } = readRecord(errorRecord, { ...fields, at, errors: [error] });
    return record ? { agent, entry: { index, kind: "error", record } } : unjoined;
  }
  const value = attribute("gen_ai.evaluation.score.value");
  const label = attribute("gen_ai.evaluation.score.label");
  const judge = attribute("scoregate.judge") ?? evaluation;
  if (metric !== undefined && evaluation !== config.score) {
    const entry = toMetricEntry({ ...fields, judge }, metric, value ?? label, index);
    return entry ? { agent, entry } : unjoined;
  }
  // Beside a label, a number can run either way: 1 may mean "hallucinated".
  const score = Array.isArray(config.scale) ? (label ?? value) : (value ?? label);
  const entry = toScoreEntry(
    { ...fields, judge, reasoning: attribute("gen_ai.evaluation.explanation") },
    score,
    config.scale,
    index,
  );
  if (!entry) return interactionId === undefined ? unjoined : { fault: "the evaluation has no score" };
  return {
    agent,
    entry,
    fault: entry.kind === "refused" ? "the score is off the scale that the config states" : undefined,
  };
}
