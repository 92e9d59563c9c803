import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { keepPicture, SIZES, seriousViolations, useBrowser } from "../support/browser.ts";
import { exampleRepository, GOOD_PROMPT_LINE } from "../support/example.ts";
import { startPostgres } from "../support/postgres.ts";
import { isRunning, testRepository } from "../support/repository.ts";
import { get, manifestWith, serviceRepository, serviceWith } from "./service.ts";

const FULL = "testbox.full.yaml";
const SOURCE = `"\${TEST_DATABASE_URL}"`;
const open = useBrowser();

let shared = null;
const sharedSql = (statement) => execFileSync("psql", [shared.url, "-XAtqc", statement]).toString().trim();
const dumpShared = () =>
  execFileSync("pg_dump", [shared.url])
    .toString()
    .replace(/^\\(un)?restrict .*/gm, "");

beforeAll(async () => {
  shared = await startPostgres();
  sharedSql(`create table matches (id serial primary key, article text, latency_ms integer not null);
    insert into matches (article, latency_ms) values ('shared', 7);
    create role "Reporting"; create policy readers on matches to "Reporting" using (true)`);
});
afterAll(() => shared.remove());

/** The full example, with its store copied from the shared database. */
async function fullExample(copy = "schema") {
  const repository = await exampleRepository();
  repository.env.TEST_DATABASE_URL = shared.url;
  repository.replace(FULL, "{ engine: postgres,", `{ engine: postgres, from: ${SOURCE}, copy: ${copy},`);
  repository.commit();
  return { ...repository, prove: (...flags) => repository.json(["prove", "--file", FULL, ...flags]) };
}

const failuresOf = ({ checks }) =>
  checks.filter(({ outcome }) => outcome === "failed").map(({ kind, seen }) => `${kind}: ${seen}`);

describe("on the full example", () => {
  it("the unbroken change is proved, with its connections", async () => {
    const repository = await fullExample();
    repository.commit({ "prompt.txt": `${repository.read("prompt.txt")}Be kind.\n` });
    const proof = await repository.prove("--against", "HEAD~1");
    expect(proof).toMatchObject({
      code: 0,
      summary: "8 checks passed, and 1 left for a person",
      audit: { unused: [] },
    });
    expect(new Set(proof.checks.map(({ kind }) => kind)).size).toBe(8);
    expect(proof.audit.connections.map(({ to, role }) => `${role} ${to}`)).toEqual([
      "store db",
      "base search",
    ]);
    expect(repository.scratches()).toEqual([]);
  });

  it("a wrong field fails", async () => {
    const repository = await fullExample();
    repository.replace("match-log.js", "latencyMs: row.latency_ms", "latencyMs: row.latency_ms || null");
    const proof = await repository.prove();
    expect([proof.code, failuresOf(proof)]).toEqual([
      1,
      ["http: json.items[1].latencyMs is null, and should be 0."],
    ]);
  });

  it("a page that answers 200 with its title and renders nothing fails, and the report says so on its first screen", async () => {
    const repository = await fullExample();
    repository.replace("public/page.js", '"main"', '"#app"');
    repository.write({ [FULL]: repository.read(FULL).replace(/ {6}steps: .*\n.*\n/, "") });
    const proof = await repository.prove("--against", "HEAD");
    expect([proof.code, failuresOf(proof)]).toEqual([
      1,
      [
        'page: It answered 200 with the title "Tallybook support", but the page is blank. 0% of its pixels differ from the commonest colour.',
      ],
    ]);

    for (const [name, size] of Object.entries(SIZES)) {
      const page = await open(String(pathToFileURL(proof.report)), size);
      for (const text of ["Failed: 1 of 8 checks failed", "but the page is blank"]) {
        const { y, height } = await page.getByText(text).first().boundingBox();
        expect(y + height).toBeLessThan(size.viewport.height);
      }
      expect(
        await page.getByRole("img").evaluateAll((images) => images.map(({ naturalWidth }) => naturalWidth)),
      ).toEqual([1280, 1280]);
      expect(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth)).toBe(true);
      expect(await seriousViolations(page)).toEqual([]);
      await keepPicture(page, `report-${name}`);
    }
  });

  it("one short query to the shared database fails, although every check passes", async () => {
    const repository = await fullExample();
    const shortQuery = `const stray = new pg.Client("${shared.url.replace("127.0.0.1", "localhost")}");
      await stray.connect(); await stray.query("select 1"); await stray.end();
      const pool`;
    repository.replace("match-log.js", "const pool", shortQuery);
    const proof = await repository.prove();
    expect(failuresOf(proof)).toEqual([]);
    expect(proof).toMatchObject({ code: 1, summary: "support connected to the shared source of db" });
  });

  it("a build's connection to the source fails, as does one made at shutdown", async () => {
    const touchSource = `psql ${shared.url} -c 'select 1'`;
    const source = serviceWith(
      "return 'up';",
      `import { execSync } from "node:child_process";
      process.on("SIGTERM", () => { execSync("${touchSource}"); process.exit(); });`,
    );
    const stores = { db: { engine: "postgres", from: shared.url } };
    const manifest = manifestWith([get("/", { status: 200 })], { build: touchSource }, { stores });
    const proof = await testRepository({ "app.mjs": source, "testbox.yaml": manifest }).json(["prove"]);
    expect(proof.problems.map(({ message }) => message.split(" connected to the shared source")[0])).toEqual([
      "The build of app",
      "app",
    ]);
  });

  it("a worse prompt fails", async () => {
    const repository = await fullExample();
    repository.replace("prompt.txt", GOOD_PROMPT_LINE, "Be brief.\n");
    const proof = await repository.prove("--against", "HEAD");
    expect([proof.code, failuresOf(proof)]).toEqual([
      1,
      [expect.stringMatching(/^replay: The answers are worse. Average 2.00 against 4.00 over 40 cases/)],
    ]);
    expect(proof.checks[7].details[0].text).toMatch(
      /Asked: .*\nNow: You can do that.*\nBefore: Open the payment/,
    );
  });

  it("ten testboxes run at once, none sees another's rows, and the source is unchanged", async () => {
    const repository = await fullExample("all");
    // Ten builds would only test npm. Without one, the service finds the installed pg.
    repository.replace(FULL, "    build: npm ci --prefer-offline --no-audit\n", "    readyWithin: 3m\n");
    execFileSync("ln", ["-s", resolve("node_modules"), repository.folder]);
    onTestFinished(() => repository.run(["testbox", "down", "--all"]), 120_000);
    const before = dumpShared();

    const topics = [
      "refund",
      "password",
      "export",
      "tax",
      "reminder",
      "currency",
      "logo",
      "teammate",
      "recurring",
      "cancel",
    ];
    const testboxes = await Promise.all(topics.map(() => repository.json(["testbox", "up", "--file", FULL])));
    const addresses = testboxes.map(
      ({ parts, error }) => parts?.find(({ name }) => name === "support").address ?? error,
    );
    const ask = (address, content) =>
      fetch(`${address}/chat`, {
        method: "POST",
        body: JSON.stringify({ messages: [{ role: "user", content }] }),
      });
    await Promise.all(addresses.map((address, index) => ask(address, topics[index])));
    const articlesAt = async (address) =>
      (await (await fetch(`${address}/matches`)).json()).items.map(({ article }) => article);
    expect(await Promise.all(addresses.map(articlesAt))).toEqual(
      topics.map((topic) => ["shared", "export", "logo", topic]),
    );

    expect((await repository.json(["testbox", "down", "--all"])).ids).toHaveLength(10);
    expect([dumpShared(), repository.scratches()]).toEqual([before, []]);
  });
});

describe("a postgres store", () => {
  const storeRepository = (store, checks, files) =>
    testRepository({
      "testbox.yaml": {
        ...manifestWith(checks),
        services: {},
        stores: { db: { engine: "postgres", ...store } },
      },
      ...files,
    });
  const query = (text, rows) => ({ sql: { store: "db", query: text }, expect: { rows } });

  it("gives rows as people write them, only reads, and is shown as unused", async () => {
    const checks = [
      query("select count(*), 1.50 as price, date '2026-01-31' as day, null as gap;", [
        { count: 1, price: 1.5, day: "2026-01-31", gap: null },
      ]),
      query("select * from matches", 0),
      query("select 1 as n", [{ n: 2 }]),
      query("select 1; drop table matches", 1),
      query("select generate_series(1, 1e9)", 1),
    ];
    const proof = await storeRepository({ from: shared.url }, checks).json(["prove"]);
    expect(failuresOf(proof)).toEqual([
      "sql: rows[0].n is 1, and should be 2.",
      expect.stringContaining("multiple commands"),
      expect.stringContaining("over 10,000 rows"),
    ]);
    expect(proof.audit.unused).toEqual([{ name: "db", role: "store" }]);
  });

  it.each([
    [
      { seed: "seed.sql" },
      /The seed of db exited with 3.*seed.sql:2: ERROR: {2}relation "nothing" does not exist/s,
    ],
    [
      { from: "postgres://app:hunter22@127.0.0.1:1/app" },
      /The source of db cannot be read: connect ECONNREFUSED/,
    ],
  ])("that cannot be filled says why: %#", async (store, message) => {
    const repository = storeRepository(store, [query("select 1", 1)], {
      "seed.sql": "select 1;\nselect * from nothing;",
    });
    const { code, stdout } = await repository.run(["prove"]);
    expect(stdout).toMatch(message);
    expect([code, repository.scratches()]).toEqual([2, []]);
  });

  it("is gone after kill -9", async () => {
    const repository = storeRepository({}, [{ command: "touch ../running; sleep 600" }]);
    const run = repository.launch(["prove"]);
    await expect
      .poll(() => repository.scratches().some((root) => existsSync(join(root, "own/running"))))
      .toBe(true);
    const [pid] = readFileSync(
      join(repository.scratches()[0], "postgres-db/data/postmaster.pid"),
      "utf8",
    ).split("\n");
    expect(isRunning(pid)).toBe(true);
    run.child.kill("SIGKILL");
    await expect.poll(() => [isRunning(pid), repository.scratches()]).toEqual([false, []]);
  });
});

it("a page is awaited, invisible text is blank, and a screenshot of a secret is withheld", async () => {
  const source = serviceWith(`response.setHeader("content-type", "text/html");
    if (url === "/late") return "<body><script>setTimeout(() => document.body.append('Orders'), 500)</script>";
    if (url === "/white") return "<p style='color: white'>Orders</p>";
    if (url === "/faded") return "<body style='background: linear-gradient(red, blue)'><p style='opacity: 0'>Orders</p>";
    if (url === "/partly") return "<h1>Menu</h1><p style='opacity: 0'>Orders</p>";
    if (url === "/shadow") return "<div><template shadowrootmode='open'><b>Or</b>ders <slot></slot></template>today</div>";
    if (url === "/secret") return "<p>Key</p><iframe src='/frame'></iframe>";
    return "<input value='" + process.env.KEY + "'>";`);
  const page = (path, text, timeout) => ({ page: { service: "app", path }, expect: { text }, timeout });
  const checks = [
    page("/late", "Orders"),
    page("/white", "Orders", "300ms"),
    page("/secret", "Key"),
    page("/faded", undefined, "300ms"),
    page("/partly", "Orders", "300ms"),
    page("/shadow", "Orders today"),
  ];
  const proof = await serviceRepository(source, checks, { env: { KEY: `\${KEY}` } }).json(["prove"], {
    KEY: "sk-live-1",
  });
  expect(proof.checks.map(({ outcome }) => outcome)).toEqual([
    "passed",
    "failed",
    "passed",
    "failed",
    "failed",
    "passed",
  ]);
  expect(proof.checks[2].seen).toContain("The screenshot is withheld");
  expect(readFileSync(proof.report, "utf8").match(/<img/g)).toHaveLength(5);
});

it("a page is checked under a temporary folder whose path is too long for Chromium's socket", async () => {
  const run = `node -e 'http.createServer((_, out) => out.end("Hello")).listen(process.env.PORT)'`;
  const checks = [{ claim: "It shows", page: { service: "app" }, expect: { text: "Hello" } }];
  const repository = testRepository({ "testbox.yaml": { services: { app: { run } }, checks } });
  const TMPDIR = join(repository.home, "x").padEnd(55, "x");
  mkdirSync(TMPDIR);
  expect(await repository.json(["prove"], { TMPDIR })).toMatchObject({ verdict: "proved" });
});
