import type { Attributes } from "../core/decide/split/audience.ts";
import {
  type Assignment,
  armOfVariant,
  assign,
  isDrawn,
  type Variant,
  wantsTranscript,
} from "../core/decide/split/split.ts";
import { countAssignments } from "./assignment-counter.ts";
import { createAudienceMemory } from "./audience-memory.ts";
import { within } from "./call.ts";
import { createOutbox } from "./outbox.ts";
import {
  fitTranscript,
  type InteractionReport,
  type ScoreReport,
  toRecord,
  toScoreRecord,
} from "./reports.ts";
import { type AgentRequest, createRun, type Run } from "./run.ts";
import { createShadows } from "./shadows.ts";
import { pollSplit } from "./split-poller.ts";

export type { Attributes } from "../core/decide/split/audience.ts";
export { type Assignment, isSampled, type Variant } from "../core/decide/split/split.ts";
export type { Handler, HandlerContext, Note } from "./handler-call.ts";
export type { ErrorReport, InteractionReport, ScoreReport } from "./reports.ts";
export type { AgentRequest, RunOptions } from "./run.ts";

const DEFAULT_TIMEOUT_MS = 5000;
const REPEAT_WARNING_MS = 60_000;

export interface ClientOptions<Config> {
  /** The server, such as `http://127.0.0.1:7420`. */
  url: string;
  agent: string;
  token?: string;
  /** Served until a split has been fetched. */
  fallback: Variant<Config>;
  /** Called with every fault, none of which is ever thrown. The default warns on the console, at most once a minute. */
  onError?(error: Error): void;
}

export interface Client<Config> {
  /** Assigns a variant, calls the handler with its config, and reports how that went. It returns and throws what the handler does. */
  run: Run<Config>;
  /** The variant for a user or thread. It makes no request. Call it once for each reply that you report. */
  assign(subject: string, attributes: Attributes | undefined): Assignment<Config>;
  assign(subject: string): Assignment<Config>;
  /** Reports a reply in the background. Report every one, judged or not. */
  report(interaction: InteractionReport): void;
  /** Reports a judge's score in the background. */
  score(score: ScoreReport): void;
  /** Waits for a current split, and says whether one came. */
  ready(timeoutMs?: number): Promise<boolean>;
  /** Sends what is buffered, and says whether all that was reported since the last flush is stored. */
  flush(timeoutMs?: number): Promise<boolean>;
  /** Flushes, and then stops. An open client keeps the process alive. */
  close(timeoutMs?: number): Promise<boolean>;
}

export function createClient<Config = unknown>(options: ClientOptions<Config>): Client<Config> {
  const { url, agent, token, fallback, onError = warnSparingly() } = options;
  if (!url || !agent || !fallback?.id)
    throw new TypeError("createClient needs a url, an agent and a fallback with an id");
  const fault = (error: unknown): void => {
    try {
      onError(error instanceof Error ? error : new Error(String(error)));
    } catch {
      // A fault in the caller's handler must not reach a reply either.
    }
  };
  let losses = 0;
  let lossesAtLastFlush = 0;
  const lose = (error: unknown): void => {
    losses++;
    fault(error);
  };
  const safely = (addRecord: () => void): void => {
    try {
      addRecord();
    } catch (error) {
      lose(error);
    }
  };

  const endpoint = {
    base: `${url.replace(/\/+$/, "")}/v1/agents/${encodeURIComponent(agent)}`,
    token: token?.trim(),
  };
  const poller = pollSplit<Config>(endpoint, fault);
  const interactions = createOutbox(endpoint, "/interactions", { onError: fault, onLoss: lose });
  const scores = createOutbox(endpoint, "/scores", { onError: fault, onLoss: lose });
  const assignments = countAssignments(endpoint, interactions.drain, fault);
  const audiences = createAudienceMemory();
  const shadows = createShadows(fault);

  const transcriptOf = (interaction: InteractionReport): unknown => {
    const { transcript, failed } = interaction;
    if (!transcript || failed || !wantsTranscript(poller.current(), interaction)) return undefined;
    try {
      return fitTranscript(transcript);
    } catch (cause) {
      lose(new Error("a transcript was dropped, and its interaction is reported without it", { cause }));
      return undefined;
    }
  };

  const assignSubject = (subject: string, attributes?: Attributes): Assignment<Config> => {
    const split = poller.current();
    const assignment: Assignment<Config> = split
      ? assign(split, subject, attributes)
      : { variant: fallback.id, arm: "baseline", config: null, sampleRate: 0 };
    if (split && isDrawn(assignment.audience)) assignments.count(split, assignment.arm);
    audiences.note(subject, assignment.audience);
    return withOwnConfig(assignment);
  };

  /** A baseline that was named without its config must not lose the one that it runs on. */
  const withOwnConfig = (assignment: Assignment<Config>): Assignment<Config> => {
    if (assignment.variant === fallback.id) assignment.config ??= fallback.config ?? null;
    return assignment;
  };

  const assignRequest = ({ subject, attributes, variant }: AgentRequest<unknown>): Assignment<Config> => {
    if (!variant) return assignSubject(subject, attributes);
    const split = poller.current();
    const arm = (split && armOfVariant(split, variant)) ?? "baseline";
    return withOwnConfig({ variant, arm, config: null, sampleRate: split?.sampling[arm] ?? 0 });
  };

  const withAudience = <Report extends InteractionReport | ScoreReport>(report: Report): Report => {
    const audience = report.audience ?? (report.variant ? audiences.recall(report.subject) : undefined);
    return audience ? { ...report, audience } : report;
  };

  const addInteraction = (interaction: InteractionReport): void =>
    interactions.add(toRecord(interaction, transcriptOf(interaction)));

  /** Pairs that are under way get half of the time, which leaves the rest to send them. */
  const flush = async (timeoutMs = DEFAULT_TIMEOUT_MS): Promise<boolean> => {
    const finishing = shadows.finished();
    if (!finishing) return sendBuffered(timeoutMs);
    const startedAt = performance.now();
    await within(timeoutMs / 2, finishing);
    return sendBuffered(timeoutMs - (performance.now() - startedAt));
  };

  const sendBuffered = async (timeoutMs: number): Promise<boolean> => {
    const lossesBefore = lossesAtLastFlush;
    const drained = Promise.all([interactions.drain(), scores.drain()]).then((sent) => sent.every(Boolean));
    // The counts are waited for too, but they are no records, so they have no say in the answer.
    const counted = assignments.send().then(() => true);
    const [isSent] = await Promise.all([within(timeoutMs, drained), within(timeoutMs, counted)]);
    lossesAtLastFlush = losses;
    return isSent && losses === lossesBefore;
  };

  return {
    run: createRun({
      currentSplit: poller.current,
      assign: assignRequest,
      report: (make) => safely(() => addInteraction(make())),
      shadows,
      onError: fault,
    }),
    assign: assignSubject,
    report: (interaction) => safely(() => addInteraction(withAudience(interaction))),
    score: (score) => safely(() => scores.add(toScoreRecord(withAudience(score)))),
    ready: (timeoutMs = DEFAULT_TIMEOUT_MS) => within(timeoutMs, poller.fresh()),
    flush,
    async close(timeoutMs?: number): Promise<boolean> {
      poller.stop();
      const flushed = await flush(timeoutMs);
      shadows.close();
      interactions.stop();
      scores.stop();
      assignments.stop();
      if (!flushed) fault(new Error("the client closed with records unsent or lost"));
      return flushed;
    },
  };
}

function warnSparingly(): (error: Error) => void {
  let warnedAt = -Infinity;
  return (error) => {
    if (performance.now() - warnedAt < REPEAT_WARNING_MS) return;
    warnedAt = performance.now();
    console.warn(
      `scoregate: ${error.message}${error.cause instanceof Error ? ` (${error.cause.message})` : ""}`,
    );
  };
}
