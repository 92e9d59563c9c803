import { type AgentEndpoint, backoff } from "./call.ts";
import { toJson } from "./json.ts";
import { sendBatch } from "./send-records.ts";

const GATHER_MS = 250;
const BATCH_RECORDS = 500;
/** A character takes three bytes at most, so this stays under the server's limit on a body. */
const BATCH_CHARACTERS = 1_000_000;
const SMALLEST_BATCH_CHARACTERS = 32_000;
const BUFFER_RECORDS = 10_000;
const BUFFER_CHARACTERS = 16_000_000;

export interface Outbox {
  /** Throws if the record cannot be kept. */
  add(record: object): void;
  /** Resolves once all that was added so far has been sent, or with false when the outbox stops first. */
  drain(): Promise<boolean>;
  stop(): void;
}

export interface Listeners {
  /** Sending failed, and will be tried again. */
  onError(error: unknown): void;
  /** A record, or part of one, will never be stored. */
  onLoss(error: unknown): void;
}

/** Sends records in the background, in batches. The server ignores repeats, so a batch in doubt is sent again. */
export function createOutbox(endpoint: AgentEndpoint, path: string, { onError, onLoss }: Listeners): Outbox {
  const queue: string[] = [];
  const stopping = new AbortController();
  let drains: { until: number; resolve(sent: boolean): void }[] = [];
  let characters = 0;
  let sent = 0;
  let failures = 0;
  let sending = false;
  let timer: ReturnType<typeof setTimeout> | undefined;

  const sendNext = async (): Promise<void> => {
    // Some proxies cut off a body that is too large instead of answering 413, so each failure halves the batch.
    const limit = Math.max(SMALLEST_BATCH_CHARACTERS, BATCH_CHARACTERS / 2 ** failures);
    let size = 0;
    const batch: string[] = [];
    for (const json of queue) {
      if (batch.length === BATCH_RECORDS || (size > 0 && size + json.length > limit)) break;
      batch.push(json);
      size += json.length;
    }
    await sendBatch({ endpoint, path, signal: stopping.signal, onLoss }, batch, queue);
    queue.splice(0, batch.length);
    characters -= size;
    sent += batch.length;
    for (const { until, resolve } of drains) if (until <= sent) resolve(true);
    drains = drains.filter(({ until }) => until > sent);
  };

  const send = async (): Promise<void> => {
    if (sending) return;
    clearTimeout(timer);
    sending = true;
    try {
      // All that waits now goes in this round, however small the batches have to be.
      const roundEnd = sent + queue.length;
      while (sent < roundEnd || queue.length >= BATCH_RECORDS || drains.length > 0) await sendNext();
      failures = 0;
    } catch (error) {
      if (!stopping.signal.aborted) onError(error);
      failures++;
    }
    sending = false;
    const more = queue.length > 0 && !stopping.signal.aborted;
    timer = more ? setTimeout(send, failures > 0 ? backoff(failures) : GATHER_MS) : undefined;
  };

  return {
    add(record: object): void {
      if (stopping.signal.aborted) throw new Error("a record was dropped, because the client is closed");
      const json = toJson(record);
      if (json.length > BATCH_CHARACTERS) throw new Error("a record was dropped, because it is too large");
      if (queue.length >= BUFFER_RECORDS || characters + json.length > BUFFER_CHARACTERS) {
        throw new Error("records are being dropped, because the buffer is full");
      }
      queue.push(json);
      characters += json.length;
      if (sending) return;
      if (queue.length === BATCH_RECORDS && failures === 0) void send();
      else timer ??= setTimeout(send, GATHER_MS);
    },
    drain(): Promise<boolean> {
      if (queue.length === 0 || stopping.signal.aborted) return Promise.resolve(queue.length === 0);
      return new Promise((resolve) => {
        drains.push({ until: sent + queue.length, resolve });
        void send();
      });
    },
    stop(): void {
      stopping.abort();
      clearTimeout(timer);
      for (const { resolve } of drains) resolve(false);
    },
  };
}
