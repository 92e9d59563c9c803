import { z } from "zod";
import { messageOf } from "../../core/refusal.ts";
import { MINUTE, SECOND, toIso } from "../../core/time/duration.ts";
import { defineJob } from "../../engine/jobs/define-job.ts";
import type { JobHandler, JobOutcome } from "../../engine/jobs/outcome.ts";
import type { StoredDecision } from "../../store/decisions.ts";
import type { Transaction } from "../../store/store.ts";
import type { KubeApi } from "./api.ts";
import { type ClusterDriver, CONTROLLERS } from "./config.ts";
import { EVENT, RESOURCE_KINDS } from "./kinds.ts";
import { hasStatus } from "./request.ts";
import { locationOf } from "./resource.ts";

const WARNINGS = ["aborted", "regressed", "reverted", "held", "stalled", "unwatched"];

const eventNote = z.object({
  agent: z.string(),
  /** The default is an AgentRollout. */
  driver: z.enum(CONTROLLERS).optional(),
  uid: z.string().optional(),
  at: z.number(),
  type: z.enum(["Normal", "Warning"]),
  reason: z.string(),
  message: z.string(),
});

export type EventNote = z.output<typeof eventNote>;

const eventJob = defineJob("kubernetes-event", eventNote);

export function toPascalCase(code: string): string {
  return code.replace(/(?:^|-)(\w)/g, (_, letter: string) => letter.toUpperCase());
}

/** `key` and the time name the Event, so posting a note twice makes one. */
export async function postEvent(
  api: KubeApi,
  { agent, driver = "agent-rollout", uid, at, message, ...note }: EventNote,
  key: string,
): Promise<void> {
  const { namespace, name } = locationOf(agent);
  const { apiVersion, kind } = RESOURCE_KINDS[driver];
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

export function enqueueEvent(
  transaction: Transaction,
  decision: StoredDecision,
  { kind: driver, uid }: { kind: ClusterDriver; uid: string },
): Promise<void> {
  const { id, agent, rolloutId, at, kind, reason } = decision;
  const type = WARNINGS.includes(kind) ? "Warning" : "Normal";
  const payload: EventNote = {
    agent,
    driver,
    uid,
    at,
    type,
    reason: toPascalCase(kind),
    message: reason.message,
  };
  return eventJob.enqueue(transaction, { key: String(id), lane: agent, agent, rolloutId, payload }, at);
}

export function eventHandler(api: KubeApi): JobHandler {
  return eventJob.handler({
    describe: ({ payload }) => `Event: ${payload.message}`,
    concurrency: 4,
    timeoutMs: 10 * SECOND,
    maxBackoffMs: MINUTE,
    maxAttempts: 60,
    run: ({ payload, key }) =>
      postEvent(api, payload, key).then(
        (): JobOutcome => ({ kind: "done" }),
        (error: unknown): JobOutcome => ({ kind: "retry", error: `Kubernetes: ${messageOf(error)}` }),
      ),
  });
}
