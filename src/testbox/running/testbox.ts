import { mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { withTestboxId } from "../manifest/variables.ts";
import { openLocalRuntime } from "../runtimes/local/index.ts";
import type { Runtime, TestboxPlan } from "../runtimes/runtime.ts";
import { copyCommit, resolveRef } from "./checkout.ts";
import { type CheckSession, newSession } from "./session.ts";

/** One commit's services and stores. */
export interface Testbox extends TestboxPlan {
  runtime: Runtime;
  session: CheckSession;
}

/** The one place where a runtime is chosen. It reserves the addresses, and starts nothing yet. */
export async function prepareTestbox(given: Omit<TestboxPlan, "refs">): Promise<Testbox> {
  const plan = {
    ...given,
    manifest: withTestboxId(given.manifest, given.scratch.id),
    refs: await copyRefs(given),
  };
  const { cluster } = plan.manifest;
  // The Kubernetes library is slow to load, so a local testbox does without it.
  const runtime = cluster
    ? await (await import("../runtimes/pods/index.ts")).openPodsRuntime(plan, cluster)
    : await openLocalRuntime(plan);
  return { ...plan, runtime, session: newSession() };
}

async function copyRefs({
  manifest,
  checkout,
  scratch,
}: Omit<TestboxPlan, "refs">): Promise<TestboxPlan["refs"]> {
  const refs: TestboxPlan["refs"] = new Map();
  for (const [name, { ref }] of Object.entries(manifest.services)) {
    if (!ref) continue;
    const commit = await resolveRef(checkout, ref, `The ref of ${name}`);
    const copy = join(scratch.folder, `ref-${name}`);
    await copyCommit(checkout, commit, copy);
    const folder = dirname(join(copy, checkout.manifest));
    mkdirSync(folder, { recursive: true });
    refs.set(name, { commit, folder });
  }
  return refs;
}
