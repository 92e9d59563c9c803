import { useCallback, useEffect, useState } from "react";

const REFRESH_MS = 1500;
const TIMEOUT_MS = 10_000;

export class Failure extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

async function call<Answer>(method: string, path: string, body?: object): Promise<Answer> {
  const response = await fetch(`v1${path}`, {
    method,
    headers: { "x-scoregate-page": "1", ...(body && { "content-type": "application/json" }) },
    body: body && JSON.stringify(body),
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch(() => {
    throw new Failure(0, "The server cannot be reached.");
  });
  const answer = (await response.json().catch(() => ({}))) as Answer & { detail?: string };
  if (!response.ok)
    throw new Failure(response.status, answer.detail ?? `The server answered ${response.status}.`);
  if (method !== "GET") dispatchEvent(new Event("changed"));
  return answer;
}

export interface Live<Data> {
  /** The last answer, which stays while a later read fails. */
  data?: Data;
  error?: Failure;
}

/** Reads a route, and again every moment while the page is visible, and at once after any action. */
export function useLive<Data>(path: string): Live<Data> {
  const [state, setState] = useState<Live<Data> & { path?: string }>({});
  useEffect(() => {
    let timer: number | undefined;
    let latest = 0;
    const read = async (): Promise<void> => {
      clearTimeout(timer);
      const turn = ++latest;
      const next = await call<Data>("GET", path).then(
        (data): Live<Data> => ({ data }),
        (error: Failure): Live<Data> => ({ error }),
      );
      if (turn !== latest) return;
      setState((before) => ({ path, data: before.path === path ? before.data : undefined, ...next }));
      if (!document.hidden) timer = window.setTimeout(read, REFRESH_MS);
    };
    void read();
    const listening = new AbortController();
    for (const event of ["changed", "visibilitychange"])
      addEventListener(event, read, { signal: listening.signal });
    return () => {
      latest++;
      clearTimeout(timer);
      listening.abort();
    };
  }, [path]);
  return state.path === path ? state : {};
}

export interface Sender {
  busy: boolean;
  error: string | null;
  /** Resolves with the answer, or with null after a failure, which `error` then describes. */
  send<Answer>(method: string, path: string, body?: object): Promise<Answer | null>;
}

export function useSender(): Sender {
  const [state, setState] = useState<Omit<Sender, "send">>({ busy: false, error: null });
  const send = useCallback(
    async <Answer>(method: string, path: string, body?: object): Promise<Answer | null> => {
      setState({ busy: true, error: null });
      try {
        const answer = await call<Answer>(method, path, body);
        setState({ busy: false, error: null });
        return answer;
      } catch (error) {
        setState({ busy: false, error: (error as Failure).message });
        return null;
      }
    },
    [],
  );
  return { ...state, send };
}
