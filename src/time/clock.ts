export type Cancel = () => void;

/** Times are milliseconds since the epoch throughout. */
export interface Clock {
  now(): number;
  /** Calls back once, at `time` or soon after. */
  at(time: number, callback: () => void): Cancel;
}

const LONGEST_TIMER = 2 ** 31 - 1;

export const systemClock: Clock = {
  now: () => Date.now(),
  at(time: number, callback: () => void): Cancel {
    let timer: NodeJS.Timeout;
    // Node's timers can fire a millisecond early, and overflow after 24 days.
    const arm = (): void => {
      const delay = Math.min(LONGEST_TIMER, Math.max(0, time - Date.now()));
      timer = setTimeout(() => (Date.now() >= time ? callback() : arm()), delay);
    };
    arm();
    return () => clearTimeout(timer);
  },
};
