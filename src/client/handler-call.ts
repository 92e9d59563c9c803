import { toJson } from "./json.ts";
import { type ReadReply, readReply } from "./reply-text.ts";
import type { InteractionReport } from "./reports.ts";
import { gatherText } from "./stream-text.ts";
import { isStream, watchStream } from "./streams.ts";

/** An unseen answer fails past this many characters, with one more for each chunk of a stream. */
const FLOOD_SIZE = 1_000_000;
/** A stream that never waits would keep the event loop from every user's reply. */
const CHUNKS_IN_TURN = 200;
const MAX_ERRORS = 20;
/** Below this the clock measures the scheduler, which is slower for an unseen answer and would trip the guardrail. */
const LEAST_LATENCY_MS = 10;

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
  /** Aborts when the time is up, or nobody reads the answer any more. */
  readonly signal: AbortSignal;
  note(facts: Note): void;
}

export type Handler<Config, Message, Reply> = (
  context: HandlerContext<Config, Message>,
) => Reply | Promise<Reply>;

/** How one call of a handler went. */
export interface CallOutcome {
  /** It is `abandoned` when its reader left before the end, which leaves no whole reply. */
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

const TAKE = Symbol("take");
type Taking = { [TAKE]: { takeMessages(): unknown[]; takeSignal(): AbortSignal } };

/** All contexts share these, since getters that are made for each one keep it in memory for longer, and slow every call. */
const GETTERS: PropertyDescriptorMap = {
  messages: {
    enumerable: true,
    get(this: Taking): unknown[] {
      return this[TAKE].takeMessages();
    },
  },
  signal: {
    enumerable: true,
    get(this: Taking): AbortSignal {
      return this[TAKE].takeSignal();
    },
  },
};

class ReplyTimeout extends Error {}
class EmptyReply extends Error {}
class ReplyTooLong extends Error {}
class ReplyCancelled extends Error {}

/** One call of a handler, which ends once: with its reply, its error, the end of its stream or its timeout. */
export class HandlerCall<Config, Message> {
  readonly #given: Given<Config, Message>;
  readonly #onEnd: (outcome: CallOutcome) => void;
  readonly #timer: ReturnType<typeof setTimeout>;
  /** The time in which a stream waits for its reader is not the variant's, so the clock stands still then. */
  #runningSince: number | null = performance.now();
  #earlierMs = 0;
  #controller: AbortController | undefined;
  #notes: Note = {};
  #tookMessages = false;
  #hasEnded = false;

  constructor(given: Given<Config, Message>, timeoutMs: number, onEnd: (outcome: CallOutcome) => void) {
    this.#given = given;
    this.#onEnd = onEnd;
    this.#timer = setTimeout(() => this.#stop(new ReplyTimeout("the reply did not end in time")), timeoutMs);
    this.#timer.unref?.();
  }

  /** Returns and throws what the handler does. */
  async answer(handler: Handler<Config, Message, unknown>): Promise<unknown> {
    try {
      const reply = await handler(this.#context());
      if (isStream(reply)) return this.#watch(reply);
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

  /** Ends it with no whole reply. */
  abandon(): void {
    if (this.#hasEnded) return;
    this.#end({ kind: "abandoned" });
    this.#signalController().abort();
  }

  #context(): HandlerContext<Config, Message> {
    const { config, variant, id, isSampled, isShadow, messages } = this.#given;
    const takeMessages = (): Message[] => {
      this.#tookMessages = true;
      return messages;
    };
    const takeSignal = (): AbortSignal => this.#signalController().signal;
    const note = (facts: Note): void => this.#note(facts);
    const context = { config, variant, id, isSampled, isShadow, note, [TAKE]: { takeMessages, takeSignal } };
    return Object.defineProperties(context, GETTERS) as typeof context & HandlerContext<Config, Message>;
  }

  /** Made on first use, since a signal costs as much as the rest of a call. */
  #signalController(): AbortController {
    this.#controller ??= new AbortController();
    return this.#controller;
  }

  #note(facts: Note): void {
    const { errors = [], metrics } = this.#notes;
    this.#notes = { ...this.#notes, ...facts };
    if (facts?.errors) this.#notes.errors = errors.concat(facts.errors).slice(0, MAX_ERRORS);
    if (facts?.metrics) this.#notes.metrics = { ...metrics, ...facts.metrics };
  }

  #watch(stream: AsyncIterable<unknown>): AsyncIterable<unknown> {
    const text = gatherText();
    this.#stopClock();
    return watchStream(stream, {
      onRead: () => {
        this.#runningSince ??= performance.now();
      },
      onChunk: (chunk) => {
        this.#stopClock();
        const error = text.add(chunk);
        if (error) this.#fail(error);
        if (this.#given.isShadow) this.#checkSize(text.size());
      },
      onEnd: () => this.#finish(text.reply),
      onError: (error) => this.#fail(error),
      onCancel: () => {
        // Otherwise a variant that hangs would look healthy wherever users give up before the timeout.
        const wasWaiting = this.#runningSince !== null && text.reply().kind === "empty";
        if (wasWaiting && !this.#hasEnded)
          this.#note({
            failed: true,
            errors: [new ReplyCancelled("its reader left before any answer came")],
          });
        this.abandon();
      },
    });
  }

  #stopClock(): void {
    if (this.#runningSince !== null) this.#earlierMs += performance.now() - this.#runningSince;
    this.#runningSince = null;
  }

  #checkSize(size: number): void {
    if (size > FLOOD_SIZE) this.#stop(new ReplyTooLong("the reply went on past a million characters"));
  }

  #finish(read: () => ReadReply): void {
    const { reply, transcript, failed } = this.#notes;
    let answer: ReadReply;
    try {
      answer = reply === undefined ? read() : readReply(reply);
      if (this.#given.isShadow) this.#checkSize(toJson(answer).length);
    } catch {
      answer = { kind: "unread" };
    }
    // It may hold a connection that nobody will read, as a `Response` does.
    if (answer.kind === "unread" && this.#given.isShadow) this.#signalController().abort();
    const isExplained = failed || (reply === undefined && transcript !== undefined);
    if (answer.kind === "empty" && !isExplained) this.#fail(new EmptyReply("the reply was empty"));
    else this.#end(answer);
  }

  #stop(error: Error): void {
    this.#fail(error);
    this.#signalController().abort(error);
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
    this.#stopClock();
    const latencyMs = Math.max(LEAST_LATENCY_MS, Math.round(this.#earlierMs));
    this.#onEnd({ answer, notes: this.#notes, latencyMs, tookMessages: this.#tookMessages });
  }
}
