import { hash, randomUUID } from "node:crypto";
import { type Kysely, type Migration, sql } from "kysely";

// It names the stored shapes itself, and imports none, so that later changes to them cannot change it.

const PAGE_SIZE = 500;
const AUDIT_MS = 400 * 86_400_000;

type AnyDb = Kysely<unknown>;

interface StoredInteraction {
  subject: string | null;
  errors: { cluster: { template: string } }[];
}

interface Held {
  agent: string;
  id: string;
  template?: string;
  /** For a case, which has kept its own. */
  subject?: string;
  heldUntil?: number;
  exampleAt?: number;
}

/** Notes whose each id and masked error outside the interactions is, as far as the interactions still say. */
export function knownOwners(engine: "sqlite" | "postgres"): Migration {
  const text = engine === "sqlite" ? "text not null" : 'text collate "C" not null';
  const statements = [
    `create table owners (
      agent ${text}, id ${text}, template ${text}, owner ${text}, held_until bigint not null, example_at bigint not null,
      constraint owners_key primary key (agent, id, template))`,
    "create index owners_template on owners (agent, template) where template <> ''",
    "create index owners_owner on owners (owner)",
    "create index owners_expiry on owners (held_until)",
    `create table erased (digest ${text}, at bigint not null, constraint erased_key primary key (digest))`,
    `alter table audit add column owner ${text} default ''`,
    `alter table clusters add column interaction_id ${text} default ''`,
  ];
  return {
    async up(db: AnyDb): Promise<void> {
      for (const statement of statements) await sql.raw(statement).execute(db);
      await noteTranscriptsAndCases(db);
      await sql`alter table cases drop column subject`.execute(db);
      await noteAudit(db);
      await noteExamples(db);
      await dropExamplesOfSummaries(db);
      // An earlier erasure may have left pieces in SQLite's file. This has the server rewrite it once.
      await sql`insert into stored_values (name, value) select 'last-erasure', ${JSON.stringify(randomUUID())}
        where exists (select 1 from audit where action = 'erase')`.execute(db);
    },
  };
}

function digest(kind: "subject" | "template", text: string | null | undefined): string {
  return text ? hash("sha256", `${kind}\n${text}`).slice(0, 32) : "";
}

/** Returns the digest of its subject. */
async function note(db: AnyDb, held: Held): Promise<string> {
  const { agent, id, template, heldUntil = 0, exampleAt = 0 } = held;
  const { rows } = await sql<{ content: string }>`
    select content from interactions where agent = ${agent} and id = ${id}`.execute(db);
  const stored = rows[0] && (JSON.parse(rows[0].content) as StoredInteraction);
  const owner = digest("subject", stored?.subject ?? held.subject);
  await sql`insert into owners (agent, id, template, owner, held_until, example_at)
    values (${agent}, ${id}, ${digest("template", template)}, ${owner}, ${heldUntil}, ${exampleAt})
    on conflict (agent, id, template) do update set
      held_until = case when excluded.held_until > owners.held_until then excluded.held_until else owners.held_until end,
      example_at = case when excluded.example_at > owners.example_at then excluded.example_at else owners.example_at end
  `.execute(db);
  return owner;
}

/** The rows of a table whose key is `(agent, id)`. */
async function* rowsOf<Row>(
  db: AnyDb,
  table: string,
  columns: string,
  where = "true",
): AsyncGenerator<Row & { agent: string; id: string }> {
  for (let after = { agent: "", id: "" }; ; ) {
    const { rows } = await sql<Row & { agent: string; id: string }>`
      select agent, id, ${sql.raw(columns)} from ${sql.table(table)}
      where (agent, id) > (${after.agent}, ${after.id}) and ${sql.raw(where)}
      order by agent, id limit ${PAGE_SIZE}`.execute(db);
    yield* rows;
    const last = rows[PAGE_SIZE - 1];
    if (!last) return;
    after = last;
  }
}

/** Cases come first, since they know their subjects even after their interactions have expired. */
async function noteTranscriptsAndCases(db: AnyDb): Promise<void> {
  for await (const row of rowsOf<{ subject: string; expires_at: number }>(db, "cases", "subject, expires_at"))
    await note(db, { ...row, heldUntil: row.expires_at });
  for await (const row of rowsOf<{ expires_at: number }>(db, "transcripts", "expires_at"))
    await note(db, { ...row, heldUntil: row.expires_at });
}

async function noteAudit(db: AnyDb): Promise<void> {
  const { rows } = await sql<{ seq: number; at: number; agent: string; content: string }>`
    select seq, at, agent, content from audit where action in ('read-transcript', 'grade')`.execute(db);
  for (const { seq, at, agent, content } of rows) {
    const { interactionId } = JSON.parse(content) as { interactionId?: string };
    if (interactionId === undefined) continue;
    const owner = await note(db, { agent, id: interactionId, heldUntil: at + AUDIT_MS });
    await sql`update audit set owner = ${owner} where seq = ${seq}`.execute(db);
  }
}

interface Examples {
  agent: string;
  at: number;
  ids: string[];
  templates: (string | undefined)[];
}

async function noteExamples(db: AnyDb): Promise<void> {
  const all = [...(await ofFindings(db)), ...(await ofTickets(db)), ...(await ofAttempts(db))];
  const { rows: clusters } = await sql<{ agent: string; id: string; template: string }>`
    select agent, id, template from clusters`.execute(db);
  const sources = await findSources(db, [
    ...all.flatMap(({ agent, templates }) => templates.map((template) => `${agent} ${template}`)),
    ...clusters.map(({ agent, template }) => `${agent} ${template}`),
  ]);
  for (const { agent, at, ids, templates } of all) {
    for (const id of ids) await note(db, { agent, id, exampleAt: at });
    for (const template of templates.filter(Boolean))
      await note(db, { agent, id: sources.get(`${agent} ${template}`) ?? "", template, exampleAt: at });
  }
  for (const { agent, id, template } of clusters) {
    const source = sources.get(`${agent} ${template}`) ?? "";
    await sql`update clusters set interaction_id = ${source} where agent = ${agent} and id = ${id}`.execute(
      db,
    );
  }
}

/** For each `agent template`, the id of an interaction that had it, or an empty one. */
async function findSources(db: AnyDb, wanted: string[]): Promise<Map<string, string>> {
  const sources = new Map(wanted.map((key) => [key, ""]));
  const withErrors = rowsOf<{ content: string }>(db, "interactions", "content", "clusters is not null");
  for await (const { agent, id, content } of withErrors) {
    for (const { cluster } of (JSON.parse(content) as StoredInteraction).errors) {
      const key = `${agent} ${cluster.template}`;
      if (cluster.template && sources.has(key)) sources.set(key, id);
    }
  }
  return sources;
}

type Holder = { agent: string; at: number; content: string };

async function ofFindings(db: AnyDb): Promise<Examples[]> {
  const { rows } =
    await sql<Holder>`select agent, seen_at as at, observation as content from findings`.execute(db);
  return rows.map(({ agent, at, content }) => {
    const { examples, error } = JSON.parse(content) as {
      examples: string[];
      error: { template: string } | null;
    };
    return { agent, at, ids: examples, templates: [error?.template] };
  });
}

async function ofTickets(db: AnyDb): Promise<Examples[]> {
  const { rows } = await sql<Holder>`
    select agent, at, tickets.content from tickets join decisions on decisions.rollout_id = tickets.rollout_id
    where kind = 'aborted' and tickets.content is not null`.execute(db);
  return rows.map(({ agent, at, content }) => {
    const { data } = JSON.parse(content) as {
      data: { worstInteractions: { id: string }[]; errorClusters: { template?: string }[] };
    };
    const ids = data.worstInteractions.map(({ id }) => id);
    return { agent, at, ids, templates: data.errorClusters.map(({ template }) => template) };
  });
}

async function ofAttempts(db: AnyDb): Promise<Examples[]> {
  const { rows } = await sql<Holder>`select agent, since as at, content from attempts`.execute(db);
  return rows.map(({ agent, at, content }) => {
    const { investigation } = JSON.parse(content) as {
      investigation: { diagnosis: { citations: { interaction?: string }[] } | null } | null;
    };
    const citations = investigation?.diagnosis?.citations ?? [];
    return { agent, at, ids: citations.flatMap(({ interaction }) => interaction ?? []), templates: [] };
  });
}

/** Nothing reads the examples of a day that is over. */
async function dropExamplesOfSummaries(db: AnyDb): Promise<void> {
  const { rows: days } = await sql<{
    agent: string;
    day: number;
  }>`select agent, day from traffic_summaries`.execute(db);
  for (const { agent, day } of days) {
    const isDay = sql`agent = ${agent} and day = ${day}`;
    const { rows } = await sql<{
      content: string;
    }>`select content from traffic_summaries where ${isDay}`.execute(db);
    const summary: unknown = JSON.parse(String(rows[0]?.content), (key, value: unknown) =>
      key === "examples" && Array.isArray(value) ? [] : value,
    );
    await sql`update traffic_summaries set content = ${JSON.stringify(summary)} where ${isDay}`.execute(db);
  }
}
