import { type Guardrails, namedGuardrails } from "../../core/decide/policy/guardrails.ts";
import type { Policy } from "../../core/decide/policy/policy.ts";
import { type LadderResult, runLadder, type Traffic } from "./ladder.ts";
import type { Random } from "./random.ts";
import { replyMaker } from "./replies.ts";
import type { Distribution } from "./scores.ts";
import type { World } from "./world.ts";

/** The server reads the gate after each score, which takes longer and differs little. */
const SCORES_PER_READING = { bareRule: 4, withGuardrails: 16 };

export interface Conditions {
  policy: Policy;
  scores: Distribution;
  repliesPerDay: number;
  icc: number;
}

/** Returns a function that takes one rollout through a world. */
export function prepareWorld(
  world: World,
  { policy: stated, scores, repliesPerDay, icc }: Conditions,
  { approvals = 0, thinsWhenStuck = true }: Partial<Pick<Traffic, "approvals" | "thinsWhenStuck">> = {},
): (random: Random) => LadderResult {
  const policy = simulatedPolicy(stated, world);
  const traffic = {
    population: world.population,
    serve: replyMaker(world, { icc, scores, scale: policy.scale }),
    repliesPerDay,
    scoresPerReading: policy.guardrails ? SCORES_PER_READING.withGuardrails : SCORES_PER_READING.bareRule,
    approvals,
    thinsWhenStuck,
  };
  return (random) => runLadder(policy, traffic, random);
}

/** Simulated scores are better when higher, and have none of a team's own metrics or issues, which would hold every ladder. */
function simulatedPolicy(policy: Policy, { change }: World): Policy {
  const { guardrails, scale } = policy;
  const unrequired = (kind: "issues" | "metrics"): Exclude<Guardrails["metrics"], false> =>
    Object.fromEntries(
      [...namedGuardrails(guardrails, kind)].map(([name, guardrail]) => [
        name,
        { ...guardrail, required: false },
      ]),
    );
  return {
    ...policy,
    scale: { ...scale, better: "higher" },
    guardrails: guardrails && {
      ...guardrails,
      issues: unrequired("issues"),
      metrics: { ...unrequired("metrics"), ...change.metrics },
    },
  };
}
