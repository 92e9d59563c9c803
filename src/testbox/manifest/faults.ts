import { suggest } from "../../core/parsing/issues.ts";
import type { PairedRule } from "../../core/prove/replay/paired-test.ts";
import { replayRule } from "../replay/rule.ts";
import type { CheckExpectation, CheckFields, EnvFields, ManifestFields, StoreFields } from "./fields.ts";
import { CHECK_KINDS, CHECK_RULES, kindsIn } from "./manifest.ts";
import { placeholdersIn, REPLAY_NAMES } from "./template.ts";

// What is wrong with a manifest whose fields are each valid.

export interface ManifestFault {
  path: (string | number)[];
  message: string;
}

type Report = (message: string, ...path: (string | number)[]) => void;

export function findFaults(manifest: ManifestFields): ManifestFault[] {
  const faults: ManifestFault[] = [];
  const under = (...parent: (string | number)[]): Report => {
    return (message, ...path) => faults.push({ path: [...parent, ...path], message });
  };

  const aliases: string[] = [];
  for (const section of ["base", "stores", "services"] as const) {
    for (const name of Object.keys(manifest[section])) {
      if (aliases.includes(name))
        under(section)("is also the name of another part, and an alias could mean either", name);
      aliases.push(name);
    }
  }
  for (const [name, store] of Object.entries(manifest.stores)) checkStore(store, under("stores", name));
  for (const [name, { env }] of Object.entries(manifest.services))
    checkEnv(env, aliases, under("services", name));
  const kept: string[] = [];
  for (const [index, check] of manifest.checks.entries()) {
    checkTemplates(check, kept, under("checks", index));
    kept.push(...Object.keys(check.keep));
    checkEnv(check.env, aliases, under("checks", index));
    checkKind(check, under("checks", index));
    checkTarget(check, manifest, under("checks", index));
  }
  return faults;
}

function checkStore(store: StoreFields, report: Report): void {
  if (!store.engine && !store.image && !(store.run && store.url)) {
    report("needs engine: postgres, or a command under run with its url");
    return;
  }
  const foreign = store.engine
    ? (["run", "url", "ready", "port", "env"] as const)
    : (["from", "copy", "without", "role", "migrate", "seed"] as const);
  const message = store.engine ? "is not for engine: postgres" : "is only for engine: postgres";
  for (const key of foreign) if (store[key] !== undefined) report(message, key);
  for (const key of ["copy", "without"] as const)
    if (store.engine && store[key] && !store.from) report("needs from, the database to copy", key);
}

/** `kept` are the names that the checks above this one keep. */
function checkTemplates({ keep, http, replay }: CheckFields, kept: string[], report: Report): void {
  for (const name of Object.keys(keep)) {
    if (!http) report("is only for an http check", "keep");
    if (REPLAY_NAMES.includes(name)) report("is a name that a replay fills in. Choose another", "keep", name);
  }
  if (replay?.body === undefined) return;
  const names = placeholdersIn([replay.path, replay.headers, replay.body]);
  const known = [...REPLAY_NAMES, ...kept];
  const unknown = names.find((name) => !known.includes(name));
  if (unknown) report(`nothing is named {{${unknown}}}. ${suggest(unknown, known)}`, "replay", "body");
  else if (!names.includes("messages") && !names.includes("message"))
    report("has neither {{messages}} nor {{message}}, so every case would be the same", "replay", "body");
}

function checkEnv(env: EnvFields, aliases: string[], report: Report): void {
  for (const [name, value] of Object.entries(env)) {
    if (name === "PORT") report("is set by the testbox", "env", name);
    if (typeof value !== "string" && !aliases.includes(value.alias))
      report(`nothing is named "${value.alias}". ${suggest(value.alias, aliases)}`, "env", name);
  }
}

function checkKind(check: CheckFields, report: Report): void {
  const [kind, second] = kindsIn(check);
  if (!kind || second) {
    report(`needs exactly one of ${CHECK_KINDS.join(", ")}`);
    return;
  }
  const { expects, needsOne } = CHECK_RULES[kind];
  const given = Object.keys(check.expect) as (keyof CheckExpectation)[];
  const takes = expects.length > 0 ? `takes ${expects.join(", ")}` : "takes no expect";
  for (const key of given)
    if (!expects.includes(key)) report(`a check of kind ${kind} ${takes}`, "expect", key);
  if (needsOne && given.length + Object.keys(check.keep).length === 0)
    report(`asserts nothing. Give it an expect, which ${takes}`);
  if (isEmptyObject(check.expect.json)) report("matches anything, and so asserts nothing", "expect", "json");
  if (Object.keys(check.env).length > 0 && kind !== "command" && kind !== "replay")
    report("is only for a command or a replay's judge", "env");
  if (check.replay) checkRule(replayRule(check.replay), report);
}

function isEmptyObject(value: unknown): boolean {
  return JSON.stringify(value) === "{}";
}

function checkRule({ maxDrop, scale }: PairedRule, report: Report): void {
  if (scale.max <= scale.min) report("max must be above min", "replay", "scale");
  else if (maxDrop >= scale.max - scale.min)
    report("must be smaller than the scale's range", "replay", "maxDrop");
}

function checkTarget(
  check: CheckFields,
  { cluster, base, services, stores }: ManifestFields,
  report: Report,
): void {
  const targets = Object.keys(cluster ? { ...base, ...services } : services);
  for (const kind of kindsIn(check)) {
    const action = check[kind];
    if (typeof action !== "object") continue;
    if ("service" in action && !targets.includes(action.service))
      report(`no service is named "${action.service}". ${suggest(action.service, targets)}`, kind, "service");
    if ("store" in action && !stores[action.store]?.engine)
      report(`no store with engine: postgres is named "${action.store}"`, kind, "store");
  }
}
