import { counted } from "../core/text/excerpts.ts";
import type { Audit } from "./audit/classify.ts";
import type { Problem } from "./evidence.ts";
import { StartFailure } from "./running/start-failure.ts";
import type { Testbox } from "./running/testbox.ts";

/** Waits for a start, and returns why it failed, if it did. */
export async function problemOfStart(starting: Promise<unknown>): Promise<Problem | null> {
  try {
    await starting;
    return null;
  } catch (error) {
    if (!(error instanceof StartFailure)) throw error;
    return { outcome: error.outcome, message: error.message, log: error.log, isOfStart: true };
  }
}

/** The services and stores that have ended since they were ready. */
export function findCrashes({ runtime }: Testbox, hasSeenKeptCases = false): Problem[] {
  return [...runtime.parts.values()].flatMap((part) => {
    const ending = part.ending();
    if (!ending) return [];
    const log = hasSeenKeptCases
      ? "(The log is withheld, since it can quote kept cases.)"
      : part.log.since(0);
    return {
      outcome: "failed",
      message: `${part.name} ${ending.description} while the testbox was up.`,
      log,
    };
  });
}

export function findSourceConnections(audit: Audit): Problem[] {
  const toSources = audit.kind === "audited" ? audit.connections.filter(({ role }) => role === "source") : [];
  return toSources.map(({ service, to, count }) => ({
    outcome: "failed",
    message:
      `${service} connected to the shared source of ${to}. It did so ${counted(count, "time")}, ` +
      `and must use only its private copy, whose address is { alias: ${to} }.`,
    log: "",
  }));
}
