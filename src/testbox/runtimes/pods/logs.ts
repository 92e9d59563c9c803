import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { HOUR, SECOND } from "../../../core/time/duration.ts";
import { POD, pathOf } from "../../../integrations/kubernetes/kinds.ts";
import { callApi } from "../../../integrations/kubernetes/request.ts";
import { API_TIMEOUT_MS, type BaseCluster } from "./cluster.ts";

const RECONNECT_MS = SECOND;
const END_LINES = "200";

export interface LoggingContainer {
  pod: string;
  container: string;
}

function logPath(
  { namespace }: BaseCluster,
  { pod, container }: LoggingContainer,
  query: Record<string, string>,
): string {
  return `${pathOf(POD, namespace, pod)}/log?${new URLSearchParams({ container, ...query })}`;
}

/** Empty if the container has never run. */
export function readEndOfLog(cluster: BaseCluster, of: LoggingContainer): Promise<string> {
  const path = logPath(cluster, of, { tailLines: END_LINES });
  return callApi(cluster.access, { method: "GET", path, timeoutMs: API_TIMEOUT_MS })
    .then(text)
    .catch(() => "");
}

/** Hands on each line once, until the signal. Proxies end a quiet stream, so it is taken up again where it broke off. */
export async function followLog(
  cluster: BaseCluster,
  of: LoggingContainer,
  onLine: (line: string) => void,
  signal: AbortSignal,
): Promise<void> {
  // The kubelet's times all have the same length, so they compare as texts.
  let newest = "";
  while (!signal.aborted) {
    const readUpTo = newest;
    const path = logPath(cluster, of, {
      follow: "true",
      timestamps: "true",
      ...(readUpTo && { sinceTime: readUpTo }),
    });
    try {
      const input = await callApi(cluster.access, { method: "GET", path, timeoutMs: HOUR, signal });
      for await (const line of createInterface({ input })) {
        // A carriage return begins a line that has no time of its own.
        const [, time = newest, rest = line] = /^(\d{4}-\S+Z) (.*)$/s.exec(line) ?? [];
        if (time <= readUpTo) continue;
        if (time > newest) newest = time;
        onLine(rest);
      }
    } catch {
      // The pod's own state says whether it has ended.
    }
    await sleep(RECONNECT_MS, undefined, { signal, ref: false }).catch(() => {});
  }
}
