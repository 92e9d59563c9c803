import { randomUUID } from "node:crypto";
import pLimit from "p-limit";
import { isObject } from "../../core/measure/transcript/piece.ts";
import { transcript } from "../../core/measure/transcript/transcript.ts";
import { Refusal } from "../../core/refusal.ts";
import { toMs } from "../../core/time/duration.ts";
import { findMiss, markRequest, withBaggage } from "../checks/through.ts";
import type { CheckOf } from "../manifest/manifest.ts";
import { fillRequest, placeholdersIn } from "../manifest/template.ts";
import { urlOf } from "../running/aliases.ts";
import { sendInSession } from "../running/http.ts";
import { type CheckSession, copySession } from "../running/session.ts";
import type { Testbox } from "../running/testbox.ts";
import type { Case } from "./cases.ts";
import { type ReplayAnswer, readAnswer } from "./read-answer.ts";

const CASES_AT_ONCE = 4;
const MAX_ANSWERS_MB = 100;

/** Each case has its own, since a service can keep its history by either. */
interface Conversation {
  thread: string;
  session: CheckSession;
}

/** Some answers were the base's, so their scores would say nothing of the testbox. */
export class MissedFork extends Error {
  readonly testbox: Testbox;

  constructor(message: string, testbox: Testbox) {
    super(message);
    this.testbox = testbox;
  }
}

/** Posts each case to a testbox, and returns the answers by the cases' ids. */
export async function askCases(
  cases: Case[],
  check: CheckOf<"replay">,
  testbox: Testbox,
  signal: AbortSignal,
): Promise<Map<string, ReplayAnswer>> {
  const { action } = check;
  const { runtime, session } = testbox;
  const template = { ...action, body: action.body ?? { messages: "{{messages}}" } };
  const names = placeholdersIn([template.path, template.headers, template.body]);
  const keepsHistory = !names.includes("messages");
  const withHistory = cases.find(({ messages }) => turnsOf(messages).length > 1);
  if (keepsHistory && withHistory && !names.includes("thread"))
    throw new Refusal(
      "invalid",
      `The case ${withHistory.id} has several turns, so the request needs {{thread}} or {{messages}}.`,
    );

  let characters = 0;
  const answeredIds: string[] = [];
  const ask = async (messages: unknown[], conversation: Conversation): Promise<ReplayAnswer> => {
    if (characters > MAX_ANSWERS_MB * 1024 * 1024)
      throw new Refusal("too-large", `The answers are over ${MAX_ANSWERS_MB} MB in all, which is the limit.`);
    const { thread } = conversation;
    const own = { messages, message: lastText(turnsOf(messages)), thread, uuid: randomUUID() };
    const { path, headers, body } = fillRequest(template, new Map([...session.kept, ...Object.entries(own)]));
    const url = urlOf(runtime.aliases, action.service, path);
    const { id, baggage } = markRequest(testbox);
    const response = await sendInSession(conversation.session, {
      url,
      method: "POST",
      headers: withBaggage(headers, baggage),
      body,
      timeoutMs: toMs(action.answerWithin),
      signal,
    });
    const answer = readAnswer(messages, response, action.answer);
    if (answer.kind === "answered") answeredIds.push(id);
    // A stream is mostly the wrapping of its events, which is not kept.
    characters += JSON.stringify(
      answer.kind === "answered" ? answer.transcript.slice(messages.length) : answer,
    ).length;
    return answer;
  };

  /** The service's own earlier replies stand in the transcript, where the case had others. */
  const askTurnByTurn = async (messages: unknown[], conversation: Conversation): Promise<ReplayAnswer> => {
    let answer: ReplayAnswer = { kind: "unanswered", why: "the case has no message from a user" };
    for (const turn of turnsOf(messages)) {
      answer = await ask([...(answer.kind === "answered" ? answer.transcript : []), turn], conversation);
      if (answer.kind === "unanswered") break;
    }
    return answer;
  };
  const askCase = async ({ id, messages }: Case): Promise<[string, ReplayAnswer]> => [
    id,
    await (keepsHistory ? askTurnByTurn : ask)(messages, {
      thread: randomUUID(),
      session: copySession(session),
    }),
  ];
  const answers = new Map(await pLimit(CASES_AT_ONCE).map(cases, askCase));
  const miss = await findMiss(check, testbox, answeredIds, signal);
  if (miss) throw new MissedFork(miss, testbox);
  return answers;
}

/** What the user said, in whichever library's shape. A tool's result is none of it, though some give it the user's role. */
function turnsOf(messages: unknown[]): unknown[] {
  const isUsers = (message: unknown): boolean =>
    transcript.safeParse([message]).data?.at(-1)?.role === "user";
  return messages.filter((message) => isObject(message) && isUsers(message));
}

export function lastText(messages: unknown[]): string {
  return transcript.safeParse(messages).data?.at(-1)?.text ?? "";
}
