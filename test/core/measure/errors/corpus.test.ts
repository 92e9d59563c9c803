import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { parse } from "yaml";
import { clusterOf } from "../../../../src/core/measure/errors/cluster.ts";

/** The row that the docs give for a corpus: over all pairs of errors, how far clusters and faults agree. */
function measure(file) {
  const faults = Object.values(parse(readFileSync(`test/data/${file}`, "utf8"))).flatMap(Object.values);
  const errors = faults.flatMap((occurrences, fault) =>
    occurrences.map(([type, message]) => ({ fault, cluster: clusterOf({ type, message }).id })),
  );
  const pairs = (...keys) =>
    errors.flatMap((one, index) =>
      errors.slice(0, index).filter((other) => keys.every((key) => one[key] === other[key])),
    ).length;
  const share = (key) => `${Math.round((100 * pairs("fault", "cluster")) / pairs(key))}%`;
  return `| ${errors.length} | ${faults.length} | ${share("cluster")} | ${share("fault")} |`;
}

it.each(["errors-tuning.yaml", "errors-held-out.yaml"])("the docs say how well %s is grouped", (file) => {
  expect(readFileSync("docs/gate.md", "utf8")).toContain(`\`${file}\` ${measure(file)}`);
});
