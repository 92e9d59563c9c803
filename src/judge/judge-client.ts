import type { JudgeHealth } from "../core/measure/judging/warnings.ts";
import { toMs } from "../core/time/duration.ts";
import type { Question } from "../integrations/models/call-model.ts";
import type { ModelFailure } from "../integrations/models/failure.ts";
import { connectModel, type ModelAnswer } from "../integrations/models/provider.ts";
import { afterAnswer, CLOSED, isFailing } from "./circuit-breaker.ts";
import type { Judge, JudgeConfig } from "./config.ts";
import { type GuardedQuestion, type PatientAsk, withPatience } from "./patient-ask.ts";

/** A question about a user's transcript, and the same about a text that no provider objects to. */
export interface Questions<Value> {
  real: GuardedQuestion<Value>;
  harmless: Question<Value>;
}

/** Calls one judge's models, and tracks the health of its provider. */
export interface JudgeClient {
  judge: Judge;
  health: JudgeHealth;
  /** Asks a harmless question even of a judge that is out, and takes the judge back if its provider answers. */
  probe<Value>(harmless: Question<Value>, stop: AbortSignal): Promise<ModelAnswer<Value>>;
  classify<Value>(questions: Questions<Value>, stop?: AbortSignal): Promise<ModelAnswer<Value>>;
  grade<Value>(questions: Questions<Value>, stop?: AbortSignal): Promise<ModelAnswer<Value>>;
}

/** Only for the failure of a harmless question, in which the provider can quote no user. */
function withReason({ why, reason }: ModelFailure): string {
  return reason ? `${why}: ${reason}` : why;
}

/**
 * A content filter answers as a bad key or a bad request does. One user's text must not take a model out,
 * so the answer is `refused` only if the harmless question is refused too.
 */
async function askAndConfirm<Value>(
  ask: PatientAsk,
  { real, harmless }: Questions<Value>,
  stop?: AbortSignal,
): Promise<ModelAnswer<Value>> {
  const answer = await ask(real, stop);
  if (answer.kind !== "refused") return answer;
  const second = await ask(harmless, stop);
  if (second.kind === "refused") return { ...second, why: withReason(second) };
  const kind = second.kind === "unavailable" ? "unavailable" : "malformed";
  return { kind, why: `${answer.why} to this transcript`, tokens: second.tokens };
}

export function createJudgeClient(
  judge: Judge,
  { timeout, panel }: JudgeConfig,
  now: () => number,
): JudgeClient {
  const classifier = withPatience(connectModel(judge, judge.classifierModel), toMs(timeout), now);
  const gradingModel = withPatience(connectModel(judge, judge.model), toMs(timeout), now);
  const health: JudgeHealth = { name: judge.name, fault: null, isFailing: false, lastMiss: null };
  let breaker = CLOSED;

  const noteMiss = (why: string): void => {
    health.lastMiss = why;
    health.lastMissAt = now();
  };

  const grader: PatientAsk = async (question, stop) => {
    const answer = await gradingModel(question, stop);
    if (stop?.aborted) return answer;
    breaker = afterAnswer(breaker, answer, { now: now(), isOnlyJudge: panel.length <= 1 });
    health.isFailing = isFailing(breaker);
    return answer;
  };

  /** The answer of a judge that is not being asked. */
  const skippedAnswer = (): ModelAnswer<never> | null => {
    if (health.fault) return { kind: "refused", why: health.fault, tokens: 0 };
    if (now() < breaker.skipsUntil)
      return { kind: "unavailable", why: "it is rested after several time-outs", tokens: 0 };
    return null;
  };

  const takeBack = (): void => {
    // What took the judge out, such as its key, has most likely been mended for its classifier too.
    if (health.fault) health.classifierFault = null;
    health.fault = null;
    breaker = { ...breaker, skipsUntil: 0 };
  };

  return {
    judge,
    health,
    async probe<Value>(harmless: Question<Value>, stop: AbortSignal): Promise<ModelAnswer<Value>> {
      const answer = await grader(harmless, stop);
      if (answer.kind === "refused") health.fault = withReason(answer);
      if (answer.kind === "refused" || answer.kind === "unavailable") noteMiss(withReason(answer));
      else takeBack();
      return answer;
    },
    async classify<Value>(questions: Questions<Value>, stop?: AbortSignal): Promise<ModelAnswer<Value>> {
      const skipped = skippedAnswer();
      if (skipped) return skipped;
      const answer = await askAndConfirm(classifier, questions, stop);
      if (answer.kind === "answered") health.classifierFault = null;
      else noteMiss(`in classifying, ${answer.why}`);
      if (answer.kind === "refused") health.classifierFault = answer.why;
      return answer;
    },
    async grade<Value>(questions: Questions<Value>, stop?: AbortSignal): Promise<ModelAnswer<Value>> {
      const answer = skippedAnswer() ?? (await askAndConfirm(grader, questions, stop));
      if (answer.kind === "refused") health.fault = answer.why;
      if (answer.kind !== "answered") noteMiss(answer.why);
      return answer;
    },
  };
}
