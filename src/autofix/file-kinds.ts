// What a file is for, as far as its path tells.

const TEST_FOLDER = /(^|\/)(tests?|specs?|__tests__|__snapshots__|e2e)\//i;
const TEST_NAME = /(^|[/._-])(tests?|spec)\.\w+$|(^|\/)test[_-][^/]*$|[a-z](Tests?|Spec)\.\w+$/;
const SNAPSHOT = /(^|\/)__snapshots__\/|\.(snap|ambr|golden|snapshot)$|snapshots?\.json$/i;
const TEST_HELPER = /(^|\/)(__mocks__|__fixtures__|fixtures|testdata)\/|(^|\/)conftest\.py$/i;
/** Other Markdown can be a prompt. */
const DOCUMENTATION =
  /^(docs?|\.github)\/|(^|\/)(README|CHANGELOG|CONTRIBUTING|LICENSE|CODEOWNERS|\.gitignore)[^/]*$/i;

export function isTestFile(path: string): boolean {
  return TEST_FOLDER.test(path) || TEST_NAME.test(path);
}

/** A tool writes it, for a test to compare with or as a record of a schema. */
export function isSnapshot(path: string): boolean {
  return SNAPSHOT.test(path);
}

/** A test, or what one is given or compared with. */
export function isPartOfTests(path: string): boolean {
  return isTestFile(path) || TEST_HELPER.test(path) || /\.(snap|ambr|golden|snapshot(\.json)?)$/.test(path);
}

export function isDocumentation(path: string): boolean {
  return DOCUMENTATION.test(path);
}

export function isTestboxManifest(path: string): boolean {
  return /(^|\/)testbox[^/]*\.ya?ml$/.test(path);
}
