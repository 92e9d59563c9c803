import { JobFailure } from "../jobs/outcome.ts";
import { hasPendingJob } from "../jobs/queue.ts";
import { connectLinear } from "../linear/api.ts";
import type { LinearConfig } from "../linear/config.ts";
import { readStandings, type Standing } from "../linear/standing.ts";
import type { Store } from "../store/store.ts";
import type { Clock } from "../time/clock.ts";
import { SECOND } from "../time/duration.ts";
import type { Run } from "./agent.ts";
import { UPDATE_JOB } from "./update-job.ts";

const TIMEOUT_MS = 30 * SECOND;

/** For one run. After a failure, which `onProblem` hears of, Linear is not asked again. */
export function standingsReader(
  linear: (LinearConfig & { reviewState: string }) | undefined,
  { store, clock }: { store: Store; clock: Clock },
  onProblem: (problem: string) => void,
): Run["readStandings"] {
  let hasFailed = false;
  return async (findings) => {
    const settled = [];
    // While an update is on its way, Linear's answer would read as a person's undoing of it.
    for (const finding of findings) {
      if (finding.ticket && !(await store.read((db) => hasPendingJob(db, UPDATE_JOB, finding.id))))
        settled.push(finding);
    }
    if (!linear || hasFailed || settled.length === 0) return new Map();
    try {
      const request = connectLinear(linear, AbortSignal.timeout(TIMEOUT_MS), clock.now);
      const standings = await readStandings(
        request,
        linear,
        settled.map(({ tracking }) => tracking.ticketId),
      );
      return new Map(settled.map(({ id }, index) => [id, standings[index] as Standing]));
    } catch (error) {
      if (!(error instanceof JobFailure)) throw error;
      hasFailed = true;
      onProblem(
        `Tickets could not be read, so they were not verified or reopened: ${error.message}. New ones wait in the queue.`,
      );
      return new Map();
    }
  };
}
