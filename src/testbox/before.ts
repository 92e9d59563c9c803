import { existsSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { Refusal } from "../core/refusal.ts";
import { findCommit } from "../local/git.ts";
import type { Scratch } from "../local/scratch.ts";
import type { Problem } from "./evidence.ts";
import type { Manifest } from "./manifest/manifest.ts";
import { readManifest } from "./manifest/read-manifest.ts";
import { problemOfStart } from "./problems.ts";
import { type Checkout, copyCommit } from "./running/checkout.ts";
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
  /** All that its answers depend on. */
  key: unknown;
}

export async function resolveAgainst({ root, isGit }: Checkout, ref: string): Promise<Against> {
  if (!isGit) throw new Refusal("invalid", "--against needs git, and the manifest is in no repository.");
  const commit = await findCommit(root, ref);
  if (commit) return { ref, commit };
  throw new Refusal(
    "invalid",
    `--against: there is no commit ${ref} here. In a shallow clone, fetch it first.`,
  );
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
  const { own, refusal } = readOwnManifest(file, current);
  // The checks are today's, and so are the variables that they name.
  const manifest = { ...own, checks: [], variables: { ...current.variables, ...own.variables } };

  const seedFolders = [folder, dirname(join(checkout.root, checkout.manifest))];
  const testbox = await prepareTestbox({
    manifest,
    checkout,
    scratch,
    folder,
    seedFolders,
    isAudited: false,
  });
  const start = async (): Promise<void> => {
    await testbox.runtime.startStores();
    await testbox.runtime.startServices(testbox.manifest);
  };
  const problem = await problemOfStart(start());
  const { base, stores, services, variables } = own;
  return {
    ...against,
    testbox,
    problem,
    refusal,
    key: [against.commit, checkout.manifest, base, stores, services, variables],
  };
}

/** A change can be to how the services are started, so the old commit runs as its own manifest says. */
function readOwnManifest(file: string, current: Manifest): { own: Manifest; refusal: string | null } {
  try {
    return { own: existsSync(file) ? readManifest(file, process.env) : current, refusal: null };
  } catch (error) {
    if (error instanceof Refusal)
      return { own: current, refusal: error.message.replaceAll(`${dirname(file)}/`, "") };
    throw error;
  }
}
