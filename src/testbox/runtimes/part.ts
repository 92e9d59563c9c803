import { shortCommit } from "../../core/text/short-commit.ts";
import type { Part, TestboxPlan } from "./runtime.ts";

/** For one that has just become ready. `startedAt` is by `performance.now()`. */
export function newPart(
  started: Omit<Part, "ms" | "startupLog" | "hasBeenChecked">,
  startedAt: number,
): Part {
  const ms = performance.now() - startedAt;
  return { ...started, ms, startupLog: started.log.since(0), hasBeenChecked: false };
}

/** The end of a service's `how`, if it runs from another commit. */
export function describeRef({ refs, manifest }: TestboxPlan, service: string): string {
  const commit = refs.get(service)?.commit;
  return commit ? `, from ${manifest.services[service]?.ref} at ${shortCommit(commit)}` : "";
}
