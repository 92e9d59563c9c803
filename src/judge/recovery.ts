import { BUDGET_SPENT, describeOut } from "../core/measure/judging/warnings.ts";
import { MINUTE } from "../core/time/duration.ts";
import { createTask } from "../core/time/task.ts";
import type { Stop } from "../integrations/background-work.ts";
import type { ServerParts } from "../integrations/server-parts.ts";
import { storedPanelFault } from "../store/server-state.ts";
import { addUsage } from "../store/usage.ts";
import { judgeHealth } from "./health.ts";
import type { Panel } from "./panel.ts";

/** Each minute, tries the judges that are out or failing. No transcript may come to do that. Returns the way to stop. */
export function retryFaultyJudges(panel: Panel, { store, clock, log }: ServerParts): Stop {
  const stopping = new AbortController();
  let isFirstRun = true;

  /** What the last leader knew stands until a call shows otherwise. */
  const takeOverHealth = async (): Promise<void> => {
    for (const stored of (await store.read(judgeHealth.get)) ?? []) {
      const client = panel.clients.find(({ judge }) => judge.name === stored.name);
      if (client?.health.lastMiss === null)
        Object.assign(client.health, {
          ...stored,
          fault: null,
          isFailing: stored.isFailing || stored.fault !== null,
        });
    }
  };

  const retry = async (): Promise<number> => {
    if (isFirstRun) await takeOverHealth();
    isFirstRun = false;
    const faulty = panel.clients.filter(({ health }) => health.fault || health.isFailing);
    if (faulty.length === 0) return clock.now() + MINUTE;
    const tokens = await Promise.all(faulty.map((client) => panel.probe(client, stopping.signal)));
    if (stopping.signal.aborted) return Infinity;

    await store.transaction([], async ({ db }) => {
      for (const [index, { judge }] of faulty.entries())
        await addUsage(db, { judge: judge.name, tokens: tokens[index] }, clock.now());
      const healths = panel.clients.map(({ health }) => health);
      await judgeHealth.set(db, healths);
      const out = healths.find(({ fault }) => fault);
      if ((await storedPanelFault.get(db)) !== BUDGET_SPENT)
        await storedPanelFault.set(db, out ? describeOut(out) : null);
    });
    return clock.now() + MINUTE;
  };

  const task = createTask(clock, retry, (error) =>
    log.error({ err: error }, "could not try the judges again"),
  );
  task.wake();
  return () => {
    stopping.abort();
    return task.stop();
  };
}
