import { isDeepStrictEqual } from "node:util";
import pLimit from "p-limit";
import { createDirectory } from "../api/access.ts";
import type { Settings, Wiring } from "../api/context.ts";
import { endDisallowedSessions } from "../api/sessions.ts";
import { messageOf, Refusal } from "../core/refusal.ts";
import { SERVER_ACTOR } from "../engine/controller/freeze-all.ts";
import type { JobHandler } from "../engine/jobs/outcome.ts";
import type { DriverIntegration } from "../integrations/integration.ts";
import type { ServerParts } from "../integrations/server-parts.ts";
import { addAuditEntry } from "../store/audit.ts";
import type { Config } from "./config.ts";
import { createWiring } from "./wiring.ts";

/** The keys that a reload applies. The others need a restart. */
const RELOADED_KEYS: string[] = [
  "tokens",
  "oidc",
  "linear",
  "chat",
  "github",
  "judge",
  "sources",
  "triage",
  "cases",
  "autofix",
] satisfies (keyof Config)[];

/** Throws if any part of the config cannot work. */
export async function loadWiring(config: Config): Promise<Wiring> {
  const wiring = createWiring(config);
  for (const work of wiring.work) await work.load?.();
  return wiring;
}

export async function prepareSettings(
  config: Config,
  wiring: Wiring,
  drivers: DriverIntegration[],
  parts: ServerParts,
): Promise<Settings> {
  const allWork = [...wiring.work, ...drivers.flatMap(({ work }) => work ?? [])];
  const jobHandlers: JobHandler[] = [];
  for (const work of allWork) await work.prepare?.(parts.store);
  for (const work of allWork) jobHandlers.push(...((await work.jobHandlers?.(parts)) ?? []));
  const { tokens, oidc, judge, triage, cases, autofix } = config;
  const directory = createDirectory(tokens, oidc);
  await endDisallowedSessions(parts.store, directory);
  return {
    ...wiring,
    endpoints: [...wiring.endpoints, ...drivers.flatMap(({ endpoints = [] }) => endpoints)],
    directory,
    oidc,
    judge,
    triage,
    cases,
    autofix,
    jobHandlers,
  };
}

/** Throws if `next` must not replace the running config. Returns the changed keys that wait for a restart. */
export function checkReload(running: Config, { directory }: Settings, next: Config): string[] {
  // A file that is only half written would otherwise open the server to all.
  if (directory && next.tokens.length === 0 && !next.oidc)
    throw new Refusal(
      "invalid",
      "It has no tokens and no oidc section. Only a restart can switch sign-in off.",
    );
  const keys = new Set([...Object.keys(running), ...Object.keys(next)]) as Set<keyof Config>;
  return [...keys].filter(
    (key) => !RELOADED_KEYS.includes(key) && !isDeepStrictEqual(running[key], next[key]),
  );
}

/** Runs reloads one at a time, and says how each went. `apply` returns the keys that wait for a restart. */
export function createReloader(
  { store, clock, log }: ServerParts,
  apply: (next: Config) => Promise<string[]>,
): (readConfig: () => Config) => Promise<void> {
  const inTurn = pLimit(1);
  const attempt = async (readConfig: () => Config): Promise<string> => {
    try {
      const waiting = await apply(readConfig());
      const rest = waiting.length > 0 ? ` Only a restart applies the change to ${waiting.join(", ")}.` : "";
      const outcome = `The config was reloaded.${rest}`;
      log[rest ? "warn" : "info"](outcome);
      return outcome;
    } catch (error) {
      const outcome = "The config was not reloaded, and the old one stays in force.";
      log.error(`${outcome} ${messageOf(error)}`);
      return `${outcome} The server's log says why.`;
    }
  };
  return (readConfig) =>
    inTurn(async () => {
      const detail = await attempt(readConfig);
      await store
        .write((db) =>
          addAuditEntry(db, { at: clock.now(), actor: SERVER_ACTOR, action: "reload", agent: null, detail }),
        )
        .catch((error: unknown) => log.error({ err: error }, "could not record a reload"));
    });
}
