import { Refusal } from "../../core/refusal.ts";
import type { Redact } from "../../core/text/secrets.ts";
import type { Check } from "../manifest/manifest.ts";
import type { Testbox } from "../running/testbox.ts";
import type { LazyBrowser } from "./browser.ts";
import { checkCommand } from "./command.ts";
import { checkHttp } from "./http.ts";
import { prepareLogCheck } from "./log.ts";
import { prepareMetricCheck } from "./metric.ts";
import { couldNotRun, type Observation } from "./observation.ts";
import { checkQuery } from "./query.ts";
import { checkThrough } from "./through.ts";

export interface CheckParts {
  browser: LazyBrowser;
  redact: Redact;
  signal: AbortSignal;
}

/** The kinds that look at one testbox at a time. */
export type SingleCheck = Exclude<Check, { kind: "replay" | "manual" }>;

/** Does what a check needs before any check has run, and returns the check itself. */
export async function prepareCheck(
  check: SingleCheck,
  testbox: Testbox,
  parts: CheckParts,
): Promise<() => Promise<Observation>> {
  const { signal } = parts;
  const lacking = lackingPart(check, testbox);
  if (lacking) return async () => couldNotRun(`That commit has no ${lacking}.`);
  switch (check.kind) {
    case "command":
      return () =>
        checkThrough(check, testbox, signal, (baggage) => checkCommand(check, testbox, { signal, baggage }));
    case "http":
      return () =>
        checkThrough(check, testbox, signal, (baggage) => checkHttp(check, testbox, { signal, baggage }));
    case "sql":
      return () => checkQuery(check, testbox);
    case "log":
      return prepareLogCheck(check, testbox, signal);
    case "metric":
      return prepareMetricCheck(check, testbox, signal);
    case "page":
      return () =>
        checkThrough(check, testbox, signal, async (baggage) =>
          (await import("./page.ts")).checkPage(check, testbox, { ...parts, baggage }).catch(asCouldNotRun),
        );
  }
}

/** An older commit's manifest may lack the service or the store that a check names. */
export function lackingPart({ action, through = [] }: Check, { runtime, manifest }: Testbox): string | null {
  if (typeof action === "object" && "why" in action) return null;
  const names = [...through];
  if (typeof action === "object") names.push("store" in action ? action.store : action.service);
  const isInBase = (name: string): boolean => runtime.detour !== null && Object.hasOwn(manifest.base, name);
  return (
    names.find((name) => !runtime.parts.has(name) && (through.includes(name) || !isInBase(name))) ?? null
  );
}

/** For something that a check needs and does not have, such as a browser or a judge. */
export function asCouldNotRun(error: unknown): Observation {
  if (error instanceof Refusal) return couldNotRun(error.message);
  throw error;
}
