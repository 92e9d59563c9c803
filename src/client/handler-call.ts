import { gatherText, type ReadReply, readReply } from "./reply-text.ts";
import type { InteractionReport } from "./reports.ts";
import { isStream, watchStream } from "./streams.ts";

/** An unseen answer fails past this many characters, with one more for each chunk of a stream. */
const FLOOD_SIZE = 1_000_000;
/** A stream that never waits would keep the event loop from every user's reply. */
const CHUNKS_IN_TURN = 200;
const MAX_ERRORS = 20;

/** What a handler can add to its reply's record. */
export interface Note
  extends Pick<InteractionReport, "model" | "tokens" | "cost" | "metrics" | "errors" | "status" | "failed"> {
  /** What the user was told, if that is not what the handler returns. */
  reply?: unknown;
  /** The whole conversation, with tool calls and the reply, in place of the messages and what the handler returns. */
  transcript?: object[];
}

/** What a handler is given. */
export interface HandlerContext<Config, Message> {
  config: Config;
  variant: string;
  /** The request's messages. An unseen answer gets them as they were when `run` was called. */
  readonly messages: Message[];
  /** The id that the reply is reported under. */
  id: string;
  /** Whether your own judge should score this reply. */
  isSampled: boolean;
  /** No user will see this answer. */
  isShadow: boolean;
  /** Aborts when the time is up. */
  readonly signal: AbortSignal;
  note(facts: Note): void;
}

export type Handler<Config, Message, Reply> = (
  context: HandlerContext<Config, Message>,
) => Reply | Promise<Reply>;

/** How one call of a handler went. */
export interface CallOutcome {
  /** It is `abandoned` when its reader left before the end, which is no failure and no whole reply. */
  answer: ReadReply | { kind: "failed" } | { kind: "abandoned" };
  notes: Note;
  latencyMs: number;
  /** Whether the handler took the messages from its context. */
  tookMessages: boolean;
}

type Given<Config, Message> = Pick<
  HandlerContext<Config, Message>,
  "config" | "variant" | "messages" | "id" | "isSampled" | "isShadow"
>;

class ReplyTimeout extends Error {}
class EmptyReply extends Error {}
class ReplyTooLong extends Error {}

/** One call of a handler, which ends once: with its reply, its error, the end of its stream or its timeout. */
export class HandlerCall<Config, Message> implements HandlerContext<Config, Message> {
  readonly config: Config;
  readonly variant: string;
  readonly id: string;
  readonly isSampled: boolean;
  readonly isShadow: boolean;
  readonly #messages: Message[];
  readonly #onEnd: (outcome: CallOutcome) => void;
  readonly #startedAt = performance.now();
  readonly #timer: ReturnType<typeof setTimeout>;
  #controller: AbortController | undefined;
  #notes: Note = {};
  #tookMessages = false;
  #hasEnded = false;

  constructor(given: Given<Config, Message>, timeoutMs: number, onEnd: (outcome: CallOutcome) => void) {
    this.config = given.config;
    this.variant = given.variant;
    this.id = given.id;
    this.isSampled = given.isSampled;
    this.isShadow = given.isShadow;
    this.#messages = given.messages;
    this.#onEnd = onEnd;
    this.#timer = setTimeout(() => this.#stop(new ReplyTimeout("the reply did not end in time")), timeoutMs);
    this.#timer.unref?.();
  }

  get messages(): Message[] {
    this.#tookMessages = true;
    return this.#messages;
  }

  /** Made on first use, since a signal costs as much as the rest of a call. */
  get signal(): AbortSignal {
    this.#controller ??= new AbortController();
    return this.#controller.signal;
  }

  readonly note = (facts: Note): void => {
    const { errors = [], metrics } = this.#notes;
    this.#notes = { ...this.#notes, ...facts };
    if (facts?.errors) this.#notes.errors = errors.concat(facts.errors).slice(0, MAX_ERRORS);
    if (facts?.metrics) this.#notes.metrics = { ...metrics, ...facts.metrics };
  };

  /** Returns and throws what the handler does. */
  async answer(handler: Handler<Config, Message, unknown>): Promise<unknown> {
    try {
      const reply = await handler(this);
      if (isStream(reply)) return this.#watch(reply);
      if (typeof reply === "string") this.#checkSize(reply.length);
      this.#finish(() => readReply(reply));
      return reply;
    } catch (error) {
      this.#fail(error);
      throw error;
    }
  }

  /** Reads the reply to its end, and drops it. It never rejects. */
  async answerUnseen(handler: Handler<Config, Message, unknown>): Promise<void> {
    try {
      const reply = await this.answer(handler);
      if (!isStream(reply)) return;
      let chunks = 0;
      for await (const _chunk of reply) {
        if (this.#hasEnded) break;
        if (++chunks % CHUNKS_IN_TURN === 0) await new Promise((resolve) => setTimeout(resolve));
      }
    } catch {
      // It has been reported as the reply's failure.
    }
  }

  /** Ends it as no fault of its variant's. */
  abandon(): void {
    this.#end({ kind: "abandoned" });
    this.#abort(new Error("the client has closed"));
  }

  #watch(stream: AsyncIterable<unknown>): AsyncIterable<unknown> {
    const text = gatherText();
    return watchStream(stream, {
      onChunk: (chunk) => {
        text.add(chunk);
        this.#checkSize(text.size());
      },
      onEnd: () => this.#finish(text.answer),
      onError: (error) => this.#fail(error),
      onCancel: () => this.#end({ kind: "abandoned" }),
    });
  }

  #checkSize(size: number): void {
    if (this.isShadow && size > FLOOD_SIZE)
      this.#stop(new ReplyTooLong("the reply went on past a million characters"));
  }

  #finish(read: () => ReadReply): void {
    const { reply, transcript } = this.#notes;
    let answer: ReadReply;
    try {
      answer = reply === undefined ? read() : readReply(reply);
    } catch {
      answer = { kind: "unread" };
    }
    const isOnlyNoted = reply === undefined && transcript !== undefined;
    if (answer.kind === "empty" && !isOnlyNoted) this.#fail(new EmptyReply("the reply was empty"));
    else this.#end(answer);
  }

  #stop(error: Error): void {
    this.#fail(error);
    this.#abort(error);
  }

  #abort(reason: Error): void {
    this.#controller ??= new AbortController();
    this.#controller.abort(reason);
  }

  #fail(error: unknown): void {
    if (this.#hasEnded) return;
    this.#notes = { ...this.#notes, errors: [error].concat(this.#notes.errors ?? []) };
    this.#end({ kind: "failed" });
  }

  #end(answer: CallOutcome["answer"]): void {
    if (this.#hasEnded) return;
    this.#hasEnded = true;
    clearTimeout(this.#timer);
    const latencyMs = Math.round(performance.now() - this.#startedAt);
    this.#onEnd({ answer, notes: this.#notes, latencyMs, tookMessages: this.#tookMessages });
  }
}
