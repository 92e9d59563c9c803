import { statSync } from "node:fs";
import { bareInserter, rowOf } from "./bare.ts";
import { ENDLESS, freshDatabase, score } from "./load.ts";
import { serve } from "./process.ts";

const BATCH = 1000;
const ROWS = 1_000_000;

/** The longest that one of a run of requests takes until `work` is done. */
async function longestWait(request, work) {
  let [longest, isDone] = [0, false];
  void work.finally(() => (isDone = true));
  while (!isDone) {
    const start = performance.now();
    await request();
    longest = Math.max(longest, performance.now() - start);
  }
  return longest;
}

/** How long an erasure, which rewrites SQLite's file, holds up writes and reads. */
export async function erasure() {
  const database = await freshDatabase("SQLite");
  const bare = await bareInserter(database, BATCH, "pragma synchronous = off");
  for (let stored = 0; stored < ROWS; stored += BATCH)
    await bare.insert(Array.from({ length: BATCH }, () => rowOf(score(), null)));
  await bare.close();

  const { call, stop } = await serve({ database });
  await call("/v1/agents/bench/rollouts", ENDLESS);
  const megabytes = statSync(database).size / 1e6;
  const start = performance.now();
  const erasing = call("/v1/erasures", { subject: score().subject });
  const [write, read] = await Promise.all([
    longestWait(() => call("/v1/agents/bench/scores", [score()]), erasing),
    longestWait(() => call("/v1/agents/bench/split"), erasing),
  ]);
  const seconds = (ms) => `${(ms / 1000).toFixed(2)} s`;
  console.log(
    `SQLite: erasing from ${megabytes.toFixed(0)} MB took ${seconds(performance.now() - start)}. ` +
      `A score waited up to ${seconds(write)}, and a split up to ${seconds(read)}.`,
  );
  await stop();
}
