/** What `run` gives for a handler's result: the same, except that a stream comes back as a plain one of its chunks. */
export type Returned<Reply> =
  Reply extends ReadableStream<infer Chunk>
    ? ReadableStream<Chunk> & AsyncIterable<Chunk>
    : Reply extends AsyncIterable<infer Chunk>
      ? AsyncIterableIterator<Chunk>
      : Reply;

export interface StreamListener {
  /** The reader asks for a chunk. */
  onRead(): void;
  onChunk(chunk: unknown): void;
  onEnd(): void;
  onError(error: unknown): void;
  /** The reader stopped before the end. */
  onCancel(): void;
}

export function isStream(reply: unknown): reply is AsyncIterable<unknown> {
  return typeof reply === "object" && reply !== null && Symbol.asyncIterator in reply;
}

/** The same chunks, which are read no sooner than its own reader asks for them. */
export function watchStream(
  stream: AsyncIterable<unknown>,
  listener: StreamListener,
): AsyncIterable<unknown> {
  const chunks = watchChunks(stream, listener);
  if (!(stream instanceof ReadableStream)) return chunks;
  const source = {
    async pull(controller: ReadableStreamDefaultController<unknown>): Promise<void> {
      const { done, value } = await chunks.next();
      if (done) controller.close();
      else controller.enqueue(value);
    },
    async cancel(): Promise<void> {
      await chunks.return();
    },
  };
  return new ReadableStream(source, { highWaterMark: 0 });
}

type Chunks = AsyncIterableIterator<unknown> & { return(): Promise<IteratorResult<unknown>> };

/** It is no generator, which would not hear of a reader that stops before the first chunk. */
function watchChunks(stream: AsyncIterable<unknown>, listener: StreamListener): Chunks {
  let source: Pick<AsyncIterator<unknown>, "next" | "return"> | undefined;
  const open = (): NonNullable<typeof source> => {
    source ??= stream instanceof ReadableStream ? readerOf(stream) : stream[Symbol.asyncIterator]();
    return source;
  };
  const chunks: Chunks = {
    [Symbol.asyncIterator]: () => chunks,
    async next(): Promise<IteratorResult<unknown>> {
      listener.onRead();
      try {
        const result = await open().next();
        if (result.done) listener.onEnd();
        else listener.onChunk(result.value);
        return result;
      } catch (error) {
        listener.onError(error);
        throw error;
      }
    },
    async return(): Promise<IteratorResult<unknown>> {
      listener.onCancel();
      await open().return?.();
      return { done: true, value: undefined };
    },
  };
  return chunks;
}

/** A web stream's own iterator passes a cancellation on only once the read that is under way has ended. */
function readerOf(stream: ReadableStream<unknown>): AsyncIterator<unknown> {
  const reader = stream.getReader();
  return {
    next: () => reader.read() as Promise<IteratorResult<unknown>>,
    async return(): Promise<IteratorResult<unknown>> {
      await reader.cancel();
      return { done: true, value: undefined };
    },
  };
}
