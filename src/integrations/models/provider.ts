import { APICallError, parsePartialJson } from "ai";
import { readAnswer } from "../../core/measure/judging/read-answer.ts";
import { callModel, type ModelReply, type Question } from "./call-model.ts";
import type { ProviderAccess } from "./config.ts";
import { describeFailure, type ModelFailure } from "./failure.ts";
import { FIRST_FORM, formAskedFor } from "./request-form.ts";

/** A model may decline one transcript in prose. One that ignores the tool this often in a row cannot be made to call it. */
const MAX_IGNORED_TOOLS = 3;

const WHY_NO_VERDICT: Record<string, string> = {
  "content-filter": "its provider's safety filter blocked the answer",
  length: "its answer was cut off at the limit of tokens",
};

export type ModelAnswer<Value> = { tokens: number } & ({ kind: "answered"; value: Value } | ModelFailure);

export type Ask = <Value>(question: Question<Value>, signal: AbortSignal) => Promise<ModelAnswer<Value>>;

/** Of JSON that was cut off, the fields that came first still stand. A model can repeat an issue until it runs out of tokens. */
async function answerIn({ answer, finishReason }: ModelReply): Promise<unknown> {
  // An object that was closed before the cut may be a quotation from the transcript.
  const isOpenObject = typeof answer === "string" && /^\s*\{[^}]*$/.test(answer);
  return finishReason === "length" && isOpenObject ? (await parsePartialJson(answer)).value : answer;
}

/** Prose in place of the tool is worth asking again, however long it ran. A block, or thinking that used up the tokens, is not. */
function mayAnswerWithoutTool({ answer, finishReason, ignoredTool }: ModelReply): boolean {
  if (!ignoredTool || finishReason === "content-filter") return false;
  return finishReason !== "length" || answer !== "";
}

/** Asks in the form that has worked so far, and at once in another if the provider asks for that. */
export function connectModel(access: ProviderAccess, id: string): Ask {
  let knownForm = FIRST_FORM;
  let ignoredTools = 0;

  return async <Value>(question: Question<Value>, signal: AbortSignal): Promise<ModelAnswer<Value>> => {
    // What a call costs when the provider does not say, as after a time-out.
    const estimate = Math.ceil((question.system.length + question.prompt.length) / 4);
    let form = knownForm;
    let isFormKept = true;
    let tokens = 0;
    // Each turn moves on to a later form, of which there are few.
    for (;;) {
      let reply: ModelReply;
      try {
        reply = await callModel({ access, id, form }, question, signal);
      } catch (error) {
        if (signal.aborted)
          return {
            kind: "unavailable",
            why: "it did not answer in time",
            hasTimedOut: true,
            tokens: tokens + estimate,
          };
        if (!APICallError.isInstance(error))
          return {
            kind: "malformed",
            why: "its provider's answer cannot be read",
            tokens: tokens + estimate,
          };
        const askedFor = formAskedFor(form, error.statusCode ?? 0, error.message);
        if (!askedFor) return { ...describeFailure(error, id, access.apiKey), tokens };
        form = askedFor;
        continue;
      }

      tokens += reply.tokens ?? estimate;
      const value = readAnswer(await answerIn(reply), question.accepted);
      if (value !== undefined) {
        if (form.constraint === "tool") ignoredTools = 0;
        if (isFormKept) knownForm = form;
        return { kind: "answered", value, tokens };
      }
      const why = WHY_NO_VERDICT[reply.finishReason ?? ""];
      if (!mayAnswerWithoutTool(reply))
        return { kind: "malformed", why: why ?? "its verdict broke the schema", tokens };
      isFormKept = ++ignoredTools >= MAX_IGNORED_TOOLS;
      form = { ...form, constraint: "schema" };
    }
  };
}
