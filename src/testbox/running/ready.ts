import { printable } from "../../core/text/excerpts.ts";
import { SECOND } from "../../core/time/duration.ts";
import { getFollowing, isSuccess } from "./http.ts";

// Each says what a service still lacks of its `ready`, or null.

const PROBE_TIMEOUT_MS = 5 * SECOND;

export function lackInLog(log: string, text: string): string | null {
  return printable(log).includes(text) ? null : `its log does not have "${text}"`;
}

export async function lackAtPath(origin: string, path: string): Promise<string | null> {
  const answer = await getFollowing({ url: origin + path, timeoutMs: PROBE_TIMEOUT_MS });
  if (answer.kind === "none") return `${path} does not answer (${answer.why})`;
  return isSuccess(answer.status) ? null : `${path} answers ${answer.status}`;
}
