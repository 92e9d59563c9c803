import { request as httpRequest, type IncomingHttpHeaders, type IncomingMessage } from "node:http";
import { request as httpsRequest } from "node:https";
import { messageOf } from "../../core/refusal.ts";
import { spellDuration } from "../../core/time/duration.ts";
import { hasTimedOut, withTimeout } from "../../core/time/timeout.ts";
import { type CheckSession, keepCookie, newSession } from "./session.ts";

const MAX_BODY_MB = 5;
const MAX_REDIRECTS = 5;

export interface HttpRequest {
  url: string;
  method?: string;
  headers?: Record<string, string>;
  /** A text is sent as it is, and anything else as JSON. */
  body?: unknown;
  timeoutMs: number;
  signal?: AbortSignal;
}

export interface HttpReply {
  kind: "answered";
  status: number;
  headers?: IncomingHttpHeaders;
  body: string;
}

export type HttpAnswer = HttpReply | { kind: "none"; why: string; isTimedOut?: boolean };

export function bodyText(body: unknown): string | undefined {
  return body === undefined || typeof body === "string" ? body : JSON.stringify(body);
}

/** One request to a testbox's service or its base, on a new connection. It follows no redirect and no proxy. */
export function send(given: HttpRequest): Promise<HttpAnswer> {
  return withTimeout(given.timeoutMs, given.signal, (signal) => sendUntil(given, signal));
}

/** With the session's cookies, which keeps those that come back. One with a cookie header of its own is outside the session. */
export async function sendInSession(session: CheckSession, given: HttpRequest): Promise<HttpAnswer> {
  const hasOwnCookies = Object.keys(given.headers ?? {}).some((name) => name.toLowerCase() === "cookie");
  const visitor = hasOwnCookies ? newSession(session.secrets) : session;
  const cookie = visitor.cookies.getCookieStringSync(given.url);
  const answer = await send({ ...given, headers: { ...(cookie && { cookie }), ...given.headers } });
  const cookies = answer.kind === "answered" ? answer.headers?.["set-cookie"] : [];
  for (const header of cookies ?? []) keepCookie(visitor, header, given.url);
  return answer;
}

/** A GET that follows redirects within the service, as a framework makes from /metrics to /metrics/. */
export async function getFollowing(given: HttpRequest): Promise<HttpAnswer> {
  let url = new URL(given.url);
  for (let redirects = 0; ; redirects++) {
    const answer = await send({ ...given, url: String(url) });
    const location =
      answer.kind === "answered" && answer.status >= 300 && answer.status < 400 && answer.headers?.location;
    const next = location && URL.canParse(location, String(url)) ? new URL(location, url) : null;
    if (!next || next.port !== url.port || redirects === MAX_REDIRECTS) return answer;
    url = new URL(url.origin + next.pathname + next.search);
  }
}

async function sendUntil(given: HttpRequest, signal: AbortSignal): Promise<HttpAnswer> {
  const { url, method, headers, body, timeoutMs } = given;
  const isJson = body !== undefined && typeof body !== "string";
  const options = {
    method,
    headers: { ...(isJson && { "content-type": "application/json" }), ...headers },
    agent: false,
    signal,
  };
  const request = url.startsWith("https:") ? httpsRequest : httpRequest;
  try {
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      request(url, options, resolve).on("error", reject).end(bodyText(body));
    });
    const chunks: Buffer[] = [];
    let bytes = 0;
    for await (const chunk of response as AsyncIterable<Buffer>) {
      bytes += chunk.length;
      if (bytes > MAX_BODY_MB * 1024 * 1024)
        return { kind: "none", why: `the response is over ${MAX_BODY_MB} MB` };
      chunks.push(chunk);
    }
    return {
      kind: "answered",
      status: Number(response.statusCode),
      headers: response.headers,
      body: new TextDecoder().decode(Buffer.concat(chunks)),
    };
  } catch (error) {
    given.signal?.throwIfAborted();
    return {
      kind: "none",
      why: hasTimedOut(signal) ? `it took over ${spellDuration(timeoutMs)}` : messageOf(error),
      isTimedOut: hasTimedOut(signal),
    };
  }
}

export function isSuccess(status: number): boolean {
  return status >= 200 && status < 300;
}
