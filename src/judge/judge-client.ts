import type { JudgeHealth } from "../core/judging/warnings.ts";
import { MINUTE, toMs } from "../core/time/duration.ts";
import type { Question } from "../integrations/models/call-model.ts";
import type { Failure } from "../integrations/models/failure.ts";
import { connectModel, type ModelAnswer } from "../integrations/models/provider.ts";
import type { Judge, JudgeConfig } from "./config.ts";
import { type GuardedQuestion, type PatientAsk, withPatience } from "./patient-ask.ts";

/** A circuit breaker: after this many timeouts in a row a judge is skipped for a while, or every transcript would wait for it. */
const MAX_TIMEOUTS = 5;
const COOLDOWN_MS = 5 * MINUTE;

/** One failed call is ordinary. This many in a row are worth a warning. */
const FAILURES_TO_WARN = 3;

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
function withReason({ why, reason }: Failure): string {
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
  let timeouts = 0;
  let failures = 0;
  let skippedUntil = 0;

  const noteMiss = (why: string): void => {
    health.lastMiss = why;
    health.lastMissAt = now();
  };

  const grader: PatientAsk = async (question, stop) => {
    const answer = await gradingModel(question, stop);
    if (stop?.aborted) return answer;
    const hasTimedOut = answer.kind === "unavailable" && answer.hasTimedOut;
    timeouts = hasTimedOut ? timeouts + 1 : 0;
    failures = answer.kind === "unavailable" ? failures + 1 : 0;
    health.isFailing = timeouts > 0 || failures >= FAILURES_TO_WARN;
    if (timeouts >= MAX_TIMEOUTS && panel.length > 1) skippedUntil = now() + COOLDOWN_MS;
    return answer;
  };

  /** The answer of a judge that is not being asked. */
  const answerInAbsence = (): ModelAnswer<never> | null => {
    if (health.fault) return { kind: "refused", why: health.fault, tokens: 0 };
    if (now() < skippedUntil)
      return { kind: "unavailable", why: "it is rested after several time-outs", tokens: 0 };
    return null;
  };

  return {
    judge,
    health,
    async probe<Value>(harmless: Question<Value>, stop: AbortSignal): Promise<ModelAnswer<Value>> {
      const answer = await grader(harmless, stop);
      if (answer.kind === "refused") health.fault = withReason(answer);
      if (answer.kind === "refused" || answer.kind === "unavailable") {
        noteMiss(withReason(answer));
      } else {
        // What took the judge out, such as its key, has most likely been mended for its classifier too.
        if (health.fault) health.classifierFault = null;
        health.fault = null;
        skippedUntil = 0;
      }
      return answer;
    },
    async classify<Value>(questions: Questions<Value>, stop?: AbortSignal): Promise<ModelAnswer<Value>> {
      const absent = answerInAbsence();
      if (absent) return absent;
      const answer = await askAndConfirm(classifier, questions, stop);
      if (answer.kind === "answered") health.classifierFault = null;
      else noteMiss(`in classifying, ${answer.why}`);
      if (answer.kind === "refused") health.classifierFault = answer.why;
      return answer;
    },
    async grade<Value>(questions: Questions<Value>, stop?: AbortSignal): Promise<ModelAnswer<Value>> {
      const answer = answerInAbsence() ?? (await askAndConfirm(grader, questions, stop));
      if (answer.kind === "refused") health.fault = answer.why;
      if (answer.kind !== "answered") noteMiss(answer.why);
      return answer;
    },
  };
}
