import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { median } from "simple-statistics";
import { score } from "./load.ts";
import { scratch } from "./process.ts";
import { report } from "./report.ts";

/** The median milliseconds of each of Node's command lines, which take turns. */
function timeInTurn(rounds, ...commandLines) {
  const times = commandLines.map(() => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, args] of commandLines.entries()) {
      const start = performance.now();
      execFileSync(process.execPath, args);
      times[index].push(performance.now() - start);
    }
  }
  return times.map((own) => Math.round(median(own)));
}

function analyze(rows) {
  const file = join(scratch, `${rows}.csv`);
  const lines = Array.from({ length: rows }, () => Object.values(score()).join());
  writeFileSync(file, `interactionId,variant,subject,score\n${lines.join("\n")}\n`);
  return ["dist/cli/main.js", "analyze", file, "--baseline", "v1", "--canary", "v2"];
}

export function commands() {
  const [large, small] = timeInTurn(3, analyze(1_000_000), analyze(100_000));
  report(`analyze on 1,000,000 rows, ${large} ms, against 100,000, ${small} ms`, large / small, {
    atMost: 12,
  });
  const [help, node] = timeInTurn(21, ["dist/cli/main.js", "--help"], ["-e", ""]);
  report(`--help, ${help} ms, against a bare node, ${node} ms`, help / node, { atMost: 3 });
}
