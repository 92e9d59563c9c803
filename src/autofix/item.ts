import type { Investigation } from "../core/fix/investigation.ts";

/** What a run did with one ticket. */
export interface Item {
  ticket: string;
  title: string;
  outcome: "drafted" | "investigated" | "blocked" | "skipped";
  reason: string;
  /** Something outside the attempt, such as GitHub, kept the run from finishing. The next run tries again. */
  isUnfinished?: true;
  /** The start and the end of what the program that failed had printed. */
  output?: string;
  investigation?: Investigation;
  pullRequest?: string;
  /** In a dry run: the draft, or the change that was turned down. */
  diff?: string;
}

export type ItemResult = Omit<Item, "ticket" | "title">;
