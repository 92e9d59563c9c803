import type { CheckExpectation } from "../manifest/fields.ts";
import type { CheckOf } from "../manifest/manifest.ts";
import { bodyText, send } from "../running/http.ts";
import type { Testbox } from "../running/testbox.ts";
import { findMismatch } from "./match-json.ts";
import { failed, type Observation, passed } from "./observation.ts";

export function methodOf({ method, body }: CheckOf<"http">["action"]): string {
  return method ?? (body === undefined ? "GET" : "POST");
}

export async function checkHttp(
  check: CheckOf<"http">,
  { runtime }: Testbox,
  signal: AbortSignal,
): Promise<Observation> {
  const { action, expect, timeoutMs } = check;
  const { service, path, headers, body } = action;
  const method = methodOf(action);
  // A header's value is often a credential.
  const headerLines = Object.keys(headers).map((name) => `${name}: …`);
  const request = {
    title: "Request",
    text: [`${method} ${path}`, ...headerLines, bodyText(body) ?? ""].join("\n"),
  };

  const answer = await send({
    url: `${runtime.aliases[service]}${path}`,
    method,
    headers,
    body,
    timeoutMs,
    signal,
  });
  if (answer.kind === "none") return failed(`There was no answer: ${answer.why}.`, request);
  const response = { title: "Response", text: `${answer.status}\n${answer.body}` };
  const fault = findFault(expect, answer);
  if (fault) return failed(`${fault}.`, request, response);
  return passed(`It answered ${answer.status}, as expected.`, request, response);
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
  let json: unknown;
  try {
    json = JSON.parse(body);
  } catch {
    return "The response is not JSON";
  }
  return findMismatch(expect.json, json, "json");
}
