import { unreachable } from "../jobs/http.ts";
import type { Outcome } from "../jobs/outcome.ts";
import type { Alert } from "./alert.ts";

export interface Destination {
  /** The least time between two messages, by the service's rules. */
  gapMs: number;
  send(alert: Alert, signal: AbortSignal): Promise<Outcome>;
}

export interface Post {
  service: string;
  url: string;
  body: string;
  headers?: Record<string, string>;
  signal: AbortSignal;
}

/** Posts JSON and lets `judge` read the answer. A redirect is not followed, since it would resend secrets. */
export async function post(
  { service, url, body, headers, signal }: Post,
  judge: (response: Response, text: string) => Outcome,
): Promise<Outcome> {
  try {
    const response = await fetch(url, {
      method: "POST",
      headers: { "content-type": "application/json; charset=utf-8", ...headers },
      body,
      redirect: "manual",
      signal,
    });
    return judge(response, await response.text());
  } catch (error) {
    return unreachable(service, error);
  }
}
