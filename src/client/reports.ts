import type { AudienceGroup } from "../core/decide/split/audience.ts";
import { toJson } from "./json.ts";

export interface ErrorReport {
  type?: string;
  message: string;
  stack?: string;
  /** Errors with the same fingerprint are one cluster. */
  fingerprint?: string;
}

export interface InteractionReport {
  id: string;
  variant: string;
  subject?: string;
  /** When the reply was served. Defaults to now. */
  at?: Date | string;
  model?: string;
  /** A crash, a time-out or no reply. */
  failed?: boolean;
  /** {@link ErrorReport}s, or whatever was caught. */
  errors?: unknown[];
  latencyMs?: number;
  tokens?: number;
  /** In any one currency. */
  cost?: number;
  /** Figures of your own, for guardrails. */
  metrics?: Record<string, number | boolean>;
  /** The reply's HTTP status. */
  status?: number;
  /** The chat messages, with tool calls and their results. They are sent only if the server's panel will judge them. */
  transcript?: object[];
  /** As its assignment gave it. The default is what this client last assigned the subject. */
  audience?: AudienceGroup;
  /** For pairs that you make without `run`: the same in both halves, and whether no user saw this one. */
  pair?: string;
  request?: string;
  shadow?: boolean;
}

export interface ScoreReport {
  interactionId: string;
  score: number | boolean | "poor" | "acceptable" | "good" | "excellent" | "pass" | "fail";
  /** With it the score is that metric's value, on its own scale, and no part of the judge score. */
  metric?: string;
  judge?: string;
  /** With it the score stands alone. Without, it joins its interaction. */
  variant?: string;
  subject?: string;
  audience?: AudienceGroup;
  at?: Date | string;
  category?: string;
  issues?: string[];
  /** The judge's own words, and the reply's trace in another tool. Only operators see them. */
  reasoning?: string;
  url?: string;
}

/** The server keeps no more than this. */
const MAX_ERRORS = 20;
const ERROR_LENGTH = 4000;
const STACK_LENGTH = 8000;

const TRANSCRIPT_CHARACTERS = 400_000;
const KEPT_MESSAGES = 20;
/** A JSON string that is all base64, with capitals and digits near its start. */
const LONG_BASE64 =
  /(?<!\\)"(?:data:[\w/+.-]+;base64,)?(?=[^"]{0,200}[A-Z])(?=[^"]{0,200}\d)[\w+/=-]{10000,}"/g;
const MAX_CAUSES = 3;

/** Stamps the time now, since the record may wait in the buffer while a step changes. */
export function toRecord(interaction: InteractionReport, transcript: unknown): object {
  const errors = interaction.errors && [interaction.errors].flat().slice(0, MAX_ERRORS).map(toErrorReport);
  const { latencyMs, tokens, cost, metrics } = interaction;
  return {
    ...interaction,
    latencyMs: toMetricValue(latencyMs),
    tokens: toMetricValue(tokens),
    cost: toMetricValue(cost),
    metrics: metrics && toMetricValues(metrics),
    at: interaction.at ?? new Date(),
    errors,
    transcript,
  };
}

export function toScoreRecord(report: ScoreReport): object {
  return report.metric ? { ...report, score: toMetricValue(report.score) } : { ...report };
}

/** JSON would turn NaN into null, which means "not measured". As text, the server counts it as lost. */
function toMetricValue(value: unknown): unknown {
  return typeof value === "number" && !Number.isFinite(value) ? String(value) : value;
}

function toMetricValues(values: object): object {
  return Object.fromEntries(Object.entries(values).map(([name, value]) => [name, toMetricValue(value)]));
}

/**
 * A transcript as plain data, with the middle cut out of a huge one: dropping it would leave the longest
 * replies unjudged. Throws if it cannot be read.
 */
export function fitTranscript(transcript: object[]): unknown {
  const given = toJson(transcript);
  // No judge reads a picture, so those go before any text does.
  const whole = given.length > TRANSCRIPT_CHARACTERS ? given.replace(LONG_BASE64, '"[left out]"') : given;
  const messages = JSON.parse(whole) as ({ role?: unknown } | null)[];
  if (whole.length <= TRANSCRIPT_CHARACTERS) return messages;
  const request = messages.findLastIndex((message) => message?.role === "user");
  const kept = messages.filter(
    (_, index) => index < 2 || index === request || index >= messages.length - KEPT_MESSAGES,
  );
  for (let half = TRANSCRIPT_CHARACTERS / 8; ; half /= 2) {
    const cut = (_: string, value: unknown): unknown =>
      typeof value === "string" && value.length > 2 * half
        ? `${value.slice(0, half)} […] ${value.slice(-half)}`
        : value;
    const json = JSON.stringify(kept, cut);
    if (json.length <= TRANSCRIPT_CHARACTERS) return JSON.parse(json);
    if (half < 100) throw new Error("it is too large, even when cut");
  }
}

function toErrorReport(error: unknown): ErrorReport {
  try {
    return readError(error);
  } catch {
    return { message: "an error that cannot be read as text" };
  }
}

function readError(error: unknown): ErrorReport {
  const { type, message, fingerprint } = Object(error) as Record<string, unknown>;
  const text = (value: unknown): string | undefined =>
    typeof value === "string" ? value.slice(0, ERROR_LENGTH) : undefined;
  return {
    type: error instanceof Error ? errorName(error) : text(type),
    message: text(withCauses(text(message ?? String(error)) ?? "", error)) ?? "",
    stack: stackWithCauses(error),
    fingerprint: text(fingerprint),
  };
}

/** An error that wraps another is thrown far from the fault. */
function stackWithCauses(error: unknown): string | undefined {
  const stacks: string[] = [];
  for (let depth = 0, link = error; depth <= MAX_CAUSES && link; depth++) {
    const { stack, cause } = Object(link) as { stack?: unknown; cause?: unknown };
    if (typeof stack === "string") stacks.push(stack);
    link = cause;
  }
  const whole = stacks.join("\nCaused by: ");
  const half = STACK_LENGTH / 2;
  if (whole.length > STACK_LENGTH) return `${whole.slice(0, half)}…\n…${whole.slice(-half)}`;
  return whole || undefined;
}

/** "fetch failed" says what failed only in its cause. */
function withCauses(message: string, error: unknown): string {
  const lines = [message];
  let { cause } = Object(error) as { cause?: unknown };
  for (let depth = 0; depth < MAX_CAUSES && cause; depth++) {
    const fields = Object(cause) as Record<string, unknown>;
    // A connection that failed on every address has a code and no message.
    const text = typeof cause === "string" ? cause : fields.message || fields.code;
    if (typeof text === "string" && !lines.some((line) => line.includes(text)))
      lines.push(`Caused by: ${text}`);
    cause = fields.cause;
  }
  return lines.join("\n");
}

/** Subclasses often leave `name` as "Error", and then the class says more. */
function errorName(error: Error): string {
  return error.name === "Error" ? error.constructor.name : error.name;
}
