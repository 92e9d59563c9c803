import { type Kysely, type Migration, sql } from "kysely";
import { regroupSeries, type StoredSeries, type SubjectValues } from "./migration-009-series.ts";

// It names the stored shapes itself, and imports none, so that later changes to them cannot change it.

const PAGE_SIZE = 500;

type AnyDb = Kysely<unknown>;
type ByArm<Value> = Record<"baseline" | "canary", Value>;

interface StoredPolicy {
  gate: { maxDrop: number };
  guardrails: object | false;
}

interface StoredRollout {
  policy: StoredPolicy;
  tripped: string[];
  accepted: string[];
}

interface StoredEstimate {
  weight: number;
  subjects: ByArm<number>;
  means: ByArm<number>;
  variances: ByArm<number>;
  varianceIfAlike: number;
}

interface StoredWindow {
  earlier: { series: Record<string, StoredEstimate> };
  totals: {
    arms: ByArm<object>;
    series: Record<string, StoredSeries>;
    clusters: { id: string; subjects: ByArm<number> }[];
    reach: ByArm<number>;
    anyError: ByArm<number>;
    failed: ByArm<number>;
  };
}

/**
 * Keeps what a harm costs beside how many subjects it hits. A rollout that exists keeps its own policy and its
 * evidence, and an agent's next one gets the guardrails on the score under other weights.
 */
export const harmAsPaid: Migration = {
  async up(db: AnyDb): Promise<void> {
    // A watch used to end when the next rollout started. One that has ended so does not begin again.
    await sql`update rollouts set watch_until = null
      where watch_until is not null and id not in (select rollout_id from agents where rollout_id is not null)`.execute(
      db,
    );
    for (let after = 0; ; ) {
      const { rows } = await sql<{ seq: number; id: string; watch_until: unknown; content: string }>`
        select seq, id, watch_until, content from rollouts where seq > ${after} order by seq limit ${PAGE_SIZE}`.execute(
        db,
      );
      for (const { seq, id, watch_until, content } of rows) {
        const rollout = extendRollout(JSON.parse(content) as StoredRollout);
        const next = JSON.stringify(watch_until === null ? { ...rollout, watchUntil: null } : rollout);
        await sql`update rollouts set content = ${next} where seq = ${seq}`.execute(db);
        await updateWindows(db, id);
      }
      const last = rows[PAGE_SIZE - 1];
      if (!last) break;
      after = last.seq;
    }
    await updateAgents(db);
  },
};

function extendRollout(rollout: StoredRollout): object {
  const { policy, tripped, accepted } = rollout;
  // The size of a harm was not kept. So one that is still past its limit is put to a person once more.
  const withoutSize = (key: string): object => ({ key, sizes: {} });
  const off = { perSubject: false, perReply: false, largeSubjects: false };
  return {
    ...rollout,
    policy: { ...policy, guardrails: policy.guardrails && { ...policy.guardrails, ...off } },
    tripped: tripped.map(withoutSize),
    accepted: accepted.map(withoutSize),
    drop: { weight: 0, weightedSum: 0 },
    drift: null,
    watchNote: null,
  };
}

async function updateWindows(db: AnyDb, rolloutId: string): Promise<void> {
  const { rows } = await sql<{ step: number; content: string }>`
    select step, content from windows where rollout_id = ${rolloutId}`.execute(db);
  for (const { step, content } of rows) {
    const window = JSON.parse(content) as StoredWindow;
    const series = await regroupSeries(window.totals.series, subjectsOf(db, rolloutId, step));
    const next = JSON.stringify(extendWindow(window, series));
    await sql`update windows set content = ${next} where rollout_id = ${rolloutId} and step = ${step}`.execute(
      db,
    );
  }
}

async function* subjectsOf(db: AnyDb, rolloutId: string, step: number): AsyncGenerator<SubjectValues> {
  for (let after = ""; ; ) {
    const { rows } = await sql<{ subject: string; totals: string }>`
      select subject, totals from subjects where rollout_id = ${rolloutId} and step = ${step} and subject > ${after}
      order by subject limit ${PAGE_SIZE}`.execute(db);
    for (const { totals } of rows) yield (JSON.parse(totals) as { values?: SubjectValues }).values ?? {};
    const last = rows[PAGE_SIZE - 1];
    if (!last) return;
    after = last.subject;
  }
}

function extendWindow(window: StoredWindow, series: object): object {
  const { totals, earlier } = window;
  const noSums = { subjects: 0, w: 0, wy: 0, ww: 0, wwy: 0, wwyy: 0 };
  // How many replies had an error was not kept. So each subject so far counts as one reply.
  const errorReplies = {
    ...Object.fromEntries(totals.clusters.map(({ id, subjects }) => [id, subjects])),
    "any-error": totals.anyError,
    failed: totals.failed,
  };
  const estimates = Object.entries(earlier.series).map(([key, { subjects, varianceIfAlike, ...figure }]) => [
    key,
    { subjects, effectiveSubjects: subjects, plain: figure, capped: figure, varianceIfAlike, levels: [] },
  ]);
  return {
    ...window,
    totals: {
      ...totals,
      arms: {
        baseline: { ...totals.arms.baseline, assigned: 0 },
        canary: { ...totals.arms.canary, assigned: 0 },
      },
      perSubject: { baseline: noSums, canary: noSums },
      large: [],
      errorReplies,
      cappedReplies: { baseline: totals.reach.baseline, canary: totals.reach.canary },
      series,
    },
    earlier: {
      ...earlier,
      series: Object.fromEntries(estimates),
      large: [],
      mix: { weight: 0, categories: {} },
      coverage: {},
    },
  };
}

async function updateAgents(db: AnyDb): Promise<void> {
  const { rows } = await sql<{ name: string; state: string }>`select name, state from agents`.execute(db);
  for (const { name, state } of rows) {
    const agent = JSON.parse(state) as {
      policy: StoredPolicy | null;
      resource: { policy: StoredPolicy } | null;
    };
    const { policy, resource } = agent;
    const next = {
      ...agent,
      promotions: [],
      policy: policy && withNewDefaults(policy),
      resource: resource && { ...resource, policy: withNewDefaults(resource.policy) },
    };
    await sql`update agents set state = ${JSON.stringify(next)} where name = ${name}`.execute(db);
  }
}

function withNewDefaults(policy: StoredPolicy): object {
  const guardrail = (factor: number, action: string): object => ({
    maxDrop: Number((factor * policy.gate.maxDrop).toPrecision(12)),
    action,
    required: false,
  });
  const added = {
    perSubject: guardrail(2, "abort"),
    perReply: guardrail(2, "abort"),
    largeSubjects: guardrail(3, "pause"),
  };
  return { ...policy, guardrails: policy.guardrails && { ...policy.guardrails, ...added } };
}
