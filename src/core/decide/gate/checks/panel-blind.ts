import type { CheckInput, Hold } from "./check.ts";

export const PANEL_BLIND = "panel-blind";

const AFTER_MENDING =
  "The panel failed its controls during this step, so the scores that it gave cannot pass the canary. " +
  "It is no longer flagged: abort this rollout, and retry it.";

/** Holds a step whose replies go to a built-in panel that fails its controls. Its scores stay, so the hold does too. */
export function checkPanelBlind({ window }: CheckInput): Hold | null {
  if (window.blindPanel && window.totals.panel.isUsed)
    return { code: PANEL_BLIND, message: window.blindPanel };
  return window.hadBlindPanel ? { code: PANEL_BLIND, message: AFTER_MENDING } : null;
}
