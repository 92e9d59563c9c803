import { Refusal } from "../../refusal.ts";
import type { AbortCode } from "../gate/abort-codes.ts";
import { guardrailLabel } from "../gate/guardrails/describe-guardrail.ts";
import { partsOfSeriesKey } from "../gate/guardrails/series-key.ts";
import type { Reason } from "../gate/reason.ts";
import { stepName, testedSteps } from "../policy/ladder.ts";
import { baselineOnly } from "./agent.ts";
import { type Change, type DecisionContext, inPhase, recordDecision, serveSplitNow } from "./change.ts";
import { checkDriverCan } from "./driver.ts";
import { describeFreeze } from "./freeze.ts";
import { isFrozen, pause, proceed } from "./pause.ts";
import { freezeOn } from "./read-rollout.ts";
import { awaitsApproval, hasEnded, isLive, openStepOf, type Rollout } from "./rollout.ts";
import { endAll } from "./start.ts";
import { endRollout, enterStep } from "./steps.ts";

export const ACTIONS = ["pause", "resume", "approve", "abort", "retry", "promote", "keep"] as const;
export type Action = (typeof ACTIONS)[number];

/** What a person can do to a rollout that has not ended. */
export function act(
  change: Change,
  rollout: Rollout,
  action: Exclude<Action, "retry" | "keep">,
  context: DecisionContext,
): Change {
  const refuse = (why: string): Refusal =>
    new Refusal("conflict", `Nothing to ${action}: ${rollout.canary.id} ${why}. Nothing changed.`);
  if (hasEnded(rollout)) throw refuse(`is already ${rollout.phase}, and is not in progress`);
  if (action !== "abort" && !isLive(rollout)) throw refuse("is still queued");
  const { actor } = context;
  const freeze = freezeOn(change.agent, context);
  if (freeze && action !== "abort" && action !== "pause") {
    throw new Refusal(
      "conflict",
      `${rollout.agent} is ${describeFreeze(freeze)}. Nothing changed. To ${action}, unfreeze it first.`,
    );
  }

  switch (action) {
    case "abort":
      return endRollout(change, rollout, context, {
        phase: "aborted",
        code: "manual",
        why: `Aborted by ${actor}.`,
      });
    case "pause":
      // Pausing one that a freeze has paused keeps it so after the freeze.
      if (rollout.phase === "paused" && !isFrozen(rollout)) throw refuse("is already paused");
      return pause(change, rollout, context, { code: "paused", why: ` by ${actor}` });
    case "resume":
      if (rollout.phase !== "paused") throw refuse("is not paused");
      if (awaitsApproval(rollout)) throw refuse("waits for approval, so approve it instead");
      return proceed(change, rollout, context, "resumed", ` by ${actor}`);
    case "approve": {
      if (!awaitsApproval(rollout)) throw refuse("is not waiting for approval");
      if (rollout.tripped.length > 0) return acceptHarm(change, rollout, context);
      if (rollout.pods?.asked) {
        const pods = { ...rollout.pods, asked: null, accepted: rollout.pods.asked };
        const why = ` by ${actor}, who accepted the failures of its pods`;
        return proceed(change, { ...rollout, pods }, context, "approved", why);
      }
      if (rollout.drift === "asked") {
        const why = ` by ${actor}, who accepted what recent promotions have lost`;
        return proceed(change, { ...rollout, drift: "accepted" }, context, "approved", why);
      }
      const approved = [...rollout.approved, stepName(rollout.policy, openStepOf(rollout) + 1)];
      return proceed(change, { ...rollout, approved }, context, "approved", ` by ${actor}`);
    }
    case "promote": {
      if (!context.note)
        throw new Refusal("invalid", "promote skips the gate, so it needs a note that says why.");
      const reason: Reason = { code: "gate-skipped", message: `Promoted by ${actor}, who skipped the gate.` };
      const step = testedSteps(rollout.policy).length + 1;
      return enterStep(change, rollout, context, { step, kind: "gate-skipped", reason });
    }
  }
}

/** It approves no step: one that needs approval still asks for it. */
function acceptHarm(change: Change, rollout: Rollout, context: DecisionContext): Change {
  const { tripped, accepted } = rollout;
  const labels = tripped.map(({ key }) => guardrailLabel(partsOfSeriesKey(key))).join(", ");
  const next = { ...rollout, tripped: [], accepted: [...accepted, ...tripped] };
  return proceed(
    change,
    next,
    context,
    "approved",
    ` by ${context.actor}, who accepted the change in ${labels}`,
  );
}

/**
 * Goes back to the previous baseline at once. `promoted` is the rollout that brought in the current one,
 * and `fall` what the watch found, if that is the cause.
 */
export function revert(
  change: Change,
  promoted: Rollout | null,
  context: DecisionContext,
  fall?: string,
): Change {
  checkDriverCan(change.agent, "revert");
  const { name, previousBaseline: previous, desired } = change.agent;
  if (!previous || !promoted) {
    throw new Refusal(
      "conflict",
      `${name} has no earlier baseline to go back to from ${desired.baseline.id}. Nothing changed.`,
    );
  }
  const why = fall
    ? `${fall} The baseline is ${previous.id} again.`
    : `The baseline was reverted to ${previous.id} by ${context.actor}.`;
  const code: AbortCode = fall ? "watch" : "manual";
  const reason: Reason = { code, message: `${promoted.canary.id} rolled back after its promotion. ${why}` };
  const next = serveSplitNow(endAll(change, context, why), baselineOnly(name, 0, previous));
  const withdrawnIn = next.agent.served.revision;
  const reverted = inPhase(
    { ...promoted, weight: 0, withdrawnIn, watchUntil: null },
    "aborted",
    reason,
    context.now,
  );
  const promotions = next.agent.promotions.filter(({ rolloutId }) => rolloutId !== promoted.id);
  // Clearing the previous baseline makes a repeated revert harmless: it cannot return to the faulty variant.
  return recordDecision(
    { ...next, agent: { ...next.agent, previousBaseline: null, promotions } },
    reverted,
    context,
    "reverted",
  );
}
