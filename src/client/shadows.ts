/** A request that finds this many pairs under way in its process makes none. */
const MAX_PAIRS_AT_ONCE = 4;

/** Room for one pair, from the start of its request until its last half has ended. */
export interface Slot {
  /** Starts the pair's work once the caller has had its reply, and frees the slot after it. */
  runLater(work: () => Promise<void>): void;
  /** Replaces what is called if the client closes. */
  onClose(stop: () => void): void;
  isClosed(): boolean;
}

export interface Shadows {
  reserve(): Slot | null;
  /** Resolves once the pairs whose users have had their replies are done. Null if there are none. */
  finished(): Promise<boolean> | null;
  close(): void;
}

interface SlotState {
  stop?(): void;
  done?: Promise<void>;
}

export function createShadows(onError: (error: unknown) => void): Shadows {
  const slots = new Set<SlotState>();
  let isClosed = false;
  return {
    reserve(): Slot | null {
      if (isClosed || slots.size >= MAX_PAIRS_AT_ONCE) return null;
      const state: SlotState = {};
      slots.add(state);
      return {
        runLater(work: () => Promise<void>): void {
          state.done = new Promise((resolve) => setTimeout(resolve))
            .then(work)
            .catch(onError)
            .finally(() => slots.delete(state));
        },
        onClose(stop: () => void): void {
          state.stop = stop;
          if (isClosed) stop();
        },
        isClosed: () => isClosed,
      };
    },
    finished(): Promise<boolean> | null {
      const running = [...slots].flatMap(({ done }) => done ?? []);
      return running.length > 0 ? Promise.all(running).then(() => true) : null;
    },
    close(): void {
      isClosed = true;
      for (const { stop } of slots) stop?.();
    },
  };
}
