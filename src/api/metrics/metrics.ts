import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from "prom-client";
import type { Decision } from "../../core/decide/rollout/decision.ts";
import type { Clock } from "../../core/time/clock.ts";
import { SECOND } from "../../core/time/duration.ts";
import { VERSION } from "../../core/version.ts";
import { batchReads } from "../../store/batch-reads.ts";
import { DatabaseError } from "../../store/database/guarded-dialect.ts";
import { backlog } from "../../store/jobs.ts";
import type { Db } from "../../store/schema.ts";
import type { Store } from "../../store/store.ts";
import { usageToday } from "../../store/usage.ts";
import { agentHealthMetrics } from "./agents.ts";
import { countDecisions } from "./decisions.ts";
import { liveRolloutMetrics } from "./rollouts.ts";

export interface Metrics {
  contentType: string;
  scrape(): Promise<string>;
  countRecords(kind: string, results: Record<string, number>): void;
  countDecision(decision: Decision): void;
  countAttempt(kind: string, outcome: string): void;
  timeRequest(route: string, status: number, ms: number): void;
}

type MetricOptions = { name: string; help: string; labelNames: string[]; registers: Registry[] };

export function createMetrics(store: Store, clock: Clock, isLeader: () => boolean): Metrics {
  const registry = new Registry();
  collectDefaultMetrics({ register: registry });
  const define = (name: string, help: string, ...labelNames: string[]): MetricOptions => ({
    name: `scoregate_${name}`,
    help,
    labelNames,
    registers: [registry],
  });

  new Gauge(define("build_info", "The version of this replica.", "version")).set({ version: VERSION }, 1);
  const records = new Counter(define("records_total", "Records received.", "kind", "result"));
  const decisions = countDecisions();
  const attempts = new Counter(define("job_attempts_total", "Attempts at jobs.", "kind", "outcome"));
  const requests = new Histogram(
    define("http_request_duration_seconds", "Time to answer.", "route", "status"),
  );
  const leader = new Gauge(define("leader", "Whether this replica leads."));
  const databaseUp = new Gauge(define("database_up", "Whether the database answered this scrape."));
  const stored = {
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

  /** Sets the gauges that come from the database, and returns the text of those of each rollout and agent. */
  const readStored = async (db: Db): Promise<string> => {
    const now = clock.now();
    for (const { judge, tokens, ...results } of await usageToday(db, now)) {
      if (judge) stored.tokens.set({ judge }, tokens);
      for (const [result, count] of Object.entries(results))
        if (count > 0) stored.calls.set({ judge, result }, count);
    }
    for (const { kind, state, jobs: count, oldest } of await backlog(db)) {
      stored.jobs.set({ kind, state }, count);
      if (state === "pending") stored.age.set({ kind }, (now - oldest) / SECOND);
    }
    return `${await liveRolloutMetrics(db, now)}\n${await agentHealthMetrics(db, now)}`;
  };

  const scrape = async (): Promise<string> => {
    for (const gauge of Object.values(stored)) gauge.reset();
    // The process's own metrics matter most when the database is down.
    const rollouts = await store.read(readStored).catch((error: unknown) => {
      if (error instanceof DatabaseError) return null;
      throw error;
    });
    databaseUp.set(Number(rollouts !== null));
    leader.set(Number(isLeader()));
    return [await registry.metrics(), await decisions.text(), rollouts ?? ""].join("\n");
  };
  // Scrapes take turns, and those that wait together share one.
  const sharedScrape = batchReads(async (keys) => {
    const text = await scrape();
    return new Map(keys.map((key) => [key, text]));
  });

  return {
    contentType: registry.contentType,
    scrape: async () => (await sharedScrape("metrics")) ?? "",
    countRecords(kind: string, results: Record<string, number>): void {
      for (const [result, count] of Object.entries(results)) records.inc({ kind, result }, count);
    },
    countDecision: decisions.count,
    countAttempt: (kind, outcome) => attempts.inc({ kind, outcome }),
    timeRequest: (route, status, ms) => requests.observe({ route, status }, ms / SECOND),
  };
}
