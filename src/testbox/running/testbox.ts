import { withTestboxId } from "../manifest/variables.ts";
import { openLocalRuntime } from "../runtimes/local/index.ts";
import type { Runtime, TestboxPlan } from "../runtimes/runtime.ts";

/** One commit's services and stores. */
export interface Testbox extends TestboxPlan {
  runtime: Runtime;
}

/** The one place where a runtime is chosen. It reserves the addresses, and starts nothing yet. */
export async function prepareTestbox(given: TestboxPlan): Promise<Testbox> {
  const plan = { ...given, manifest: withTestboxId(given.manifest, given.scratch.id) };
  return { ...plan, runtime: await openLocalRuntime(plan) };
}
