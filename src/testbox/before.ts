import { existsSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { Refusal } from "../core/refusal.ts";
import type { Scratch } from "../local/scratch.ts";
import type { Problem } from "./evidence.ts";
import { type Manifest, sourcesOf } from "./manifest/manifest.ts";
import { readManifest } from "./manifest/read-manifest.ts";
import { problemOfStart } from "./problems.ts";
import { type Checkout, copyCommit, resolveRef } from "./running/checkout.ts";
import { lendFiles } from "./running/lend-files.ts";
import { prepareTestbox, type Testbox } from "./running/testbox.ts";

export interface Against {
  ref: string;
  commit: string;
}

/** The second testbox, which runs the commit that the change is compared with. */
export interface Before extends Against {
  testbox: Testbox;
  /** Why it is not running, if it is not. */
  problem: Problem | null;
  /** Why its own manifest could not be used, so that it runs as today's says. */
  refusal: string | null;
  /** Today's files that it was given, since it is from before the manifest. */
  lent: string[];
  /** All that its answers depend on. */
  key: unknown;
}

export async function resolveAgainst(checkout: Checkout, ref: string): Promise<Against> {
  return { ref, commit: await resolveRef(checkout, ref, "--against") };
}

export async function startBefore(
  scratch: Scratch,
  checkout: Checkout,
  against: Against,
  current: Manifest,
): Promise<Before> {
  const copy = join(scratch.folder, "checkout");
  await copyCommit(checkout, against.commit, copy);
  const file = join(copy, checkout.manifest);
  const folder = dirname(file);
  mkdirSync(folder, { recursive: true });
  const { own, refusal } = await readOwnManifest(file, checkout, current);
  const lent = existsSync(file) ? new Map<string, string>() : await lendFiles(checkout, current, copy);
  // The checks are today's, and so are the variables that they name.
  const manifest = { ...own, checks: [], variables: { ...current.variables, ...own.variables } };

  const seedFolders = [folder, dirname(join(checkout.root, checkout.manifest))];
  const testbox = await prepareTestbox({
    manifest,
    checkout,
    scratch,
    folder,
    seedFolders,
    // It may be from before a store was private, and must not write to the shared one either.
    sources: [...sourcesOf(own), ...sourcesOf(current)],
    isAudited: false,
  });
  const start = async (): Promise<void> => {
    await testbox.runtime.startStores();
    await testbox.runtime.startServices(testbox.manifest);
  };
  const problem = await problemOfStart(start());
  const { cluster, base, stores, services, variables } = own;
  const refs = [...testbox.refs.values()].map(({ commit }) => commit);
  return {
    ...against,
    testbox,
    problem,
    refusal,
    lent: [...lent.keys()],
    key: [against.commit, checkout.manifest, cluster, base, stores, services, variables, refs, [...lent]],
  };
}

/** A change can be to how the services are started, so the old commit runs as its own manifest says. */
async function readOwnManifest(
  file: string,
  checkout: Checkout,
  current: Manifest,
): Promise<{ own: Manifest; refusal: string | null }> {
  if (!existsSync(file)) return { own: current, refusal: null };
  try {
    const own = readManifest(file, process.env);
    if (!isDeepStrictEqual(own.cluster, current.cluster))
      return { own: current, refusal: "its cluster is not today's." };
    // A branch that it names may have been merged and deleted since.
    for (const [name, { ref }] of Object.entries(own.services))
      if (ref) await resolveRef(checkout, ref, `The ref of ${name}`);
    return { own, refusal: null };
  } catch (error) {
    if (error instanceof Refusal)
      return { own: current, refusal: error.message.replaceAll(`${dirname(file)}/`, "") };
    throw error;
  }
}
