export interface AgentEndpoint {
  /** The agent's routes, such as `http://127.0.0.1:7420/v1/agents/support`. */
  base: string;
  token?: string;
}

/** The server answered, and said no. */
export class Refused extends Error {
  readonly status: number;

  constructor(status: number, detail: string) {
    super(`the server answered ${status}: ${detail}`);
    this.status = status;
  }
}

export async function call<Answer>(
  { base, token }: AgentEndpoint,
  path: string,
  options: { body?: string; timeoutMs: number; signal: AbortSignal },
): Promise<Answer> {
  const { body, timeoutMs, signal } = options;
  // Not AbortSignal.any, which on Node 20 keeps every signal that it was given for as long as the client lives.
  const controller = new AbortController();
  const abort = (): void => controller.abort();
  const timer = setTimeout(() => controller.abort(new Error("the server did not answer in time")), timeoutMs);
  signal.addEventListener("abort", abort);
  try {
    signal.throwIfAborted();
    const response = await fetch(base + path, {
      method: body ? "POST" : "GET",
      headers: {
        // With the time of sending, the server corrects the records' times if this machine's clock is wrong.
        ...(body && { "content-type": "application/json", "scoregate-sent-at": new Date().toISOString() }),
        ...(token && { authorization: `Bearer ${token}` }),
      },
      body,
      signal: controller.signal,
    });
    if (response.ok) return (await response.json()) as Answer;
    const problem = (await response.json().catch(() => ({}))) as { detail?: string };
    throw new Refused(response.status, problem.detail ?? response.statusText);
  } finally {
    clearTimeout(timer);
    signal.removeEventListener("abort", abort);
  }
}

/** Exponential backoff after some failures in a row. It has jitter, so that a fleet does not return at once. */
export function backoff(failures: number): number {
  return Math.min(5000, 100 * 2 ** failures) * (0.5 + Math.random() / 2);
}

/** The work's result, or false if it takes longer than the limit. */
export async function within(timeoutMs: number, work: Promise<boolean>): Promise<boolean> {
  let timer: ReturnType<typeof setTimeout> | undefined;
  const late = new Promise<boolean>((resolve) => {
    timer = setTimeout(resolve, timeoutMs, false);
  });
  return Promise.race([work, late]).finally(() => clearTimeout(timer));
}
