import { type IncomingMessage, request } from "node:http";
import { messageOf } from "../../core/refusal.ts";
import { spellDuration } from "../../core/time/duration.ts";
import { hasTimedOut, withTimeout } from "../../core/time/timeout.ts";

const MAX_BODY_MB = 5;

export interface HttpRequest {
  url: string;
  method?: string;
  headers?: Record<string, string>;
  /** A text is sent as it is, and anything else as JSON. */
  body?: unknown;
  timeoutMs: number;
  signal?: AbortSignal;
}

export type HttpAnswer = { kind: "answered"; status: number; body: string } | { kind: "none"; why: string };

export function bodyText(body: unknown): string | undefined {
  return body === undefined || typeof body === "string" ? body : JSON.stringify(body);
}

/** One request to a testbox's own program, on a new connection. It follows no redirect and no proxy. */
export function send(given: HttpRequest): Promise<HttpAnswer> {
  return withTimeout(given.timeoutMs, given.signal, (signal) => sendUntil(given, signal));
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
      body: new TextDecoder().decode(Buffer.concat(chunks)),
    };
  } catch (error) {
    given.signal?.throwIfAborted();
    return {
      kind: "none",
      why: hasTimedOut(signal) ? `it took over ${spellDuration(timeoutMs)}` : messageOf(error),
    };
  }
}

export function isSuccess(status: number): boolean {
  return status >= 200 && status < 300;
}
