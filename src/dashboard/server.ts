import { QueryClient, useMutation, useQuery } from "@tanstack/react-query";
import { useId } from "react";
import { keepFocusIn } from "./focus.ts";

const REFRESH_MS = 1500;
/** For figures that cost more to read, or change slowly. */
export const SLOW_REFRESH_MS = 5000;
const TIMEOUT_MS = 10_000;
/** An answer is overdue this long after its refresh was. */
const PATIENCE_MS = 4000;

export const queryClient = new QueryClient({
  defaultOptions: {
    // Nothing is kept for a page that has been left, so one never opens on old numbers.
    queries: { gcTime: 0, networkMode: "always" },
    mutations: { networkMode: "always" },
  },
});

class RequestError extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

/** The caller may no longer see the data, or it is gone. */
export function isWithdrawn({ status }: RequestError): boolean {
  return [401, 403, 404].includes(status);
}

const MAY_HAVE_GONE_THROUGH = "No answer came from the server, so this may or may not have gone through.";

async function call<Answer>(method: string, path: string, body?: object): Promise<Answer> {
  const unanswered = (why: string): RequestError =>
    new RequestError(0, method === "GET" ? why : MAY_HAVE_GONE_THROUGH);
  const response = await fetch(`v1${path}`, {
    method,
    headers: { "x-scoregate-page": "1", ...(body && { "content-type": "application/json" }) },
    body: body && JSON.stringify(body),
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch(() => {
    throw unanswered("The server cannot be reached.");
  });
  const { ok, status } = response;
  const answer = (await response.json().catch(() => null)) as (Answer & { detail?: string }) | null;
  if (ok && answer) return answer;
  if (ok) throw unanswered("The server's answer was cut short.");
  if (answer?.detail) throw new RequestError(status, answer.detail);
  // This answer is a proxy's, which may have passed the request on.
  throw status >= 500
    ? unanswered(`The server answered ${status}.`)
    : new RequestError(status, `The server answered ${status}.`);
}

export interface Live<Data> {
  /** The last answer. It stays while the server cannot be read, and goes when the server refuses it. */
  data?: Data;
  /** When that answer came, and from when it is out of date if no other has. */
  freshness?: { readAt: number; overdueAt: number };
  error?: RequestError;
}

/** Fetches a route, polls it while the page is visible, and refetches it after any action. */
export function useLive<Data>(path: string, refreshMs = REFRESH_MS): Live<Data> {
  const queryKey = [path];
  const withAnswer = (data: Data): Live<Data> => {
    const readAt = Date.now();
    return { data, freshness: { readAt, overdueAt: readAt + refreshMs + PATIENCE_MS } };
  };
  // A failure is returned as a value. As a query's error it would be cleared by each new attempt, and the page would flicker.
  const withFailure = (error: RequestError): Live<Data> =>
    isWithdrawn(error) ? { error } : { ...queryClient.getQueryData<Live<Data>>(queryKey), error };
  const queryFn = (): Promise<Live<Data>> => call<Data>("GET", path).then(withAnswer, withFailure);
  // Every answer renders, changed or not, which keeps texts such as "5 minutes ago" current.
  return useQuery({ queryKey, queryFn, refetchInterval: refreshMs, structuralSharing: false }).data ?? {};
}

/** Fetches a route once, for what must not change while a person reads it. */
export function useOnce<Data>(path: string): Live<Data> & { tryAgain(): void } {
  const queryFn = (): Promise<Live<Data>> =>
    call<Data>("GET", path).then(
      (data) => ({ data }),
      (error: RequestError) => ({ error }),
    );
  const { data, refetch } = useQuery({ queryKey: [path, useId()], queryFn, staleTime: "static" });
  return { ...data, tryAgain: () => void refetch() };
}

export interface Sender {
  busy: boolean;
  error: string | null;
  /** Forgets the last failure. */
  reset(): void;
  /** Resolves with the answer, or with null after a failure, which `error` then describes. */
  send<Answer>(method: string, path: string, body?: object): Promise<Answer | null>;
}

/** Its requests go one after another. With `isRepeatable`, one that gets no answer is sent again. */
export function useSender({ isRepeatable = false } = {}): Sender {
  const { mutateAsync, isPending, error, reset } = useMutation({
    mutationFn: (request: Parameters<typeof call>) => call(...request),
    scope: { id: useId() },
    retry: (failures, { status }: RequestError) => isRepeatable && status === 0 && failures < 2,
    onMutate: () => document.activeElement?.closest<HTMLElement>("section.card"),
    onSettled(_answer, _error, _request, card): void {
      void queryClient.invalidateQueries().then(() => keepFocusIn(card));
    },
  });
  return {
    busy: isPending,
    reset,
    error: error?.message ?? null,
    send: <Answer>(method: string, path: string, body?: object) =>
      mutateAsync([method, path, body]).catch(() => null) as Promise<Answer | null>,
  };
}
