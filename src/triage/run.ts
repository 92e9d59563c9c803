import { randomUUID } from "node:crypto";
import { chooseForTickets, OVER_DAILY_LIMIT, openTicket } from "../core/report/findings/choose.ts";
import type { Digest } from "../core/report/findings/digest.ts";
import type { Finding, Tracked } from "../core/report/findings/finding.ts";
import {
  actionsOf,
  findingHappenings,
  pullRequestHappenings,
  type TriageReport,
} from "../core/report/findings/report.ts";
import { HISTORY_DAYS } from "../core/report/findings/traffic-summary.ts";
import { DAY } from "../core/time/duration.ts";
import { inBatches } from "../core/time/slices.ts";
import { NO_TRACKER } from "../integrations/linear/tracker.ts";
import type { ServerParts } from "../integrations/server-parts.ts";
import { agentNames } from "../store/agents.ts";
import { attemptsChangedBetween } from "../store/attempts.ts";
import { endingsBetween } from "../store/decisions.ts";
import { saveObservations } from "../store/findings.ts";
import { findTicket } from "../store/tickets.ts";
import { agentsWithTraffic } from "../store/traffic.ts";
import { lastDeletion, lastReport, saveReport, TRIAGE_LOCK } from "../store/triage-runs.ts";
import { commitRun, lastDigest } from "./commit.ts";
import { signalsReader } from "./external-signals.ts";
import { cycleAt } from "./schedule.ts";
import type { TriageSettings } from "./settings.ts";
import { type AgentOutcome, type TriageRun, triageAgent } from "./triage-agent.ts";

const MAX_NOTABLE = 20;
const FINDINGS_IN_COMMIT = 256;

/** One run, from reading to committing. False if another run or a deletion came meanwhile, which leaves this one undone. */
export async function runTriage(
  settings: TriageSettings,
  parts: ServerParts,
  { id, dryRun, signal }: { id: string; dryRun: boolean; signal: AbortSignal },
): Promise<boolean> {
  const { config, tracker } = settings;
  const { store, clock } = parts;
  const now = clock.now();
  const { date } = cycleAt(config, now);
  const previousRunId = (await store.read(lastReport))?.id;
  const deletion = await store.read(lastDeletion.get);
  const problems = new Set(tracker || dryRun ? [] : [NO_TRACKER]);
  const onProblem = (problem: string): void => {
    problems.add(problem);
  };
  const run: TriageRun = {
    store,
    signal,
    now,
    date,
    weights: config.weights,
    ticketOptions: parts,
    readSignals: signalsReader(config, onProblem),
    readTicketStatuses: tracker ? await tracker.openStatusReader(parts, onProblem) : async () => new Map(),
  };

  const { outcomes, findings } = await triageAllAgents(run, async (observed) => {
    if (dryRun) return;
    await store.transaction([TRIAGE_LOCK], async ({ db }) => {
      if ((await lastDeletion.get(db)) === deletion) await saveObservations(db, observed);
    });
  });
  const followed = outcomes.flatMap((outcome) => outcome.followed);
  const candidates = outcomes.flatMap(({ assessed }) => assessed);
  const earlier = followed.map(({ finding }) => finding);
  const choices = chooseForTickets(candidates, earlier, { threshold: config.threshold, date, now });
  const chosen = choices.filter(({ whyNot }) => whyNot === null);
  const filed = chosen.map((choice) => openTicket(choice, randomUUID(), run));

  const report: TriageReport = {
    id,
    at: now,
    dryRun,
    findings,
    notable: choices.slice(0, MAX_NOTABLE).map(({ finding, whyNot }) => {
      const { title, urgency, parts } = finding.observation;
      return { id: finding.id, title, urgency, parts, whyNot };
    }),
    overLimit: choices.filter(({ whyNot }) => whyNot === OVER_DAILY_LIMIT).map(({ finding }) => finding.id),
    actions: actionsOf(followed, filed, now),
    digest: await readDigest(run, outcomes, [...earlier, ...filed]),
    problems: [...problems],
  };
  if (!dryRun) return commitRun(settings, parts, { previousRunId, deletion, report, followed, filed });
  await store.write((db) => saveReport(db, report));
  return true;
}

/** Only the findings that stand out are kept in memory. */
type KeptOutcome = Omit<AgentOutcome, "observed">;

/** Reads each agent in turn, and stores what was seen of its findings. `findings` counts those that occurred today. */
async function triageAllAgents(
  run: TriageRun,
  save: (observed: Finding[]) => Promise<void>,
): Promise<{ outcomes: KeptOutcome[]; findings: number }> {
  const { store, now } = run;
  const withRollouts = await store.read(agentNames);
  const withTraffic = await store.read((db) => agentsWithTraffic(db, now - HISTORY_DAYS * DAY));
  const outcomes: KeptOutcome[] = [];
  let findings = 0;
  for (const agent of new Set([...withRollouts, ...withTraffic])) {
    const { observed, assessed, ...outcome } = await triageAgent(agent, run);
    for (const batch of inBatches(observed, FINDINGS_IN_COMMIT)) await save(batch);
    findings += assessed.length;
    outcomes.push({ ...outcome, assessed: assessed.filter(({ finding }) => finding.observation.standsOut) });
  }
  return { outcomes, findings };
}

async function readDigest(
  { store, now, date }: TriageRun,
  outcomes: KeptOutcome[],
  tracked: Tracked[],
): Promise<Digest> {
  const since = (await store.read(lastDigest.get))?.at ?? now - DAY;
  const endings = await store.read((db) => endingsBetween(db, since, now));
  const rolloutHappenings: Digest["happenings"] = endings.map(({ agent, canary, isPromotion }) => ({
    topic: isPromotion ? "promoted" : "rolledBack",
    agent,
    text: `${agent} ${canary}`,
  }));
  const fixHappenings: Digest["happenings"] = [];
  for (const attempt of await store.read((db) =>
    attemptsChangedBetween(db, since, Number.MAX_SAFE_INTEGER),
  )) {
    const ticket = await store.read((db) => findTicket(db, attempt.ticketId));
    fixHappenings.push(...pullRequestHappenings(attempt, ticket?.link?.identifier, { since, now }));
  }
  return {
    date,
    happenings: [...findingHappenings(tracked, since), ...rolloutHappenings, ...fixHappenings],
    categories: outcomes.flatMap(({ categories }) => categories),
    models: outcomes.flatMap(({ models }) => models),
  };
}
