import type { Attributes } from "../core/decide/split/audience.ts";
import { type Assignment, isDrawn, isSampled, type Split } from "../core/decide/split/split.ts";
import { type CallOutcome, type Handler, HandlerCall } from "./handler-call.ts";
import type { InteractionReport } from "./reports.ts";
import type { Shadows } from "./shadows.ts";
import type { Returned } from "./streams.ts";

const DEFAULT_TIMEOUT_MS = 10 * 60 * 1000;
/** A timer that is set for longer fires at once. */
const LONGEST_TIMEOUT_MS = 2 ** 31 - 1;

export interface AgentRequest<Message> {
  /** The user or thread. */
  subject: string;
  /** The conversation so far, which the judges read with the reply. */
  messages?: readonly Message[];
  /** For the policy's audience. They never leave this process. */
  attributes?: Attributes;
  /** The id to report the reply under. The default is a random one. */
  id?: string;
  /** For a process that is one variant, as a pod is. Nothing is assigned then. */
  variant?: string;
}

export interface RunOptions<Config, Message> {
  /**
   * Lets a shadow step answer this request again. `true` says that the handler has no side effects. A function
   * is one that has none, and both variants answer through it.
   */
  shadow?: boolean | Handler<Config, Message, unknown>;
  /** A reply that has not ended by then has failed, and its signal aborts. The default is ten minutes. */
  timeoutMs?: number;
}

export type Run<Config> = <Reply, const Message extends object = object>(
  request: AgentRequest<Message>,
  handler: Handler<Config, Message, Reply>,
  options?: RunOptions<Config, Message>,
) => Promise<Returned<Awaited<Reply>>>;

export interface ClientParts<Config> {
  currentSplit(): Split<Config> | null;
  assign(request: AgentRequest<unknown>): Assignment<Config>;
  /** `make` may throw. */
  report(make: () => InteractionReport): void;
  shadows: Shadows;
  onError(error: Error): void;
}

/** One variant's answer to a request. */
interface Answering<Config> extends Pick<Assignment<Config>, "variant" | "config"> {
  id: string;
  isShadow: boolean;
}

const UNREAD =
  "run found no text in a reply, so it cannot be judged. Return a text or a stream, or call note({ reply })";
const MESSAGES_CHANGED =
  "the canary did not answer, since the messages changed after the reply. Take them from the handler's argument, as in ({ messages }) => …";

export function createRun<Config>({
  currentSplit,
  assign,
  report,
  shadows,
  onError,
}: ClientParts<Config>): Run<Config> {
  return <Reply, Message extends object>(
    request: AgentRequest<Message>,
    handler: Handler<Config, Message, Reply>,
    { shadow = false, timeoutMs = DEFAULT_TIMEOUT_MS }: RunOptions<Config, Message> = {},
  ) => {
    const { subject, messages = [], id = crypto.randomUUID() } = request;
    if (!Array.isArray(messages)) throw new TypeError("run takes messages as a list of chat messages");
    const limitMs = Math.min(timeoutMs, LONGEST_TIMEOUT_MS);
    const at = new Date();
    const original: Message[] = [...messages];
    let asked = original;
    const assignment = assign(request);
    const { variant, config, audience } = assignment;
    const own = { id, variant, config, isShadow: false };

    const send = (answering: Answering<Config>, outcome: CallOutcome, pair?: string): void => {
      if (outcome.answer.kind === "unread" && !outcome.notes.transcript) onError(new Error(UNREAD));
      report(() => toReport({ subject, at, audience, pair }, asked, answering, outcome));
    };
    const answerUser = (
      isJudged: boolean,
      onEnd: (outcome: CallOutcome) => void,
    ): Promise<Returned<Awaited<Reply>>> => {
      const given = { id, variant, config: config as Config, isShadow: false, messages, isSampled: isJudged };
      return new HandlerCall(given, limitMs, onEnd).answer(handler) as Promise<Returned<Awaited<Reply>>>;
    };

    const mayShadow = shadow === true || typeof shadow === "function";
    const step = mayShadow && !request.variant && isDrawn(audience) ? currentSplit()?.shadow : undefined;
    const slot = step && Math.random() < step.rate ? shadows.reserve() : null;
    if (!step || !slot)
      return answerUser(isSampled(id, assignment.sampleRate), (outcome) => send(own, outcome));

    // Neither the user's answer nor an unseen one may change what the others are asked.
    asked = copyPlainData(original);
    const pair = crypto.randomUUID();

    /** Null if it was cut short, and then nothing is reported of it. */
    const answerUnseen = async (
      chosen: Pick<Answering<Config>, "variant" | "config">,
    ): Promise<CallOutcome | null> => {
      const answering = { ...chosen, id: crypto.randomUUID(), isShadow: true };
      const given = {
        ...answering,
        config: chosen.config as Config,
        messages: copyPlainData(asked),
        isSampled: true,
      };
      const outcome = await new Promise<CallOutcome>((resolve) => {
        const call = new HandlerCall(given, limitMs, resolve);
        slot.onClose(() => call.abandon());
        void call.answerUnseen(typeof shadow === "function" ? shadow : handler);
      });
      if (outcome.answer.kind === "abandoned") return null;
      send(answering, outcome, pair);
      return outcome;
    };

    const finishPair = async (seenHalf: CallOutcome | null): Promise<void> => {
      if (slot.isClosed()) return;
      const baseline = shadow === true ? seenHalf : await answerUnseen({ variant, config });
      if (!baseline || slot.isClosed()) return;
      // A handler that reads the caller's own list would now answer another request.
      const hasChanged =
        messages.length !== original.length || messages.some((one, index) => one !== original[index]);
      if (hasChanged && !baseline.tookMessages) onError(new Error(MESSAGES_CHANGED));
      else await answerUnseen({ variant: step.canary.id, config: step.canary.config ?? null });
    };

    return answerUser(shadow === true || isSampled(id, assignment.sampleRate), (outcome) => {
      const isHalf = shadow === true && outcome.answer.kind !== "abandoned";
      send(own, outcome, isHalf ? pair : undefined);
      slot.runLater(() => finishPair(isHalf ? outcome : null));
    });
  };
}

/** An instance of a class is not copied, since `structuredClone` would make a plain object of it. */
function copyPlainData<Value>(value: Value, copies = new Map<unknown, unknown>()): Value {
  const isPlain =
    Array.isArray(value) || (value instanceof Object && Object.getPrototypeOf(value) === Object.prototype);
  if (!isPlain || copies.has(value)) return (copies.get(value) ?? value) as Value;
  const copy = (Array.isArray(value) ? [...value] : { ...value }) as Record<string, unknown>;
  copies.set(value, copy);
  for (const key of Object.keys(copy)) copy[key] = copyPlainData(copy[key], copies);
  return copy as Value;
}

function toReport<Config>(
  { subject, at, audience, pair }: Pick<InteractionReport, "subject" | "at" | "audience" | "pair">,
  asked: object[],
  { id, variant, config, isShadow }: Answering<Config>,
  { answer, notes, latencyMs }: CallOutcome,
): InteractionReport {
  const { model: configured } = Object(config) as { model?: unknown };
  const isWhole = answer.kind !== "abandoned";
  const isJudgeable = answer.kind === "messages" && asked.length > 0;
  const transcript =
    notes.transcript ?? (isJudgeable ? [...asked, ...(answer.messages as object[])] : undefined);
  return {
    id,
    variant,
    subject,
    at,
    audience,
    pair,
    request: pair,
    shadow: isShadow || undefined,
    model: notes.model ?? (typeof configured === "string" ? configured : undefined),
    failed: answer.kind === "failed" || notes.failed,
    errors: notes.errors,
    status: notes.status,
    latencyMs: isWhole ? latencyMs : undefined,
    tokens: notes.tokens,
    cost: notes.cost,
    metrics: notes.metrics,
    transcript: isWhole ? transcript : undefined,
  };
}
