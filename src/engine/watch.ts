import { readWatch } from "../core/decide/gate/watch.ts";
import type { Rollout } from "../core/decide/rollout/rollout.ts";
import { isNews, isWatchedNow } from "../core/decide/rollout/watch.ts";
import type { Interaction } from "../core/measure/evidence/interaction.ts";
import { SECOND } from "../core/time/duration.ts";
import { createTask } from "../core/time/task.ts";
import { findAgents } from "../store/agents.ts";
import { listNewest } from "../store/interactions.ts";
import { getRollout, watchedRolloutIds } from "../store/rollouts.ts";
import { loadAllTotals } from "../store/windows.ts";
import type { LoopParts } from "./controller/loop.ts";

const WATCH_EVERY_MS = 30 * SECOND;
const NEWEST = { replies: 400, judged: 800 };

/** Looks at each recently promoted variant's newest replies, twice a minute. Returns a function that stops it. */
export function startWatch({ store, clock, log, controller }: LoopParts): () => Promise<void> {
  let isStopping = false;

  const watchOne = async (rollout: Rollout): Promise<void> => {
    const findings = await store.read(async (db) => {
      const [agent] = await findAgents(db, [rollout.agent]);
      if (!agent || !isWatchedNow(rollout, agent, clock.now())) return [];
      const newest = async (limit: number, isJudged: boolean): Promise<Interaction[]> => {
        const interactions = await listNewest(db, rollout.agent, { since: rollout.since, limit, isJudged });
        return interactions.filter(({ variant }) => variant === rollout.canary.id);
      };
      const replies = (await newest(NEWEST.replies, false)).filter(({ reported }) => reported);
      const judged = await newest(NEWEST.judged, true);
      if (replies.length + judged.length === 0) return [];
      return readWatch({
        windows: await loadAllTotals(db, rollout.id),
        replies,
        judged,
        policy: rollout.policy,
        watchedMs: clock.now() - rollout.since,
      });
    });
    for (const finding of findings)
      if (isNews(rollout, finding)) await controller.reportWatch(rollout, finding);
  };

  const watchAll = async (): Promise<number> => {
    const startedAt = clock.now();
    for (const id of await store.read((db) => watchedRolloutIds(db, startedAt))) {
      if (isStopping) break;
      await watchOne(await store.read((db) => getRollout(db, id)));
    }
    return startedAt + WATCH_EVERY_MS;
  };

  const task = createTask(clock, watchAll, (error) =>
    log.error({ err: error }, "could not watch the promoted variants"),
  );
  task.wake();
  return () => {
    isStopping = true;
    return task.stop();
  };
}
