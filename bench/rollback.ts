import { setTimeout as sleep } from "node:timers/promises";
import { quantile } from "simple-statistics";
import { createClient } from "../dist/client/index.js";
import { eventually } from "../test/cluster/tools.ts";
import { connections, ENDLESS, ENGINES, freshDatabase, request, score } from "./load.ts";
import { scores, serve } from "./process.ts";
import { perSecond, report, spread } from "./report.ts";

const ABORTS = 60;

export async function rollback() {
  for (const engine of ENGINES) {
    const server = await serve({ database: await freshDatabase(engine) });
    await server.call("/v1/agents/bench/rollouts", ENDLESS);
    const client = createClient({ url: server.url, agent: "watched", fallback: { id: "v1" }, onError() {} });

    // Another agent's scores arrive as fast as the server takes them.
    let [stored, isLoaded] = [0, true];
    const start = performance.now();
    const load = (await connections(server.url, 4)).map(async (send) => {
      for (; isLoaded; stored += 500) await send(request("bench", Array.from({ length: 500 }, score)));
    });

    const delays = [];
    for (let run = 0; run < ABORTS; run++) {
      const canary = `bad-${run}`;
      await server.call("/v1/agents/watched/rollouts", { baseline: { id: "v1" }, canary: { id: canary } });
      const subjects = Array.from({ length: 200 }, (_, index) => `user-${index}`);
      const subject = await eventually(() => subjects.find((one) => client.assign(one).variant === canary));
      await server.call("/v1/agents/watched/scores", [...scores("v1", 3, 200), ...scores(canary, 1, 199)]);
      await server.call("/v1/agents/watched/scores", scores(canary, 1, 1));
      const acknowledged = performance.now();
      while (client.assign(subject).arm === "canary") await sleep(1);
      delays.push(performance.now() - acknowledged);
    }
    isLoaded = false;
    await Promise.all(load);
    const rate = perSecond((1000 * stored) / (performance.now() - start));
    report(
      `${engine}: from the deciding score to a client on the baseline, under ${rate}: ${spread(delays)}`,
      quantile(delays, 0.95),
      { atMost: 250, unit: " ms" },
    );
    await client.close();
    await server.stop();
  }
}
