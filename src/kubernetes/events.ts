import { messageOf } from "../input/refusal.ts";
import type { Handler, Outcome } from "../jobs/outcome.ts";
import type { Job, NewJob } from "../jobs/queue.ts";
import type { StoredDecision } from "../store/decisions.ts";
import { MINUTE, SECOND, toIso } from "../time/duration.ts";
import { hasStatus, type KubeApi } from "./api.ts";
import { AGENT_ROLLOUT, EVENT } from "./kinds.ts";
import { locationOf } from "./resource.ts";

const JOB_KIND = "kubernetes-event";
const WARNINGS = ["aborted", "reverted", "held", "stalled"];

export interface Note {
  agent: string;
  uid: string | undefined;
  at: number;
  type: "Normal" | "Warning";
  reason: string;
  message: string;
}

export function toPascalCase(code: string): string {
  return code.replace(/(?:^|-)(\w)/g, (_, letter: string) => letter.toUpperCase());
}

/** `key` and the time name the Event, so posting a note twice makes one. */
export async function postEvent(
  api: KubeApi,
  { agent, uid, at, message, ...note }: Note,
  key: string,
): Promise<void> {
  const { namespace, name } = locationOf(agent);
  const { apiVersion, kind } = AGENT_ROLLOUT;
  const event = {
    metadata: { namespace, name: `${name.slice(0, 100)}.${at.toString(16)}.${key.toLowerCase()}` },
    involvedObject: { apiVersion, kind, namespace, name, uid },
    source: { component: "scoregate" },
    firstTimestamp: toIso(at),
    lastTimestamp: toIso(at),
    count: 1,
    message: message.slice(0, 1024),
    ...note,
  };
  await api.create(EVENT, event).catch((error: unknown) => {
    // It is there already, or its namespace is not, or soon will not be.
    const isMoot =
      hasStatus(error, 409, 404) || (hasStatus(error, 403) && error.message.includes("being terminated"));
    if (!isMoot) throw error;
  });
}

export function eventJob({ id, agent, rolloutId, at, kind, reason }: StoredDecision, uid: string): NewJob {
  const type = WARNINGS.includes(kind) ? "Warning" : "Normal";
  const payload: Note = { agent, uid, at, type, reason: toPascalCase(kind), message: reason.message };
  return { kind: JOB_KIND, key: String(id), lane: agent, agent, rolloutId, payload };
}

export function eventHandler(api: KubeApi): Handler {
  return {
    kind: JOB_KIND,
    concurrency: 4,
    timeoutMs: 10 * SECOND,
    maxBackoffMs: MINUTE,
    maxAttempts: 60,
    run: ({ payload, key }: Job) =>
      postEvent(api, payload as Note, key).then(
        (): Outcome => ({ kind: "done" }),
        (error: unknown): Outcome => ({ kind: "retry", error: `Kubernetes: ${messageOf(error)}` }),
      ),
  };
}
