/**
 * Every reason for which a rollout is aborted, and whether it blames the canary and so files a ticket.
 * A new one does not compile until the dashboard and the ticket handle it and, if the gate raises it, the alert's wording.
 */
const BLAMES_CANARY = {
  "score-drop": true,
  "error-surge": true,
  guardrail: true,
  crashes: true,
  inconclusive: false,
  "not-ready": false,
  watch: false,
  manual: false,
} as const;

export type AbortCode = keyof typeof BLAMES_CANARY;

export type RegressionCode = {
  [Code in AbortCode]: (typeof BLAMES_CANARY)[Code] extends true ? Code : never;
}[AbortCode];

export function isRegressionCode(code: string): code is RegressionCode {
  return BLAMES_CANARY[code as AbortCode] === true;
}
