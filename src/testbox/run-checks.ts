import { setTimeout as sleep } from "node:timers/promises";
import type { Before } from "./before.ts";
import { describeCheck } from "./checks/describe-check.ts";
import { couldNotRun, type Observation } from "./checks/observation.ts";
import { type CheckParts, lackingPart, prepareCheck } from "./checks/prepare-check.ts";
import { type CheckEvidence, publicObservation, publicPlan } from "./evidence.ts";
import type { Check, CheckOf } from "./manifest/manifest.ts";
import { withTestboxId } from "./manifest/variables.ts";
import type { ReplayParts } from "./replay/replay.ts";
import type { Testbox } from "./running/testbox.ts";

export interface RunParts extends CheckParts, Omit<ReplayParts, "before"> {
  before: Before | null;
  isLast: boolean;
  onCheck(check: Check): void;
}

/** A service often logs an error just after it has answered with one. */
const LATE_LOG_MS = 100;

type Run = () => Promise<Observation | null>;

/** Runs checks one at a time, each in the change's testbox and then in the old commit's. */
export async function runChecks(checks: Check[], parts: RunParts): Promise<CheckEvidence[]> {
  const { after, before, redact, signal } = parts;
  const prepared = [];
  for (const check of checks) {
    const runAfter = await prepare(check, after, parts);
    const hasBefore = before && !before.problem && check.kind !== "replay" && check.kind !== "manual";
    const runBefore: Run = hasBefore ? await prepare(check, before.testbox, parts) : async () => null;
    prepared.push({ check, runAfter, runBefore });
  }
  for (const part of [...after.runtime.parts.values(), ...(before?.testbox.runtime.parts.values() ?? [])])
    part.hasBeenChecked = true;

  // Kept cases go last, so that no other check can show what a service did with users' words.
  const inOrder = prepared.toSorted(
    (left, right) => Number(usesKeptCases(left.check)) - Number(usesKeptCases(right.check)),
  );
  const results = [];
  for (const { check, runAfter, runBefore } of inOrder) {
    signal.throwIfAborted();
    parts.onCheck(check);
    const startedAt = performance.now();
    const observation = await runAfter();
    const ms = performance.now() - startedAt;
    results.push({ check, observation, ms, earlier: await runBefore() });
  }
  // Only now, since a later check can keep a value that an earlier one saw.
  return results
    .map(({ check, observation, ms, earlier }) => ({
      ...publicPlan(describeCheck(check), redact),
      ...publicObservation(observation, redact),
      ms,
      // An old commit that was only slow, or that the request missed, says nothing of what the change did.
      before:
        earlier &&
        publicObservation(
          earlier.isTimedOut || earlier.hasMissedFork ? { ...earlier, outcome: "unclear" } : earlier,
          redact,
        ),
    }))
    .sort((left, right) => left.number - right.number);
}

export function usesKeptCases(check: Check): boolean {
  return check.kind === "replay" && typeof check.action.cases !== "string";
}

async function prepare(
  written: Check,
  testbox: Testbox,
  parts: RunParts,
): Promise<() => Promise<Observation>> {
  const check = withTestboxId(written, testbox.scratch.id);
  if (check.kind === "manual")
    return async () => ({ outcome: "manual", seen: check.action.why, details: [] });
  const run =
    check.kind === "replay" ? () => runReplay(check, parts) : await prepareCheck(check, testbox, parts);
  const asksService = check.kind === "http" || check.kind === "page" || check.kind === "replay";
  const { parts: running } = testbox.runtime;
  // The base's log is everyone's, so a check that enters there shows that of a fork.
  const asked = asksService ? [check.action.service, ...(check.through ?? running.keys())] : [];
  const logged = asked.find((name) => name in testbox.manifest.services);
  const log = logged && !usesKeptCases(check) ? running.get(logged)?.log : undefined;
  return async () => {
    const from = log?.length() ?? 0;
    const observation = await run();
    if (!log || observation.outcome === "passed") return observation;
    await sleep(LATE_LOG_MS);
    return { ...observation, log: log.since(from) || undefined };
  };
}

async function runReplay(check: CheckOf<"replay">, parts: RunParts): Promise<Observation> {
  if (usesKeptCases(check) && !parts.isLast)
    return couldNotRun(
      "Only `prove` replays kept cases. A testbox that stays up could show users' words in its logs and data.",
    );
  const { checkReplay } = await import("./replay/replay.ts");
  const { before } = parts;
  if (!before || (!before.problem && !lackingPart(check, before.testbox))) return checkReplay(check, parts);
  // The cases' own limits can still fail it, but nothing can pass a comparison that was not made.
  const alone = await checkReplay(check, { ...parts, before: null });
  if (alone.outcome === "failed" || alone.outcome === "could-not-run") return alone;
  return {
    ...alone,
    outcome: "unclear",
    seen: `${check.action.service} does not run at ${before.ref}, so there is nothing to compare with.`,
  };
}
