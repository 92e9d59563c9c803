import type { Arm, ByArm, Split } from "../core/decide/split/split.ts";
import { type AgentEndpoint, call, Refused } from "./call.ts";

const SEND_EVERY_MS = 1000;
const SEND_TIMEOUT_MS = 10_000;

/** The token may only read the split (403), or the server has no such route (404). Neither is a fault. */
const NOT_WANTED = [403, 404];

/** The counts under one split. They only grow, and the server adds what is new since this sender's last. */
interface Tally {
  sender: string;
  salt: string;
  weight: number;
  assigned: ByArm<number>;
  /** The sum of the counts that were last sent. */
  sent: number;
}

export interface AssignmentCounter {
  count(split: Split, arm: Arm): void;
  /** Sends the counts if they have changed, after the replies that are reported so far. It never rejects. */
  send(): Promise<void>;
  stop(): void;
}

/** Counts how often each arm is assigned, so that the server can tell when one arm's replies go missing. */
export function countAssignments(
  endpoint: AgentEndpoint,
  drainReplies: () => Promise<boolean>,
  onError: (error: unknown) => void,
): AssignmentCounter {
  const stopping = new AbortController();
  let tally: Tally | undefined;
  let timer: ReturnType<typeof setTimeout> | undefined;

  const hasNews = ({ assigned, sent }: Tally): boolean => assigned.baseline + assigned.canary > sent;

  const send = async (): Promise<void> => {
    const sending = tally;
    if (!sending || !hasNews(sending)) return;
    const { sender, salt, weight, assigned } = sending;
    // Read before the wait: counts that ran ahead of the buffered replies would make those look missing.
    const body = JSON.stringify({ sender, salt, weight, assigned });
    const total = assigned.baseline + assigned.canary;
    if (!(await drainReplies())) return;
    try {
      await call(endpoint, "/assignments", { body, timeoutMs: SEND_TIMEOUT_MS, signal: stopping.signal });
    } catch (error) {
      const isNotWanted = error instanceof Refused && NOT_WANTED.includes(error.status);
      if (!isNotWanted) {
        if (!stopping.signal.aborted) onError(error);
        return;
      }
    }
    sending.sent = Math.max(sending.sent, total);
  };

  const sendLater = (): void => {
    if (timer || stopping.signal.aborted) return;
    timer = setTimeout(async () => {
      await send();
      timer = undefined;
      if (tally && hasNews(tally)) sendLater();
    }, SEND_EVERY_MS);
  };

  return {
    count({ canary, salt, weight }: Split, arm: Arm): void {
      if (!canary) return;
      // The last split's step is over, so its counts are of no more use.
      if (tally?.salt !== salt || tally.weight !== weight)
        tally = { sender: crypto.randomUUID(), salt, weight, assigned: { baseline: 0, canary: 0 }, sent: 0 };
      tally.assigned[arm]++;
      sendLater();
    },
    send,
    stop(): void {
      stopping.abort();
      clearTimeout(timer);
    },
  };
}
