import { MINUTE, spellDuration } from "../../time/duration.ts";
import { describeBlindPanel, describeFlagged, type TestedJudge } from "./blind-panel.ts";

/** A transcript that has waited this long shows that the panel is not keeping up. */
const LONG_WAIT_MS = 5 * MINUTE;

export const BUDGET_SPENT =
  "The panel's token budget is spent until midnight UTC. Raise judge.dailyTokens to go on sooner.";

/** What is known of one judge's provider. */
export interface JudgeHealth {
  name: string;
  /** Why it is not asked. It is tried again each minute. */
  fault: string | null;
  /** Its last call timed out, or several in a row have failed. */
  isFailing?: boolean;
  /** Why its model for classifying cannot be used. */
  classifierFault?: string | null;
  lastMiss: string | null;
  lastMissAt?: number;
}

export interface PanelState {
  judges: (JudgeHealth & TestedJudge)[];
  tokens: number;
  budget: number;
  /** How long the oldest transcript has waited. */
  waitedMs: number;
}

export function describeOut({ name, fault }: JudgeHealth): string {
  return `The judge ${name} is out: ${fault}. It is tried again each minute. If the config is wrong, fix it and reload the server.`;
}

export function describeLostClassifier({ name, classifierFault }: JudgeHealth): string {
  const problem = `The classifier of the judge ${name} does not work: ${classifierFault}.`;
  return `${problem} Set its classifierModel. With no classifier, every reply is graded as a conversation, and has no category.`;
}

function describeFailing({ name, lastMiss }: JudgeHealth, answering: string[]): string {
  const consequence =
    answering.length > 0
      ? `Meanwhile replies are scored by ${answering.join(" and ")} alone, and rollouts go on with those scores. It comes back by itself when it answers.`
      : "Each transcript is tried again for about ten minutes, and then has no score.";
  return `The judge ${name} is not answering: ${lastMiss}. ${consequence}`;
}

/** What keeps the panel from scoring as it should, the gravest first. */
export function panelWarnings({ judges, tokens, budget, waitedMs }: PanelState): string[] {
  const warnings: string[] = [];
  const answering = judges.filter(({ fault, isFailing }) => !fault && !isFailing).map(({ name }) => name);
  if (judges.length > 0 && answering.length === 0)
    warnings.push("No judge is answering, so nothing is being scored and no rollout can advance.");
  const blindPanel = describeBlindPanel(judges);
  if (blindPanel) warnings.push(blindPanel);
  if (tokens >= budget) warnings.push(BUDGET_SPENT);
  for (const judge of judges) {
    if (judge.fault) warnings.push(`${describeOut(judge)} Rollouts are held meanwhile.`);
    else if (judge.isFailing) warnings.push(describeFailing(judge, answering));
    if (judge.controls.isFlagged) warnings.push(describeFlagged(judge));
    if (judge.classifierFault && !judge.fault) warnings.push(describeLostClassifier(judge));
  }
  if (waitedMs >= LONG_WAIT_MS)
    warnings.push(`The panel is behind: its oldest transcript has waited ${spellDuration(waitedMs)}.`);
  return warnings;
}
