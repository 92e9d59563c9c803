import type { Attempt } from "../core/fix/attempt.ts";
import type { Decided } from "../engine/controller/save.ts";
import type { Transaction } from "../store/store.ts";

export interface AttemptChange {
  attempt: Attempt;
  before: Attempt;
  at: number;
}

/** It is called inside the transaction that makes the change, so it only adds jobs. */
export interface Listener {
  onDecision(transaction: Transaction, decided: Decided, rolloutUrl: string): Promise<void>;
  /** An attempt of autofix has changed. */
  onAttempt?(transaction: Transaction, change: AttemptChange): Promise<void>;
}
