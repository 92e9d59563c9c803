import type { ChatIntegration } from "../integrations/chat/index.ts";
import type { Tracker } from "../integrations/linear/tracker.ts";
import type { TriageConfig } from "./config.ts";
import type { CaseKeeper } from "./keep-cases.ts";

/** What triage works with, besides the server's parts. */
export interface TriageSettings {
  config: TriageConfig;
  /** Null when the server has no tracker to file tickets in. */
  tracker: Tracker | null;
  chat: Pick<ChatIntegration, "broadcast">;
  cases: Pick<CaseKeeper, "onTicket">;
}
