import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { findPageFault } from "../../src/testbox/checks/rendering.ts";
import { launch } from "../support/cli.ts";
import { scratchFolder } from "../support/files.ts";
import { testRepository } from "../support/repository.ts";
import { get, manifestWith, serviceRepository, serviceWith } from "./service.ts";

const variable = (name) => `\${${name}}`;
const quick = { timeout: "200ms" };
const metric = (labels, rises) => ({
  metric: { service: "app", name: "hits_total", labels },
  expect: { rises },
  timeout: "2s",
});

const SERVICE = serviceWith(
  `if (url === "/items") { hits++; console.log("listed the items"); return { items: [{ n: 1, more: true }, { n: 0 }] }; }
   if (url === "/metrics") return 'hits_total{path="/items",note="a } b"} ' + hits + '\\nhits_total{path="/other"} 7\\nhits_total_created 5\\n';
   if (url === "/error") { response.statusCode = 500; return "fine"; }
   if (url === "/huge") return "x".repeat(6e6);
   if (url === "/env") return process.env;
   if (url !== "/hang") return body;`,
  "let hits = 0;",
);

it("each kind of check passes on what is so, and says why it does not", async () => {
  const table = [
    [get("/items", { json: { items: [{ n: 1 }, { n: 0 }] } }), "passed", "200"],
    [
      get("/items", { json: { items: [{ n: 1 }, { n: null }] } }),
      "failed",
      "json.items[1].n is 0, and should be null",
    ],
    [get("/items", { json: { items: [{ n: 1 }] } }), "failed", "json.items has 2 items, and should have 1"],
    [get("/items", { json: { item: 1 } }), "failed", "json.item is missing"],
    [get("/error", { text: "fine" }), "failed", "It answered 500"],
    [get("/error", { status: 500, json: 1 }), "failed", "not JSON"],
    [get("/huge", { status: 200 }), "failed", "over 5 MB"],
    [get("/hang", { status: 200 }, quick), "failed", "There was no answer"],
    [
      { http: { service: "app", path: "/echo", body: { a: 1 } }, expect: { json: { a: 1 } } },
      "passed",
      "200",
    ],
    [{ log: { service: "app" }, expect: { text: "listed the" } }, "passed", "has the text"],
    [{ log: { service: "app" }, expect: { text: "deleted" }, ...quick }, "failed", "did not have the text"],
    [metric({ path: "/items" }, 4), "passed", "from 0 to 4"],
    [metric({ path: "/other" }, true), "failed", "from 7 to 7"],
    [
      { command: 'echo "at $APP_URL"', expect: { text: "at http://127.0.0.1:" } },
      "passed",
      "printed the text",
    ],
    [{ command: "echo one", expect: { text: "two" } }, "failed", "does not have the text"],
    [{ command: "(exit 4)\necho done" }, "failed", "exited with 4"],
    [{ command: "yes", ...quick }, "failed", "did not finish within"],
    [{ command: "no-such-program" }, "could-not-run", "could not start it"],
    [{ manual: { why: "It needs an eye" } }, "manual", "It needs an eye"],
  ];
  const proof = await serviceRepository(
    SERVICE,
    table.map(([check]) => check),
  ).json(["prove"]);
  expect(proof.checks).toMatchObject(
    table.map(([, outcome, seen]) => ({ outcome, seen: expect.stringContaining(seen) })),
  );
  expect(proof).toMatchObject({ code: 1, verdict: "failed", summary: "12 of 18 checks failed" });
  expect(JSON.stringify(proof).length).toBeLessThan(20_000);
});

it.each([
  ["could not run", [{ command: "true" }, { command: "no-such-program" }], 2],
  ["are all manual", [{ manual: { why: "By eye" } }], 3],
  ["are missing", [], 2],
])("checks that %s prove nothing", async (_, checks, code) => {
  const repository = testRepository({ "testbox.yaml": { ...manifestWith(checks), services: {} } });
  expect((await repository.run(["prove"])).code).toBe(code);
});

it("a process gets its own variables and the basic ones, and none of their secrets is in the evidence", async () => {
  const env = {
    KEY: variable("MODEL_KEY"),
    CACHE: { alias: "cache" },
    TOPIC: `${variable("testbox.id")}-jobs`,
  };
  const stores = { cache: { run: "node app.mjs", url: `redis://:hunter22@127.0.0.1:${variable("PORT")}` } };
  const checks = [
    get("/env", { text: "nothing" }),
    { command: `echo "${variable("MODEL_KEY")}" "$CACHE"; exit 1` },
  ];
  const repository = testRepository({
    "app.mjs": SERVICE,
    "testbox.yaml": manifestWith(checks, { env }, { stores }),
  });
  const proof = await repository.json(["prove"], {
    MODEL_KEY: 'sk-"live"-1',
    UNLISTED: "x",
    GITHUB_TOKEN: "ghp_1234",
  });

  const seen = JSON.parse(proof.checks[0].details[1].text.slice("200\n".length));
  expect(seen).toMatchObject({
    KEY: variable("MODEL_KEY"),
    CACHE: expect.stringMatching(/^redis:\/\/:\*\*\*@127.0.0.1:\d+$/),
    TOPIC: expect.stringMatching(/^t[0-9a-f]{11}-jobs$/),
    PATH: expect.any(String),
  });
  expect(Object.keys(seen).filter((name) => /UNLISTED|TOKEN|MODEL_KEY/.test(name))).toEqual([]);
  expect(proof.checks[1].details[0].text).toBe(`${variable("MODEL_KEY")} ${seen.CACHE}`);
  expect(JSON.stringify(proof) + readFileSync(proof.report, "utf8")).not.toMatch(/sk-|hunter22/);
});

it("before stands beside after, and the old commit runs as its own manifest says", async () => {
  const checks = [get("/", { text: "new" }), get("/", { status: 200 })];
  const source = serviceWith("return process.env.WORD;");
  const repository = serviceRepository(source, [], { env: { WORD: "old" } });
  repository.git("mv", "app.mjs", "moved.mjs");
  repository.commit({
    "testbox.yaml": manifestWith(checks, { run: "node moved.mjs", env: { WORD: "new" } }),
  });
  const { code, stdout } = await repository.run(["prove", "--against", "HEAD~1"]);
  expect(stdout).toMatch(/Claim 1\s+Failed before, so it shows the change.*Claim 2\s+Passed before too/s);
  expect(code).toBe(0);
  expect((await repository.run(["prove", "--against", "nowhere"])).stderr).toContain(
    "there is no commit nowhere",
  );
});

it("without a build, each commit runs its own workspace packages, and the installed ones stay as they are", async () => {
  const source = serviceWith("return word;", 'import word from "prompt";');
  const prompt = (word) => ({ "packages/prompt/index.js": `module.exports = "${word}";` });
  const checks = [get("/", { text: "new" }), { command: "touch node_modules/written" }];
  const repository = serviceRepository(
    source,
    checks,
    {},
    { ".gitignore": "node_modules", ...prompt("old") },
  );
  mkdirSync(join(repository.folder, "node_modules"));
  symlinkSync("../packages/prompt", join(repository.folder, "node_modules/prompt"));
  repository.write(prompt("new"));
  const before = repository.snapshot();
  const proof = await repository.json(["prove", "--against", "main"]);
  expect(proof.checks[0]).toMatchObject({
    outcome: "passed",
    before: { details: [{}, { text: "200\nold" }] },
  });
  expect(repository.snapshot()).toEqual(before);
});

it("the README's command proves the example with only Node on the PATH, and says that connections were not audited", async () => {
  const path = join(scratchFolder(), "bin");
  mkdirSync(path);
  symlinkSync(process.execPath, join(path, "node"));
  expect(readFileSync("README.md", "utf8")).toContain("npm run example");
  const script = JSON.parse(readFileSync("package.json", "utf8")).scripts.example;
  const run = (more) =>
    launch("/bin/sh", ["-c", `${script} ${more}`], { cwd: ".", env: { PATH: path } }).done;
  const { code, stdout } = await run(`--out ${scratchFolder()}`);
  expect(stdout).toMatch(/Connections were not audited.*Proved: 5 checks passed/s);
  expect(code).toBe(0);
});

it.each([
  ["nothing", {}, "the page is blank"],
  ["text that cannot be seen", { text: "Orders", otherColours: 0.5 }, "the page is blank"],
  ["a coloured bar alone", { otherColours: 0.1 }, "the page is blank"],
  ["a spinner", { hasPictures: true, otherColours: 0.002 }, "the page is blank"],
  ["a chart", { hasPictures: true, otherColours: 0.2 }, null],
  ["one word", { text: "Hi", otherColours: 0.0001, textPixels: 0.0001 }, null],
])("a page that shows %s", (_, rendering, fault) => {
  const empty = { text: "", hasPictures: false, otherColours: 0, textPixels: 0 };
  expect(findPageFault({ ...empty, ...rendering }, undefined)).toBe(fault);
});
