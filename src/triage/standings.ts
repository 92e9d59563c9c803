import { JobFailure } from "../jobs/outcome.ts";
import { unfinishedJob } from "../jobs/queue.ts";
import { connectLinear, type Request } from "../linear/api.ts";
import type { LinearConfig } from "../linear/config.ts";
import { findTeam } from "../linear/issues.ts";
import { readStandings } from "../linear/standing.ts";
import type { Store } from "../store/store.ts";
import type { Clock } from "../time/clock.ts";
import { SECOND } from "../time/duration.ts";
import type { Run } from "./agent.ts";
import type { Tracked } from "./finding.ts";
import { UPDATE_JOB } from "./update-job.ts";

const TIMEOUT_MS = 30 * SECOND;

/** For one run. After a failure, which `onProblem` hears of, Linear is not asked again. */
export async function standingsReader(
  linear: (LinearConfig & { reviewState: string }) | undefined,
  { store, clock }: { store: Store; clock: Clock },
  onProblem: (problem: string) => void,
): Promise<Run["readStandings"]> {
  if (!linear) return async () => new Map();
  let hasFailed = false;
  const ask = async <Answer>(question: (request: Request) => Promise<Answer>): Promise<Answer | null> => {
    try {
      return hasFailed
        ? null
        : await question(connectLinear(linear, AbortSignal.timeout(TIMEOUT_MS), clock.now));
    } catch (error) {
      if (!(error instanceof JobFailure)) throw error;
      hasFailed = true;
      onProblem(`${error.message}. Open tickets were not followed, and new ones wait in the queue.`);
      return null;
    }
  };
  await ask((request) => findTeam(request, linear.team));

  return async (findings) => {
    const settled: Tracked[] = [];
    // Until an update has arrived, Linear's answer would read as a person's undoing of it.
    for (const finding of findings) {
      const update = await store.read((db) => unfinishedJob(db, UPDATE_JOB, finding.id));
      if (update?.lastError)
        onProblem(`An update to a ticket has not gone through: ${update.lastError}. See scoregate jobs.`);
      if (finding.ticket && !update) settled.push(finding);
    }
    const standings = await ask((request) =>
      readStandings(
        request,
        linear,
        settled.map(({ tracking }) => tracking.ticketId),
      ),
    );
    return new Map(standings?.map((standing, index) => [String(settled[index]?.id), standing]));
  };
}
