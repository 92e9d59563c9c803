import { QUICK, repliesOf } from "./api.ts";

/** A rollout that waits for approval before its last step. */
export async function awaitingApproval(api) {
  const rollout = await api.start("v2", { policy: { ...QUICK, steps: [20, 100], approveBefore: [100] } });
  await api.sendGood(rollout);
  return api.until(rollout, { phase: "paused" });
}

/** A promoted variant, a quarter of whose replies then fail. */
export async function regressed(api, clock) {
  const rollout = await api.start("v2", { policy: { ...QUICK, steps: [50] } });
  await api.pass(rollout);
  await api.until(rollout, { phase: "promoted" });
  clock.skip("1s");
  await api.interactions(repliesOf("v2", 400, (index) => ({ failed: index % 4 === 0 })));
  clock.skip("1m");
  return api.until(rollout, { reason: { code: "watch" } });
}
