import { parseIfJson, valueAt } from "../../core/parsing/value-at.ts";
import type { CheckExpectation } from "../manifest/fields.ts";
import type { CheckOf } from "../manifest/manifest.ts";
import { fillRequest } from "../manifest/template.ts";
import { urlOf } from "../running/aliases.ts";
import { bodyText, sendInSession } from "../running/http.ts";
import { type CheckSession, keepValue } from "../running/session.ts";
import type { Testbox } from "../running/testbox.ts";
import { findMismatch } from "./match-json.ts";
import { failed, type Observation, passed } from "./observation.ts";
import { type Sending, withBaggage } from "./through.ts";

export function methodOf({ method, body }: CheckOf<"http">["action"]): string {
  return method ?? (body === undefined ? "GET" : "POST");
}

export async function checkHttp(
  check: CheckOf<"http">,
  { runtime, session }: Testbox,
  { signal, baggage }: Sending,
): Promise<Observation> {
  const { action, expect, keep, timeoutMs } = check;
  const { path, headers, body } = fillRequest(action, session.kept);
  const method = methodOf(action);
  // A header's value is often a credential.
  const headerLines = Object.keys(headers).map((name) => `${name}: …`);
  const request = {
    title: "Request",
    text: [`${method} ${path}`, ...headerLines, bodyText(body) ?? ""].join("\n"),
  };

  const answer = await sendInSession(session, {
    url: urlOf(runtime.aliases, action.service, path),
    method,
    headers: withBaggage(headers, baggage),
    body,
    timeoutMs,
    signal,
  });
  if (answer.kind === "none")
    return { ...failed(`There was no answer: ${answer.why}.`, request), isTimedOut: answer.isTimedOut };
  const response = { title: "Response", text: `${answer.status}\n${answer.body}` };
  // First, so that a response which fails the check does not show them either.
  const unkept = keepValues(session, keep, answer.body);
  const fault = findFault(expect, answer) ?? unkept;
  if (fault) return failed(`${fault}.`, request, response);
  return passed(`It answered ${answer.status}, as expected.`, request, response);
}

/** Says which value the response lacks, if any. */
function keepValues(session: CheckSession, keep: Record<string, string>, body: string): string | null {
  const json = Object.keys(keep).length > 0 ? parseIfJson(body) : undefined;
  let lack: string | null = null;
  for (const [name, path] of Object.entries(keep)) {
    const value = valueAt(json, path) ?? null;
    session.kept.delete(name);
    if (value === null) lack ??= `The response has no ${path} to keep`;
    else keepValue(session, name, value);
  }
  return lack;
}

function findFault(
  expect: CheckExpectation,
  { status, body }: { status: number; body: string },
): string | null {
  // An error page can hold the expected text too.
  const isStatusWrong = expect.status === undefined ? status >= 400 : status !== expect.status;
  if (isStatusWrong) return `It answered ${status}`;
  if (expect.text !== undefined && !body.includes(expect.text)) return "The response does not have the text";
  if (expect.json === undefined) return null;
  const json = parseIfJson(body);
  return json === undefined ? "The response is not JSON" : findMismatch(expect.json, json, "json");
}
