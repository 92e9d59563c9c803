import type { AttemptHistory } from "./next-step.ts";

/** A ticket as a run of autofix sees it. */
export interface QueuedTicket extends AttemptHistory {
  id: string;
  /** Its name in Linear or, until it has one, its id. */
  name: string;
  url: string | null;
  /** The page of its rollout or finding. */
  pageUrl: string;
  agent: string;
  title: string;
  /** The commit that a rollback's variant came from. It can be abbreviated. */
  rolledBackCommit: string | null;
  /** As Linear has it now or, if Linear cannot be asked, as it was last seen. */
  state: "open" | "in-review" | "closed" | "left-alone";
}
