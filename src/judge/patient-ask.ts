import { setTimeout as sleep } from "node:timers/promises";
import { withTimeout } from "../core/time/timeout.ts";
import type { Question } from "../integrations/models/call-model.ts";
import type { Ask, ModelAnswer } from "../integrations/models/provider.ts";

const ATTEMPTS = 3;

/** Asked before each call that would send a user's words, which may have been erased since they were read. */
export type IsKept = () => Promise<boolean>;

export interface GuardedQuestion<Value> extends Question<Value> {
  isKept?: IsKept;
}

export type PatientAsk = <Value>(
  question: GuardedQuestion<Value>,
  stop?: AbortSignal,
) => Promise<ModelAnswer<Value>>;

/**
 * Gives a call its timeout, and follows Retry-After: no call goes out until then. A wait of up to half the timeout
 * is sat out, so that a rate limit does not shrink the panel.
 */
export function withPatience(ask: Ask, timeoutMs: number, now: () => number): PatientAsk {
  let limitedUntil = 0;
  const askUntil = async <Value>(
    { isKept, ...question }: GuardedQuestion<Value>,
    signal: AbortSignal,
  ): Promise<ModelAnswer<Value>> => {
    const lastStart = now() + timeoutMs / 2;
    for (let attempt = 0; attempt < ATTEMPTS && limitedUntil <= lastStart; attempt++) {
      if (limitedUntil > now()) await sleep(limitedUntil - now(), undefined, { signal }).catch(() => {});
      if (isKept && !(await isKept()))
        return { kind: "malformed", why: "the transcript has gone", tokens: 0 };
      const answer = await ask(question, signal);
      if (answer.kind !== "unavailable" || !answer.retryAfterMs) return answer;
      limitedUntil = Math.max(limitedUntil, now() + answer.retryAfterMs);
    }
    const retryAfterMs = Math.max(1, limitedUntil - now());
    return { kind: "unavailable", why: "its provider's rate limit was reached", retryAfterMs, tokens: 0 };
  };
  return (question, stop) => withTimeout(timeoutMs, stop, (signal) => askUntil(question, signal));
}
