/** Lets one holder in at a time, in the order in which they asked. */
export interface Mutex {
  /** Resolves with the way to let go. */
  lock(): Promise<() => void>;
  run<Result>(work: () => Promise<Result>): Promise<Result>;
}

export function createMutex(): Mutex {
  let free: Promise<void> = Promise.resolve();
  const lock = (): Promise<() => void> =>
    new Promise((locked) => {
      free = free.then(() => new Promise<void>((release) => locked(release)));
    });
  return {
    lock,
    async run<Result>(work: () => Promise<Result>): Promise<Result> {
      const release = await lock();
      return work().finally(release);
    },
  };
}
