import { posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { isPartOfTests, isTestboxManifest } from "../file-kinds.ts";
import { missingFrom } from "../missing-from.ts";
import { type ChangedFile, removedLines } from "./changed-files.ts";
import { readPackage } from "./named-scripts.ts";
import { onlyAddsChecks, readWritten } from "./testbox-manifest.ts";

/** Files that tell a test runner, a type checker, a linter or a package manager what to do. */
const TOOL_SETTINGS = new RegExp(
  "^((ts|js)config.*\\.json|(vite|vitest|jest|playwright|ava|eslint|babel)\\.(config|workspace|setup)\\..+|biome\\.jsonc?|" +
    "\\.(eslint|mocha|babel|npm|yarn|coverage|pylint|nyc)rc.*|\\.eslintignore|\\.rspec|\\.rubocop\\.yml|\\.golangci\\..+|" +
    "(pytest|tox|mypy)\\.ini|setup\\.cfg|ruff\\.toml|\\.git(attributes|modules))$",
);
const PACKAGE_SETTINGS = ["scripts", "jest", "mocha", "ava", "eslintConfig", "workspaces"];
/** In pyproject.toml, these tables are about packaging, and any other is a tool's settings. */
const PACKAGING_TABLE = /^\[+(project|build-system|dependency-groups|tool\.(poetry|uv|setuptools))\b/;
const CODE_FILE = /\.([cm]?[jt]sx?|py|go|rb|rs|java|kt)$/;
/** From here on, a file of source holds tests, which cannot be put back apart from its code. */
const TESTS_IN_SOURCE = /^\s*(#\[(cfg\(test\)|(\w+::)?test)\]|if \(import\.meta\.vitest\))[\s\S]*/m;
const SWITCHES_OFF_CHECK =
  /@ts-(nocheck|ignore|expect-error)|eslint-disable|biome-ignore|type:\s*ignore|mypy:\s*ignore|\bnoqa\b|\bnolint\b/;

/** The files that the checks are made of. */
export interface CheckFiles {
  scripts: Set<string>;
  /** A replay's cases. */
  cases: Set<string>;
}

/** Says how a change would make the checks easier to pass. Files of tests are no part of this: their old versions are run. */
export function findWeakerChecks(files: ChangedFile[], checkFiles: CheckFiles): string | null {
  for (const file of files) {
    const found = findChangedTooling(file, checkFiles) ?? findWeakerSource(file);
    if (found) return found;
  }
  return null;
}

function findChangedTooling(file: ChangedFile, { scripts, cases }: CheckFiles): string | null {
  const { path, before, after } = file;
  const name = posix.basename(path);
  const onlyAppends = after?.text.startsWith(before?.text ?? "") ?? false;
  if (scripts.has(path)) return `It rewrites ${path}, which a command in autofix.yaml or testbox.yaml runs.`;
  if (cases.has(path) && !onlyAppends) return `It changes or deletes cases in ${path}.`;
  if (TOOL_SETTINGS.test(name) || changesPythonTools(file))
    return `It changes ${path}, which decides what the checks do.`;

  if (name === "package.json" && before) {
    const [old, current] = [readPackage(before.text), readPackage(after?.text ?? null)];
    const changed = PACKAGE_SETTINGS.find((key) => !isDeepStrictEqual(old[key], current[key]));
    if (changed) return `It changes "${changed}" in ${path}, which decides what the checks do.`;
  }
  if (
    isTestboxManifest(path) &&
    !(before && onlyAddsChecks(readWritten(before.text), readWritten(after?.text ?? null)))
  )
    return `It changes ${path} in another way than by adding checks at its end.`;
  return null;
}

function changesPythonTools(file: ChangedFile): boolean {
  const name = posix.basename(file.path);
  const toolTables = (version: ChangedFile["before"]): string[] =>
    (version?.text ?? "")
      .split(/^(?=[ \t]*\[)/m)
      .map((table) => table.trim())
      .filter((table) => table && !PACKAGING_TABLE.test(table));
  return name === "pyproject.toml" && !isDeepStrictEqual(toolTables(file.before), toolTables(file.after));
}

function findWeakerSource({ path, before, after }: ChangedFile): string | null {
  if (isPartOfTests(path) || !CODE_FILE.test(path)) return null;
  const [old = "", current = ""] = [before, after].map((version) => version?.text ?? "");
  const testLinesOf = (text: string): string[] => TESTS_IN_SOURCE.exec(text)?.[0].trim().split("\n") ?? [];
  if (missingFrom(testLinesOf(current), testLinesOf(old)).length > 0)
    return `It changes the tests in ${path}.`;
  const countSwitches = (text: string): number =>
    text.split("\n").filter((line) => SWITCHES_OFF_CHECK.test(line)).length;
  return countSwitches(current) > countSwitches(old) ? `It switches a check off in ${path}.` : null;
}

/** The files of tests that lose or change a line. The old tests have passed, but they will not guard the next change. */
export function findRewrittenTests(files: ChangedFile[]): string[] {
  return files
    .filter((file) => isPartOfTests(file.path) && (!file.after || removedLines(file).some(Boolean)))
    .map(({ path }) => path);
}
