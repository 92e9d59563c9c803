import { emptyTotals } from "../../src/core/decide/gate/totals.ts";
import { policySchema } from "../../src/core/decide/policy/policy.ts";
import { act } from "../../src/core/decide/rollout/actions.ts";
import { newAgent } from "../../src/core/decide/rollout/agent.ts";
import { unchanged } from "../../src/core/decide/rollout/change.ts";
import { healthyServer } from "../../src/core/decide/rollout/read-rollout.ts";
import { settle } from "../../src/core/decide/rollout/settle.ts";
import { start } from "../../src/core/decide/rollout/start.ts";
import { newWindowState } from "../../src/core/decide/rollout/window-state.ts";

/** An agent in memory, moved on by the pure transitions as the controller moves a stored one. */
export function testAgent(policyFields = {}) {
  const policy = policySchema.parse({ step: { minDuration: "0s" }, ...policyFields });
  const rollouts = new Map();
  let state = newAgent("support", { id: "v1" });

  const agent = {
    now: 0,
    targetReport: { kind: "applied" },
    decisions: [],
    state: () => state,
    rollout: (variant) => rollouts.get(variant),
    /** Applies a transition and all that follows from it, and returns the kinds of its decisions. */
    apply(transition, windowState = null) {
      const context = { ...healthyServer(agent.now), actor: "on-call", note: "why", evidence: null };
      const change = settle(
        transition(unchanged(state), context),
        windowState,
        () => agent.targetReport,
        context,
      );
      state = { agent: change.agent, live: change.live, queued: change.queued };
      for (const rollout of change.touched) rollouts.set(rollout.canary.id, rollout);
      agent.decisions.push(...change.decisions);
      return change.decisions.map(({ kind }) => kind);
    },
    start(id, now = false) {
      const request = { id: `rollout-${id}`, canary: { id }, policy, source: null, now };
      return agent.apply(
        (change, context) => start(change, request, rollouts.get(id) ?? null, context).change,
      );
    },
    act: (action) => agent.apply((change, context) => act(change, change.live, action, context)),
    /** Reads the gate on the open window, with these totals in it. */
    read(totals = emptyTotals()) {
      const { live } = state;
      return agent.apply((change) => change, {
        ...newWindowState(live, live.windows.at(-1)?.step, null),
        totals,
      });
    },
  };
  return agent;
}
