import { meanScore } from "../core/decide/gate/count-scores.ts";
import type { Scale } from "../core/decide/policy/policy.ts";
import { toNumber } from "../core/decide/policy/scale.ts";
import {
  askedEvaluation,
  type Category,
  classification,
  type Evaluation,
  type JudgeVerdict,
  type PanelResult,
} from "../core/measure/judging/evaluation.ts";
import { lenientEvaluation } from "../core/measure/judging/lenient-evaluation.ts";
import { classifierPrompt, judgePrompt, TEST_TRANSCRIPT } from "../core/measure/judging/prompts.ts";
import type { Message } from "../core/measure/transcript/message.ts";
import { whyUnreadable } from "../core/measure/transcript/message.ts";
import type { Question } from "../integrations/models/call-model.ts";
import type { ModelAnswer } from "../integrations/models/provider.ts";
import type { Judge, JudgeConfig } from "./config.ts";
import type { Questions } from "./judge-client.ts";
import { createJudgeClient, type JudgeClient } from "./judge-client.ts";
import type { IsKept } from "./patient-ask.ts";
import { loadRubrics } from "./rubrics.ts";

const REASONING_LENGTH = 2000;

export interface Graded extends PanelResult {
  /** By judge. The classifier's tokens count under the judge whose key it used. */
  tokens: Map<string, number>;
  /** No judge answered, and one may yet. */
  isWorthRetrying: boolean;
  /** When every judge is rate-limited, how long until the first is not. */
  retryAfterMs?: number;
}

export interface Panel {
  clients: JudgeClient[];
  grade(messages: Message[], stop?: AbortSignal, isKept?: IsKept): Promise<Graded>;
  /** One judge's grade alone, by the rubric of a category that is already known. */
  gradeBy(
    client: JudgeClient,
    messages: Message[],
    category: Category | null,
    stop?: AbortSignal,
    isKept?: IsKept,
  ): Promise<ModelAnswer<Evaluation>>;
  /** Tries one judge again, on a test transcript. Returns the tokens that took. */
  probe(client: JudgeClient, stop: AbortSignal): Promise<number>;
}

/** The mean of the verdicts by their judges' weights, or null if there are none. */
export function weightedScore(verdicts: JudgeVerdict[], judges: Judge[], scale: Scale): number | null {
  const weightOf = (name: string): number | undefined => judges.find((judge) => judge.name === name)?.weight;
  return meanScore(
    verdicts.map(({ judge, quality }) => ({
      judge,
      score: toNumber(quality, scale),
      weight: weightOf(judge),
    })),
  );
}

function questionsAbout<Value>(
  messages: Message[],
  isKept: IsKept | undefined,
  toQuestion: (messages: Message[]) => Question<Value>,
): Questions<Value> {
  return { real: { ...toQuestion(messages), isKept }, harmless: toQuestion(TEST_TRANSCRIPT) };
}

export function createPanel(config: JudgeConfig, now: () => number = Date.now): Panel {
  const rubrics = loadRubrics(config.rubrics);
  const clients = config.panel.map((judge) => createJudgeClient(judge, config, now));
  let classifiers = clients;

  /** Failover: one provider classifies until it fails, and then the next takes over. */
  const classify = async (
    messages: Message[],
    tokens: Graded["tokens"],
    stop?: AbortSignal,
    isKept?: IsKept,
  ): Promise<Category | null> => {
    if (!messages.some(({ role }) => role === "user")) return null;
    const questions = questionsAbout(messages, isKept, (text) => ({
      ...classifierPrompt(text, rubrics),
      toolName: "submit_category",
      schema: classification,
      accepted: classification,
    }));
    for (const client of classifiers) {
      const answer = await client.classify(questions, stop);
      tokens.set(client.judge.name, answer.tokens);
      if (answer.kind !== "answered") continue;
      classifiers = [client, ...clients.filter((other) => other !== client)];
      return answer.value.category;
    }
    return null;
  };

  const questionFor = (
    { judge }: JudgeClient,
    messages: Message[],
    category: Category | null,
  ): Question<Evaluation> => ({
    ...judgePrompt(messages, judge.role, category, rubrics),
    toolName: "submit_evaluation",
    schema: askedEvaluation,
    accepted: lenientEvaluation,
  });

  const gradeBy: Panel["gradeBy"] = (client, messages, category, stop, isKept) =>
    client.grade(
      questionsAbout(messages, isKept, (text) => questionFor(client, text, category)),
      stop,
    );

  return {
    clients,
    gradeBy,
    probe: async (client, stop) =>
      (await client.probe(questionFor(client, TEST_TRANSCRIPT, null), stop)).tokens,
    async grade(messages: Message[], stop?: AbortSignal, isKept?: IsKept): Promise<Graded> {
      const tokens = new Map<string, number>();
      const why = whyUnreadable(messages);
      const category = why ? null : await classify(messages, tokens, stop, isKept);
      const ask = async (client: JudgeClient): Promise<ModelAnswer<Evaluation>> => {
        if (!why) return gradeBy(client, messages, category, stop, isKept);
        Object.assign(client.health, { lastMiss: why, lastMissAt: now() });
        return { kind: "malformed", why, tokens: 0 };
      };

      const result: PanelResult = { category, verdicts: [], missing: [] };
      const answers = await Promise.all(
        clients.map(async (client) => ({ judge: client.judge.name, answer: await ask(client) })),
      );
      for (const { judge, answer } of answers) {
        tokens.set(judge, (tokens.get(judge) ?? 0) + answer.tokens);
        if (answer.kind !== "answered") result.missing.push({ judge, why: answer.why });
        else
          result.verdicts.push({
            judge,
            ...answer.value,
            reasoning: answer.value.reasoning.slice(0, REASONING_LENGTH),
          });
      }
      const isWorthRetrying =
        result.verdicts.length === 0 && answers.some(({ answer }) => answer.kind === "unavailable");
      const waits = answers.map(({ answer }) => (answer.kind === "unavailable" && answer.retryAfterMs) || 0);
      return { ...result, tokens, isWorthRetrying, retryAfterMs: Math.min(...waits) || undefined };
    },
  };
}
