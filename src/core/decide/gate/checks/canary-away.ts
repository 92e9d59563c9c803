import { openBreak } from "../pods.ts";
import type { CheckInput, Hold } from "./check.ts";

/** Holds while the canary cannot take its traffic. */
export function checkCanaryAway({ window }: CheckInput): Hold | null {
  const current = openBreak(window.pods);
  return current && { code: "canary-away", message: `The baseline has its traffic for now. ${current.why}` };
}
