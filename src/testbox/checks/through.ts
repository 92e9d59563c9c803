import { randomBytes } from "node:crypto";
import { SECOND } from "../../core/time/duration.ts";
import { waitUntil } from "../../local/wait-until.ts";
import type { CheckOf } from "../manifest/manifest.ts";
import type { Testbox } from "../running/testbox.ts";
import type { Observation } from "./observation.ts";

// A request that misses the detour is answered by the base, and everything looks fine. So it has to be seen at the fork.

/** A service may call the next one after it has answered, and the news has to come from the fork's node. */
const SEEN_WITHIN_MS = 10 * SECOND;

type SendingCheck = CheckOf<"http"> | CheckOf<"page"> | CheckOf<"command"> | CheckOf<"replay">;

export interface MarkedRequest {
  id: string;
  /** Null in a testbox that has no detour. */
  baggage: string | null;
}

/** What a check that sends requests is given. */
export interface Sending {
  baggage: string | null;
  signal: AbortSignal;
}

export function markRequest({ runtime }: Testbox): MarkedRequest {
  const id = randomBytes(8).toString("hex");
  return { id, baggage: runtime.detour?.baggage(id) ?? null };
}

/** The request's own baggage is kept. */
export function withBaggage(headers: Record<string, string>, baggage: string | null): Record<string, string> {
  if (baggage === null) return headers;
  const name = Object.keys(headers).find((one) => one.toLowerCase() === "baggage") ?? "baggage";
  return { ...headers, [name]: [headers[name], baggage].filter(Boolean).join(",") };
}

/** Runs a check whose requests all have one mark, and fails it if none of them took the detour. */
export async function checkThrough(
  check: SendingCheck,
  testbox: Testbox,
  signal: AbortSignal,
  run: (baggage: string | null) => Promise<Observation>,
): Promise<Observation> {
  const { id, baggage } = markRequest(testbox);
  const observation = await run(baggage);
  if (observation.outcome === "could-not-run") return observation;
  const miss = await findMiss(check, testbox, [id], signal);
  if (!miss)
    return check.through?.length
      ? withSeen(observation, `It went through ${check.through.join(" and ")}.`)
      : observation;
  const seen = observation.outcome === "passed" ? miss : `${observation.seen} ${miss}`;
  return { ...observation, outcome: "failed", seen, hasMissedFork: true };
}

function withSeen(observation: Observation, sentence: string): Observation {
  return { ...observation, seen: `${observation.seen} ${sentence}` };
}

/** Says which fork some of the requests did not reach. Without `through`, one that enters the base must reach any. */
export async function findMiss(
  { through, action }: SendingCheck,
  { runtime: { detour }, manifest }: Testbox,
  requestIds: string[],
  signal: AbortSignal,
): Promise<string | null> {
  if (!detour) return null;
  const forks = Object.keys(manifest.services);
  const entersBase = typeof action === "object" && Object.hasOwn(manifest.base, action.service);
  const mustReachAny = through === undefined && entersBase;
  const look = (): string | null => {
    for (const choices of mustReachAny ? [forks] : (through ?? []).map((fork) => [fork])) {
      const missed = requestIds.filter((id) => !choices.some((fork) => detour.hasReached(fork, id)));
      if (missed.length === 0) continue;
      const which =
        requestIds.length === 1 ? "The request" : `${missed.length} of ${requestIds.length} requests`;
      const where = mustReachAny ? "any fork" : `the fork of ${choices[0]}`;
      const advice = mustReachAny ? " If it need not, say through: []." : "";
      return `${which} did not reach ${where}. ${detour.explainMiss(choices[0] ?? "")}${advice}`;
    }
    return null;
  };
  return waitUntil(look, (miss) => miss === null, { timeoutMs: SEEN_WITHIN_MS, signal });
}
