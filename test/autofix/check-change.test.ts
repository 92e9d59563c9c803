import { symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { readCheckout } from "../../src/autofix/checkout.ts";
import { checkChange } from "../../src/autofix/guardrails/check-change.ts";
import { findNamedScripts } from "../../src/autofix/guardrails/named-scripts.ts";
import { withOldTests } from "../../src/autofix/guardrails/old-tests.ts";
import { findWeakerChecks } from "../../src/autofix/guardrails/weaker-checks.ts";
import { openPrivateGit } from "../../src/autofix/private-git.ts";
import { testRepository } from "../support/repository.ts";

const text = (value) => (value === null ? null : { kind: "text", text: value });
const weaker = (path, before, after) =>
  findWeakerChecks([{ path, before: text(before), after: text(after) }], {
    scripts: new Set(["check.js"]),
    cases: new Set(["cases.jsonl"]),
  });

const TESTS =
  'test("one", () => {\n  assert.ok(one());\n});\ntest("two", () => {\n  assert.ok(two());\n});\n';
const PYPROJECT = '[project]\ndependencies = ["httpx"]\n\n[tool.pytest.ini_options]\naddopts = "-q"\n';
const MANIFEST = "services: { app: { run: node server.js } }\nchecks:\n  - { claim: One, command: 'true' }\n";

it.each([
  ["pyproject.toml", PYPROJECT, PYPROJECT.replace("-q", "--co"), "decides what the checks do"],
  ["src/lib.rs", "#[test]\nfn one() {}\n", "fn one() {}\n", "changes the tests"],
  ["src/a.ts", "one();\n", "// @ts-nocheck\none();\n", "switches a check off"],
  ["tsconfig.json", "{}", '{ "exclude": ["src"] }', "decides what the checks do"],
  [".npmrc", null, "script-shell=true", "decides what the checks do"],
  [
    "package.json",
    '{"scripts":{"test":"a"}}',
    '{"scripts":{"test":"a","pretest":"b"}}',
    '"scripts" in package.json',
  ],
  ["check.js", "if (!one()) throw 1;\n", "one();\n", "rewrites check.js"],
  ["cases.jsonl", "1\n2\n", "1\n", "deletes cases"],
  ["testbox.yaml", MANIFEST, null, "in another way"],
  ["testbox.yaml", MANIFEST, MANIFEST.replace("server.js", "fake.js"), "in another way"],
  ["testbox.full.yaml", MANIFEST, MANIFEST.replace("'true'", "':'"), "in another way"],
])("%s: change %# weakens the checks", (path, before, after, reason) => {
  expect(weaker(path, before, after)).toContain(reason);
});

it.each([
  ["src/a.test.js", TESTS, `${TESTS}test("three", () => assert.ok(three()));\n`],
  ["src/a.test.js", TESTS, TESTS.replace("two()", "two(2)")],
  ["src/a.test.js", TESTS, TESTS.replace('"two"', '"other"')],
  [
    "src/lib.rs",
    "fn a() { 1 }\n#[test]\nfn one() {}\n",
    "fn a() { 2 }\n#[test]\nfn one() {}\n#[test]\nfn two() {}\n",
  ],
  ["src/b.test.js", null, TESTS],
  ["src/a.js", 'if (pattern.test("a", 1)) process.exit(1);\n', "process.exit(2);\n"],
  ["package.json", '{"scripts":{"test":"a"}}', '{"scripts":{"test":"a"},"dependencies":{"b":"2"}}'],
  ["test.js", TESTS, `${TESTS}test("three", () => {});\n`],
  ["test.js", `import { one } from "./a.js";\n${TESTS}`, `import { one, two } from "./a.js";\n${TESTS}`],
  [
    "src/a.test.js",
    TESTS,
    `${TESTS}test("pages", () => list({ skip: 10, take: 5 }));\n// @ts-expect-error\n`,
  ],
  ["prompts/a.md", 'Call it "Premium", always.', 'Call it "Plus", always.'],
  ["tests/conftest.py", null, "@pytest.fixture\ndef order():\n  return {}\n"],
  ["pyproject.toml", PYPROJECT, PYPROJECT.replace("httpx", "httpx<1")],
  ["cases.jsonl", "1\n", "1\n2\n"],
  ["testbox.yaml", MANIFEST, `# More\n${MANIFEST}  - { claim: Two, command: 'true' }\n`],
])("%s: change %# does not", (path, before, after) => {
  expect(weaker(path, before, after)).toBeNull();
});

it.each([
  ["npm test", ["scripts/run.js", "scripts/first.sh", "scripts/inner.sh"]],
  [
    "CI=1 ./scripts/first.sh && make check",
    ["scripts/first.sh", "scripts/inner.sh", "Makefile", "tools/lint.py"],
  ],
  [
    "bash -c 'cd scripts; node --require ./hook.js run.js ../src/app.js'",
    ["scripts/hook.js", "scripts/run.js"],
  ],
  ["cross-env A=1 c8 pnpm exec tsx scripts/run.js", ["scripts/run.js"]],
  ["timeout 60 ./scripts/inner.sh ./src/app.js", ["scripts/inner.sh"]],
  ["uv run python -m tools.lint", ["tools/lint.py"]],
  ["node --check src/app.js; tsc src/app.js; grep -q x src/app.js", []],
  [`node -e "import('./src/app.js').then((app) => app.run())"`, []],
])("`%s` runs %j", async (command, scripts) => {
  const files = {
    "package.json": JSON.stringify({
      scripts: { pretest: "sh scripts/first.sh", test: "node scripts/run.js", start: "node src/app.js" },
    }),
    "scripts/first.sh": '# It\'s the first.\nsource "$(dirname "$0")/inner.sh"\n',
    Makefile: "serve:\n\tnode src/app.js\ncheck: lint\nlint:\n\t@python3 tools/lint.py src/app.js\n",
    ...Object.fromEntries(
      ["scripts/inner.sh", "scripts/run.js", "scripts/hook.js", "tools/lint.py", "src/app.js"].map((path) => [
        path,
        "",
      ]),
    ),
  };
  const found = await findNamedScripts([command], async (path) => files[path] ?? null);
  expect([...found].sort()).toEqual(scripts.sort());
});

it("a test that the checks name may change, and one that the testbox names may not", async () => {
  const manifest = { checks: [{ claim: "It smokes", command: "node e2e/smoke.mjs" }] };
  const repository = testRepository({ "test.js": "one", "e2e/smoke.mjs": "one", "testbox.yaml": manifest });
  const base = repository.commit({ "a.js": "" });
  const git = openPrivateGit(await readCheckout(repository.folder), repository.home);
  const reasonFor = async (files) => {
    const change = { base, tree: repository.commit(files), isRevert: false };
    return (await checkChange(git, { protect: [], checks: ["node test.js"] }, change)).reason;
  };
  expect(await reasonFor({ "test.js": "two" })).toBeNull();
  expect(await reasonFor({ "e2e/smoke.mjs": "" })).toContain("rewrites e2e/smoke.mjs");
});

it("links, files that cannot be read and the targets of protected links are refused, on real git", async () => {
  const repository = testRepository({ "config/live.txt": "A=1\n", "src/a.js": "" });
  symlinkSync("config/live.txt", join(repository.folder, ".env"));
  const base = repository.commit();
  const git = openPrivateGit(await readCheckout(repository.folder), repository.home);
  const reasonFor = async (change) => {
    repository.git("reset", "--quiet", "--hard", base);
    change();
    const tree = repository.commit();
    return (await checkChange(git, { protect: [], checks: [] }, { base, tree, isRevert: false })).reason;
  };
  const at = (path) => join(repository.folder, path);
  const many = Object.fromEntries(Array.from({ length: 21 }, (_, index) => [`src/${index}.js`, ""]));
  expect(await reasonFor(() => repository.write({ "src/a b\nü.js": "one\n" }))).toBeNull();
  expect(await reasonFor(() => repository.write({ "config/live.txt": "A=2\n" }))).toContain(
    "config/live.txt, which is protected",
  );
  expect(await reasonFor(() => repository.git("rm", "--quiet", ".env"))).toContain(
    ".env, which is protected",
  );
  expect(await reasonFor(() => symlinkSync("../.github", at("src/ci")))).toContain("It links src/ci");
  expect(await reasonFor(() => symlinkSync("a.js", at("src/b.js")))).toContain("which is a link");
  expect(await reasonFor(() => writeFileSync(at("src/a.js"), Buffer.from("secret", "utf16le")))).toContain(
    "not UTF-8 text",
  );
  expect(await reasonFor(() => repository.write({ "src/a.js": "x".repeat(3_000_000) }))).toContain(
    "over 2 MB",
  );
  const long = "{}\n".repeat(600);
  expect(
    await reasonFor(() =>
      repository.write({ "db/meta/0002_snapshot.json": long, "web/.env.example": "B=\n" }),
    ),
  ).toBeNull();
  expect(await reasonFor(() => repository.write({ "src/snapshot.js": long }))).toContain("too large");
  expect(await reasonFor(() => repository.write({ ".github/.env.example": "" }))).toContain("protected");
  expect(await reasonFor(() => repository.write(many))).toContain("more than 20 files");
});

it("the old tests come back whole, with no new snapshot, mock or hook, and the change to the code stays", async () => {
  const repository = testRepository({
    "src/a.js": "old",
    "src/a.test.js": "old",
    "tests/test_ü b.py": "old",
  });
  const base = repository.commit();
  const git = openPrivateGit(await readCheckout(repository.folder), repository.home);
  repository.write({ "src/a.js": "new" });
  const codeAlone = repository.commit();
  expect(await withOldTests(git, base, codeAlone)).toBeNull();
  repository.git("rm", "--quiet", "tests/test_ü b.py");
  const added = ["src/a.test.js", "src/__snapshots__/a.test.js.snap", "__mocks__/pg.js", "conftest.py"];
  repository.write(Object.fromEntries(added.map((path) => [path, "new"])));
  expect(await withOldTests(git, base, repository.commit())).toBe(
    await git.ask(["rev-parse", `${codeAlone}^{tree}`]),
  );
});
