import { SERVICE_ROLE } from "./roles.ts";
import { type SourceFacts, settingsOf } from "./source.ts";

// The statements that make a private server behave as its source does.

const quoteName = (name: string): string => `"${name.replaceAll('"', '""')}"`;
const quoteText = (text: string): string => `'${text.replaceAll("'", "''")}'`;

const ROLE_NAME = String.raw`("(?:[^"]|"")+"|\w+)`;
const NO_ROLE = ["public", "current_user", "current_role", "session_user"];

export interface LocaleChoice {
  sql: string;
  /** How it differs from the source's, if it does. */
  difference: string | null;
}

/** The ways to make the database, the most faithful first. This machine may lack the source's locale. */
export function localeChoices({ collate, ctype, provider, name }: SourceFacts["locale"]): LocaleChoice[] {
  const create = (options: string): string =>
    `drop database if exists postgres; create database postgres template template0 ${options};`;
  const ofSystem = `lc_collate ${quoteText(collate)} lc_ctype ${quoteText(ctype)}`;
  const ofIcu = (locale: string): string => create(`locale_provider icu icu_locale ${quoteText(locale)}`);
  const asBytes = {
    sql: create(""),
    difference: `text sorts by its bytes, since the locale ${name ?? collate} is not here`,
  };
  if (provider === "i") return [{ sql: ofIcu(String(name)), difference: null }, asBytes];
  // PostgreSQL's own locales sort by bytes too.
  if (provider === "b" || /^C\./.test(collate)) return [{ ...asBytes, difference: null }];
  const language = collate.replace(/[.@].*/, "").replace("_", "-");
  const byIcu = {
    sql: ofIcu(language),
    difference: `ICU's ${language} sorts text, since the locale ${collate} is not here`,
  };
  return [{ sql: create(ofSystem), difference: null }, byIcu, asBytes];
}

function createRole(name: string, attributes = ""): string {
  const statement = `create role ${quoteName(name)} ${attributes}`;
  return `do ${quoteText(`begin ${statement}; exception when duplicate_object or reserved_name then null; end`)};`;
}

/** A policy can name any of them. None can log in. */
export function copyRolesSql({ roles }: SourceFacts): string {
  const names = roles.map(({ name }) => name);
  const memberships = roles.flatMap(({ name, memberOf }) =>
    [...new Set(memberOf)]
      .filter((group) => names.includes(group))
      .map((group) => `grant ${quoteName(group)} to ${quoteName(name)};`),
  );
  return [
    ...roles.map(({ name, isUnbound }) => createRole(name, isUnbound ? "bypassrls" : "")),
    ...memberships,
  ].join("\n");
}

/** `role` is the one whose schema "$user" means. */
export function copySettingsSql(source: SourceFacts, role: string): string {
  const copy = ([name, value]: [string, string]): string => {
    const meant = name === "search_path" ? value.replace('"$user"', () => quoteName(role)) : value;
    const setting = name.split(".").map(quoteName).join(".");
    return `select set_config(${quoteText(name)}, ${quoteText(meant)}, false); alter database postgres set ${setting} from current;`;
  };
  return Object.entries(settingsOf(source, role)).map(copy).join("\n");
}

/** A seed that pg_dump wrote gives its objects to roles that it does not make. */
export function rolesOfSeedSql(seed: string): string {
  const namesAfter = (words: string): string[] =>
    [...seed.matchAll(new RegExp(`${words}\\s+${ROLE_NAME}`, "gim"))].map(([, name = ""]) =>
      name.startsWith('"') ? name.slice(1, -1).replaceAll('""', '"') : name.toLowerCase(),
    );
  const made = [...namesAfter(String.raw`\bcreate\s+(?:role|user)`), ...NO_ROLE];
  const used = new Set([
    ...namesAfter(
      String.raw`^(?:alter\b.{0,500}?\bowner|(?:alter default\b.{0,200}?)?\bgrant\b.{0,500}?)\s+to`,
    ),
    ...namesAfter("^alter default privileges for role"),
  ]);
  return [...used]
    .filter((name) => !made.includes(name))
    .map((name) => createRole(name))
    .join("\n");
}

/** Prints `none` if no table has row security, and else whether it binds the role: `bound` or `unbound`. */
export function askRowSecuritySql(role: string | null): string {
  return `${role ? `set role ${quoteName(role)};` : ""}
    select case when count(*) = 0 then 'none' when bool_or(row_security_active(oid)) then 'bound' else 'unbound' end
    from pg_class where relrowsecurity;`;
}

/** Has the services act as a role. It may read and write every table, so that only row security binds it. */
export function bindServicesSql(role: string): string {
  return `grant pg_read_all_data, pg_write_all_data to ${quoteName(role)};
    grant all on database postgres to ${quoteName(role)};
    grant all on schema public to ${quoteName(role)};
    grant ${quoteName(role)} to ${SERVICE_ROLE};
    alter role ${SERVICE_ROLE} nosuperuser;
    alter role ${SERVICE_ROLE} set role ${quoteText(role)};`;
}
