import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { MINUTE } from "../../../core/time/duration.ts";
import { basicVariables } from "../../../local/environment.ts";
import { requireSuccess } from "../../running/start-failure.ts";
import type { LocalTestbox } from "./local-testbox.ts";

const LOCKFILES = ["package-lock.json", "pnpm-lock.yaml", "yarn.lock"];

/**
 * Where no service has a build, copies the node_modules that is beside the manifest. A link would be quicker,
 * but a workspace's packages would then lead back to the checkout, and both commits would run the same code.
 */
export async function copyInstalledPackages(testbox: LocalTestbox): Promise<void> {
  const { manifest, folder, refs } = testbox;
  if (Object.values(manifest.services).some(({ build }) => build)) return;
  for (const copy of [{ folder }, ...refs.values()]) await copyInto(copy.folder, testbox);
}

async function copyInto(folder: string, { scratch, checkout }: LocalTestbox): Promise<void> {
  const own = dirname(join(checkout.root, checkout.manifest));
  const [from, to] = [join(own, "node_modules"), join(folder, "node_modules")];
  if (!existsSync(from) || existsSync(to)) return;
  // They are the wrong packages for a commit that locks other ones.
  if (LOCKFILES.some((name) => readIfThere(join(own, name)) !== readIfThere(join(folder, name)))) return;
  const options = {
    argv: ["cp", "-a", from, to],
    cwd: folder,
    env: basicVariables(),
    timeoutMs: 20 * MINUTE,
  };
  requireSuccess("Copying node_modules", await scratch.run(options));
}

function readIfThere(file: string): string | null {
  return existsSync(file) ? readFileSync(file, "utf8") : null;
}
