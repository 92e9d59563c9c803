import type { z } from "zod";
import { toMs } from "../../core/time/duration.ts";
import type { Variables } from "../../local/environment.ts";
import type {
  actionFields,
  CheckExpectation,
  CheckFields,
  EnvFields,
  Ready,
  Service,
  StoreFields,
} from "./fields.ts";

export interface PostgresStore {
  engine: "postgres";
  from?: string;
  copy: "schema" | "all";
  without: string[];
  role?: string;
  migrate?: string;
  seed?: string;
  readyWithin: string;
}

export interface CommandStore {
  engine: "command";
  run: string;
  url: string;
  ready?: Ready;
  readyWithin: string;
}

export type CheckKind = keyof typeof actionFields;

export type CheckOf<Kind extends CheckKind> = {
  kind: Kind;
  /** Its place in the manifest, from 1. */
  number: number;
  claim: string;
  action: z.output<(typeof actionFields)[Kind]>;
  expect: CheckExpectation;
  keep: Record<string, string>;
  env: EnvFields;
  timeoutMs: number;
};

export type Check = { [Kind in CheckKind]: CheckOf<Kind> }[CheckKind];

/** A manifest that has been checked, with the caller's variables filled in. */
export interface Manifest {
  base: Record<string, string>;
  stores: Record<string, PostgresStore | CommandStore>;
  services: Record<string, Service>;
  checks: Check[];
  /** Those of the caller's variables that it names. Their values are treated as secrets. */
  variables: Variables;
}

/** For each kind: the keys of `expect` that it takes, whether it needs one of them, and its time limit. */
export const CHECK_RULES: Record<
  CheckKind,
  { expects: (keyof CheckExpectation)[]; needsOne: boolean; timeout: string }
> = {
  command: { expects: ["text"], needsOne: false, timeout: "10m" },
  http: { expects: ["status", "text", "json"], needsOne: true, timeout: "60s" },
  sql: { expects: ["rows"], needsOne: true, timeout: "30s" },
  log: { expects: ["text"], needsOne: true, timeout: "10s" },
  metric: { expects: ["rises"], needsOne: true, timeout: "5s" },
  page: { expects: ["text"], needsOne: false, timeout: "15s" },
  replay: { expects: [], needsOne: false, timeout: "30m" },
  manual: { expects: [], needsOne: false, timeout: "1s" },
};

export const CHECK_KINDS = Object.keys(CHECK_RULES) as CheckKind[];

export function kindsIn(fields: CheckFields): CheckKind[] {
  return CHECK_KINDS.filter((kind) => fields[kind] !== undefined);
}

export function toCheck(fields: CheckFields, index: number): Check {
  const [kind = "manual"] = kindsIn(fields);
  const { claim, expect, keep, env, timeout = CHECK_RULES[kind].timeout } = fields;
  return {
    kind,
    number: index + 1,
    claim,
    action: fields[kind],
    expect,
    keep,
    env,
    timeoutMs: toMs(timeout),
  } as Check;
}

export function toStore(fields: StoreFields): PostgresStore | CommandStore {
  const {
    engine,
    from,
    copy = "schema",
    without = [],
    role,
    migrate,
    seed,
    run = "",
    url = "",
    ready,
  } = fields;
  if (engine)
    return { engine, from, copy, without, role, migrate, seed, readyWithin: fields.readyWithin ?? "10m" };
  return { engine: "command", run, url, ready, readyWithin: fields.readyWithin ?? "60s" };
}

/** What a check's command gets: every alias, as `SEARCH_URL` for `search`, and under the names that the services use. */
export function everyAlias(services: Record<string, Service>, aliases: string[]): EnvFields {
  const byOwnName = aliases.map((alias) => [`${alias.toUpperCase().replaceAll("-", "_")}_URL`, { alias }]);
  const ofServices = Object.values(services).flatMap(({ env }) => Object.entries(env));
  // Reversed, so that the first service to use a name keeps it.
  const asServicesDo = ofServices.filter(([, value]) => typeof value !== "string").reverse();
  return Object.fromEntries([...byOwnName, ...asServicesDo]);
}

/** The shared databases that stores are copied from, by the stores' names. */
export function sourcesOf({ stores }: Manifest): { name: string; url: string }[] {
  const sources: { name: string; url: string }[] = [];
  for (const [name, store] of Object.entries(stores)) {
    if (store.engine === "postgres" && store.from) sources.push({ name, url: store.from });
  }
  return sources;
}

/** The service whose settings a store's migration gets: the first that is given the store. */
export function firstUserOf(store: string, services: Record<string, Service>): string | undefined {
  const usesStore = ({ env }: Service): boolean =>
    Object.values(env).some((value) => typeof value !== "string" && value.alias === store);
  return Object.entries(services).find(([, service]) => usesStore(service))?.[0];
}
