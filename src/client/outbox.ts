import { backoff, call, type Endpoint, Refused } from "./call.ts";

const GATHER_MS = 250;
const SEND_TIMEOUT_MS = 10_000;
const BATCH_RECORDS = 500;
/** A character takes three bytes at most, so this stays under the server's limit on a body. */
const BATCH_CHARACTERS = 1_000_000;
const BUFFER_RECORDS = 10_000;
const BUFFER_CHARACTERS = 16_000_000;

export interface Outbox {
  /** Throws if the record cannot be kept. */
  add(record: object): void;
  /** Resolves once all that was added so far has been sent, or with false when the outbox stops first. */
  drain(): Promise<boolean>;
  stop(): void;
}

/** Sends records in the background, in batches. The server ignores repeats, so a batch in doubt is sent again. */
export function createOutbox(endpoint: Endpoint, path: string, onError: (error: unknown) => void): Outbox {
  const queue: string[] = [];
  const stopping = new AbortController();
  let drains: { until: number; resolve(sent: boolean): void }[] = [];
  let characters = 0;
  let sent = 0;
  let failures = 0;
  let sending = false;
  let timer: ReturnType<typeof setTimeout> | undefined;

  const sendBatch = async (): Promise<void> => {
    let size = 0;
    const batch: string[] = [];
    for (const json of queue) {
      if (batch.length === BATCH_RECORDS || size + json.length > BATCH_CHARACTERS) break;
      batch.push(json);
      size += json.length;
    }
    try {
      const options = { body: `[${batch.join(",")}]`, timeoutMs: SEND_TIMEOUT_MS, signal: stopping.signal };
      const { rejected } = await call<{ rejected: { message: string }[] }>(endpoint, path, options);
      if (rejected[0]) onError(new Error(`the server rejected a record: ${rejected[0].message}`));
    } catch (error) {
      const willNeverPass = error instanceof Refused && (error.status === 400 || error.status === 413);
      if (!willNeverPass) throw error;
      onError(error);
    }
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
      do await sendBatch();
      while (queue.length >= BATCH_RECORDS || drains.length > 0);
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
      const json = JSON.stringify(record);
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
