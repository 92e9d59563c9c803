import { median } from "simple-statistics";
import { createClient } from "../dist/client/index.js";
import { ENDLESS, freshDatabase } from "./load.ts";
import { serve } from "./process.ts";
import { report } from "./report.ts";

const REPLIES_IN_ROUND = 5000;

export async function run() {
  const server = await serve({ database: await freshDatabase("SQLite") });
  await server.call("/v1/agents/bench/rollouts", ENDLESS);
  const client = createClient({ url: server.url, agent: "bench", fallback: { id: "v1" } });
  await client.ready();
  const messages = [{ role: "user", content: "Where is my order?" }];
  const handler = async ({ messages: asked, note, signal }) => {
    note({ tokens: 1900 });
    return signal.aborted ? "" : `You asked: ${asked[0].content}`;
  };
  const bare = { messages, note() {}, signal: new AbortController().signal };
  const ways = [
    (subject) => client.run({ subject, messages }, handler, { shadow: true }),
    () => handler(bare),
  ];

  const micros = [[], []];
  for (let round = 0; round < 21; round++) {
    for (const [index, reply] of ways.entries()) {
      const start = performance.now();
      for (let count = 0; count < REPLIES_IN_ROUND; count++) await reply(`user-${round}-${count}`);
      micros[index].push((1000 * (performance.now() - start)) / REPLIES_IN_ROUND);
    }
    if (!(await client.flush(60_000))) throw new Error("Some replies were not reported.");
  }
  const [withRun, without] = micros.map(median);
  report("What run adds to a reply outside a shadow step", withRun - without, { atMost: 20, unit: " µs" });
  await client.close();
  await server.stop();
}
