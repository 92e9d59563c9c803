import { MINUTE, toMs } from "../time/duration.ts";
import type { Judge, JudgeConfig } from "./config.ts";
import { type Answer, type Ask, connectModel, type Question } from "./provider.ts";

/** After this many time-outs in a row a judge is rested, or every transcript would wait for it. */
const TIMEOUTS_TO_REST = 5;
const REST_MS = 5 * MINUTE;

/** One judge's place on the panel, which remembers how its provider has been doing. */
export interface Seat {
  judge: Judge;
  /** Why it is not asked any more. */
  fault: string | null;
  lastMiss: string | null;
  classify<Value>(question: Question<Value>, stop?: AbortSignal): Promise<Answer<Value>>;
  /** `harmless` is the same question about a text that no provider objects to. */
  grade<Value>(
    question: Question<Value>,
    harmless: Question<Value>,
    stop?: AbortSignal,
  ): Promise<Answer<Value>>;
}

export function seatFor(judge: Judge, { timeout, panel }: JudgeConfig, now: () => number): Seat {
  const [classifier, grader] = [connectModel(judge, judge.classifierModel), connectModel(judge, judge.model)];
  let timeouts = 0;
  let restsUntil = 0;

  const put = async <Value>(
    ask: Ask,
    question: Question<Value>,
    stop?: AbortSignal,
  ): Promise<Answer<Value>> => {
    if (seat.fault) return { kind: "refused", why: seat.fault, tokens: 0 };
    if (now() < restsUntil)
      return { kind: "unavailable", why: "it is rested after several time-outs", tokens: 0 };
    const limit = AbortSignal.timeout(toMs(timeout));
    const answer = await ask(question, stop ? AbortSignal.any([stop, limit]) : limit);
    if (ask === grader) timeouts = limit.aborted ? timeouts + 1 : 0;
    if (limit.aborted && timeouts >= TIMEOUTS_TO_REST && panel.length > 1) restsUntil = now() + REST_MS;
    return answer;
  };

  const seat: Seat = {
    judge,
    fault: null,
    lastMiss: null,
    async classify<Value>(question: Question<Value>, stop?: AbortSignal): Promise<Answer<Value>> {
      const answer = await put(classifier, question, stop);
      if (answer.kind !== "answered") seat.lastMiss = `in classifying, ${answer.why}`;
      return answer;
    },
    async grade<Value>(
      question: Question<Value>,
      harmless: Question<Value>,
      stop?: AbortSignal,
    ): Promise<Answer<Value>> {
      let answer = await put(grader, question, stop);
      // A gateway's moderation answers as a bad key does, and one user's words must not take a judge out.
      if (answer.kind === "refused") {
        const { kind, tokens } = await put(grader, harmless, stop);
        if (kind === "refused") seat.fault = answer.why;
        else
          answer = {
            kind: kind === "unavailable" ? kind : "malformed",
            why: "its provider refused the transcript",
            tokens,
          };
      }
      if (answer.kind !== "answered") seat.lastMiss = answer.why;
      return answer;
    },
  };
  return seat;
}
