import type { z } from "zod";
import { toMs } from "../../core/time/duration.ts";
import type { Variables } from "../../local/environment.ts";
import type {
  actionFields,
  CheckExpectation,
  CheckFields,
  ClusterFields,
  EnvFields,
  Ready,
  ServiceFields,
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
  image?: string;
  readyWithin: string;
}

export interface CommandStore {
  engine: "command";
  run: string;
  url: string;
  ready?: Ready;
  readyWithin: string;
}

export interface ImageStore extends Omit<CommandStore, "engine"> {
  engine: "image";
  image: string;
  port: number;
  env: Variables;
}

export type TestboxStore = PostgresStore | CommandStore | ImageStore;

/** A fork's `run` is empty. */
export type Service = ServiceFields & { run: string; readyWithin: string };

/** The shared database that the store `name` is copied from. */
export interface SharedSource {
  name: string;
  url: string;
}

export type CheckKind = keyof typeof actionFields;

export type CheckOf<Kind extends CheckKind> = {
  kind: Kind;
  /** Its place in the manifest, from 1. */
  number: number;
  claim: string;
  action: z.output<(typeof actionFields)[Kind]>;
  through?: string[];
  expect: CheckExpectation;
  keep: Record<string, string>;
  env: EnvFields;
  timeoutMs: number;
};

export type Check = { [Kind in CheckKind]: CheckOf<Kind> }[CheckKind];

/** A manifest that has been checked, with the caller's variables filled in. */
export interface Manifest {
  /** With it, the testbox runs as pods. */
  cluster?: ClusterFields;
  base: Record<string, string>;
  stores: Record<string, TestboxStore>;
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
  const { claim, through, expect, keep, env, timeout = CHECK_RULES[kind].timeout } = fields;
  return {
    kind,
    number: index + 1,
    claim,
    action: fields[kind],
    through,
    expect,
    keep,
    env,
    timeoutMs: toMs(timeout),
  } as Check;
}

/** A pod may have to wait for a node, and for its image. */
const POD_READY_WITHIN = "5m";

export function toStore(fields: StoreFields): TestboxStore {
  const { engine, from, copy = "schema", without = [], role, migrate, seed } = fields;
  const { run = "", url = "", ready, readyWithin, image, port = 0, env = {} } = fields;
  if (engine)
    return { engine, from, copy, without, role, migrate, seed, image, readyWithin: readyWithin ?? "10m" };
  if (image)
    return {
      engine: "image",
      image,
      port,
      env,
      run,
      url,
      ready,
      readyWithin: readyWithin ?? POD_READY_WITHIN,
    };
  return { engine: "command", run, url, ready, readyWithin: readyWithin ?? "60s" };
}

export function toService({ run = "", readyWithin, ...rest }: ServiceFields): Service {
  return { ...rest, run, readyWithin: readyWithin ?? (rest.fork ? POD_READY_WITHIN : "60s") };
}

/** What a check's command gets: every alias, as `SEARCH_URL` for `search`, and under the names that the services use. */
export function everyAlias(services: Record<string, ServiceFields>, aliases: string[]): EnvFields {
  const byOwnName = aliases.map((alias) => [`${alias.toUpperCase().replaceAll("-", "_")}_URL`, { alias }]);
  const ofServices = Object.values(services).flatMap(({ env }) => Object.entries(env));
  // Reversed, so that the first service to use a name keeps it.
  const asServicesDo = ofServices.filter(([, value]) => typeof value !== "string").reverse();
  return Object.fromEntries([...byOwnName, ...asServicesDo]);
}

export function sourcesOf({ stores }: Manifest): SharedSource[] {
  const sources: SharedSource[] = [];
  for (const [name, store] of Object.entries(stores)) {
    if (store.engine === "postgres" && store.from) sources.push({ name, url: store.from });
  }
  return sources;
}

/** The service whose settings a store's migration gets: the first that is given the store. */
export function firstUserOf(store: string, services: Record<string, ServiceFields>): string | undefined {
  const usesStore = ({ env }: ServiceFields): boolean =>
    Object.values(env).some((value) => typeof value !== "string" && value.alias === store);
  return Object.entries(services).find(([, service]) => usesStore(service))?.[0];
}
