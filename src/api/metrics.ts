import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from "prom-client";
import { backlog } from "../jobs/queue.ts";
import { usageToday } from "../judge/usage.ts";
import type { Decision } from "../rollout/decision.ts";
import { ARMS } from "../split/split.ts";
import { latestRollouts } from "../store/agents.ts";
import { agentsWithLiveRollouts } from "../store/rollouts.ts";
import type { Db } from "../store/schema.ts";
import type { Store } from "../store/store.ts";
import type { Clock } from "../time/clock.ts";
import { SECOND } from "../time/duration.ts";
import { rolloutStatus } from "./status.ts";

export interface Metrics {
  contentType: string;
  scrape(): Promise<string>;
  countRecords(kind: string, results: Record<string, number>): void;
  countDecision(decision: Decision): void;
  countAttempt(kind: string, outcome: string): void;
  timeRequest(route: string, status: number, ms: number): void;
}

export function createMetrics(store: Store, clock: Clock, isLeader: () => boolean): Metrics {
  const registry = new Registry();
  collectDefaultMetrics({ register: registry });
  const define = (name: string, help: string, ...labelNames: string[]) => ({
    name: `scoregate_${name}`,
    help,
    labelNames,
    registers: [registry],
  });

  const records = new Counter(define("records_total", "Records received.", "kind", "result"));
  const decisions = new Counter(
    define("decisions_total", "Decisions made by this replica.", "agent", "kind", "code"),
  );
  const attempts = new Counter(define("job_attempts_total", "Attempts at jobs.", "kind", "outcome"));
  const requests = new Histogram(
    define("http_request_duration_seconds", "Time to answer.", "route", "status"),
  );
  const leader = new Gauge(define("leader", "Whether this replica leads."));
  const databaseUp = new Gauge(define("database_up", "Whether the database answered this scrape."));
  const stored = {
    live: new Gauge(
      define("rollout_live", "A live rollout, with its phase and reason.", "agent", "phase", "reason"),
    ),
    weight: new Gauge(define("rollout_weight_percent", "A live canary's share of traffic.", "agent")),
    drop: new Gauge(define("rollout_drop", "The baseline's average less the canary's.", "agent")),
    judged: new Gauge(
      define("window_interactions", "Judged interactions in the open window.", "agent", "arm"),
    ),
    jobs: new Gauge(define("jobs", "Jobs that are pending or have failed.", "kind", "state")),
    tokens: new Gauge(
      define("judge_tokens_today", "Tokens that a judge has used since midnight UTC.", "judge"),
    ),
    calls: new Gauge(
      define(
        "judge_transcripts_today",
        "Transcripts since midnight UTC, by what came of them.",
        "judge",
        "result",
      ),
    ),
    age: new Gauge(define("oldest_pending_job_seconds", "The age of the oldest pending job.", "kind")),
  };

  const readStored = async (db: Db): Promise<() => void> => {
    const now = clock.now();
    const jobs = await backlog(db);
    const usage = await usageToday(db, now);
    const rollouts = await latestRollouts(db, await agentsWithLiveRollouts(db));
    const statuses = await Promise.all(rollouts.map((rollout) => rolloutStatus(db, rollout, now)));
    return () => {
      for (const { agent, phase, reason, weight, window } of statuses) {
        stored.live.set({ agent, phase, reason: reason.code }, 1);
        stored.weight.set({ agent }, weight);
        if (window && window.drop !== null) stored.drop.set({ agent }, window.drop);
        for (const arm of ARMS) stored.judged.set({ agent, arm }, window?.[arm].interactions ?? 0);
      }
      for (const { judge, tokens, ...results } of usage) {
        if (judge) stored.tokens.set({ judge }, tokens);
        for (const [result, count] of Object.entries(results))
          if (count > 0) stored.calls.set({ judge, result }, count);
      }
      for (const { kind, state, jobs: count, oldest } of jobs) {
        stored.jobs.set({ kind, state }, count);
        if (state === "pending") stored.age.set({ kind }, (now - oldest) / SECOND);
      }
    };
  };

  return {
    contentType: registry.contentType,
    async scrape(): Promise<string> {
      // The process's own metrics matter most when the database is down.
      const setStored = await store.read(readStored).catch(() => null);
      for (const gauge of Object.values(stored)) gauge.reset();
      setStored?.();
      databaseUp.set(Number(setStored !== null));
      leader.set(Number(isLeader()));
      return registry.metrics();
    },
    countRecords(kind: string, results: Record<string, number>): void {
      for (const [result, count] of Object.entries(results)) records.inc({ kind, result }, count);
    },
    countDecision: ({ agent, kind, reason }) => decisions.inc({ agent, kind, code: reason.code }),
    countAttempt: (kind, outcome) => attempts.inc({ kind, outcome }),
    timeRequest: (route, status, ms) => requests.observe({ route, status }, ms / SECOND),
  };
}
