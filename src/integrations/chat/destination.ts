import type { Alert } from "../../core/report/alert/alert.ts";
import { unreachable } from "../../engine/jobs/http.ts";
import type { JobOutcome } from "../../engine/jobs/outcome.ts";

export interface Delivery {
  /** The same for every attempt at one alert. */
  id: string;
  now: number;
  signal: AbortSignal;
  /** This destination's thread for the rollout, if it keeps one. */
  thread: { get(): Promise<string | null>; set(id: string): Promise<void> };
}

export interface Destination {
  /** The least time between two messages, by the service's rules. */
  gapMs: number;
  /** The status by which the service says never to call this URL again. */
  goneStatus?: number;
  send(alert: Alert, delivery: Delivery): Promise<JobOutcome>;
}

export interface Post {
  service: string;
  url: string;
  body: string;
  headers?: Record<string, string>;
  signal: AbortSignal;
}

/** Posts JSON and lets `toOutcome` read the answer. A redirect is not followed, since it would resend secrets. */
export async function post(
  { service, url, body, headers, signal }: Post,
  toOutcome: (response: Response, text: string) => JobOutcome,
): Promise<JobOutcome> {
  try {
    const response = await fetch(url, {
      method: "POST",
      headers: { "content-type": "application/json; charset=utf-8", ...headers },
      body,
      redirect: "manual",
      signal,
    });
    return toOutcome(response, await response.text());
  } catch (error) {
    return unreachable(service, error);
  }
}

/** An answer's fields, or none if it is not JSON. */
export function fieldsOf(text: string): Record<string, unknown> {
  try {
    return Object(JSON.parse(text));
  } catch {
    return {};
  }
}
