import type { APICallError } from "ai";
import { SECOND } from "../../core/time/duration.ts";
import { boundedWait, retryAfter } from "../../engine/jobs/http.ts";

const REASON_LENGTH = 300;

/** Gemini's ordinary rate limit also speaks of quota and billing, so those words prove nothing. */
const NO_CREDIT =
  /insufficient_quota|credit_balance_exhausted|spend_limit_(?:exceeded|reached)|credit balance is too low|API usage limits|credits are depleted/i;

/** Why a call gave no answer. `why` never quotes the provider, whose errors can hold the key or the transcript. */
export interface ModelFailure {
  /** `refused` will not pass by itself, unless it is about this one transcript. */
  kind: "malformed" | "unavailable" | "refused";
  why: string;
  /** The provider's own words. Show them only if the question held nothing of a user's. */
  reason?: string;
  retryAfterMs?: number;
  hasTimedOut?: boolean;
}

export function describeFailure(error: APICallError, model: string, apiKey: string): ModelFailure {
  const { statusCode: status, responseBody = "" } = error;
  if (!status) return { kind: "unavailable", why: "its provider cannot be reached" };
  // A blocked answer can lack fields that the SDK requires.
  if (status < 300) return { kind: "malformed", why: "its provider's answer cannot be read" };
  if (status === 402 || NO_CREDIT.test(responseBody))
    return { kind: "refused", why: "its account has no credit, or has reached its spending limit" };
  // Google refuses a key with a 400.
  if (status === 401 || responseBody.includes("API_KEY_INVALID"))
    return { kind: "refused", why: "its provider refused the API key" };

  const reason = withoutKeys(error.message, apiKey);
  if (status === 404)
    return { kind: "refused", why: `its provider has no model ${model}, or its baseUrl is wrong`, reason };
  const why = `its provider answered ${status}`;
  if ([400, 403, 410, 413, 422].includes(status))
    return { kind: "refused", why: why + codeOf(responseBody), reason };
  return { kind: "unavailable", why, retryAfterMs: askedWait(error) };
}

/** A name from the provider's own list, such as `context_length_exceeded`. */
function codeOf(body: string): string {
  const code = /"code": ?"([a-z]+(?:_[a-z]+){1,5})"/.exec(body)?.[1];
  return code ? ` (${code})` : "";
}

function withoutKeys(text: string, apiKey: string): string {
  return text
    .slice(0, 10 * REASON_LENGTH)
    .replaceAll(apiKey, "<key>")
    .replace(/\bsk-\S+|\S*\*{3}\S*/g, "<key>")
    .replace(/[\s\p{Cc}]+/gu, " ")
    .slice(0, REASON_LENGTH)
    .replace(/\.? ?$/, "");
}

/** Gemini says it in the body. */
function askedWait({ responseHeaders = {}, responseBody = "" }: APICallError): number | undefined {
  const inBody = /"retryDelay": ?"([\d.]+)s"/.exec(responseBody)?.[1];
  return (
    boundedWait(Number(responseHeaders["retry-after-ms"])) ??
    retryAfter({ get: (name) => responseHeaders[name] ?? null }) ??
    boundedWait(Number(inBody) * SECOND)
  );
}
