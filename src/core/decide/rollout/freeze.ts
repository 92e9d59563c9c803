import { Refusal } from "../../refusal.ts";
import { toIso } from "../../time/duration.ts";

/** While one is in force, nothing starts or climbs and no deadline runs. Rollbacks still happen. */
export interface Freeze {
  by: string;
  note: string;
  since: number;
  /** Null if it lasts until someone lifts it. */
  until: number | null;
  /** Set by `serve --frozen`. */
  isAfterRestore?: true;
}

/** The reason of a rollout that a freeze has paused. */
export const FROZEN = "frozen";

export function isInForce(freeze: Freeze | null | undefined, now: number): freeze is Freeze {
  return Boolean(freeze) && now < (freeze?.until ?? Infinity);
}

/** Of an agent's own freeze and that of all agents, the one in force that lasts longer. */
export function longerFreeze(own: Freeze | undefined, ofAll: Freeze | null, now: number): Freeze | null {
  if (!isInForce(own, now)) return isInForce(ofAll, now) ? ofAll : null;
  if (!isInForce(ofAll, now)) return own;
  return (ofAll.until ?? Infinity) > (own.until ?? Infinity) ? ofAll : own;
}

/** A new freeze can make the one in force last longer, but never protect less. Only `unfreeze` does that. */
export function nextFreeze(current: Freeze | null | undefined, asked: Freeze, now: number): Freeze {
  if (!isInForce(current, now)) return asked;
  if ((asked.until ?? Infinity) < (current.until ?? Infinity)) {
    const end = current.until === null ? ", with no end" : "";
    throw new Refusal(
      "conflict",
      `It is already ${describeFreeze(current)}${end}, which this would cut short. Nothing changed. To shorten it, unfreeze first.`,
    );
  }
  return current.isAfterRestore ? { ...asked, isAfterRestore: true } : asked;
}

export function describeFreeze({ by, note, until }: Freeze): string {
  return `frozen by ${by}${until === null ? "" : ` until ${toIso(until).slice(0, 16)}Z`} ("${note}")`;
}
