import type { Logger } from "pino";
import { releaseLease, takeLease } from "../store/lease.ts";
import type { Store } from "../store/store.ts";
import { createAlarm } from "../time/alarm.ts";
import type { Clock } from "../time/clock.ts";
import { SECOND } from "../time/duration.ts";

const LEASE_MS = 6 * SECOND;
const RENEW_MS = 1.5 * SECOND;

export interface Leadership {
  isLeader(): boolean;
  /** Ends the leader's work and hands the lease over at once. */
  stop(): Promise<void>;
}

/**
 * Keeps trying for the lease, and runs `lead` while it has it. The lease saves work; it is not what
 * keeps transitions right. Each one reads the agent afresh under a lock, so a stale leader does no harm.
 * `holder` names the address that this process listens on, so its successor after a crash leads at once.
 */
export function seekLeadership(
  holder: string,
  { store, clock, log }: { store: Store; clock: Clock; log: Logger },
  lead: () => () => Promise<void>,
): Leadership {
  let resign: (() => Promise<void>) | null = null;
  let expiresAt = 0;

  const stepDown = async (): Promise<void> => {
    const stop = resign;
    resign = null;
    await stop?.();
  };

  const renew = async (): Promise<number> => {
    const now = clock.now();
    try {
      expiresAt = (await store.read((db) => takeLease(db, holder, now, now + LEASE_MS))) ? now + LEASE_MS : 0;
    } finally {
      const leads = clock.now() < expiresAt;
      if (leads !== (resign !== null))
        log.info(leads ? "this replica leads" : "this replica no longer leads");
      if (leads) resign ??= lead();
      else await stepDown();
    }
    return now + RENEW_MS;
  };

  const failed = (error: unknown): void => log.error({ err: error }, "could not reach the leader's lease");
  const alarm = createAlarm(clock, renew, failed);
  alarm.ring();

  return {
    isLeader: () => resign !== null,
    async stop(): Promise<void> {
      await alarm.stop();
      await stepDown();
      await store.read((db) => releaseLease(db, holder)).catch(failed);
    },
  };
}
