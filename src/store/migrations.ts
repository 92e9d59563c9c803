import { type CreateTableBuilder, type Kysely, type Migration, Migrator, sql } from "kysely";
import { evidenceChecks } from "./migration-002.ts";
import { oneKindOfTicket } from "./migration-003.ts";
import { guardrailsAndWatch } from "./migration-004.ts";
import { subjectsBesideIndex } from "./migration-005.ts";
import { dayTwo } from "./migration-006.ts";
import { keptCases } from "./migration-007.ts";
import { autofixAttempts } from "./migration-008.ts";
import { harmAsPaid } from "./migration-009.ts";
import { knownOwners } from "./migration-010.ts";
import { setupsAndDrivers } from "./migration-011.ts";
import { shadowPairs } from "./migration-012.ts";

export type Engine = "sqlite" | "postgres";

type Table = CreateTableBuilder<string, string>;
type ColumnType = "text" | "integer" | "bigint" | "double precision";
type Columns = Record<string, ColumnType | `${ColumnType}?`>;

/** Small rows that are updated all the time. SQLite keeps them in their key's index, and PostgreSQL leaves room beside them. */
const COUNTER_TABLES = ["subjects", "traffic"];

/** A released migration is never edited: a change is a new one after it. */
function migrations(engine: Engine): Record<string, Migration> {
  const table = (db: Kysely<unknown>, name: string, key: string[] | "seq", columns: Columns): Table => {
    let builder: Table = db.schema.createTable(name);
    if (key === "seq") {
      builder = builder.addColumn("seq", engine === "sqlite" ? "integer" : "bigserial", (column) =>
        engine === "sqlite" ? column.primaryKey().autoIncrement() : column.primaryKey(),
      );
    }
    for (const [column, type] of Object.entries(columns)) {
      const nullable = type.endsWith("?");
      const plain = type.replace("?", "") as ColumnType;
      // Compared by bytes, as SQLite does: a language's collation is several times slower, and sorts differently.
      builder = builder.addColumn(
        column,
        engine === "postgres" && plain === "text" ? sql`text collate "C"` : plain,
        (it) => (nullable ? it : it.notNull()),
      );
    }
    if (COUNTER_TABLES.includes(name))
      builder = builder.modifyEnd(engine === "sqlite" ? sql`without rowid` : sql`with (fillfactor = 70)`);
    return key === "seq" ? builder : builder.addPrimaryKeyConstraint(`${name}_key`, key);
  };

  return {
    "001-initial": {
      async up(db: Kysely<unknown>): Promise<void> {
        const tables = [
          table(db, "agents", ["name"], { name: "text", rollout_id: "text?", state: "text" }),
          table(db, "rollouts", "seq", {
            id: "text",
            agent: "text",
            canary: "text",
            phase: "text",
            version: "integer",
            state: "text",
          }),
          table(db, "decisions", "seq", {
            rollout_id: "text",
            agent: "text",
            at: "bigint",
            kind: "text",
            content: "text",
          }),
          table(db, "windows", ["rollout_id", "step"], {
            rollout_id: "text",
            step: "integer",
            content: "text",
          }),
          table(db, "points", ["rollout_id", "step", "judged"], {
            rollout_id: "text",
            step: "integer",
            judged: "bigint",
            at: "bigint",
            score_drop: "double precision",
            se: "double precision",
          }),
          table(db, "subjects", ["rollout_id", "step", "subject"], {
            rollout_id: "text",
            step: "integer",
            subject: "text",
            totals: "text",
          }),
          table(db, "interactions", ["agent", "id"], {
            agent: "text",
            id: "text",
            served_at: "bigint",
            rollout_id: "text?",
            arm: "text?",
            rank: "double precision",
            clusters: "text?",
            content: "text",
          }),
          table(db, "clusters", ["agent", "id"], {
            agent: "text",
            id: "text",
            type: "text",
            template: "text",
            first_seen_at: "bigint",
            last_seen_at: "bigint",
          }),
          table(db, "transcripts", ["agent", "id"], {
            agent: "text",
            id: "text",
            expires_at: "bigint",
            awaits_review: "integer",
            content: "text",
          }),
          table(db, "usage", ["day", "judge"], {
            day: "integer",
            judge: "text",
            tokens: "bigint",
            answered: "integer",
            missed: "integer",
            thinned: "integer",
          }),
          table(db, "agreement", ["day", "judge", "category", "against"], {
            day: "integer",
            judge: "text",
            category: "text",
            against: "text",
            verdicts: "integer",
            agreed: "integer",
            gap: "double precision",
          }),
          table(db, "traffic", ["agent", "hour", "model"], {
            agent: "text",
            model: "text",
            hour: "bigint",
            replies: "bigint",
            first_at: "bigint",
          }),
          table(db, "tickets", ["rollout_id"], {
            rollout_id: "text",
            id: "text",
            content: "text",
            identifier: "text?",
            url: "text?",
          }),
          table(db, "jobs", "seq", {
            kind: "text",
            key: "text",
            lane: "text",
            agent: "text",
            rollout_id: "text?",
            payload: "text",
            state: "text",
            created_at: "bigint",
            due_at: "bigint",
            leased: "integer",
            attempts: "integer",
            last_error: "text?",
          }),
          table(db, "findings", ["id"], {
            id: "text",
            agent: "text",
            sign: "text",
            rollout_id: "text?",
            state: "text",
            urgency: "integer",
            seen_at: "bigint",
            reading: "text",
            tracking: "text?",
            identifier: "text?",
            url: "text?",
          }),
          table(db, "surveys", ["agent", "day"], { agent: "text", day: "integer", content: "text" }),
          table(db, "triage_runs", "seq", { id: "text", at: "bigint", dry_run: "integer", content: "text" }),
          table(db, "marks", ["name"], { name: "text", value: "text" }),
          table(db, "leases", ["name"], { name: "text", holder: "text", expires_at: "bigint" }),
        ];
        for (const builder of tables) await builder.execute();

        const indexes = [
          "unique index rollouts_id on rollouts (id)",
          "unique index rollouts_live on rollouts (agent) where phase in ('starting', 'testing', 'paused')",
          "index rollouts_unfinished on rollouts (agent) where phase in ('queued', 'starting', 'testing', 'paused')",
          "index rollouts_agent on rollouts (agent, seq)",
          "index rollouts_canary on rollouts (agent, canary, seq)",
          "index rollouts_phase on rollouts (phase, agent)",
          "index decisions_rollout on decisions (rollout_id, seq)",
          "index interactions_cohort on interactions (rollout_id, rank, served_at, id) where arm = 'canary'",
          "index interactions_errors on interactions (rollout_id, rank, served_at, id) where arm = 'canary' and clusters is not null",
          "index interactions_time on interactions (agent, served_at, id)",
          "index transcripts_expiry on transcripts (expires_at)",
          "index transcripts_review on transcripts (awaits_review, expires_at)",
          "index decisions_kind on decisions (kind, at)",
          "index findings_rollout on findings (rollout_id)",
          "index traffic_hour on traffic (hour)",
          "index clusters_expiry on clusters (last_seen_at)",
          "index findings_agent on findings (agent)",
          "index findings_urgency on findings (urgency, id)",
          "index findings_state on findings (state, urgency, id)",
          "unique index triage_runs_id on triage_runs (id)",
          "unique index jobs_key on jobs (kind, key)",
          "index jobs_due on jobs (kind, due_at) where state = 'pending'",
          "index jobs_lane on jobs (kind, lane, seq) where state = 'pending'",
          "index jobs_state on jobs (state, seq)",
          "index jobs_rollout on jobs (rollout_id, seq)",
        ];
        for (const index of indexes) await sql.raw(`create ${index}`).execute(db);
      },
    },
    "002-evidence-checks": evidenceChecks,
    "003-one-kind-of-ticket": oneKindOfTicket,
    "004-guardrails-and-watch": guardrailsAndWatch,
    "005-subjects-beside-index": subjectsBesideIndex(engine),
    "006-day-two": dayTwo(engine),
    "007-kept-cases": keptCases(engine),
    "008-autofix-attempts": autofixAttempts(engine),
    "009-harm-as-paid": harmAsPaid,
    "010-known-owners": knownOwners(engine),
    "011-setups-and-drivers": setupsAndDrivers,
    "012-shadow-pairs": shadowPairs(engine),
  };
}

export async function migrate<Tables>(db: Kysely<Tables>, engine: Engine): Promise<void> {
  // Without this, the migrator takes another schema's tables in the same database for its own.
  const schema =
    engine === "postgres" ? await sql<{ name: string }>`select current_schema() as name`.execute(db) : null;
  const migrator = new Migrator({
    db,
    provider: { getMigrations: async () => migrations(engine) },
    migrationTableSchema: schema?.rows[0]?.name,
  });
  const { error } = await migrator.migrateToLatest();
  if (error instanceof Error && error.message.startsWith("corrupted migrations")) {
    throw new Error("it was written by a newer version of Scoregate");
  }
  if (error) throw error;
}
