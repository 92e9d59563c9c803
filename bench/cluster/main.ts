// Runs the cluster's benchmarks that are named, or all, beside the real controllers. docs/performance.md describes each.

import { machine } from "../report.ts";
import { argo, flagger } from "./rollbacks.ts";
import { traefik } from "./traefik.ts";
import { weight } from "./weight.ts";

const ALL = { traefik, argo, flagger, weight };
const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(ALL);
const unknown = names.find((name) => !Object.hasOwn(ALL, name));
if (unknown) throw new Error(`There is no benchmark ${unknown}. Known: ${Object.keys(ALL).join(", ")}.`);

console.log(machine);
for (const name of names) await ALL[name]();
process.exit();
