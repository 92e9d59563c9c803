// Runs the benchmarks that are named, or all. docs/performance.md describes each.

import { assignment } from "./assignment.ts";
import { beside } from "./beside.ts";
import { commands } from "./commands.ts";
import { erasure } from "./erasure.ts";
import { history } from "./history.ts";
import { batches, singles } from "./intake.ts";
import { runNamed } from "./report.ts";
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
await runNamed(ALL);
