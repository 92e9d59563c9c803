import { cpus } from "node:os";
import { quantile } from "simple-statistics";

const machine = `${cpus().length} cores of ${cpus()[0].model}, Node ${process.versions.node}`;

/** Runs the benchmarks that the command line names, or all, and exits. */
export async function runNamed(all) {
  const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(all);
  const unknown = names.find((name) => !Object.hasOwn(all, name));
  if (unknown) throw new Error(`There is no benchmark ${unknown}. Known: ${Object.keys(all).join(", ")}.`);
  console.log(machine);
  for (const name of names) await all[name]();
  process.exit();
}

export function spread(values, unit = "ms") {
  const [median, p95, worst] = [0.5, 0.95, 1].map((share) => quantile(values, share).toFixed(0));
  return `median ${median} ${unit}, p95 ${p95} ${unit}, worst ${worst} ${unit} (${values.length} runs)`;
}

export const perSecond = (rate) => `${Math.round(rate).toLocaleString("en")}/s`;

/** Prints a figure beside its target. A miss fails the run. */
export function report(what, value, { atLeast = -Infinity, atMost = Infinity, unit = "×" }) {
  const isMet = value >= atLeast && value <= atMost;
  const target = Number.isFinite(atLeast) ? `at least ${atLeast}` : `at most ${atMost}`;
  console.log(
    `${isMet ? "met   " : "MISSED"} ${value.toFixed(unit === "×" ? 2 : 0)}${unit} (${target})  ${what}`,
  );
  if (!isMet) process.exitCode = 1;
}
