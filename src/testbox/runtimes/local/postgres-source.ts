import { messageOf } from "../../../core/refusal.ts";
import { passwordsIn } from "../../../core/text/secrets.ts";
import { SECOND } from "../../../core/time/duration.ts";
import type { Variables } from "../../../local/environment.ts";
import { StartFailure } from "../../running/start-failure.ts";

// The shared database that a store is copied from. It is only read.

const FACTS = `select current_setting('server_version_num')::int / 10000 as major,
  array(select quote_ident(rolname) from pg_roles where rolname !~ '^pg_' and rolname <> 'testbox') as roles`;

export interface SourceFacts {
  major: number;
  /** Quoted for SQL. Its row security policies can name them. */
  roles: string[];
}

export async function readSourceFacts(store: string, url: string): Promise<SourceFacts> {
  const { queryReadOnly } = await import("../../../store/read-only-query.ts");
  try {
    const { rows } = await queryReadOnly(url, FACTS, { maxRows: 1, timeoutMs: 15 * SECOND });
    return rows[0] as unknown as SourceFacts;
  } catch (error) {
    throw new StartFailure(`The source of ${store} cannot be read: ${messageOf(error)}.`);
  }
}

/** How to tell psql or pg_dump of a database, with the password kept out of what `ps` shows. */
export function connectionOf(url: string): { argument: string; env: Variables } {
  const password = passwordsIn(url).at(-1);
  const withoutPassword = new URL(url);
  withoutPassword.password = "";
  // As text, since URLSearchParams would write a space as +, which libpq does not read.
  withoutPassword.search = withoutPassword.search.replace(/(?<=[?&])password=[^&]*&?/, "");
  return { argument: `--dbname=${withoutPassword}`, env: password ? { PGPASSWORD: password } : {} };
}

/** Subscriptions are left out because the copy would connect to their publishers. */
export function dumpOptions(copy: "schema" | "all"): string[] {
  const leftOut = ["owner", "privileges", "publications", "subscriptions", "tablespaces", "security-labels"];
  return [
    "--no-password",
    ...leftOut.map((part) => `--no-${part}`),
    ...(copy === "schema" ? ["--schema-only"] : []),
  ];
}
