import type { BackgroundWork } from "../integrations/background-work.ts";
import type { TriageSettings } from "./settings.ts";
import { scheduleTriage, triageHandler } from "./triage-job.ts";

/** The handler is there while triage is off too, for dry runs. */
export function triageWork(settings: TriageSettings): BackgroundWork {
  return {
    jobHandlers: (parts) => [triageHandler(settings, parts)],
    lead: (parts) => (settings.config.enabled ? [scheduleTriage(settings.config, parts)] : []),
  };
}
