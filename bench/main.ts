// Runs the benchmarks that are named, or all. docs/performance.md describes each.

import { assignment } from "./assignment.ts";
import { beside } from "./beside.ts";
import { commands } from "./commands.ts";
import { erasure } from "./erasure.ts";
import { history } from "./history.ts";
import { batches, singles } from "./intake.ts";
import { machine } from "./report.ts";
import { rollback } from "./rollback.ts";
import { run } from "./run.ts";
import { soak } from "./soak.ts";
import { testbox } from "./testbox.ts";

const ALL = {
  batches,
  singles,
  rollback,
  ...beside,
  assignment,
  run,
  commands,
  testbox,
  erasure,
  history,
  soak,
};
const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(ALL);
const unknown = names.find((name) => !Object.hasOwn(ALL, name));
if (unknown) throw new Error(`There is no benchmark ${unknown}. Known: ${Object.keys(ALL).join(", ")}.`);

console.log(machine);
for (const name of names) await ALL[name]();
process.exit();
