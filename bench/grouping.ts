// How well errors are grouped, on Loghub's samples of system logs. Its argument is a checkout of logpai/loghub.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { mean } from "simple-statistics";
import { clusterOf } from "../src/core/measure/errors/cluster.ts";

const [folder] = process.argv.slice(2);
if (!folder) throw new Error("Name a checkout of github.com/logpai/loghub.");

function sizesBy(lines, keyOf) {
  const sizes = new Map();
  for (const line of lines) sizes.set(keyOf(line), (sizes.get(keyOf(line)) ?? 0) + 1);
  return (line) => sizes.get(keyOf(line));
}

/** The share of lines whose cluster has exactly the lines of their event. */
function exactShare(file) {
  const lines = parse(readFileSync(file), { columns: true }).map(({ Content, EventId }) => ({
    event: EventId,
    cluster: clusterOf({ message: Content }).id,
  }));
  const inEvent = sizesBy(lines, ({ event }) => event);
  const inCluster = sizesBy(lines, ({ cluster }) => cluster);
  const inBoth = sizesBy(lines, ({ event, cluster }) => `${event} ${cluster}`);
  return (
    lines.filter((line) => inBoth(line) === inEvent(line) && inBoth(line) === inCluster(line)).length /
    lines.length
  );
}

const files = readdirSync(folder, { recursive: true }).filter((name) =>
  name.endsWith("_2k.log_structured.csv"),
);
const shares = files.sort().map((name) => exactShare(join(folder, name)));
const percent = (share) => `${(100 * share).toFixed(1)}%`;
for (const [index, name] of files.entries()) console.log(percent(shares[index]), name);
console.log(percent(mean(shares)), `over ${files.length} sets`);
