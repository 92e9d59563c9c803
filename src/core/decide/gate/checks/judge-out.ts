import type { CheckInput, Hold } from "./check.ts";

/** Holds while the built-in panel cannot work in full, if this step's replies are sent to it. */
export function checkJudgeOut({ window }: CheckInput): Hold | null {
  const { panelFault, totals } = window;
  return panelFault && totals.panel.isUsed ? { code: "judge-out", message: panelFault } : null;
}
