import { type Assignment, assign, type Variant, wantsTranscript } from "../core/decide/split/split.ts";
import { countAssignments } from "./assignment-counter.ts";
import { within } from "./call.ts";
import { createOutbox } from "./outbox.ts";
import {
  fitTranscript,
  type InteractionReport,
  type ScoreReport,
  toRecord,
  toScoreRecord,
} from "./reports.ts";
import { pollSplit } from "./split-poller.ts";

export { type Assignment, isSampled, type Variant } from "../core/decide/split/split.ts";
export type { ErrorReport, InteractionReport, ScoreReport } from "./reports.ts";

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
  /** The variant for a user or thread. It makes no request. Call it once for each reply that you report. */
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

  const flush = async (timeoutMs = DEFAULT_TIMEOUT_MS): Promise<boolean> => {
    const lossesBefore = lossesAtLastFlush;
    const drained = Promise.all([interactions.drain(), scores.drain()]).then((sent) => sent.every(Boolean));
    // The counts are waited for too, but they are no records, so they have no say in the answer.
    const counted = assignments.send().then(() => true);
    const [isSent] = await Promise.all([within(timeoutMs, drained), within(timeoutMs, counted)]);
    lossesAtLastFlush = losses;
    return isSent && losses === lossesBefore;
  };

  return {
    assign(subject: string): Assignment<Config> {
      const split = poller.current();
      const assignment: Assignment<Config> = split
        ? assign(split, subject)
        : { variant: fallback.id, arm: "baseline", config: null, sampleRate: 0 };
      if (split) assignments.count(split, assignment.arm);
      // A baseline that was named without its config must not lose the one that it runs on.
      if (assignment.variant === fallback.id) assignment.config ??= fallback.config ?? null;
      return assignment;
    },
    report: (interaction) => safely(() => interactions.add(toRecord(interaction, transcriptOf(interaction)))),
    score: (score) => safely(() => scores.add(toScoreRecord(score))),
    ready: (timeoutMs = DEFAULT_TIMEOUT_MS) => within(timeoutMs, poller.fresh()),
    flush,
    async close(timeoutMs?: number): Promise<boolean> {
      poller.stop();
      const flushed = await flush(timeoutMs);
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
