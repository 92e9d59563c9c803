import { execFileSync } from "node:child_process";
import { afterAll, beforeAll, expect, it } from "vitest";
import { startPostgres } from "../support/postgres.ts";
import { testRepository } from "../support/repository.ts";
import { manifestWith, serviceRepository, serviceWith } from "./service.ts";

let shared = null;
const urlOf = (database, user) => {
  const url = Object.assign(new URL(shared.url), { pathname: database });
  return String(user ? Object.assign(url, { username: user, password: "app-secret" }) : url);
};
const psql = (url, ...statements) =>
  execFileSync("psql", [url, "-XAtq", "-vON_ERROR_STOP=1", ...statements.flatMap((one) => ["-c", one])])
    .toString()
    .trim();

const NAMES = "select string_agg(name, ' ' order by name) from customers";

beforeAll(async () => {
  shared = await startPostgres();
  psql(
    shared.url,
    "create database shop template template0 encoding 'UTF8' locale_provider icu icu_locale 'en-US'",
    "create role app login password 'app-secret'; create role tenants; grant tenants to app",
    "alter database shop set search_path = sales, public; alter database shop set app.tenant = 'a'",
  );
  psql(
    urlOf("shop"),
    `create schema sales; create extension "uuid-ossp";
     create table sales.customers (tenant text, name text);
     insert into sales.customers values ('a', 'Zoe'), ('a', 'adam'), ('b', 'Other');
     alter table sales.customers enable row level security;
     create policy own on sales.customers to tenants using (tenant = current_setting('app.tenant'));
     create table public.alembic_version (version_num text); insert into public.alembic_version values ('one');
     grant usage on schema sales to app; grant select on all tables in schema sales, public to app`,
  );
});
afterAll(() => shared.remove());

const asService = (query, text) => ({
  command: `psql "$DB_URL" -XAtc "${query}" | sed 's/.*/<&>/'`,
  expect: { text: `<${text}>` },
});
const prove = (db, checks, { files, service } = {}) =>
  testRepository({
    "app.mjs": serviceWith(""),
    "testbox.yaml": manifestWith(checks, service, { stores: { db: { engine: "postgres", ...db } } }),
    ...files,
  }).json(["prove"]);

it("a query gives the services the rows that it gives in the source, in the same order", async () => {
  const inSource = psql(urlOf("shop", "app"), NAMES);
  expect(inSource).toBe("adam Zoe");
  const all = { sql: { store: "db", query: "select * from customers" }, expect: { rows: 3 } };
  const from = `${urlOf("shop")}?schema=public`;
  const bound = await prove({ from, copy: "all", role: "app" }, [asService(NAMES, inSource), all]);
  expect(bound).toMatchObject({ verdict: "proved", started: [{ differences: [] }, {}] });

  const unbound = await prove({ from, copy: "all" }, [asService(NAMES, "adam Other Zoe")]);
  expect(unbound).toMatchObject({ verdict: "proved" });
  expect(unbound.started[0].differences).toEqual([expect.stringContaining("row security is off")]);
});

it("only new migrations run, after the build and before a seed that pg_dump wrote, as the role of the source's URL", async () => {
  const files = {
    "migrate.sh": `test -f built && test "$MODE $PGDATABASE" = "test postgres"
      test "$(psql -XAtc 'select * from alembic_version')" = one
      psql -Xc "alter table customers add city text; update alembic_version set version_num = 'two'"`,
    "seed.sql": `create table public.notes (); ALTER TABLE public.notes OWNER TO "Shop owner";
      insert into customers values ('a', 'Ann', 'Oslo'), ('b', 'Bo', 'Rome');`.replace("; ALTER", ";\nALTER"),
  };
  const parts = {
    PGHOST: "host",
    PGPORT: "port",
    PGUSER: "user",
    PGPASSWORD: "password",
    PGDATABASE: "database",
  };
  const env = Object.fromEntries(Object.entries(parts).map(([name, part]) => [name, { alias: "db", part }]));
  const db = {
    from: urlOf("shop", "app"),
    without: ["uuid-ossp"],
    migrate: "sh -e migrate.sh",
    seed: "seed.sql",
  };
  const checks = [
    asService("select string_agg(city, ' ') from customers", "Oslo"),
    asService("select count(*) from pg_extension where extname = 'uuid-ossp'", "0"),
    { command: "echo $DB_URL", expect: { text: "postgresql://" } },
  ];
  const proof = await prove(db, checks, {
    files,
    service: { build: "touch built", env: { ...env, MODE: "test" } },
  });
  expect(proof).toMatchObject({ problems: [], verdict: "proved" });
});

it("row security that a migration brings binds the services, who have their role's settings and none of the application's rows", async () => {
  psql(shared.url, "create database plain", "alter role app in database plain set app.tenant = 'b'");
  psql(
    urlOf("plain"),
    `create table notes (tenant text primary key); insert into notes values ('b'); grant select on notes to app;
     create table migrations (id int, tenant text references notes); insert into migrations values (1, 'b');
     grant select on migrations to app`,
  );
  const migrate = `psql "$DB_URL" -Xc "alter table notes enable row level security;
    create policy own on notes using (tenant = current_setting('app.tenant'))"`;
  const files = {
    "seed.sql": `insert into notes values ('a'), ('b');
ALTER DEFAULT PRIVILEGES FOR ROLE maker IN SCHEMA public GRANT SELECT ON TABLES TO readonly;`,
  };
  const checks = [
    asService("select string_agg(tenant, ' ') from notes", "b"),
    asService("select count(*) from migrations", "0"),
  ];
  for (const who of [{ from: urlOf("plain", "app") }, { from: urlOf("plain"), role: "app" }]) {
    const proof = await prove({ ...who, migrate, seed: "seed.sql" }, checks, { files });
    expect(proof).toMatchObject({ problems: [], verdict: "proved", started: [{ differences: [] }, {}] });
  }
});

it("a migration that connects to the source fails the proof", async () => {
  const db = { from: urlOf("shop"), migrate: `psql ${urlOf("shop")} -c 'select 1'` };
  expect((await prove(db, [{ command: "true" }])).summary).toContain("connected to the shared source");
});

it("a page takes steps, and shares its cookies with the checks around it", async () => {
  const source = serviceWith(`response.setHeader("content-type", "text/html");
    const { cookie = "" } = response.req.headers;
    if (url === "/guest") response.setHeader("set-cookie", "who=guest; Secure; HttpOnly");
    if (url === "/") response.writeHead(302, { location: "http://localhost:" + process.env.PORT + "/chat" });
    if (url.startsWith("/sent")) response.setHeader("set-cookie", "said=" + url.split("=")[1]);
    return "<p>You have: " + cookie + '</p><form action="/sent"><input name="m" placeholder="Message..."><button>Send</button><button>Send later</button></form>';`);
  const page = (steps, text) => ({ page: { service: "app", steps }, expect: { text }, timeout: "2s" });
  const proof = await serviceRepository(source, [
    { http: { service: "app", path: "/guest" }, expect: { status: 200 } },
    page([{ fill: "Message", with: "Hello" }, { click: "Send" }], "who=guest"),
    { http: { service: "app", path: "/chat" }, expect: { text: "said=Hello" } },
    page([{ click: "Sen" }], "You have"),
    page([{ see: "You have" }, { click: "Delete" }], "You have"),
    page([{ see: "ou have" }], "You have"),
  ]).json(["prove"]);
  expect(proof.checks.map(({ outcome }) => outcome)).toEqual([
    "passed",
    "passed",
    "passed",
    "failed",
    "failed",
    "failed",
  ]);
  expect(proof.checks[3].seen).toContain('step 1, click "Sen", could mean 2 things');
  expect(proof.checks[4].seen).toContain('step 2, click "Delete", found nothing');
});
