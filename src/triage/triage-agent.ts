import type { Cluster } from "../core/measure/errors/cluster.ts";
import {
  type Assessed,
  type AssessmentInputs,
  assessFindingKey,
  assessRollback,
  findingKeysIn,
  matchFindings,
  withoutOccurrences,
} from "../core/report/findings/assess.ts";
import { type Digest, scoreTables } from "../core/report/findings/digest.ts";
import { currentKey, type Finding, isTracked, type Tracked } from "../core/report/findings/finding.ts";
import { clustersIn, partsOf } from "../core/report/findings/finding-key.ts";
import { type FollowedClusters, followClusters } from "../core/report/findings/follow-clusters.ts";
import { evidenceFrom, type FollowedTicket, followTicket } from "../core/report/findings/follow-ticket.ts";
import { convertFault, scaleAt } from "../core/report/findings/scales.ts";
import type { Period, TrafficSummary } from "../core/report/findings/traffic-summary.ts";
import type { Weights } from "../core/report/findings/urgency.ts";
import { withoutCanaries } from "../core/report/findings/variants.ts";
import { DAY } from "../core/time/duration.ts";
import { inBatches, inSlices } from "../core/time/slices.ts";
import { loadRollbackTicket, type TicketOptions } from "../engine/tickets.ts";
import type { ReadStatuses } from "../integrations/linear/status-reader.ts";
import { findAgentState } from "../store/agents.ts";
import { attemptsOfTicket } from "../store/attempts.ts";
import { knownClusters } from "../store/clusters.ts";
import { findingsOf } from "../store/findings.ts";
import { listRollouts } from "../store/rollouts.ts";
import type { Store } from "../store/store.ts";
import type { ReadSignals } from "./external-signals.ts";
import { storedErrors } from "./stored-errors.ts";
import { trafficSummaries } from "./traffic-summaries.ts";

const ROLLOUTS_READ = 1000;
const CLUSTERS_IN_READ = 1000;
/** Switching triage on does not start following the tickets of rollbacks older than this. */
const ROLLBACK_AGE_MS = 7 * DAY;

export interface TriageRun {
  store: Store;
  signal: AbortSignal;
  now: number;
  date: string;
  weights: Weights;
  ticketOptions: TicketOptions;
  readSignals: ReadSignals;
  readTicketStatuses: ReadStatuses;
}

export interface AgentOutcome extends Pick<Digest, "categories" | "models"> {
  /** The findings that have a new observation. */
  observed: Finding[];
  assessed: Assessed[];
  /** Every finding that has a ticket. */
  followed: FollowedTicket[];
}

/** Reads all that one agent's findings need. It writes no finding. */
export async function triageAgent(agent: string, run: TriageRun): Promise<AgentOutcome> {
  const { store, now, date, weights } = run;
  const rollouts = (await store.read((db) => listRollouts(db, { agent }, { limit: ROLLOUTS_READ }))).items;
  const errors = storedErrors(store, agent, run.signal);
  const clustersOfTickets = new Map<string, FollowedClusters>();
  const inTodaysClusters = async (finding: Finding): Promise<Finding> => {
    if (!isTracked(finding) || clustersIn(currentKey(finding)).length === 0) return finding;
    const clusters = followClusters(currentKey(finding), await errors.ofTicket(finding));
    clustersOfTickets.set(finding.id, clusters);
    const fault = { ...finding.tracking.fault, findingKey: clusters.findingKey };
    return { ...finding, tracking: { ...finding.tracking, fault } };
  };
  const known: Finding[] = [];
  for (const stored of await store.read((db) => findingsOf(db, agent)))
    known.push(await inTodaysClusters(stored));
  const state = await store.read((db) => findAgentState(db, agent));
  const releases = { baseline: state?.agent.desired.baseline.id ?? null, rollouts };
  const replies = trafficSummaries(store, agent, rollouts, run.signal);

  const inputsFor = async (summary: TrafficSummary, from: number, to: number): Promise<AssessmentInputs> => {
    const ids = findingKeysIn(summary)
      .map(partsOf)
      .filter((parts) => parts.kind === "error")
      .map(({ cluster }) => ({ id: cluster }));
    const clusters = new Map<string, Cluster>();
    for (const batch of inBatches(ids, CLUSTERS_IN_READ)) {
      for (const cluster of await store.read((db) => knownClusters(db, agent, batch)))
        clusters.set(cluster.id, cluster);
    }
    return {
      agent,
      now,
      date,
      weights,
      rollouts,
      signals: await run.readSignals({ agent, from, to }),
      clusters,
    };
  };

  const withCanaries = await replies.history(now);
  const history = withCanaries.map(({ from, summary }) => ({
    from,
    summary: withoutCanaries(summary, releases),
  })) as [Period, ...Period[]];
  const findingKeys = findingKeysIn(history[0].summary);
  const inputs = await inputsFor(history[0].summary, now - DAY, now);
  const inProduction = known.filter(({ rolloutId }) => !rolloutId);
  const quiet = new Map(inProduction.map((finding) => [finding.id, finding]));
  const assessed: Assessed[] = [];
  await inSlices(matchFindings(findingKeys, inProduction), (occurred) => {
    assessed.push(assessFindingKey(occurred.findingKey, history, occurred.known, inputs));
    if (occurred.known) quiet.delete(occurred.known.id);
  });
  const observed = assessed.map(({ finding }) => finding);
  await inSlices(quiet.values(), (finding) => observed.push(withoutOccurrences(finding, date)));

  const rollbacks = known.filter(({ rolloutId }) => rolloutId);
  for (const rollout of rollouts) {
    const isNew =
      rollout.since > now - ROLLBACK_AGE_MS && !rollbacks.some(({ rolloutId }) => rolloutId === rollout.id);
    if (!isNew) continue;
    const ticket = await store.read((db) => loadRollbackTicket(db, rollout, run.ticketOptions));
    if (!ticket) continue;
    const from = rollout.windows.at(-1)?.openedAt ?? rollout.since;
    const summaries = {
      lastWindow: await replies.ofLastWindow(rollout),
      cohort: await replies.ofCanary(rollout, now),
    };
    const inputs = await inputsFor(summaries.cohort, from, rollout.since);
    const finding = assessRollback(ticket, rollout, summaries, inputs);
    rollbacks.push(await inTodaysClusters(finding));
  }

  const onCurrentScale = (finding: Tracked): Tracked => {
    const ownScale = rollouts.find(({ id }) => id === finding.rolloutId)?.policy.scale;
    const scaleNow = scaleAt(rollouts, now);
    const fault = convertFault(finding.tracking.fault, ownScale ?? scaleNow, scaleNow);
    return { ...finding, tracking: { ...finding.tracking, fault } };
  };
  const tracked = [...observed, ...rollbacks].filter(isTracked).map(onCurrentScale);
  const statuses = await run.readTicketStatuses(tracked);
  // Cached by the time that each begins at. Null is a ticket that needs no evidence.
  const summaries = new Map<number | null, TrafficSummary>([
    [null, []],
    [now - DAY, withCanaries[0].summary],
  ]);
  const followed: FollowedTicket[] = [];
  for (const finding of tracked) {
    const status = statuses.get(finding.id);
    if (!status) {
      followed.push({ finding, newEvents: [] });
      continue;
    }
    const from = evidenceFrom(finding, status, now);
    const summary = summaries.get(from) ?? (await replies.between(Number(from), now));
    summaries.set(from, summary);
    const clusters = clustersOfTickets.get(finding.id) ?? null;
    const examples = clusters && status.state === "in-review" ? await errors.clusterAgain(summary) : [];
    const attempts =
      status.state === "in-review"
        ? await store.read((db) => attemptsOfTicket(db, finding.tracking.ticketId))
        : [];
    const context = { now, date, releases, history, clusters, examples, lastAttempt: attempts.at(-1) };
    followed.push(followTicket(finding, status, summary, context));
  }
  return {
    observed,
    assessed,
    followed,
    ...scoreTables(agent, withCanaries[0].summary, withCanaries[1].summary),
  };
}
