import { cpus } from "node:os";
import { quantile } from "simple-statistics";

export const machine = `${cpus().length} cores of ${cpus()[0].model}, Node ${process.versions.node}`;

export function spread(values, unit = "ms") {
  const [median, p95, worst] = [0.5, 0.95, 1].map((share) => quantile(values, share).toFixed(0));
  return `median ${median} ${unit}, p95 ${p95} ${unit}, worst ${worst} ${unit} (${values.length} runs)`;
}
