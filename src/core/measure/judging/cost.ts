import { ladderJudging, shadowPairs } from "../../decide/policy/ladder-forecast.ts";
import type { Policy } from "../../decide/policy/policy.ts";
import { BUDGET_PRESSURE } from "./thinning.ts";

/** What one judge takes for one transcript, until the panel's own use says better. */
const TYPICAL_TOKENS = 2500;
const MIN_TO_MEASURE = 20;

/** The built-in panel's budget, and what it has done today. */
export interface PanelUse {
  judges: number;
  dailyTokens: number;
  tokensToday: number;
  transcriptsToday: number;
}

export interface JudgingCost {
  transcripts: number;
  tokens: number;
  /** The requests that the canary answers unseen, if the policy has a shadow step. */
  shadowPairs?: number;
  /** Null without a built-in panel. */
  budget: { dailyTokens: number; busiestDayTokens: number; isEnough: boolean } | null;
}

/** About what judging a healthy variant takes. Without a panel, the tokens are those of one judge. */
export function judgingCost(
  policy: Policy,
  repliesPerDay: number | null,
  panel: PanelUse | null,
): JudgingCost {
  const { total, busiestDay } = ladderJudging(policy, repliesPerDay);
  const roughly = (amount: number): number => Math.round(Number(amount.toPrecision(2)));
  const pairs = shadowPairs(policy, repliesPerDay);
  const counts = { transcripts: roughly(total), ...(pairs !== null && { shadowPairs: roughly(pairs) }) };
  if (!panel) return { ...counts, tokens: roughly(total * TYPICAL_TOKENS), budget: null };

  const { judges, dailyTokens, tokensToday, transcriptsToday } = panel;
  const each = transcriptsToday >= MIN_TO_MEASURE ? tokensToday / transcriptsToday : judges * TYPICAL_TOKENS;
  const isEnough = tokensToday + busiestDay * each <= BUDGET_PRESSURE * dailyTokens;
  return {
    ...counts,
    tokens: roughly(total * each),
    budget: { dailyTokens, busiestDayTokens: roughly(busiestDay * each), isEnough },
  };
}
