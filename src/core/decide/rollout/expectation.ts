import { Refusal } from "../../refusal.ts";
import type { GateReading } from "../gate/decide.ts";
import type { AgentState } from "./agent.ts";
import { concernsOf } from "./concerns.ts";
import type { Rollout } from "./rollout.ts";

/** What a person saw when they chose an action. Only what is named is checked. */
export interface Expectation {
  /** The baseline's id. */
  baseline?: string;
  /** A rollout's id, or null for none. */
  live?: string | null;
  queued?: string | null;
  /** The live rollout's step. */
  step?: number;
  /** The guardrails that the live rollout is paused for. */
  tripped?: string[];
  /** The keys of the concerns that the caller knows of. One that has gone since does no harm. */
  concerns?: string[];
}

/** Throws a refusal if the agent is no longer as the caller saw it. */
export function checkExpectation(
  { agent, live, queued }: AgentState,
  reading: GateReading | null,
  expected: Expectation,
): void {
  const refuse = (what: string): Refusal =>
    new Refusal("conflict", `${what}. Nothing changed. Look at ${agent.name} again before you act.`);
  const { baseline } = agent.desired;
  if (expected.baseline !== undefined && expected.baseline !== baseline.id)
    throw refuse(`The baseline is ${baseline.id}, and not ${expected.baseline}`);

  const checkPlace = (place: "live" | "queued", rollout: Rollout | null): void => {
    if (expected[place] === undefined || expected[place] === (rollout?.id ?? null)) return;
    throw refuse(rollout ? `${rollout.canary.id} is ${place} now` : `No rollout is ${place} any more`);
  };
  checkPlace("live", live);
  checkPlace("queued", queued);

  // Internally the promotion is one step past the last, but callers see it as the last.
  const step = live && Math.min(live.step, live.policy.steps.length);
  if (live && expected.step !== undefined && expected.step !== step)
    throw refuse(`${live.canary.id} is at step ${step}, and not ${expected.step}`);
  if (live && expected.tripped && expected.tripped.join() !== live.tripped.map(({ key }) => key).join())
    throw refuse(`${live.canary.id} waits for another approval now`);

  const { concerns: known } = expected;
  const unseen = live && known && concernsOf(live, reading).find(({ key }) => !known.includes(key));
  if (unseen) throw refuse(`This is new. ${unseen.message.replace(/\.$/, "")}`);
}
