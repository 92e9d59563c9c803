// Runs the cluster's benchmarks that are named, or all, beside the real controllers. docs/performance.md describes each.

import { runNamed } from "../report.ts";
import { argo, flagger } from "./rollbacks.ts";
import { traefik } from "./traefik.ts";
import { weight } from "./weight.ts";

const ALL = { traefik, argo, flagger, weight };
await runNamed(ALL);
