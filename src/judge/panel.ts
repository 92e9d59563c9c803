import type { Message } from "../evidence/transcript.ts";
import { toMs } from "../time/duration.ts";
import type { JudgeConfig } from "./config.ts";
import { type Category, classification, evaluation, type PanelResult } from "./evaluation.ts";
import { classifierPrompt, judgePrompt } from "./prompts.ts";
import { type Answer, type Ask, connectModel, type Question } from "./provider.ts";
import { loadRubrics } from "./rubrics.ts";

const REASONING_LENGTH = 2000;

export interface Graded extends PanelResult {
  /** By judge. The classifier's count under the judge whose key it used. */
  tokens: Map<string, number>;
  /** No judge answered, and one may yet. */
  isWorthRetrying: boolean;
}

export interface Panel {
  grade(messages: Message[], stop?: AbortSignal): Promise<Graded>;
  /** Judges whose key or model was refused, and why. They are not asked again. */
  faults: Map<string, string>;
}

export function createPanel(config: JudgeConfig): Panel {
  const rubrics = loadRubrics(config.rubrics);
  const faults = new Map<string, string>();
  const judges = config.panel.map((judge) => ({
    ...judge,
    ask: connectModel(judge, judge.model),
    classify: connectModel(judge, judge.classifierModel),
  }));
  let classifier = 0;

  return {
    faults,
    async grade(messages: Message[], stop?: AbortSignal): Promise<Graded> {
      const tokens = new Map<string, number>();
      const put = async <Value>(
        name: string,
        ask: Ask,
        question: Question<Value>,
      ): Promise<Answer<Value>> => {
        const fault = faults.get(name);
        if (fault) return { kind: "refused", why: fault, tokens: 0 };
        const limit = AbortSignal.timeout(toMs(config.timeout));
        const answer = await ask(question, stop ? AbortSignal.any([stop, limit]) : limit);
        tokens.set(name, (tokens.get(name) ?? 0) + answer.tokens);
        return answer;
      };

      // One provider classifies until it fails, and then the next, so that its outage costs no rubric.
      let category: Category | null = null;
      const question = {
        ...classifierPrompt(messages, rubrics),
        toolName: "submit_category",
        schema: classification,
      };
      for (let tried = 0, first = classifier; tried < judges.length && !category; tried++) {
        const index = (first + tried) % judges.length;
        const { name, classify } = judges[index] as (typeof judges)[number];
        const answer = await put(name, classify, question);
        if (answer.kind === "answered") [category, classifier] = [answer.value.category, index];
      }

      const result: PanelResult = { category, verdicts: [], missing: [] };
      const answers = await Promise.all(
        judges.map(async ({ name, role, ask }) => {
          const prompt = judgePrompt(messages, role, category, rubrics);
          return {
            judge: name,
            answer: await put(name, ask, { ...prompt, toolName: "submit_evaluation", schema: evaluation }),
          };
        }),
      );
      for (const { judge, answer } of answers) {
        if (answer.kind === "refused") faults.set(judge, answer.why);
        if (answer.kind !== "answered") result.missing.push({ judge, why: answer.why });
        else if (answer.value.confidence < 0 || answer.value.confidence > 1)
          result.missing.push({ judge, why: "its confidence was out of range" });
        else
          result.verdicts.push({
            judge,
            ...answer.value,
            reasoning: answer.value.reasoning.slice(0, REASONING_LENGTH),
          });
      }
      const isWorthRetrying =
        result.verdicts.length === 0 && answers.some(({ answer }) => answer.kind === "unavailable");
      return { ...result, tokens, isWorthRetrying };
    },
  };
}
