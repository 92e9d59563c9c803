import { messageOf } from "../../core/refusal.ts";
import { passwordsIn } from "../../core/text/secrets.ts";
import { SECOND } from "../../core/time/duration.ts";
import type { Variables } from "../../local/environment.ts";
import { StartFailure } from "../running/start-failure.ts";

// The shared database that a store is copied from. It is only read.

/** Prisma's own parameters, which libpq refuses. */
const NOT_FOR_LIBPQ =
  /(?<=[?&])(schema|connection_limit|pool_timeout|socket_timeout|pgbouncer|statement_cache_size|sslaccept)=[^&]*&?/g;

/** The tables in which the usual migration tools, and LangGraph, note what they have run. */
const MIGRATION_TABLES =
  `_prisma_migrations __drizzle_migrations alembic_version django_migrations schema_migrations
  ar_internal_metadata flyway_schema_history databasechangelog knex_migrations knex_migrations_lock kysely_migration
  kysely_migration_lock migrations SequelizeMeta pgmigrations mikro_orm_migrations goose_db_version _sqlx_migrations
  atlas_schema_revisions __EFMigrationsHistory aerich checkpoint_migrations store_migrations`.split(/\s+/);

/** An application can have a table named migrations too. The tools' ones have no columns but these. */
const MIGRATIONS_COLUMNS = ["id", "name", "timestamp", "migration", "batch", "run_on", "hash", "executed_at"];

/** Those that change what a query gives. Any with a dot in its name is the application's own, and is copied too. */
const SETTINGS = [
  "search_path",
  "TimeZone",
  "DateStyle",
  "IntervalStyle",
  "default_text_search_config",
  "default_transaction_isolation",
];

const textsOf = (names: string[]): string => names.map((name) => `'${name}'`).join();

const FACTS = `select current_setting('server_version_num')::int / 10000 as major, current_user::text as "user",
  (select json_agg(json_build_object('name', rolname, 'isUnbound', rolsuper or rolbypassrls,
      'memberOf', array(select pg_get_userbyid(roleid) from pg_auth_members where member = r.oid),
      'settings', array(select unnest(setconfig) from pg_db_role_setting where setrole = r.oid
        and setdatabase in (0, (select oid from pg_database where datname = current_database())) order by setdatabase)))
    from pg_roles r where rolname !~ '^(pg_|testbox(_admin)?$)') as roles,
  exists(select from pg_class where relrowsecurity and row_security_active(oid)) as "isUserBound",
  array(select extname::text from pg_extension) as extensions,
  array(select format('"%s"."%s"', nspname, relname) from pg_class c join pg_namespace n on n.oid = relnamespace
    where relkind = 'r' and relname in (${textsOf(MIGRATION_TABLES)}) and not (relname = 'migrations' and exists(
      select from pg_attribute where attrelid = c.oid and attnum > 0 and attname not in (${textsOf(MIGRATIONS_COLUMNS)})))) as "migrationTables",
  (select json_build_object('collate', datcollate, 'ctype', datctype, 'provider', to_jsonb(d) ->> 'datlocprovider',
      'name', coalesce(to_jsonb(d) ->> 'datlocale', to_jsonb(d) ->> 'daticulocale'))
    from pg_database d where datname = current_database()) as locale,
  (select json_object_agg(name, current_setting(name, true)) from (
    select unnest(array[${textsOf(SETTINGS)}]) as name union
    select split_part(setting, '=', 1) from pg_db_role_setting, unnest(setconfig) setting where setting ~ '^\\w+\\.'
  ) names where current_setting(name, true) is not null) as settings`;

export interface SourceFacts {
  major: number;
  user: string;
  /** A role's settings are `NAME=VALUE`, and a later one overrides. */
  roles: { name: string; isUnbound: boolean; memberOf: string[]; settings: string[] }[];
  /** Whether row security hides any table's rows from `user`. */
  isUserBound: boolean;
  extensions: string[];
  /** Quoted as pg_dump's patterns. */
  migrationTables: string[];
  /** `provider` is c for the system's, i for ICU and b for PostgreSQL's own. The last two go by `name`. */
  locale: { collate: string; ctype: string; provider: string | null; name: string | null };
  settings: Record<string, string>;
}

/** The settings that a role has in the source. */
export function settingsOf({ settings, roles }: SourceFacts, role: string): Record<string, string> {
  const all = { ...settings };
  for (const setting of roles.find(({ name }) => name === role)?.settings ?? []) {
    const [name = "", ...value] = setting.split("=");
    if (SETTINGS.includes(name) || name.includes(".")) all[name] = value.join("=");
  }
  return all;
}

/** A URL as a framework takes it, without the driver that SQLAlchemy names and without Prisma's parameters. */
function forLibpq(url: string): string {
  return url
    .replace(/^(\w+)\+\w+:/, "$1:")
    .replace(NOT_FOR_LIBPQ, "")
    .replace(/[?&]$/, "");
}

export async function readSourceFacts(store: string, url: string): Promise<SourceFacts> {
  const { queryReadOnly } = await import("../../store/read-only-query.ts");
  try {
    const { rows } = await queryReadOnly(forLibpq(url), FACTS, { maxRows: 1, timeoutMs: 15 * SECOND });
    return rows[0] as unknown as SourceFacts;
  } catch (error) {
    throw new StartFailure(`The source of ${store} cannot be read: ${messageOf(error)}.`);
  }
}

/** How to tell psql or pg_dump of a database, with the password kept out of what `ps` shows. */
export function connectionOf(url: string): { argument: string; env: Variables } {
  const password = passwordsIn(url).at(-1);
  const withoutPassword = new URL(forLibpq(url));
  withoutPassword.password = "";
  // As text, since URLSearchParams would write a space as +, which libpq does not read.
  withoutPassword.search = withoutPassword.search.replace(/(?<=[?&])password=[^&]*&?/, "");
  return { argument: `--dbname=${withoutPassword}`, env: password ? { PGPASSWORD: password } : {} };
}

/** Subscriptions are left out because the copy would connect to their publishers. */
export const DUMP_OPTIONS = [
  "--no-password",
  "--format=custom",
  "--compress=0",
  ...["publications", "subscriptions", "security-labels"].map((part) => `--no-${part}`),
];
