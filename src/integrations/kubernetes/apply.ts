import { isDeepStrictEqual } from "node:util";
import { openBreak } from "../../core/decide/gate/pods.ts";
import type { AgentState } from "../../core/decide/rollout/agent.ts";
import { declarationOf } from "../../core/decide/rollout/driver.ts";
import type { TargetReport } from "../../core/decide/rollout/react.ts";
import { hadTraffic } from "../../core/decide/rollout/rollout.ts";
import { messageOf } from "../../core/refusal.ts";
import { toMs } from "../../core/time/duration.ts";
import { type Move, type Moved, moveTraffic } from "./move-traffic.ts";
import { describeShortage } from "./observe-pods.ts";
import type { ReconcilePass } from "./pass.ts";
import { chooseRouting, chooseSizes, shareOf } from "./plan.ts";
import { guardedCapacity } from "./policies/capacity.ts";
import { ResourceProblem } from "./problem.ts";
import { checkHandover } from "./route/handover.ts";
import { type Routing, readRoute } from "./route/http-route.ts";
import { awaitedGateway } from "./route/write-route.ts";
import type { OwnedObjects } from "./workloads/owned.ts";

/** Moves traffic, and then pods, toward the agent's desired split, and reports how far that has got. */
export async function applySplit(
  pass: ReconcilePass,
  state: AgentState,
  owned: OwnedObjects,
  { found, adopted }: Pick<Move, "found" | "adopted">,
): Promise<TargetReport> {
  const { api, resource } = pass;
  const { agent, live } = state;

  const capacity = await guardedCapacity(pass, agent, owned, readRoute(found));
  const wanted = chooseRouting(agent, readRoute(found), capacity);
  const move = async (routing: Routing): Promise<Moved> => {
    if (!found) await checkHandover(pass, adopted);
    return moveTraffic(pass, { state, owned, capacity, found, adopted }, routing);
  };
  const moved = wanted ? await pass.attempt(() => move(wanted)) : undefined;
  const route = moved?.route ?? found;
  const routing = readRoute(route);
  const gateway = moved && (await pass.attempt(() => awaitedGateway(api, resource, moved.route)));
  const accepted = gateway === null && routing !== null;
  const away = moved?.away ?? null;
  // A Gateway's status can lag behind its traffic, so only a break that it caused waits for it.
  if (live && moved && (away || accepted || !openBreak(live.pods)?.isRefusal))
    await pass.controller.notePods(live, { away: hadTraffic(live) ? away : null });

  const whileDraining = chooseSizes(agent, routing, capacity.replicas, route ? owned.sizes : null);
  const afterDrain = chooseSizes(agent, routing, capacity.replicas, null);
  const hasPodsToRemove = !isDeepStrictEqual(whileDraining, afterDrain);
  // The route's status catches up before the proxies do, so it cannot end the drain, only begin it.
  const drained = pass.hasBeenStableFor(
    "drain",
    accepted && hasPodsToRemove ? JSON.stringify([routing.revision, routing.canary]) : null,
    toMs(resource.spec.route.drain),
  );
  await sizeWorkloads(pass, state, owned, drained ? afterDrain : whileDraining);

  // A split counts as applied only if the canary has its part of it.
  const reached = accepted ? Math.min(routing.revision, away ? agent.served.revision : Infinity) : undefined;
  if (reached === agent.desired.revision) return { kind: "applied" };
  const note =
    pass.problems[0]?.message ??
    pass.postponed.map(messageOf)[0] ??
    away?.why ??
    gateway ??
    (await awaitedPods(pass, state, routing, owned));
  return { kind: "pending", note, reached };
}

async function sizeWorkloads(
  pass: ReconcilePass,
  { agent, live, queued }: AgentState,
  owned: OwnedObjects,
  sizes: Map<string, number>,
): Promise<void> {
  for (const [variant, replicas] of sizes) {
    await pass.attempt(async () => {
      const definition = owned.definition(variant);
      if (!definition)
        throw new ResourceProblem("VariantLost", `The ControllerRevision that defines ${variant} is gone.`);
      await owned.run(variant, definition, replicas);
    });
  }
  const remembered = [
    declarationOf(agent)?.variant,
    agent.previousBaseline?.id,
    live?.canary.id,
    queued?.canary.id,
  ];
  await pass.attempt(() =>
    owned.prune(
      [...sizes.keys()],
      remembered.filter((variant) => variant !== undefined),
    ),
  );
}

async function awaitedPods(
  pass: ReconcilePass,
  { agent: { desired } }: AgentState,
  routing: Routing | null,
  owned: OwnedObjects,
): Promise<string> {
  const { replicas } = pass.resource.spec;
  const canary = routing?.baseline === desired.baseline.id ? desired.canary : null;
  const needed = canary ? shareOf(replicas, desired.weight) : replicas;
  return (await describeShortage(pass, owned, (canary ?? desired.baseline).id, needed)).why;
}
