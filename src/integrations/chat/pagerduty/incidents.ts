import { hash, randomUUID } from "node:crypto";
import { z } from "zod";
import { linksOf } from "../../../core/decide/rollout/links.ts";
import { matchGlobs } from "../../../core/parsing/globs.ts";
import {
  type Incident,
  incidentChanges,
  incidentFor,
  PAGER_CAUSES,
} from "../../../core/report/alert/pager.ts";
import { MINUTE, SECOND } from "../../../core/time/duration.ts";
import { createTask } from "../../../core/time/task.ts";
import { findAttention } from "../../../engine/attention.ts";
import { defineJob, type JobType } from "../../../engine/jobs/define-job.ts";
import type { JobHandler, JobOutcome } from "../../../engine/jobs/outcome.ts";
import { readServerState } from "../../../store/server-state.ts";
import { type StoredValue, storedValue } from "../../../store/stored-values.ts";
import type { Stop } from "../../background-work.ts";
import type { ServerParts } from "../../server-parts.ts";
import type { PagerConfig } from "../config.ts";
import { resolve, trigger } from "./events.ts";

// Incidents follow the state of the rollouts, and not their decisions, so one is resolved however its cause ends.

const LOOK_EVERY_MS = 10 * SECOND;

/** A lock's name. No agent can have it. */
const LOCK = "(pager)";

/** An incident belongs to the key that opened it, so a corrected key is sent all that are current. */
function openIncidents({ name, routingKey }: PagerConfig): StoredValue<Incident[]> {
  return storedValue(`open-incidents:${name}:${hash("sha256", routingKey)}`);
}

/** Its lane is the incident's key, and its payload says what it is for. */
function incidentJob({ name }: PagerConfig): JobType<string> {
  return defineJob(`pager:${name}`, z.string());
}

/** A job sends the incident's state as it is then, so one that is late or sent again never wakes anyone in vain. */
export function incidentHandler(config: PagerConfig, { store, publicUrl }: ServerParts): JobHandler {
  return incidentJob(config).handler({
    describe: ({ payload }) => payload,
    concurrency: 1,
    timeoutMs: 15 * SECOND,
    maxBackoffMs: MINUTE,
    maxAttempts: 1500,
    async run({ lane: key }, signal): Promise<JobOutcome> {
      const incident = (await store.read(openIncidents(config).get))?.find((one) => one.key === key);
      if (!incident) return resolve(config, key, signal);
      return trigger(config, incident, linksOf(publicUrl(), incident.rolloutId).rollout, signal);
    },
  });
}

/** Keeps each destination's incidents in step with what needs a person. */
export function startPaging(pagers: PagerConfig[], { store, clock, log }: ServerParts): Stop {
  let firstSeenAt = new Map<string, number>();

  const update = (config: PagerConfig, current: Incident[], now: number): Promise<void> =>
    store.transaction([LOCK], async (transaction) => {
      const { agents = [], events = PAGER_CAUSES } = config;
      const reaches = matchGlobs(agents);
      const wanted = current.filter(({ agent, cause }) => reaches(agent) && events.includes(cause));
      const open = (await openIncidents(config).get(transaction.db)) ?? [];
      const { opened, kept, resolved } = incidentChanges(
        open,
        wanted,
        ({ key }) => now - (firstSeenAt.get(key) ?? now),
      );
      if (opened.length + resolved.length === 0) return;

      await openIncidents(config).set(transaction.db, [...kept, ...opened]);
      const enqueue = ({ key, agent, rolloutId }: Incident, payload: string): Promise<void> =>
        incidentJob(config).enqueue(
          transaction,
          { key: randomUUID(), lane: key, agent, rolloutId, payload },
          now,
        );
      for (const incident of opened) await enqueue(incident, incident.summary);
      for (const incident of resolved) await enqueue(incident, `Resolved: ${incident.summary}`);
    });

  const look = async (): Promise<number> => {
    const now = clock.now();
    const { items } = await store.read(async (db) => findAttention(db, await readServerState(db, now)));
    const current = items.flatMap((item) => incidentFor(item) ?? []);
    firstSeenAt = new Map(current.map(({ key }) => [key, firstSeenAt.get(key) ?? now]));
    for (const config of pagers) await update(config, current, now);
    return now + LOOK_EVERY_MS;
  };

  const task = createTask(clock, look, (error) =>
    log.error({ err: error }, "could not update the incidents"),
  );
  task.wake();
  return task.stop;
}
