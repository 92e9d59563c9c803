import { existsSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { createVariableReader } from "../../core/parsing/variables.ts";
import { readYamlFile } from "../../local/read-file.ts";
import { findBadEntrances, findClusterFaults } from "./cluster-faults.ts";
import { findFaults, type ManifestFault } from "./faults.ts";
import { type ManifestFields, manifestFields } from "./fields.ts";
import { type Manifest, toCheck, toService, toStore } from "./manifest.ts";
import { withVariables } from "./variables.ts";

/** Reads a manifest, or refuses it with the line at fault. Without `env`, it is only a plan, and its variables stay as written. */
export function readManifest(file: string, env: Record<string, string | undefined> | null): Manifest {
  const schema = manifestFields.transform((written, context): Manifest => {
    const report = (fault: ManifestFault): void => context.addIssue({ code: "custom", ...fault });
    for (const fault of [...findFaults(written), ...findClusterFaults(written)]) report(fault);
    const reader = createVariableReader(env ?? {}, report);
    const fields = env ? withVariables(written, reader) : written;
    if (env)
      [
        ...findMissingFiles(fields, dirname(file)),
        ...findBadSources(fields),
        ...findBadEntrances(fields),
      ].forEach(report);
    return {
      cluster: fields.cluster,
      base: fields.base,
      stores: Object.fromEntries(
        Object.entries(fields.stores).map(([name, store]) => [name, toStore(store)]),
      ),
      services: Object.fromEntries(
        Object.entries(fields.services).map(([name, service]) => [name, toService(service)]),
      ),
      checks: fields.checks.map(toCheck),
      variables: reader.used,
    };
  });
  return readYamlFile(file, schema);
}

function findMissingFiles({ stores, checks }: ManifestFields, folder: string): ManifestFault[] {
  const seeds = Object.entries(stores).map(([name, { seed }]) => ({
    file: seed,
    path: ["stores", name, "seed"],
  }));
  const cases = checks.map(({ replay }, index) => ({
    file: replay?.cases,
    path: ["checks", index, "replay", "cases"],
  }));
  return [...seeds, ...cases]
    .filter(({ file }) => typeof file === "string" && !existsSync(resolve(folder, file)))
    .map(({ path }) => ({ path, message: "there is no such file. Paths start at the manifest's folder" }));
}

function findBadSources({ stores }: ManifestFields): ManifestFault[] {
  return Object.entries(stores)
    .filter(([, { from }]) => from && !(/^postgres(ql)?(\+\w+)?:\/\//.test(from) && URL.canParse(from)))
    .map(([name]) => ({
      path: ["stores", name, "from"],
      message: "must be a postgres:// URL with one host",
    }));
}
