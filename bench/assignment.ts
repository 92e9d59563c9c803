import { randomUUID } from "node:crypto";
import { GrowthBookClient } from "@growthbook/growthbook";
import { median } from "simple-statistics";
import { createClient } from "../dist/client/index.js";
import { ENDLESS, freshDatabase } from "./load.ts";
import { serve } from "./process.ts";
import { perSecond, report } from "./report.ts";

export async function assignment() {
  const server = await serve({ database: await freshDatabase("SQLite") });
  await server.call("/v1/agents/bench/rollouts", ENDLESS);
  const client = createClient({ url: server.url, agent: "bench", fallback: { id: "v1" } });
  await client.ready();
  // The client that GrowthBook recommends for servers, given its features directly, so that it calls nothing.
  const features = {
    bench: { defaultValue: "v1", rules: [{ force: "v2", coverage: 0.1, hashAttribute: "id" }] },
  };
  const growthBook = new GrowthBookClient().initSync({ payload: { features } });

  const subjects = Array.from({ length: 300_000 }, () => Buffer.from(randomUUID()).toString());
  const ways = [
    (id) => client.assign(id).variant,
    (id) => growthBook.getFeatureValue("bench", "v1", { attributes: { id } }),
  ];
  const rates = [[], []];
  for (let round = 0; round < 7; round++) {
    for (const [index, variantOf] of ways.entries()) {
      const start = performance.now();
      const share = subjects.filter((id) => variantOf(id) === "v2").length / subjects.length;
      rates[index].push((1000 * subjects.length) / (performance.now() - start));
      if (Math.abs(share - 0.1) > 0.01) throw new Error(`${share} of subjects got the canary.`);
    }
  }
  const [own, theirs] = rates.map(median);
  report(`Local assignment, ${perSecond(own)}, against GrowthBook's, ${perSecond(theirs)}`, own / theirs, {
    atLeast: 1,
  });
  await client.close();
  await server.stop();
}
