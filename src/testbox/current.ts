import { mkdirSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { Refusal } from "../core/refusal.ts";
import { askGit, findCommit } from "../local/git.ts";
import type { Scratch } from "../local/scratch.ts";
import type { Problem, Revision } from "./evidence.ts";
import { type Manifest, sourcesOf } from "./manifest/manifest.ts";
import { withTestboxId } from "./manifest/variables.ts";
import { findCrashes, problemOfStart } from "./problems.ts";
import { type Checkout, followCheckout } from "./running/checkout.ts";
import { prepareTestbox, type Testbox } from "./running/testbox.ts";

/** The testbox of the checkout as it is, uncommitted edits included. */
export interface Current {
  testbox: Testbox;
  revision: Revision | null;
  /** Why it is not running, if it is not. */
  problem: Problem | null;
  /** Copies what has been edited. If anything has, or a service has ended, the services are built and started again. */
  refresh(manifest: Manifest): Promise<void>;
}

export async function startCurrent(scratch: Scratch, checkout: Checkout, first: Manifest): Promise<Current> {
  const copy = join(scratch.folder, "checkout");
  const folder = dirname(join(copy, checkout.manifest));
  const ownFolder = dirname(join(checkout.root, checkout.manifest));
  const files = followCheckout(checkout, copy);
  mkdirSync(folder, { recursive: true });
  const fixedAtStart = fixedParts(first, ownFolder);

  const testbox = await prepareTestbox({
    manifest: first,
    checkout,
    scratch,
    folder,
    seedFolders: [ownFolder],
    sources: sourcesOf(first),
    isAudited: true,
  });
  const { runtime } = testbox;
  const copied = Promise.all([readRevision(checkout), files.update()]);
  const [[revision], storeProblem] = await Promise.all([copied, problemOfStart(runtime.startStores(copied))]);
  const buildAndStart = (): Promise<void> => runtime.startServices(testbox.manifest).finally(files.accept);

  const current: Current = {
    testbox,
    revision,
    problem: storeProblem ?? (await problemOfStart(buildAndStart())),
    async refresh(manifest: Manifest): Promise<void> {
      if (!isDeepStrictEqual(fixedParts(manifest, ownFolder), fixedAtStart)) {
        throw new Refusal(
          "conflict",
          "The cluster, the base, a store, a seed, or the list of services or their refs or forks has changed " +
            "since the testbox came up. Take it down, and up again.",
        );
      }
      current.revision = await readRevision(checkout);
      const edited = (await files.update()).filter((file) => file !== checkout.manifest);
      const servicesBefore = testbox.manifest.services;
      testbox.manifest = withTestboxId(manifest, scratch.id);
      const isAsItWas = edited.length === 0 && isDeepStrictEqual(testbox.manifest.services, servicesBefore);
      if (isAsItWas && !current.problem && findCrashes(testbox).length === 0) return;
      await runtime.stopServices();
      current.problem = await problemOfStart(buildAndStart());
    },
  };
  return current;
}

/** What a testbox that is up cannot follow. */
function fixedParts({ cluster, base, stores, services }: Manifest, folder: string): unknown {
  const seeds: Buffer[] = [];
  for (const store of Object.values(stores)) {
    if (store.engine === "postgres" && store.seed) seeds.push(readFileSync(resolve(folder, store.seed)));
  }
  const origins = Object.entries(services).map(([name, { ref, fork, port }]) => [name, ref, fork, port]);
  return { cluster, base, stores, seeds, origins };
}

export async function readRevision({ root, isGit }: Checkout): Promise<Revision | null> {
  if (!isGit) return null;
  const [commit, edits] = await Promise.all([
    findCommit(root, "HEAD"),
    askGit(root, ["status", "--porcelain", "--untracked-files=normal"]),
  ]);
  return commit ? { commit, hasEdits: edits !== "" } : null;
}
