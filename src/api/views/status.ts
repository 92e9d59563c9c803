import {
  currentDeadline,
  type GateReading,
  isOnlyWaiting,
  type Verdict,
} from "../../core/decide/gate/decide.ts";
import { scoresStoppedAt, timeToClose } from "../../core/decide/gate/forecast.ts";
import { ladderDuration } from "../../core/decide/policy/ladder-forecast.ts";
import { concernsOf } from "../../core/decide/rollout/concerns.ts";
import { currentReason, reasonOnceReplaced } from "../../core/decide/rollout/current-reason.ts";
import { describeDriver, problemOf } from "../../core/decide/rollout/driver.ts";
import { linksOf } from "../../core/decide/rollout/links.ts";
import { isFrozen } from "../../core/decide/rollout/pause.ts";
import { readyBy } from "../../core/decide/rollout/react.ts";
import { freezeOn, readRollout, type ServerState } from "../../core/decide/rollout/read-rollout.ts";
import { awaitsApproval, hadTraffic, hasEnded, type Rollout } from "../../core/decide/rollout/rollout.ts";
import { isWatchedNow } from "../../core/decide/rollout/watch.ts";
import { judgingCost, type PanelUse } from "../../core/measure/judging/cost.ts";
import { withWarning } from "../../core/report/ticket/ticket.ts";
import { SECOND, toIso } from "../../core/time/duration.ts";
import { loadRollbackTicket } from "../../engine/tickets.ts";
import { findAgents, findTrafficWarning, getAgentState } from "../../store/agents.ts";
import { DatabaseError } from "../../store/database/guarded-dialect.ts";
import { listJobs } from "../../store/jobs.ts";
import { getRollout, newestRollout } from "../../store/rollouts.ts";
import type { Db } from "../../store/schema.ts";
import { readServerState } from "../../store/server-state.ts";
import { repliesPerDay } from "../../store/traffic.ts";
import { totalOf, usageToday } from "../../store/usage.ts";
import { loadWindowState } from "../../store/windows.ts";
import type { Services } from "../context.ts";
import { viewGuardrail } from "./guardrails.ts";
import { viewFreeze, viewJob, viewNumbers, viewPairs, viewStep, viewUncounted } from "./records.ts";
import type { AgentView, RolloutDetail, RolloutView } from "./schemas.ts";

const MAX_DELIVERIES = 200;

export async function rolloutStatus(
  db: Db,
  rollout: Rollout,
  time: ServerState,
  services: Services,
): Promise<RolloutView & Pick<RolloutDetail, "ticket" | "guardrails" | "concerns">> {
  const { id, agent, phase, weight, baseline, canary, source, policy } = rollout;
  const windowState = await loadWindowState(db, rollout);
  const reading = readRollout(rollout, windowState, time);
  const [owner] = ["starting", "queued", "promoted"].includes(phase) ? await findAgents(db, [agent]) : [];
  const targetNote = phase === "starting" ? owner?.targetNote : null;
  const waitsForUnfreeze = isFrozen(rollout) || (phase === "queued" && owner && freezeOn(owner, time));
  const isReplaced = phase === "promoted" && owner?.desired.baseline.id !== canary.id;
  const warning = await findTrafficWarning(db, rollout);
  return {
    id,
    agent,
    warning,
    phase,
    step: viewStep(rollout.step, rollout),
    weight,
    hadTraffic: hadTraffic(rollout),
    skippedSteps: rollout.skippedSteps ?? [],
    baseline,
    canary,
    reason: isReplaced ? reasonOnceReplaced(rollout) : currentReason(rollout, reading, targetNote, time.now),
    concerns: concernsOf(rollout, reading),
    waitingFor: waitsForUnfreeze
      ? { what: "unfreeze", seconds: null, deadline: null }
      : waitingFor(rollout, reading, time),
    window: reading && {
      ...viewNumbers({ step: reading.window.step, ...reading.comparison }),
      openedAt: toIso(reading.window.openedAt),
    },
    pairs: reading && viewPairs(reading.window.totals),
    guardrails: reading?.guardrails.map(viewGuardrail) ?? [],
    tripped: rollout.tripped.map(({ key }) => key),
    watchedUntil: owner && isWatchedNow(rollout, owner, time.now) ? toIso(Number(rollout.watchUntil)) : null,
    watchNote: rollout.watchNote,
    awaitsDrift: awaitsApproval(rollout) && rollout.drift === "asked",
    awaitsPods: awaitsApproval(rollout) && Boolean(rollout.pods?.asked),
    uncounted: viewUncounted(windowState?.uncounted ?? {}),
    source,
    policy,
    createdAt: toIso(rollout.createdAt),
    endedAt: hasEnded(rollout) ? toIso(rollout.since) : null,
    ticket: await viewTicket(db, rollout, warning, services),
  };
}

async function panelUse(db: Db, { settings, clock }: Services): Promise<PanelUse | null> {
  const { judge } = settings();
  if (!judge) return null;
  const usage = await usageToday(db, clock.now());
  return {
    judges: judge.panel.length,
    dailyTokens: judge.dailyTokens,
    tokensToday: totalOf(usage, "tokens"),
    transcriptsToday: Math.max(0, ...usage.map(({ answered }) => answered)),
  };
}

/** A fault in wording a ticket must not hide the rollback itself, so the ticket is then left out. */
async function viewTicket(
  db: Db,
  rollout: Rollout,
  warning: string | null,
  services: Services,
): Promise<RolloutDetail["ticket"]> {
  const ticket = await loadRollbackTicket(db, rollout, services).catch((error: unknown) => {
    if (error instanceof DatabaseError) throw error;
    services.log.error({ err: error, rolloutId: rollout.id }, "could not word a ticket");
    return null;
  });
  if (!ticket) return null;
  const { id, text, link } = ticket;
  return {
    id,
    identifier: link?.identifier ?? null,
    url: link?.url ?? null,
    ...text,
    body: withWarning(text.body, warning),
  };
}

export async function rolloutInDetail(db: Db, id: string, services: Services): Promise<RolloutDetail> {
  const { clock, settings, publicUrl } = services;
  const now = clock.now();
  const rollout = await getRollout(db, id);
  const jobs = await listJobs(db, { rolloutId: id }, { limit: MAX_DELIVERIES });
  const newest = await newestRollout(db, { agent: rollout.agent, canary: rollout.canary.id });
  const rate = hasEnded(rollout) ? null : await repliesPerDay(db, rollout.agent, now);
  return {
    ...(await rolloutStatus(db, rollout, await readServerState(db, now), services)),
    url: linksOf(publicUrl(), id).rollout,
    retriedAs: newest && newest.id !== id ? newest.id : null,
    deliveries: jobs.items.map((job) => viewJob(job, settings().jobHandlers)).reverse(),
    judging: hasEnded(rollout)
      ? null
      : judgingCost(rollout.policy, rate || null, await panelUse(db, services)),
    forecast: rate
      ? { repliesPerDay: rate, seconds: Math.round(ladderDuration(rollout.policy, rate) / SECOND) }
      : null,
  };
}

export async function agentStatus(db: Db, name: string, services: Services): Promise<AgentView> {
  const { agent, live, queued } = await getAgentState(db, name);
  const last = !live && agent.rolloutId ? await getRollout(db, agent.rolloutId) : null;
  const time = await readServerState(db, services.clock.now());
  const freeze = freezeOn(agent, time);
  return {
    name,
    freeze: freeze && { ...viewFreeze(freeze), isOwn: freeze === agent.freeze },
    baseline: agent.desired.baseline,
    previousBaseline: agent.previousBaseline,
    driver: describeDriver(agent.driver),
    problem: problemOf(agent),
    policy: agent.policy,
    live: live && (await rolloutStatus(db, live, time, services)),
    queued: queued && (await rolloutStatus(db, queued, time, services)),
    last: last && (await rolloutStatus(db, last, time, services)),
    split: { desired: agent.desired.revision, applied: agent.appliedRevision, note: agent.targetNote },
  };
}

function waitingFor(
  rollout: Rollout,
  reading: GateReading | null,
  time: ServerState,
): RolloutView["waitingFor"] {
  const unknown = { seconds: null, deadline: null };
  if (rollout.phase === "queued") return { what: "turn", ...unknown };
  if (rollout.phase === "starting")
    return {
      what: "target",
      seconds: null,
      deadline: rollout.isTargetWaiting ? null : toIso(readyBy(rollout, time)),
    };
  if (rollout.phase === "paused")
    return { what: awaitsApproval(rollout) ? "approval" : "resume", ...unknown };
  if (rollout.phase !== "testing" || !reading) return null;

  const stoppedAt = scoresStoppedAt(reading, rollout.policy, time.now);
  const ms = timeToClose(reading, rollout.policy, time.now);
  return {
    what: whatIsAwaited(reading.verdict),
    seconds: ms === null ? null : Math.ceil(ms / SECOND),
    deadline: toIso(currentDeadline(reading, rollout.policy, time.now)),
    ...(stoppedAt !== null && { noScoresSince: toIso(stoppedAt) }),
  };
}

function whatIsAwaited(verdict: Verdict): "hold" | "time" | "scores" {
  if (verdict.kind === "hold") return "hold";
  return verdict.kind === "collect" && isOnlyWaiting(verdict.need) ? "time" : "scores";
}
